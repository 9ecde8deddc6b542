package standin

import (
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// ThingType is the type token of a [Thing].
const ThingType = "standin:index:Thing"

// Thing is the provider's one resource. This file has the shapes that Pulumi's code generator would write.
type Thing struct {
	pulumi.CustomResourceState
	Name     pulumi.StringOutput    `pulumi:"name"`
	Value    pulumi.StringOutput    `pulumi:"value"`
	Token    pulumi.StringOutput    `pulumi:"token"`
	Labels   pulumi.StringMapOutput `pulumi:"labels"`
	Metadata pulumi.StringMapOutput `pulumi:"metadata"`
	Spec     pulumi.MapOutput       `pulumi:"spec"`
}

// ThingArgs are a thing's inputs. A new Name or Epoch replaces it; the others update it in place.
type ThingArgs struct {
	Name, Epoch, Value, Token pulumi.StringInput
	Labels                    pulumi.StringMapInput
}

type thingArgs struct {
	Name   *string           `pulumi:"name"`
	Epoch  *string           `pulumi:"epoch"`
	Value  *string           `pulumi:"value"`
	Token  *string           `pulumi:"token"`
	Labels map[string]string `pulumi:"labels"`
}

// ElementType makes ThingArgs an input.
func (ThingArgs) ElementType() reflect.Type { return reflect.TypeFor[thingArgs]() }

// ThingState is what a getter may send with a read.
type ThingState = ThingArgs

// NewThing declares a thing.
func NewThing(ctx *pulumi.Context, name string, args *ThingArgs, opts ...pulumi.ResourceOption) (*Thing, error) {
	var thing Thing
	if err := ctx.RegisterResource(ThingType, name, args, &thing, opts...); err != nil {
		return nil, err
	}
	return &thing, nil
}

// GetThing is the stock getter.
func GetThing(ctx *pulumi.Context, name string, id pulumi.IDInput, state *ThingState, opts ...pulumi.ResourceOption) (*Thing, error) {
	var thing Thing
	if err := ctx.ReadResource(ThingType, name, id, state, &thing, opts...); err != nil {
		return nil, err
	}
	return &thing, nil
}

// ID converts a string to what the stock getter takes.
func ID(name pulumi.StringInput) pulumi.IDOutput {
	return name.ToStringOutput().ApplyT(func(s string) pulumi.ID { return pulumi.ID(s) }).(pulumi.IDOutput)
}

// LookupArgs name the thing to look up.
type LookupArgs struct{ Name pulumi.StringInput }

// LookupThingOutput is a data source. Its result has the keys "name" and "value", and a miss is an error.
func LookupThingOutput(ctx *pulumi.Context, args LookupArgs, opts ...pulumi.InvokeOption) pulumi.StringMapOutput {
	return args.Name.ToStringOutput().ApplyT(func(name string) pulumi.StringMapOutput {
		return ctx.InvokeOutput("standin:index:lookupThing", map[string]string{"name": name}, pulumi.StringMapOutput{},
			pulumi.InvokeOutputOptions{InvokeOptions: opts}).(pulumi.StringMapOutput)
	}).(pulumi.StringMapOutput)
}

// IsMiss reports whether an error of [LookupThingOutput] says that there is no such thing. It is for read.AbsentIf.
func IsMiss(err error) bool {
	return strings.Contains(err.Error(), "returned an error: no matching thing named ")
}

// Provider is an explicit provider.
type Provider struct{ pulumi.ProviderResourceState }

// NewProvider declares a provider for one region. The default provider's region is "".
func NewProvider(ctx *pulumi.Context, name string, region pulumi.StringInput, opts ...pulumi.ResourceOption) (*Provider, error) {
	var p Provider
	if err := ctx.RegisterResource("pulumi:providers:standin", name, pulumi.Map{"region": region}, &p, opts...); err != nil {
		return nil, err
	}
	return &p, nil
}

// Group is a local component.
type Group struct {
	pulumi.ResourceState
	Endpoint pulumi.StringOutput
}

// NewGroup declares an empty component.
func NewGroup(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) (*Group, error) {
	var g Group
	return &g, ctx.RegisterComponentResource("standin:index:Group", name, &g, opts...)
}
