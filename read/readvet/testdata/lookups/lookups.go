package lookups

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read/readvet/testdata/cloud"
)

func known(ctx *pulumi.Context, site *cloud.Bucket, provider *cloud.Provider) {
	ctx.Export("a", site.Zone.ApplyT(func(zone string) (string, error) {
		role, err := cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: zone}, pulumi.Provider(provider)) // want "on a name that previews know.*use read.Lookup$"
		if err != nil {
			return "", err
		}
		return role.Arn, nil
	}))
	ctx.Export("nil", site.Name.ApplyT(func(name string) (string, error) {
		role, err := cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: name}, nil) // want "use read.Lookup$"
		return role.Arn, err
	}))
	ctx.Export("b", site.Name.ApplyT(func(name string) (string, error) {
		role, err := cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: strings.ToLower(name)}) // want "no fix, because its arguments cannot be written as outputs"
		return role.Arn, err
	}))
	site.Name.ApplyT(func(name string) (string, error) { return arnOf(ctx, name) })
}

func arnOf(ctx *pulumi.Context, name string) (string, error) {
	role, err := cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: name}) // want "use read.Lookup .no fix"
	return role.Arn, err
}

func safe(ctx *pulumi.Context, site *cloud.Bucket, account *cloud.Account) {
	account.Name.ApplyT(func(name string) (*cloud.LookupRoleResult, error) {
		return cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: name})
	})
	site.ID().ApplyT(func(id string) (*cloud.LookupRoleResult, error) {
		return cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: id})
	})
	pulumi.All(site.Name, site.Arn).ApplyT(func(args []any) (*cloud.LookupRoleResult, error) {
		return cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: args[0].(string)})
	})
	site.Name.ApplyT(func(name string) (*cloud.LookupResult, error) {
		cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: "admin"})
		return cloud.GetPolicyDocument(ctx, &cloud.LookupArgs{Name: name})
	})
}

func guarded(ctx *pulumi.Context) {
	if !ctx.DryRun() {
		cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: "admin"}) // want "depends on ctx.DryRun.*use read.Lookup with pulumi.DependsOn of what makes the object"
	}
}
