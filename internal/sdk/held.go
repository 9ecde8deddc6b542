package sdk

import (
	"context"
	"reflect"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// A read holds back a dozen outputs. Each that comes from ApplyT has a goroutine for as long as it is pending, and
// the garbage collector scans them all. The outputs here have none until they are settled, and are never nested.

// Held returns the state of a pending output of a T, which belongs to no run. Only the first settlement counts.
func Held[T any]() (*pulumi.OutputState, func(Value, error)) {
	out, settleAs := pulumi.DeferredOutput[T](context.Background())
	var first sync.Once
	return out.OutputState, func(v Value, err error) {
		first.Do(func() { settleAs(carrierOr(v, err)) })
	}
}

// carrierOr is carrier, or else an output that fails with err.
func carrierOr(v Value, err error) pulumi.Output {
	if err != nil {
		return Rejected[pulumi.AnyOutput](err)
	}
	return carrier(v)
}

// heldOutputs makes pending outputs of a run, whose types are known only by reflection. Call close once they are all made.
type heldOutputs struct {
	ctx *pulumi.Context
	// gate keeps the models of the outputs from settling while they are copied.
	gate   *pulumi.OutputState
	open   func(any)
	models map[reflect.Type]*pulumi.OutputState
}

func newHeldOutputs(ctx *pulumi.Context) heldOutputs {
	gate, open, _ := ctx.NewOutput()
	return heldOutputs{ctx: ctx, gate: stateOf(gate), open: open, models: map[reflect.Type]*pulumi.OutputState{}}
}

// add returns an output of type t that has no dependencies. It takes the value and the flags of what settleAs is given, once.
func (h heldOutputs) add(t reflect.Type) (out reflect.Value, settleAs func(pulumi.Output)) {
	// Only the SDK can give a state an element type and a run, and it then settles that state itself. So ours is a copy of one.
	if h.models[t] == nil {
		h.models[t] = stateOf(pulumi.OutputWithDependencies(context.Background(), withState(t, h.gate).Interface().(pulumi.Output)))
	}
	held, settleAs := pulumi.DeferredOutput[any](context.Background())
	adopt(h.ctx, held.OutputState, h.models[t])
	return withState(t, held.OutputState), settleAs
}

func (h heldOutputs) close() { h.open(nil) }

// adopt makes state a copy of model, which is that of a pending output of ctx. The two then settle apart.
func adopt(ctx *pulumi.Context, state, model *pulumi.OutputState) {
	*state = *model
	// The run counts its pending outputs. This adds one to the count, which the copy takes off when it settles.
	_ = KeepAlive(ctx)
}
