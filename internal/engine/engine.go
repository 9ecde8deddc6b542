// Package engine asks the Pulumi engine about resources, each question once a run.
package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/sdk"
)

// UnknownID is how an unknown string travels. As a read's ID it makes the engine
// register the read and skip the provider. Outside a preview it corrupts state.
const UnknownID = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"

const (
	getResource     = "pulumi:pulumi:getResource"
	builtinProvider = "pulumi:providers:pulumi"
)

// Engine is a run's line to the engine.
type Engine struct {
	ctx *pulumi.Context

	records      memo.Map[resource.URN, Record]
	gates        memo.Map[resource.URN, bool]
	known        memo.Map[resource.URN, bool]
	configs      memo.Map[pulumi.ProviderResource, Config]
	configsByURN memo.Map[resource.URN, Config]
	canProbe     memo.Value[bool]
}

// New returns the engine behind ctx.
func New(ctx *pulumi.Context) *Engine { return &Engine{ctx: ctx} }

// Record is the engine's view of a resource in this run.
type Record struct {
	// Skipped is true if the engine has no record, because a dependency failed.
	Skipped bool
	// ID is empty for a component, and for a resource that does not exist.
	ID       string
	Provider resource.URN
	HasState bool
}

// Describe returns the engine's record of urn, which must have been registered.
func (e *Engine) Describe(urn resource.URN) (Record, error) {
	return e.records.Get(urn, func() (Record, error) {
		var reply struct {
			ID       string         `pulumi:"id"`
			Provider string         `pulumi:"provider"`
			State    map[string]any `pulumi:"state"`
		}
		// A plain Invoke fails on a secret, and InvokeOutput hides all if any part is unknown.
		_, err := e.ctx.InvokePackageRaw(getResource, map[string]string{"urn": string(urn)}, &reply, "")
		if err != nil {
			if strings.Contains(err.Error(), "unknown resource") {
				return Record{Skipped: true}, nil
			}
			return Record{}, plain(err)
		}
		provider := reply.Provider[:max(0, strings.LastIndex(reply.Provider, "::"))]
		return Record{ID: reply.ID, Provider: resource.URN(provider), HasState: len(reply.State) > 0}, nil
	})
}

// state returns the outputs of urn. They are unknown if any is, or if the engine
// finds something under after that does not exist.
func (e *Engine) state(urn resource.URN, after ...resource.URN) (map[string]any, bool, error) {
	var gate []pulumi.Resource
	for _, a := range after {
		gate = append(gate, sdk.ByURN(a))
	}
	v, err := sdk.Await(e.ctx.Context(), e.ctx.InvokeOutput(getResource, map[string]string{"urn": string(urn)},
		pulumi.MapOutput{}, pulumi.InvokeOutputOptions{InvokeOptions: []pulumi.InvokeOption{pulumi.DependsOn(gate)}}))
	reply, _ := v.V.(map[string]any)
	outputs, _ := reply["state"].(map[string]any)
	return outputs, v.Known, plain(err)
}

// Complete reports whether everything under a remote component exists.
func (e *Engine) Complete(component resource.URN) (bool, error) {
	// The built-in provider serves as a subject whose state is never unknown.
	subject := resource.NewURN(tokens.QName(e.ctx.Stack()), tokens.PackageName(e.ctx.Project()), "", builtinProvider, "default")
	gated := func(after resource.URN) (bool, error) {
		return e.gates.Get(after, func() (bool, error) {
			_, known, err := e.state(subject, after)
			return known, err
		})
	}
	engineGates, err := gated(subject)
	if err != nil {
		return false, err
	}
	if engineGates {
		return gated(component)
	}
	// An older engine cannot look under a component. Its outputs are the only sign.
	return e.known.Get(component, func() (bool, error) {
		_, known, err := e.state(component)
		return known, err
	})
}

// ProbeVersion is the first Pulumi CLI that can say whether an object exists.
const ProbeVersion = "3.274"

// CanProbe reports whether the engine has ExistsResource.
func (e *Engine) CanProbe() (bool, error) {
	return e.canProbe.Get(func() (bool, error) {
		// With a provider's type and an unknown ID, the engine answers without loading anything.
		_, err := sdk.Await(e.ctx.Context(), e.ctx.ExistsResource(builtinProvider, pulumi.String(UnknownID), nil, ""))
		if status.Code(err) == codes.Unimplemented {
			return false, nil
		}
		return err == nil, plain(err)
	})
}

// Exists asks a provider, or the default one if that is nil, whether an object exists.
// A provider that cannot tell counts as yes: the read that follows decides.
func (e *Engine) Exists(ctx context.Context, token, id string, props pulumi.Input,
	provider pulumi.ProviderResource,
) (bool, error) {
	var opts []pulumi.ResourceOption
	if provider != nil {
		opts = append(opts, pulumi.Provider(provider))
	}
	v, err := sdk.Await(ctx, e.ctx.ExistsResource(token, pulumi.String(id), props, "", opts...))
	if err != nil {
		return false, plain(err)
	}
	return !v.Known || v.V == true, nil
}

// plain drops gRPC's prefix from an error.
func plain(err error) error {
	if s, ok := status.FromError(err); ok && err != nil {
		return errors.New(s.Message())
	}
	return err
}
