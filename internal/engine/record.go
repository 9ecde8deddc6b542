package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
)

const getResource = "pulumi:pulumi:getResource"

// ErrRerouted is for a question that did not reach the engine as it was asked.
var ErrRerouted = errors.New("an invoke transform changed the call " + getResource + ": make it leave tokens that start with pulumi: alone")

// Record is the engine's view of a resource in this run.
type Record struct {
	// Skipped is true if the engine has no record, because a dependency failed.
	Skipped   bool
	Component bool
	// ID is empty for a component, and for a resource that does not exist.
	ID       string
	Provider resource.URN
	// State has a custom resource's outputs, without their flags. Secret is true if any is secret.
	State  map[string]any
	Secret bool
}

// Describe returns the engine's record of urn, which must have been registered.
func (e *Engine) Describe(urn resource.URN) (Record, error) {
	return e.records.Get(urn, func() (Record, error) { return e.DescribeNow(urn) })
}

// DescribeNow asks anew. A resource that the engine has not finished with is Skipped.
func (e *Engine) DescribeNow(urn resource.URN) (Record, error) {
	var head struct {
		URN      string `pulumi:"urn"`
		ID       string `pulumi:"id"`
		Provider string `pulumi:"provider"`
	}
	// A plain Invoke fails on a secret, and InvokeOutput hides all if any part is unknown.
	args := map[string]string{"urn": string(urn)}
	_, err := e.ctx.InvokePackageRaw(getResource, args, &head, "")
	switch {
	case err != nil && strings.HasSuffix(err.Error(), "unknown resource "+string(urn)):
		return Record{Skipped: true}, nil
	case err != nil:
		return Record{}, fmt.Errorf("%w: %w", ErrRerouted, plain(err))
	case head.URN != string(urn):
		return Record{}, ErrRerouted
	case head.Provider == "" && !strings.HasPrefix(string(urn.Type()), "pulumi:providers:"):
		// A component's outputs are the last up's. To decode one that refers to a resource that has gone would fail the run.
		return Record{Component: true}, nil
	}
	var body struct {
		State map[string]any `pulumi:"state"`
	}
	secret, err := e.ctx.InvokePackageRaw(getResource, args, &body, "")
	provider := head.Provider[:max(0, strings.LastIndex(head.Provider, "::"))]
	return Record{ID: head.ID, Provider: resource.URN(provider), State: body.State, Secret: secret}, plain(err)
}

// Outputs returns the outputs of a custom resource that Describe has found, each with its own flags.
func (e *Engine) Outputs(urn resource.URN) (resource.PropertyMap, error) {
	return e.outputs.Get(urn, func() (resource.PropertyMap, error) { return sdk.Rehydrate(e.ctx, urn) })
}

// state returns the outputs of urn. They are unknown if any is.
func (e *Engine) state(urn resource.URN) (map[string]any, bool, error) {
	v, err := sdk.Await(e.ctx.Context(),
		e.ctx.InvokeOutput(getResource, map[string]string{"urn": string(urn)}, pulumi.MapOutput{}, pulumi.InvokeOutputOptions{}))
	reply, _ := v.V.(map[string]any)
	outputs, _ := reply["state"].(map[string]any)
	return outputs, v.Known, plain(err)
}
