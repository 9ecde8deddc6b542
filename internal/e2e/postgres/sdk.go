package postgres

import (
	"encoding/json"
	"os/exec"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// This file has the shapes that "pulumi package add terraform-provider" would write.

func packageRef(ctx *pulumi.Context) (string, error) {
	return ctx.GetOrRegisterPackageRef("postgresql:0.0.0", func() (*pulumirpc.RegisterPackageRequest, error) {
		path, err := exec.LookPath("terraform-provider-postgresql")
		if err != nil {
			return nil, err
		}
		value, err := json.Marshal(map[string]map[string]string{"local": {"path": path}})
		return &pulumirpc.RegisterPackageRequest{
			Name: "terraform-provider", Version: "1.0.0",
			Parameterization: &pulumirpc.Parameterization{Name: "postgresql", Version: "0.0.0", Value: value},
		}, err
	})
}

// Provider is an explicit provider.
type Provider struct{ pulumi.ProviderResourceState }

// NewProvider declares a provider.
func NewProvider(ctx *pulumi.Context, name string, settings map[string]string) (*Provider, error) {
	ref, err := packageRef(ctx)
	if err != nil {
		return nil, err
	}
	var p Provider
	return &p, ctx.RegisterPackageResource("pulumi:providers:postgresql", name, pulumi.ToStringMap(settings), &p, ref,
		pulumi.Version("0.0.0")) // Without it the engine gives the provider the plugin's version, as a change, from the second run on.
}

const roleType = "postgresql:index/role:Role"

// Role has its name as its ID.
type Role struct {
	pulumi.CustomResourceState
	Name            pulumi.StringOutput     `pulumi:"name"`
	ConnectionLimit pulumi.Float64PtrOutput `pulumi:"connectionLimit"`
}

// NewRole declares a role.
func NewRole(ctx *pulumi.Context, name string, args pulumi.Map, opts ...pulumi.ResourceOption) (*Role, error) {
	ref, err := packageRef(ctx)
	if err != nil {
		return nil, err
	}
	var r Role
	return &r, ctx.RegisterPackageResource(roleType, name, args, &r, ref, opts...)
}

// GetRole is the stock getter.
func GetRole(ctx *pulumi.Context, name string, id pulumi.IDInput, state pulumi.Map, opts ...pulumi.ResourceOption) (*Role, error) {
	ref, err := packageRef(ctx)
	if err != nil {
		return nil, err
	}
	var r Role
	return &r, ctx.ReadPackageResource(roleType, name, id, state, &r, ref, opts...)
}

// SchemasArgs name a database.
type SchemasArgs struct{ Database pulumi.StringInput }

// GetSchemasOutput is a data source. Its result has the key "schemas".
func GetSchemasOutput(ctx *pulumi.Context, args SchemasArgs, opts ...pulumi.InvokeOption) pulumi.MapOutput {
	return args.Database.ToStringOutput().ApplyT(func(database string) pulumi.MapOutput {
		return ctx.InvokeOutput("postgresql:index/getSchemas:getSchemas", map[string]string{"database": database}, pulumi.MapOutput{},
			pulumi.InvokeOutputOptions{PackageRefF: packageRef, InvokeOptions: opts}).(pulumi.MapOutput)
	}).(pulumi.MapOutput)
}
