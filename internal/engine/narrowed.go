package engine

import (
	"crypto/rand"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
)

// Narrowed reports whether this up leaves alone what it was not told to touch, as with
// --target, or with refresh or destroy and --run-program. Call it only where no for an
// answer must fail the run, because that fails it, with refusal.
//
// A program is not told its flags. So this registers a new resource: such a run skips
// it, and any other run reaches a hook that refuses to create it.
func (e *Engine) Narrowed(refusal error) bool {
	narrowed, _ := e.narrowed.Get(func() (bool, error) {
		var reached atomic.Bool
		hook, err := e.ctx.RegisterResourceHook("readafter-"+rand.Text(), func(*pulumi.ResourceHookArgs) error {
			reached.Store(true)
			return refusal
		}, nil)
		if err != nil {
			return false, err
		}
		var trial pulumi.CustomResourceState
		err = e.ctx.RegisterResource("pulumi:index:Stash", "readafter-"+rand.Text()[:8], pulumi.Map{"input": pulumi.String("")}, &trial,
			pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{hook}}))
		if err != nil {
			return false, err
		}
		id, err := sdk.Await(e.ctx.Context(), trial.ID())
		return err == nil && !reached.Load() && (!id.Known || id.V == pulumi.ID("")), err
	})
	return narrowed
}
