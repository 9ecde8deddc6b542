package upstream

import (
	"errors"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Ledger is the Judge of a run on the engine.
type Ledger struct {
	ctx    *pulumi.Context
	engine *engine.Engine

	customs  memo.Map[pulumi.Resource, Upstream]
	failures memo.Map[resource.URN, bool]
	tracker  memo.Value[*Tracker]
	stored   memo.Map[string, map[resource.URN]map[string]any]
	// reads has a *Promise for each of our reads, by its pulumi.Resource and by its URN.
	reads sync.Map
	// replies has the raw outputs of the custom resources that Custom has judged, by URN.
	replies sync.Map
}

// NewLedger returns the ledger of a run.
func NewLedger(ctx *pulumi.Context, e *engine.Engine) *Ledger { return &Ledger{ctx: ctx, engine: e} }

// Custom judges r by the engine's reply to its registration, which costs no request.
func (l *Ledger) Custom(r pulumi.CustomResource) ([]Upstream, error) {
	if p, ok := l.promise(r); ok {
		return p.await()
	}
	u, err := l.customs.Get(r, func() (Upstream, error) {
		urn, err := sdk.URN(l.ctx.Context(), r)
		if errors.Is(err, sdk.ErrUnread) && l.ctx.DryRun() {
			return Upstream{Label: fmt.Sprintf("%s (%s)", redact.Quote(r.PulumiResourceName()), r.PulumiResourceType()), State: rule.Absent}, nil
		}
		if err != nil {
			return Upstream{}, err
		}
		state, err := l.replyState(urn, r)
		return New(urn, state), err
	})
	return []Upstream{u}, err
}

// ByURN asks the engine.
func (l *Ledger) ByURN(urn resource.URN) ([]Upstream, error) {
	if p, ok := l.promise(urn); ok {
		return p.await()
	}
	record, err := l.engine.Describe(urn)
	if record.Component || errors.Is(err, engine.ErrRerouted) {
		return []Upstream{l.Component(urn, nil)}, nil
	}
	if err != nil {
		return nil, err
	}
	state, err := l.recordState(urn, record)
	return []Upstream{New(urn, state)}, err
}

// Component asks the engine whether all that is under urn exists.
func (l *Ledger) Component(urn resource.URN, r pulumi.Resource) Upstream {
	u := New(urn, rule.Settled)
	u.Component = true
	switch complete := l.engine.Complete(urn); {
	case !l.ctx.DryRun() && !complete:
		u.State = rule.Absent
	case !l.ctx.DryRun() && l.hasFailedUpdate(urn):
		u.State = rule.Failed
	case !complete:
		u.State = rule.Incomplete
	case l.ctx.DryRun() && r != nil:
		// A component that cannot render, as a Chart with unknown values, has no children to be incomplete.
		if raw, _ := sdk.RawOutputs(l.ctx.Context(), r); sdk.Own(raw).ContainsUnknowns() {
			u.State = rule.Incomplete
		}
	}
	return u
}

// EnsureBuiltinProvider is the engine's.
func (l *Ledger) EnsureBuiltinProvider() { l.engine.EnsureBuiltinProvider() }

func (l *Ledger) replyState(urn resource.URN, r pulumi.CustomResource) (rule.State, error) {
	raw, err := sdk.RawOutputs(l.ctx.Context(), r)
	if err != nil {
		return 0, err
	}
	if raw == nil {
		return l.askEngine(urn)
	}
	l.replies.Store(urn, raw)
	hasID, hasState := raw["id"].IsString() && raw["id"].StringValue() != "", len(sdk.Own(raw)) > 0
	switch {
	case hasID && hasState:
		return rule.Settled, nil
	case hasID && l.ctx.DryRun():
		return l.blankState(engine.Use{Token: string(urn.Type()), Holder: r})
	// Under --continue-on-error a failed update has its ID, no outputs, and unknown fields.
	case hasID && sdk.AnyUnknown(l.ctx.Context(), value.Declared(r)):
		return rule.Failed, nil
	case hasID:
		return rule.Settled, nil
	case !l.ctx.DryRun() || !hasState:
		return rule.Absent, nil
	}
	// Older engines leave the ID of every read unknown in a preview.
	if modern, err := l.engine.CanCheckExistence(); modern || err != nil {
		return rule.Pending, err
	}
	return l.askEngine(urn)
}

// blankState judges what has an ID and no outputs in a preview, as a read does whose provider's configuration is unknown.
func (l *Ledger) blankState(use engine.Use) (rule.State, error) {
	provider, err := l.engine.ProviderOf(use)
	if !provider.Config.Known {
		return rule.Deferred, err
	}
	return rule.Settled, nil
}

func (l *Ledger) askEngine(urn resource.URN) (rule.State, error) {
	record, err := l.engine.Describe(urn)
	if err != nil {
		return 0, err
	}
	return l.recordState(urn, record)
}

func (l *Ledger) recordState(urn resource.URN, record engine.Record) (rule.State, error) {
	hasID, hasState := record.ID != "" && record.ID != engine.UnknownID, len(record.State) > 0
	switch {
	case record.Skipped:
		return rule.Failed, nil
	case hasID && (hasState || record.Provider == ""):
		return rule.Settled, nil
	case hasID && l.ctx.DryRun():
		return l.blankState(engine.Use{Token: string(urn.Type()), URN: urn})
	case hasID:
		// A failed update looks like that, but so does a type with no outputs.
		if outputs, stored := l.storedOutputs(urn)[urn]; stored && len(outputs) > 0 {
			return rule.Failed, nil
		}
		return rule.Settled, nil
	case l.ctx.DryRun() && hasState:
		return rule.Pending, nil
	}
	return rule.Absent, nil
}

// Outputs returns the outputs of an upstream that has been judged, if they may hold a secret.
func (l *Ledger) Outputs(u Upstream) resource.PropertyMap {
	urn := resource.URN(u.URN)
	if raw, ok := l.replies.Load(urn); ok {
		return raw.(resource.PropertyMap)
	}
	if _, ours := l.promise(urn); ours || u.Component || u.Lost() {
		return nil
	}
	if record, err := l.engine.Describe(urn); err != nil || !record.Secret {
		return nil
	}
	raw, _ := l.engine.Outputs(urn)
	return raw
}
