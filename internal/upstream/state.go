package upstream

import (
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Ledger is the Judge of a run on the engine.
type Ledger struct {
	ctx    *pulumi.Context
	engine *engine.Engine

	customs memo.Map[pulumi.Resource, Upstream]
	tracker memo.Value[*Tracker]
	reads   sync.Map // a set of pulumi.Resource
}

// NewLedger returns the ledger of a run.
func NewLedger(ctx *pulumi.Context, e *engine.Engine) *Ledger { return &Ledger{ctx: ctx, engine: e} }

// MarkRead records that r is one of our reads.
func (l *Ledger) MarkRead(r pulumi.Resource) { l.reads.Store(r, true) }

func (l *Ledger) isRead(r pulumi.Resource) bool {
	_, ok := l.reads.Load(r)
	return ok
}

// Custom judges r by the engine's reply to its registration, which costs no request.
func (l *Ledger) Custom(r pulumi.CustomResource) (Upstream, error) {
	return l.customs.Get(r, func() (Upstream, error) {
		urn, err := sdk.URN(l.ctx.Context(), r)
		if err != nil {
			return Upstream{}, err
		}
		state, err := l.replyState(urn, r)
		return upstream(urn, state), err
	})
}

// ByURN asks the engine.
func (l *Ledger) ByURN(urn resource.URN, skip bool) ([]Upstream, error) {
	record, err := l.engine.Describe(urn)
	if err != nil || skip && isComponent(urn, record) {
		return nil, err
	}
	state, err := l.recordState(urn, record)
	return []Upstream{upstream(urn, state)}, err
}

func (l *Ledger) replyState(urn resource.URN, r pulumi.CustomResource) (rule.State, error) {
	raw, err := sdk.RawOutputs(l.ctx.Context(), r)
	if err != nil {
		return 0, err
	}
	if raw == nil {
		return l.askEngine(urn)
	}
	hasID := raw["id"].IsString() && raw["id"].StringValue() != ""
	hasState := false
	for k := range raw {
		hasState = hasState || k != "id" && k != "urn" && k != ""
	}
	switch {
	case hasID && hasState:
		return rule.Settled, nil
	case hasID && l.ctx.DryRun():
		// A read through a provider whose configuration is unknown has an ID and no outputs.
		config, err := l.engine.ProviderConfig(sdk.ProviderOf(r, string(urn.Type().Package())), "")
		if !config.Known {
			return rule.Deferred, err
		}
		return rule.Settled, nil
	case hasID:
		return l.updateState(r)
	case !l.ctx.DryRun():
		return rule.Absent, nil
	case l.isRead(r) && hasState:
		return rule.Settled, nil
	case l.isRead(r):
		return rule.Deferred, nil
	case !hasState:
		return rule.Absent, nil
	}
	// Older engines leave the ID of every read unknown in a preview.
	if modern, err := l.engine.CanProbe(); modern || err != nil {
		return rule.Pending, err
	}
	return l.askEngine(urn)
}

// updateState judges a resource that has an ID and no outputs in an up. Under
// --continue-on-error a failed update looks like that, and has unknown fields.
func (l *Ledger) updateState(r pulumi.Resource) (rule.State, error) {
	for _, field := range value.Declared(r) {
		if v, err := sdk.Await(l.ctx.Context(), field); err == nil && !v.Known {
			return rule.Absent, nil
		}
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

func isComponent(urn resource.URN, record engine.Record) bool {
	return !record.Skipped && record.Provider == "" && !strings.HasPrefix(string(urn.Type()), "pulumi:providers:")
}

func (l *Ledger) recordState(urn resource.URN, record engine.Record) (rule.State, error) {
	exists := record.ID != ""
	if isComponent(urn, record) {
		var err error
		if exists, err = l.engine.Complete(urn); err != nil {
			return 0, err
		}
	} else if exists && !record.HasState && l.ctx.DryRun() && record.Provider != "" {
		if config, err := l.engine.ConfigOf(record.Provider); !config.Known {
			return rule.Deferred, err
		}
	}
	switch {
	case exists:
		return rule.Settled, nil
	case l.ctx.DryRun() && record.HasState:
		return rule.Pending, nil
	}
	return rule.Absent, nil
}
