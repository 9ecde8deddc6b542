package aws

import (
	"encoding/json"
	"os/exec"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// This file makes the calls that "pulumi package add terraform-provider" would generate, with one Go type for all resources.

func packageRef(ctx *pulumi.Context) (string, error) {
	return ctx.GetOrRegisterPackageRef("aws:0.0.0", func() (*pulumirpc.RegisterPackageRequest, error) {
		path, err := exec.LookPath("terraform-provider-aws")
		if err != nil {
			return nil, err
		}
		value, err := json.Marshal(map[string]map[string]string{"local": {"path": path}})
		return &pulumirpc.RegisterPackageRequest{
			Name: "terraform-provider", Version: "1.0.0",
			Parameterization: &pulumirpc.Parameterization{Name: "aws", Version: "0.0.0", Value: value},
		}, err
	})
}

// NewProvider declares an explicit provider.
func NewProvider(ctx *pulumi.Context, name string, settings map[string]string) (pulumi.ProviderResource, error) {
	ref, err := packageRef(ctx)
	if err != nil {
		return nil, err
	}
	var p pulumi.ProviderResourceState
	return &p, ctx.RegisterPackageResource("pulumi:providers:aws", name, pulumi.ToStringMap(settings), &p, ref, pulumi.Version("0.0.0"))
}

// Resource has the outputs that the tests use. Those that its type lacks are empty.
type Resource struct {
	pulumi.CustomResourceState
	Arn         pulumi.StringOutput    `pulumi:"arn"`
	Name        pulumi.StringOutput    `pulumi:"name"`
	Value       pulumi.StringOutput    `pulumi:"value"`
	Description pulumi.StringOutput    `pulumi:"description"`
	DomainName  pulumi.StringOutput    `pulumi:"domainName"`
	Tags        pulumi.StringMapOutput `pulumi:"tags"`
}

// Type is a resource's name in Go, such as "SsmParameter".
type Type string

func (t Type) token() string {
	return "aws:index/" + strings.ToLower(string(t[:1])) + string(t[1:]) + ":" + string(t)
}

func (t Type) lookupToken() string { return "aws:index/get" + string(t) + ":get" + string(t) }

// New declares a resource.
func (t Type) New(ctx *pulumi.Context, name string, args pulumi.Map, opts ...pulumi.ResourceOption) (*Resource, error) {
	ref, err := packageRef(ctx)
	if err != nil {
		return nil, err
	}
	var r Resource
	return &r, ctx.RegisterPackageResource(t.token(), name, args, &r, ref, opts...)
}

// Get is the stock getter.
func (t Type) Get(ctx *pulumi.Context, name string, id pulumi.IDInput, state pulumi.Map, opts ...pulumi.ResourceOption) (*Resource, error) {
	ref, err := packageRef(ctx)
	if err != nil {
		return nil, err
	}
	var r Resource
	return &r, ctx.ReadPackageResource(t.token(), name, id, state, &r, ref, opts...)
}

// Lookup is the data source of the same name.
func (t Type) Lookup(ctx *pulumi.Context, args pulumi.Map, opts ...pulumi.InvokeOption) pulumi.MapOutput {
	return args.ToMapOutput().ApplyT(func(args map[string]any) pulumi.MapOutput {
		return ctx.InvokeOutput(t.lookupToken(), args, pulumi.MapOutput{},
			pulumi.InvokeOutputOptions{PackageRefF: packageRef, InvokeOptions: opts}).(pulumi.MapOutput)
	}).(pulumi.MapOutput)
}
