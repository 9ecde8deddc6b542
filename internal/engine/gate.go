package engine

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
)

// held reports whether the engine holds back an invoke that depends on urn, as it does
// while a custom resource there has no ID. The function does not exist, so an invoke
// that is let through fails, and no transform can change the answer.
func (e *Engine) held(urn resource.URN) bool {
	held, _ := e.gates.Get(urn, func() (bool, error) {
		after := pulumi.DependsOn([]pulumi.Resource{sdk.ByURN(urn)})
		v, err := sdk.Await(e.ctx.Context(), e.ctx.InvokeOutput("pulumi:pulumi:readafterGate", nil, pulumi.MapOutput{},
			pulumi.InvokeOutputOptions{InvokeOptions: []pulumi.InvokeOption{after}}))
		return err == nil && !v.Known, nil
	})
	return held
}

// hasGate is false on an older engine, for which the SDK holds back an invoke behind any bare URN.
func (e *Engine) hasGate() bool { return !e.held(e.URN("", "readafter:index:Nothing", "nothing")) }

// EnsureBuiltinProvider puts the built-in provider into this run, for a caller that asks it in some runs only.
func (e *Engine) EnsureBuiltinProvider() { e.hasGate() }

// Complete reports whether a resource, and everything under it if it is a component, exists.
func (e *Engine) Complete(urn resource.URN) bool {
	if e.hasGate() {
		return !e.held(urn)
	}
	// An older engine cannot look under a component. Its outputs are the only sign.
	_, known, err := e.state(urn)
	return known || err != nil
}
