package upstream

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Of waits for a custom resource and judges it by the engine's reply to its
// registration, which costs no request.
func Of(ctx *pulumi.Context, r pulumi.CustomResource) (Upstream, error) {
	type key struct{ pulumi.Resource }
	return run.Once(ctx, key{r}, func() (Upstream, error) {
		urn, err := sdk.URN(ctx.Context(), r)
		if err != nil || ctx.RunningWithMocks() {
			return Upstream{URN: urn}, err
		}
		state, err := replyState(ctx, urn, r)
		return Upstream{urn, state}, err
	})
}

func replyState(ctx *pulumi.Context, urn resource.URN, r pulumi.CustomResource) (State, error) {
	raw, err := sdk.RawOutputs(ctx.Context(), r)
	if err != nil {
		return 0, err
	}
	if raw == nil {
		return askEngine(ctx, urn)
	}
	hasID := raw["id"].IsString() && raw["id"].StringValue() != ""
	hasState := false
	for k := range raw {
		hasState = hasState || k != "id" && k != "urn" && k != ""
	}
	switch {
	case hasID && hasState:
		return Settled, nil
	case hasID && ctx.DryRun():
		// A read through a provider whose configuration is unknown has an ID and no outputs.
		config, err := engine.ProviderConfig(ctx, sdk.ProviderOf(r, string(urn.Type().Package())), "")
		if !config.Known {
			return Deferred, err
		}
		return Settled, nil
	case hasID:
		return updateState(ctx, r)
	case !ctx.DryRun():
		return Absent, nil
	case isRead(ctx, r) && hasState:
		return Settled, nil
	case isRead(ctx, r):
		return Deferred, nil
	case !hasState:
		return Absent, nil
	}
	// Older engines leave the ID of every read unknown in a preview.
	if modern, err := engine.CanProbe(ctx); modern || err != nil {
		return Pending, err
	}
	return askEngine(ctx, urn)
}

// updateState judges a resource that has an ID and no outputs in an up. Under
// --continue-on-error a failed update looks like that, and has unknown fields.
func updateState(ctx *pulumi.Context, r pulumi.Resource) (State, error) {
	for _, field := range value.Declared(r) {
		if v, err := sdk.Await(ctx.Context(), field); err == nil && !v.Known {
			return Absent, nil
		}
	}
	return Settled, nil
}

func askEngine(ctx *pulumi.Context, urn resource.URN) (State, error) {
	record, err := engine.Describe(ctx, urn)
	if err != nil {
		return 0, err
	}
	return recordState(ctx, urn, record)
}

func isComponent(urn resource.URN, record engine.Record) bool {
	return !record.Skipped && record.Provider == "" && !strings.HasPrefix(string(urn.Type()), "pulumi:providers:")
}

func recordState(ctx *pulumi.Context, urn resource.URN, record engine.Record) (State, error) {
	exists := record.ID != ""
	if isComponent(urn, record) {
		var err error
		if exists, err = engine.Complete(ctx, urn); err != nil {
			return 0, err
		}
	} else if exists && !record.HasState && ctx.DryRun() && record.Provider != "" {
		if config, err := engine.ConfigOf(ctx, record.Provider); !config.Known {
			return Deferred, err
		}
	}
	switch {
	case exists:
		return Settled, nil
	case ctx.DryRun() && record.HasState:
		return Pending, nil
	}
	return Absent, nil
}
