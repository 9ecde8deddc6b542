package sdk

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// A resource's ID and URN are private fields, so they cannot be set as its other outputs can.
// The two functions here replace them by copying whole structs, which Go allows.

// replaceURN settles the URN of r at once, with a pending output as its value. Whoever awaits it
// goes on to await that one, and the SDK's own attempt to settle it later does nothing.
func replaceURN(ctx *pulumi.Context, r pulumi.Resource) Publish {
	inner, resolveInner, reject := ctx.NewOutput()
	// Only an output that we made can be settled by us. So one takes the state of the URN, is settled, and gives it back.
	ours, resolve, _ := pulumi.NewOutput() //nolint:staticcheck // The run must not wait for this output, as it would for one of the context.
	*stateOf(ours) = *r.URN().OutputState
	resolve(inner)
	*r.URN().OutputState = *stateOf(ours)
	resolve(nil) // The two share a condition variable, so this wakes anyone who waits already.

	return func(p PublishedOutputs, err error) {
		if err != nil {
			reject(err)
			return
		}
		resolveInner(pulumi.URN(cmp.Or(p.URN, p.StandIn)))
	}
}

// idRun is the scratch run of replaceID, which keeps nothing of a read. In a dry run, the SDK takes an empty ID for an unknown one.
var idRun = sync.OnceValues(func() (*pulumi.Context, error) {
	return pulumi.NewContext(context.Background(), pulumi.RunInfo{Project: "scratch", Stack: "scratch", DryRun: true, Mocks: idEcho{}})
})

// replaceID gives r the ID field of a resource in a scratch run, whose mock answers with what is published.
// Nesting, as for the URN, would be simpler, but pulumix panics on a nested output, and programs give it IDs.
func replaceID(ctx *pulumi.Context, r pulumi.CustomResource) (Publish, error) {
	state, ok := embedded[pulumi.CustomResourceState](r)
	if !ok {
		return nil, fmt.Errorf("the %T does not embed pulumi.CustomResourceState: pass a generated getter", r)
	}
	scratch, err := idRun()
	if err != nil {
		return nil, err
	}
	id, settle := Held[pulumi.ID]()
	var donor pulumi.CustomResourceState
	// The SDK's greatest cost here is to describe each frame of the caller's stack, and a new goroutine has only one.
	started := make(chan error)
	go func() {
		started <- scratch.RegisterResource("readafter:index:ID", "id", nil, &donor, pulumi.Import(pulumi.IDOutput{OutputState: id}))
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	// The new ID takes the state of the original, so that it belongs to the real run and depends on r.
	original := r.ID()
	adopt(ctx, donor.ID().OutputState, original.OutputState)

	// go vet rejects a plain copy, for the lock inside. No one holds either lock yet.
	var merged pulumi.CustomResourceState
	assign(&merged, &donor)
	assign(&merged.ResourceState, &state.ResourceState)
	assign(state, &merged)

	return func(p PublishedOutputs, err error) {
		var v Value
		if p.Sent != nil {
			original = p.Sent.ID()
		}
		if err == nil && p.URN != "" {
			v, err = Await(context.Background(), original)
		}
		settle(Value{V: v.V, Known: v.Known}, err)
	}, nil
}

func assign[T any](to, from *T) { reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem()) }

// idEcho is a mock whose resources have the ID that they are imported with.
type idEcho struct{}

func (idEcho) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func (idEcho) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	return args.ID, nil, nil
}

// IDOf returns the ID among raw outputs, or "" if it is unknown.
func IDOf(raw resource.PropertyMap) string {
	if id := raw["id"]; id.IsString() {
		return id.StringValue()
	}
	return ""
}

// IsUncreated waits for r, and reports whether it is a custom resource that does not exist yet.
//
// That is one with no ID, except for our reads: an older engine leaves the ID of every read
// unknown in a preview, so those go by whether they have published outputs.
func IsUncreated(ctx context.Context, r pulumi.Resource) (bool, error) {
	if p, ours, err := PublishedOutputsOf(r); ours {
		return p.Outputs == nil, err
	}
	custom, ok := r.(pulumi.CustomResource)
	if !ok || IsZero(custom.ID()) {
		return false, nil
	}
	id, err := Await(ctx, custom.ID())
	return !id.Known || id.V == pulumi.ID(""), err
}
