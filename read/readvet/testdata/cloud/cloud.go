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
	Zone pulumi.StringOutput    `pulumi:"zone"`
	Arn  pulumi.StringOutput    `pulumi:"arn"`
}

// BucketArgs has no Arn, which the provider computes.
type BucketArgs struct{ Name, Zone pulumi.StringInput }

// Account has a Name that its provider computes, as a resource of azure-native does.
type Account struct {
	pulumi.CustomResourceState
	Name pulumi.StringOutput `pulumi:"name"`
}

type AccountArgs struct{ AccountName pulumi.StringInput }

type Role struct{ pulumi.CustomResourceState }

type RoleArgs struct{ Name pulumi.StringInput }

func NewRole(ctx *pulumi.Context, name string, args *RoleArgs, opts ...pulumi.ResourceOption) (*Role, error) {
	var r Role
	return &r, ctx.RegisterResource("cloud:index:Role", name, pulumi.Map{"name": args.Name}, &r, opts...)
}

type BucketState struct{ Region pulumi.StringInput }

type bucketState struct {
	Region *string `pulumi:"region"`
}

func (BucketState) ElementType() reflect.Type { return reflect.TypeFor[bucketState]() }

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

type LookupRoleArgs struct {
	Name   string  `pulumi:"name"`
	Path   *string `pulumi:"path"`
	Latest *bool   `pulumi:"latest"`
}

type LookupRoleResult struct {
	Arn string `pulumi:"arn"`
}

func LookupRole(ctx *pulumi.Context, args *LookupRoleArgs, opts ...pulumi.InvokeOption) (*LookupRoleResult, error) {
	var r LookupRoleResult
	return &r, ctx.Invoke("cloud:index:getRole", args, &r, opts...)
}

type LookupRoleOutputArgs struct {
	Name   pulumi.StringInput    `pulumi:"name"`
	Path   pulumi.StringPtrInput `pulumi:"path"`
	Latest pulumi.BoolPtrInput   `pulumi:"latest"`
}

func (LookupRoleOutputArgs) ElementType() reflect.Type { return reflect.TypeFor[LookupRoleArgs]() }

type LookupRoleResultOutput struct{ *pulumi.OutputState }

func (LookupRoleResultOutput) ElementType() reflect.Type { return reflect.TypeFor[LookupRoleResult]() }

func (o LookupRoleResultOutput) Arn() pulumi.StringOutput {
	return o.ApplyT(func(r LookupRoleResult) string { return r.Arn }).(pulumi.StringOutput)
}

func LookupRoleOutput(ctx *pulumi.Context, args LookupRoleOutputArgs, opts ...pulumi.InvokeOption) LookupRoleResultOutput {
	options := pulumi.InvokeOutputOptions{InvokeOptions: opts}
	return ctx.InvokeOutput("cloud:index:getRole", args, LookupRoleResultOutput{}, options).(LookupRoleResultOutput)
}

func GetPolicyDocument(ctx *pulumi.Context, args *LookupArgs, opts ...pulumi.InvokeOption) (*LookupResult, error) {
	return LookupBucket(ctx, args, opts...)
}

type Provider struct{ pulumi.ProviderResourceState }

func NewProvider(ctx *pulumi.Context, name, key string, opts ...pulumi.ResourceOption) (*Provider, error) {
	var p Provider
	return &p, ctx.RegisterResource("pulumi:providers:cloud", name, pulumi.Map{"key": pulumi.String(key)}, &p, opts...)
}

type Command struct{ pulumi.CustomResourceState }

type CommandArgs struct{ Create, Delete pulumi.StringInput }

func NewCommand(ctx *pulumi.Context, name string, args *CommandArgs, opts ...pulumi.ResourceOption) (*Command, error) {
	var c Command
	return &c, ctx.RegisterResource("command:local:Command", name, pulumi.Map{"create": args.Create}, &c, opts...)
}

func init() { pulumi.RegisterOutputType(LookupRoleResultOutput{}) }
