// Package helm has the shape of a Helm release in the Kubernetes SDK.
package helm

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type Release struct {
	pulumi.CustomResourceState
	Status ReleaseStatusOutput `pulumi:"status"`
}

func NewRelease(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) (*Release, error) {
	var r Release
	return &r, ctx.RegisterResource("cloud:helm:Release", name, nil, &r, opts...)
}

type ReleaseStatus struct {
	Name      *string `pulumi:"name"`
	Namespace *string `pulumi:"namespace"`
}

type ReleaseStatusOutput struct{ *pulumi.OutputState }

func (ReleaseStatusOutput) ElementType() reflect.Type { return reflect.TypeFor[ReleaseStatus]() }

func (o ReleaseStatusOutput) Name() pulumi.StringPtrOutput {
	return o.ApplyT(func(s ReleaseStatus) *string { return s.Name }).(pulumi.StringPtrOutput)
}

func (o ReleaseStatusOutput) Namespace() pulumi.StringPtrOutput {
	return o.ApplyT(func(s ReleaseStatus) *string { return s.Namespace }).(pulumi.StringPtrOutput)
}

func init() { pulumi.RegisterOutputType(ReleaseStatusOutput{}) }
