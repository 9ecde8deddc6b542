package read

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/hold"
	"github.com/readafter/readafter/internal/rule"
)

// Getter is the shape of a generated getter, such as corev1.GetService.
type Getter[R pulumi.CustomResource, S any] func(*pulumi.Context, string, pulumi.IDInput, S, ...pulumi.ResourceOption) (R, error)

// WithState returns a getter that always passes state, for one that needs it, such
// as apiextensions.GetCustomResource.
func WithState[R pulumi.CustomResource, S any](get Getter[R, S], state S) Getter[R, S] {
	if get == nil {
		return nil
	}
	return func(ctx *pulumi.Context, name string, id pulumi.IDInput, _ S, opts ...pulumi.ResourceOption) (R, error) {
		return get(ctx, name, id, state, opts...)
	}
}

// Get reads the object that id names, after everything that id derives from. The
// ID holds a string, a pulumi.ID, or a pointer to one.
//
// Get returns at once, with the resource and the URN that get would give. A
// failure, whether Get returns it or it comes later, fails the run.
func Get[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts ...pulumi.ResourceOption,
) (R, error) {
	got, call, err := hold.Start(ctx, rule.Get, hold.Getter[R, S](get), name, id, opts)
	if err != nil {
		return got, err
	}
	go func() {
		_, _ = call.Finish() // A failure has failed the run, and the outputs of got.
	}()
	return got, nil
}
