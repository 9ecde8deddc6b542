package output

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// originals maps each live result of FromProperty to its argument. An output has
// one set of flags and no value while unknown, so it cannot hold that itself.
var originals sync.Map // weak.Pointer[pulumi.OutputState] to property.Value

// FromProperty turns a value that a provider received into an output. It needs no
// Pulumi context. The output is unknown if any part of v is, secret if any part
// is, and has the dependencies of all parts.
//
// The SDK cannot send a property.Value: before the output becomes a resource's
// input, [Apply] it to a plain Go value.
func FromProperty(v property.Value) Output[property.Value] {
	flags := value.Flags(v)
	flags.V = v
	o := sdk.Resolved[Output[property.Value]](flags)
	key := weak.Make(o.OutputState)
	originals.Store(key, v)
	runtime.AddCleanup(o.OutputState, func(k weak.Pointer[pulumi.OutputState]) { originals.Delete(k) }, key)
	return o
}

// ToProperty waits for o and returns it as a value that a provider can send.
//
// A result of [FromProperty] comes back exactly as it went in, with every flag at
// its own depth. For any other output, its flags are added at the top of the value.
func ToProperty(ctx context.Context, o Output[property.Value]) (property.Value, error) {
	if v, ok := originals.Load(weak.Make(o.OutputState)); ok {
		return v.(property.Value), nil
	}
	r, err := o.Await(ctx)
	if err != nil {
		return property.Value{}, err
	}
	urns, err := r.Deps.URNs(ctx)
	if err != nil {
		return property.Value{}, err
	}
	v := r.Value
	if !r.Known {
		v = property.New(property.Computed)
	}
	urns = append(urns, v.Dependencies()...)
	slices.Sort(urns)
	return v.WithSecret(value.IsSecret(v) || r.Secret).WithDependencies(slices.Compact(urns)), nil
}
