package upstream

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// VerifyPreviewIDs checks that the upstreams that have an ID in a preview really exist, and corrects the
// state of those that do not. The engine does that by itself for a read, but not for anything that we check or compute.
func (l *Ledger) VerifyPreviewIDs(upstreams []Upstream) error {
	if len(upstreams) == 0 {
		return nil
	}
	if err := l.engine.EnsureBuiltinProvider(); err != nil || !l.ctx.DryRun() {
		return err
	}
	for i, u := range upstreams {
		urn := resource.URN(u.URN)
		_, ours := l.reads.find(urn)
		if ours || u.State != rule.Settled || u.Component || !dialect.Of(string(urn.Type())).MayGuessIDs() {
			continue
		}
		state, err := l.previewIDs.Get(urn, func() (rule.State, error) {
			evidence, err := l.previewIDEvidence(u)
			return rule.StateOfPreviewID(evidence), err
		})
		if err != nil {
			return err
		}
		upstreams[i].State = state
	}
	return nil
}

func (l *Ledger) previewIDEvidence(u Upstream) (e rule.PreviewIDEvidence, err error) {
	urn := resource.URN(u.URN)
	snapshot, err := l.engine.Snapshot()
	if err != nil {
		return e, err
	}
	planned, err := l.Outputs(u)
	if err != nil {
		return e, err
	}
	e = rule.PreviewIDEvidence{InStack: snapshot.Has(urn), OutputsKnown: !planned.ContainsUnknowns()}
	if e.InStack {
		stored, err := snapshot.Outputs(urn)
		e.SameID = sdk.IDOf(stored) == sdk.IDOf(planned)
		return e, err
	}
	for _, other := range snapshot.OfType(urn.Type()) {
		stored, err := snapshot.Outputs(other)
		if err != nil {
			return e, err
		}
		e.SameOutputsElsewhere = e.SameOutputsElsewhere || value.Same(sdk.Own(stored), sdk.Own(planned))
	}
	return e, nil
}
