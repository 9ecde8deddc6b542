package engine

import (
	"crypto/rand"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
)

// IsTargetedRun returns a resource that this up leaves uncreated, or "" unless it leaves alone what it was
// not told to touch, as with --target, or with refresh or destroy and --run-program. Call it only
// where "" for an answer must fail the run, because that fails it, with refusal.
//
// A program is not told its flags. So this registers a new resource: such a run skips
// it, and any other run reaches a hook that refuses to create it.
func (e *Engine) IsTargetedRun(refusal error) resource.URN {
	narrowed, _ := e.narrowed.Get(func() (resource.URN, error) {
		var reached atomic.Bool
		hook, err := e.ctx.RegisterResourceHook("readafter-"+rand.Text(), func(*pulumi.ResourceHookArgs) error {
			reached.Store(true)
			return refusal
		}, nil)
		if err != nil {
			return "", err
		}
		var trial pulumi.CustomResourceState
		name := "readafter-left-out-" + rand.Text()[:8]
		err = e.ctx.RegisterResource("pulumi:index:Stash", name, pulumi.Map{"input": pulumi.String("")}, &trial,
			pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{hook}}))
		if err != nil {
			return "", err
		}
		id, err := sdk.Await(e.ctx.Context(), trial.ID())
		if err != nil || reached.Load() || id.Known && id.V != pulumi.ID("") {
			return "", err
		}
		return sdk.URN(e.ctx.Context(), &trial)
	})
	return narrowed
}
