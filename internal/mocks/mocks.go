// Package mocks runs programs under the SDK's mocks, for the unit tests.
package mocks

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Echo is a monitor whose resources have their inputs as outputs.
type Echo struct{}

// NewResource returns the inputs.
func (Echo) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	return args.Name + "-id", args.Inputs, nil
}

// Call returns the arguments.
func (Echo) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) { return args.Args, nil }

// Run runs body as an up under Echo.
func Run(body func(*pulumi.Context)) error {
	return pulumi.RunErr(func(ctx *pulumi.Context) error {
		body(ctx)
		return nil
	}, pulumi.WithMocks("project", "stack", Echo{}))
}

// Resource is a custom resource with one declared output.
type Resource struct {
	pulumi.CustomResourceState
	Value pulumi.StringOutput `pulumi:"value"`
}

// New registers a resource. It panics on an error, which is the test's own fault.
func New(ctx *pulumi.Context, name string, inputs pulumi.Map, opts ...pulumi.ResourceOption) *Resource {
	return NewOfType(ctx, "test:index:Resource", name, inputs, opts...)
}

// NewOfType is New with a type token.
func NewOfType(ctx *pulumi.Context, token, name string, inputs pulumi.Map, opts ...pulumi.ResourceOption) *Resource {
	var r Resource
	if err := ctx.RegisterResource(token, name, inputs, &r, opts...); err != nil {
		panic(err)
	}
	return &r
}

// Getter returns a function with the shape of a generated getter.
func Getter(token string) func(*pulumi.Context, string, pulumi.IDInput, pulumi.Input, ...pulumi.ResourceOption) (*Resource, error) {
	return func(ctx *pulumi.Context, name string, id pulumi.IDInput, state pulumi.Input, opts ...pulumi.ResourceOption) (*Resource, error) {
		var r Resource
		return &r, ctx.ReadResource(token, name, id, state, &r, opts...)
	}
}

// Names returns the name of each resource.
func Names(rs []pulumi.Resource) []string {
	var names []string
	for _, r := range rs {
		names = append(names, r.PulumiResourceName())
	}
	return names
}
