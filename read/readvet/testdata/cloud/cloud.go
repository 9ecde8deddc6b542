// Package cloud has the shapes that Pulumi's code generator writes.
package cloud

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type Bucket struct {
	pulumi.CustomResourceState
	Name pulumi.StringOutput    `pulumi:"name"`
	Peer pulumi.StringPtrOutput `pulumi:"peer"`
}

type BucketState struct{ Region pulumi.StringInput }

func (BucketState) ElementType() reflect.Type { return reflect.TypeFor[struct{}]() }

func NewBucket(ctx *pulumi.Context, name string, args *BucketState, opts ...pulumi.ResourceOption) (*Bucket, error) {
	var b Bucket
	return &b, ctx.RegisterResource("cloud:index:Bucket", name, args, &b, opts...)
}

func GetBucket(ctx *pulumi.Context, name string, id pulumi.IDInput, state *BucketState, opts ...pulumi.ResourceOption) (*Bucket, error) {
	var b Bucket
	return &b, ctx.ReadResource("cloud:index:Bucket", name, id, state, &b, opts...)
}

// Fetch is a getter, by its type.
func Fetch(ctx *pulumi.Context, name string, id pulumi.IDInput, state *BucketState, opts ...pulumi.ResourceOption) (*Bucket, error) {
	return GetBucket(ctx, name, id, state, opts...)
}

// GetRegion is no getter, for all its name.
func GetRegion(ctx *pulumi.Context, name string, id pulumi.IDInput, state *BucketState) (string, error) {
	return name, nil
}

type LookupArgs struct{ Name, Page string }

type LookupResult struct{ Name, Next string }

func LookupBucket(ctx *pulumi.Context, args *LookupArgs, opts ...pulumi.InvokeOption) (*LookupResult, error) {
	var r LookupResult
	return &r, ctx.Invoke("cloud:index:getBucket", args, &r, opts...)
}

func LookupBucketOutput(ctx *pulumi.Context, args LookupArgs, opts ...pulumi.InvokeOption) pulumi.MapOutput {
	return ctx.InvokeOutput("cloud:index:getBucket", args, pulumi.MapOutput{}, pulumi.InvokeOutputOptions{InvokeOptions: opts}).(pulumi.MapOutput)
}
