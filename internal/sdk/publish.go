package sdk

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/memo"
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
	// Edited has, for each output in which the program is to see other data than the engine gave, the function that gives its Go value.
	Edited map[resource.PropertyKey]func(reflect.Type) (any, error)
	// Deferred is the ID of a deferred read, if that is known.
	Deferred string
	// Deps are what a user of the outputs depends on.
	Deps []pulumi.Resource
}

// Publish settles the outputs that ReplaceOutputs has put in place, or fails them all. Call it once.
type Publish func(PublishedOutputs, error)

// publication is what a read's outputs have been published as. The rest is set once done is closed.
type publication struct {
	done    chan struct{}
	outputs PublishedOutputs
	err     error
}

func (p *publication) publish(outputs PublishedOutputs, err error) {
	p.outputs, p.err = outputs, err
	close(p.done)
}

// published has a *publication for each resource whose outputs were replaced, until its run's context ends.
var published sync.Map

// PublishedOutputsOf waits until the outputs of r are published. If r is not one of
// our reads, ours is false, and the result says only that its users depend on r.
func PublishedOutputsOf(r pulumi.Resource) (outputs PublishedOutputs, ours bool, err error) {
	pending, ours := published.Load(r)
	if !ours {
		return PublishedOutputs{Deps: []pulumi.Resource{r}}, false, nil
	}
	p := pending.(*publication)
	<-p.done
	return p.outputs, true, p.err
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
	whole := &publication{done: make(chan struct{})}
	published.Store(r, whole)
	context.AfterFunc(ctx.Context(), func() { published.Delete(r) })

	parts := []Publish{whole.publish, publishID, replaceURN(ctx, r)}
	held := newHeldOutputs(ctx)
	defer held.close()
	fields := reflect.Indirect(reflect.ValueOf(r))
	for _, f := range declaredOutputs(fields.Type()) {
		if field := fields.Field(f.index); !IsZero(field.Interface().(pulumi.Output)) {
			parts = append(parts, replaceField(held, field, f))
		}
	}
	return func(p PublishedOutputs, err error) {
		for _, publish := range parts {
			publish(p, err)
		}
	}, nil
}

// declaredOutput is a field that the SDK fills in on a resource. name is that of its property.
type declaredOutput struct {
	index int
	name  string
}

var declaredByType memo.Map[reflect.Type, []declaredOutput]

// declaredOutputs returns those of a resource's struct type.
func declaredOutputs(t reflect.Type) []declaredOutput {
	all, _ := declaredByType.Get(t, func() (found []declaredOutput, _ error) {
		for f := range t.Fields() {
			name, tagged := f.Tag.Lookup("pulumi")
			if tagged && f.IsExported() && f.Type.Kind() == reflect.Struct && f.Type.Implements(reflect.TypeFor[pulumi.Output]()) {
				found = append(found, declaredOutput{f.Index[0], name})
			}
		}
		return found, nil
	})
	return all
}

// replaceField gives the new output the value of the original, and the published flags and dependencies.
func replaceField(held heldOutputs, field reflect.Value, f declaredOutput) Publish {
	original := field.Interface().(pulumi.Output)
	ours, settleAs := held.add(field.Type())
	field.Set(ours)
	return func(p PublishedOutputs, err error) {
		if p.Sent != nil {
			original = reflect.Indirect(reflect.ValueOf(p.Sent)).Field(f.index).Interface().(pulumi.Output)
		}
		var shown pulumi.Output
		if err == nil {
			shown, err = p.field(f.name, original)
		}
		if err != nil {
			shown = Rejected[pulumi.AnyOutput](err)
		}
		settleAs(shown)
	}
}

// field returns what the program is to see of one field. That is the SDK's own output, unless something about it differs.
func (p PublishedOutputs) field(name string, original pulumi.Output) (pulumi.Output, error) {
	if p.Outputs == nil {
		return carrier(Value{Deps: p.Deps}), nil
	}
	own, err := Await(context.Background(), original)
	if err != nil {
		return nil, err
	}
	v := Value{V: own.V, Known: own.Known, Secret: own.Secret, Deps: p.Deps}
	if shown, ok := p.Outputs[resource.PropertyKey(name)]; ok {
		v.Secret, v.Known = shown.ContainsSecrets(), v.Known && !shown.ContainsUnknowns()
	}
	switch edited, isEdited := p.Edited[resource.PropertyKey(name)]; {
	case isEdited && v.Known:
		v.V, err = edited(original.ElementType())
	case v.Known == own.Known && v.Secret == own.Secret && slices.Equal(v.Deps, own.Deps):
		return original, nil
	}
	return carrier(v), err
}
