package sdk

import (
	"context"
	"reflect"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// PublishedOutputs is what a program gets to see of one of our reads, once the engine's reply has been checked.
type PublishedOutputs struct {
	// URN is "" if the read was never registered.
	URN resource.URN
	// StandIn is what the URN method gives for a read that was never registered, so that a
	// dependsOn on the read names something that the engine knows. It may be "".
	StandIn resource.URN
	// Outputs are in the form of RawOutputs. They are nil if nothing is known.
	Outputs resource.PropertyMap
	// Sent is the resource whose read the SDK has sent, if that is another than the one that the program holds.
	Sent pulumi.CustomResource
	// Edit, if it is set, turns the value that the SDK gives a field of type t into what the program sees.
	Edit func(name string, t reflect.Type, v any) (any, error)
	// Deferred is the ID of a deferred read, if that is known.
	Deferred string
	// Deps are what a user of the outputs depends on.
	Deps []pulumi.Resource
}

// Publish settles the outputs that ReplaceOutputs has put in place, or fails them all.
type Publish func(PublishedOutputs, error)

// published has a pending output for each resource whose outputs were replaced, until its run's context ends.
var published sync.Map

// PublishedOutputsOf waits until the outputs of r are published. If r is not one of
// our reads, ours is false, and the result says only that its users depend on r.
func PublishedOutputsOf(r pulumi.Resource) (outputs PublishedOutputs, ours bool, err error) {
	pending, ours := published.Load(r)
	if !ours {
		return PublishedOutputs{Deps: []pulumi.Resource{r}}, false, nil
	}
	v, err := Await(context.Background(), pending.(pulumi.Output))
	outputs, _ = v.V.(PublishedOutputs)
	return outputs, true, err
}

// ReplaceOutputs swaps every output of r, its ID and URN included, for a pending one. The SDK keeps its own
// references to the originals and settles those, but the program sees nothing until the result is called.
//
// r must be a read that still waits for its ID, and that the program does not hold yet.
func ReplaceOutputs(ctx *pulumi.Context, r pulumi.CustomResource) (Publish, error) {
	publishID, err := replaceID(ctx, r)
	if err != nil {
		return nil, err
	}
	whole, settleWhole := Pending[boxOutput](ctx)
	published.Store(r, whole)
	context.AfterFunc(ctx.Context(), func() { published.Delete(r) })

	parts := []Publish{func(p PublishedOutputs, err error) { settleWhole(Known(p), err) }, publishID, replaceURN(ctx, r)}
	for f, field := range reflect.Indirect(reflect.ValueOf(r)).Fields() {
		_, tagged := f.Tag.Lookup("pulumi")
		if !tagged || !field.CanSet() || field.Kind() != reflect.Struct {
			continue
		}
		if original, ok := field.Interface().(pulumi.Output); ok && !IsZero(original) {
			parts = append(parts, replaceField(ctx, field, f))
		}
	}
	return func(p PublishedOutputs, err error) {
		for _, publish := range parts {
			publish(p, err)
		}
	}, nil
}

// replaceField gives the new output the value of the original, and the published flags and dependencies.
func replaceField(ctx *pulumi.Context, field reflect.Value, f reflect.StructField) Publish {
	original, name := field.Interface().(pulumi.Output), f.Tag.Get("pulumi")
	nested, resolve, reject := ctx.NewOutput()
	field.FieldByName("OutputState").Set(reflect.ValueOf(stateOf(nested)))
	// This also gives the state the field's own type, and undoes the nesting, on which pulumix would panic.
	field.Set(reflect.ValueOf(pulumi.OutputWithDependencies(context.Background(), field.Interface().(pulumi.Output))))
	return func(p PublishedOutputs, err error) {
		var v Value
		if err == nil && p.Outputs != nil {
			if p.Sent != nil {
				original = reflect.Indirect(reflect.ValueOf(p.Sent)).FieldByIndex(f.Index).Interface().(pulumi.Output)
			}
			v, err = Await(context.Background(), original)
			if shown, ok := p.Outputs[resource.PropertyKey(name)]; ok {
				v.Secret, v.Known = shown.ContainsSecrets(), v.Known && !shown.ContainsUnknowns()
			}
			if err == nil && p.Edit != nil && v.Known {
				v.V, err = p.Edit(name, original.ElementType(), v.V)
			}
		}
		if err != nil {
			reject(err)
			return
		}
		v.Deps = p.Deps
		resolve(carrier(v))
	}
}
