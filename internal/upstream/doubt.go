package upstream

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// VerifyPreviewIDs checks, in a preview, the upstreams that count as existing because they have an ID.
// Some providers give one to what they have yet to create. The engine holds back a read
// behind that by itself, so this is for those who look or compute without the engine.
func (l *Ledger) VerifyPreviewIDs(upstreams []Upstream) {
	if len(upstreams) == 0 {
		return
	}
	if l.engine.EnsureBuiltinProvider(); !l.ctx.DryRun() {
		return
	}
	for i, u := range upstreams {
		urn := resource.URN(u.URN)
		if _, ours := l.promise(urn); !ours && u.State == rule.Settled && !u.Component && dialect.Of(string(urn.Type())).MayGuessIDs() {
			upstreams[i].State = l.checkID(urn)
		}
	}
}

func (l *Ledger) checkID(urn resource.URN) rule.State {
	stored := l.engine.Stored()
	if stored == nil {
		return rule.Settled
	}
	id, outputs, known := l.planned(urn)
	if stored.Has(urn) {
		if !known && stored[string(urn)].Outputs.ID != id {
			return rule.Changed
		}
		return rule.Settled
	}
	// Under an alias it is stored by another URN.
	for _, old := range l.storedOutputs(urn) {
		if known && reflect.DeepEqual(old, outputs) {
			return rule.Settled
		}
	}
	return rule.Unsaved
}

// planned returns what the preview made of a custom resource.
func (l *Ledger) planned(urn resource.URN) (id string, outputs map[string]any, known bool) {
	reply, ok := l.replies.Load(urn)
	if !ok {
		reply, _ = l.engine.Outputs(urn)
	}
	raw := reply.(resource.PropertyMap)
	if raw["id"].IsString() {
		id = raw["id"].StringValue()
	}
	return id, value.Reveal(sdk.Own(raw)), !raw.ContainsUnknowns()
}

// storedOutputs returns those of all the stored resources that have the type of urn. The maps are shared.
func (l *Ledger) storedOutputs(urn resource.URN) map[resource.URN]map[string]any {
	token := string(urn.Type())
	all, _ := l.stored.Get(token, func() (map[resource.URN]map[string]any, error) {
		all := l.engine.StoredOutputs(token)
		for _, outputs := range all {
			delete(outputs, "id")
		}
		return all, nil
	})
	return all
}
