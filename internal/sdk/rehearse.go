package sdk

import (
	"errors"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Rehearsal is what the SDK would have sent the engine.
type Rehearsal struct {
	// Token is that of the first invoke.
	Token string
	// Dependencies and Secret, the additional secret outputs, are those of the first read.
	Dependencies []resource.URN
	Secret       []string
}

// Rehearse runs f in a scratch run that reaches no engine, and waits for the output that f returns.
// It is how to learn what the SDK works out in private.
func Rehearse(ctx *pulumi.Context, f func(scratch *pulumi.Context) (pulumi.Output, error)) (Rehearsal, error) {
	var seen recorder
	scratch, err := pulumi.NewContext(ctx.Context(), pulumi.RunInfo{Project: ctx.Project(), Stack: ctx.Stack(), Mocks: &seen})
	if err != nil {
		return Rehearsal{}, err
	}
	out, err := f(scratch)
	if err == nil {
		_, err = Await(ctx.Context(), out)
	}
	if sent := seen.first.Load(); sent != nil {
		return *sent, nil
	}
	return Rehearsal{}, err
}

type recorder struct{ first atomic.Pointer[Rehearsal] }

func (r *recorder) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	r.first.CompareAndSwap(nil, &Rehearsal{Token: args.Token})
	return nil, errors.New("this is a rehearsal")
}

func (r *recorder) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	sent := Rehearsal{Secret: args.ReadRPC.GetAdditionalSecretOutputs()}
	for _, urn := range args.ReadRPC.GetDependencies() {
		sent.Dependencies = append(sent.Dependencies, resource.URN(urn))
	}
	r.first.CompareAndSwap(nil, &sent)
	return args.ID, nil, nil
}

// Expand returns the URNs that a dependency on a component comes to: those of its
// descendants, and its own if it is remote. It blocks until they are all registered.
func Expand(ctx *pulumi.Context, r pulumi.Resource) ([]resource.URN, error) {
	sent, err := Rehearse(ctx, func(scratch *pulumi.Context) (pulumi.Output, error) {
		var probe pulumi.CustomResourceState
		err := scratch.ReadResource("scratch:index:Probe", "probe", pulumi.ID("probe"), nil, &probe, pulumi.DependsOn([]pulumi.Resource{r}))
		return probe.URN(), err
	})
	return sent.Dependencies, err
}
