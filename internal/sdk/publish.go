package sdk

import (
	"context"
	"reflect"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// PublishedOutputs is what a program sees of a read, where that differs from the engine's reply.
type PublishedOutputs struct {
	// URN is "" if the read was never registered.
	URN resource.URN
	// Outputs are as RawOutputs gives them. They are nil if nothing is known.
	Outputs resource.PropertyMap
	// Deferred is the ID of a deferred read, if that is known.
	Deferred string
	// Deps are what a user of the outputs depends on.
	Deps []pulumi.Resource
}

// views has a func() (PublishedOutputs, error) for each covered resource, until its run's context ends.
var views sync.Map

// PublishedOutputsOf waits for the view of r. ok is false if r is not covered.
func PublishedOutputsOf(r pulumi.Resource) (v PublishedOutputs, ok bool, err error) {
	await, ok := views.Load(r)
	if !ok {
		return PublishedOutputs{Deps: []pulumi.Resource{r}}, false, nil
	}
	v, err = await.(func() (PublishedOutputs, error))()
	return v, true, err
}

// ReplaceOutputs replaces the exported outputs of r, which no one else may hold yet, with pending
// ones. The SDK keeps its own references to the originals, and settles those. show
// settles the replacements: each has its original's value, and the view's secrecy and dependencies.
func ReplaceOutputs(ctx *pulumi.Context, r pulumi.Resource) (show func(PublishedOutputs, error)) {
	whole, settleWhole := Pending[boxOutput](ctx)
	views.Store(r, func() (PublishedOutputs, error) {
		v, err := Await(context.Background(), whole)
		view, _ := v.V.(PublishedOutputs)
		return view, err
	})
	context.AfterFunc(ctx.Context(), func() { views.Delete(r) })

	var shows []func(PublishedOutputs, error)
	for f, field := range reflect.Indirect(reflect.ValueOf(r)).Fields() {
		name, tagged := f.Tag.Lookup("pulumi")
		if !tagged || !field.CanSet() || field.Kind() != reflect.Struct {
			continue
		}
		if original, ok := field.Interface().(pulumi.Output); ok && !IsZero(original) {
			shows = append(shows, coverField(ctx, field, resource.PropertyKey(name), original))
		}
	}
	return func(view PublishedOutputs, err error) {
		settleWhole(Known(view), err)
		for _, show := range shows {
			show(view, err)
		}
	}
}

func coverField(ctx *pulumi.Context, field reflect.Value, name resource.PropertyKey, original pulumi.Output) func(PublishedOutputs, error) {
	nested, resolve, reject := ctx.NewOutput()
	field.FieldByName("OutputState").Set(reflect.ValueOf(stateOf(nested)))
	// This gives the field's own type and undoes the nesting, on which pulumix would panic.
	field.Set(reflect.ValueOf(pulumi.OutputWithDependencies(context.Background(), field.Interface().(pulumi.Output))))
	return func(view PublishedOutputs, err error) {
		var v Value
		if err == nil && view.Outputs != nil {
			v, err = Await(context.Background(), original)
			if shown, ok := view.Outputs[name]; ok {
				v.Secret = shown.ContainsSecrets()
			}
		}
		if v.Deps = view.Deps; err != nil {
			reject(err)
			return
		}
		resolve(carrier(v))
	}
}
