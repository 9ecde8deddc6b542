package sdk

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Rehearsal is what the SDK would have sent the engine.
type Rehearsal struct {
	// Token is that of the first invoke.
	Token string
	// Dependencies are the edges of the first read, and Secret names its additional secret outputs.
	Dependencies []resource.URN
	Secret       []string
	// State is what the first read is sent with.
	State resource.PropertyMap
}

// Rehearse calls f, on the caller's goroutine, with a scratch run that reaches no engine. That is how to learn
// what the SDK works out in private. The result waits for the output that f returned, and says what was sent.
func Rehearse(ctx *pulumi.Context, f func(scratch *pulumi.Context) (pulumi.Output, error)) func(context.Context) (Rehearsal, error) {
	return rehearse(ctx.Context(), ctx, f)
}

// rehearse gives the scratch run a context of its own, which decides whether the SDK waits for a pending resource.
func rehearse(base context.Context, ctx *pulumi.Context, f func(*pulumi.Context) (pulumi.Output, error)) func(context.Context) (Rehearsal, error) {
	var (
		seen recorder
		out  pulumi.Output
	)
	scratch, err := pulumi.NewContext(base, pulumi.RunInfo{Project: ctx.Project(), Stack: ctx.Stack(), Mocks: &seen})
	if err == nil {
		out, err = f(scratch)
	}
	return func(waiting context.Context) (Rehearsal, error) {
		err := err
		if err == nil {
			_, err = Await(waiting, out)
		}
		if sent := seen.first.Load(); sent != nil {
			return *sent, nil
		}
		return Rehearsal{}, err
	}
}

// AsRehearsalParent returns a parent that passes on the transformations and providers of r,
// but whose children need not wait until r is registered.
func AsRehearsalParent(r pulumi.CustomResource) pulumi.Resource {
	return &rehearsalParent{r, ByURN("").URN()}
}

// IsRehearsalParent reports whether r is a result of AsRehearsalParent.
func IsRehearsalParent(r pulumi.Resource) bool {
	_, ok := r.(*rehearsalParent)
	return ok
}

type rehearsalParent struct {
	pulumi.CustomResource
	urn pulumi.URNOutput
}

func (p *rehearsalParent) URN() pulumi.URNOutput { return p.urn }

type recorder struct{ first atomic.Pointer[Rehearsal] }

func (r *recorder) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	r.first.CompareAndSwap(nil, &Rehearsal{Token: args.Token})
	return nil, errors.New("this is a rehearsal")
}

func (r *recorder) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	sent := Rehearsal{Secret: args.ReadRPC.GetAdditionalSecretOutputs(), State: args.Inputs}
	for _, urn := range args.ReadRPC.GetDependencies() {
		sent.Dependencies = append(sent.Dependencies, resource.URN(urn))
	}
	r.first.CompareAndSwap(nil, &sent)
	return args.ID, nil, nil
}

// Expand returns the URNs that a dependsOn on a local component comes to, which are those of
// the descendants that it has by now. It blocks until they are all registered, or waiting ends.
func Expand(waiting context.Context, ctx *pulumi.Context, component pulumi.Resource) ([]resource.URN, error) {
	sent, err := Rehearse(ctx, dependOn(component))(waiting)
	return sent.Dependencies, err
}

// ExpandIfRegistered is Expand, but returns nothing at once if a descendant is still pending.
func ExpandIfRegistered(ctx *pulumi.Context, component pulumi.Resource) ([]resource.URN, error) {
	sent, err := rehearse(endedContext, ctx, dependOn(component))(context.Background())
	if errors.Is(err, context.Canceled) {
		return nil, nil
	}
	return sent.Dependencies, err
}

func dependOn(r pulumi.Resource) func(*pulumi.Context) (pulumi.Output, error) {
	return func(scratch *pulumi.Context) (pulumi.Output, error) {
		var dependent pulumi.CustomResourceState
		err := scratch.ReadResource("readafter:index:Dependent", "dependent", pulumi.ID("dependent"), nil, &dependent, pulumi.DependsOn([]pulumi.Resource{r}))
		return dependent.URN(), err
	}
}

// Encode returns a getter's state as the SDK would send it, which only the SDK can work out. Every output in it must be known.
// The result is nil if state is, and else a map, which may be empty.
func Encode(ctx *pulumi.Context, state pulumi.Input) (resource.PropertyMap, error) {
	switch {
	case IsNil(state):
		return nil, nil
	case IsEmpty(state):
		return resource.PropertyMap{}, nil
	}
	sent, err := Rehearse(ctx, func(scratch *pulumi.Context) (pulumi.Output, error) {
		var read pulumi.CustomResourceState
		err := scratch.ReadResource("readafter:index:State", "state", pulumi.ID("state"), state, &read)
		return read.URN(), err
	})(ctx.Context())
	return sent.State, err
}
