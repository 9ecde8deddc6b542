package reports

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read/readvet/testdata/cloud"
)

func createsIfTheLookupFails(ctx *pulumi.Context, name string) {
	if _, err := cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: name}); err != nil { // want "cloud.NewRole is called only where cloud.LookupRole fails, so the second up .* deletes it"
		cloud.NewRole(ctx, "role", &cloud.RoleArgs{Name: pulumi.String(name)})
	}
}

func returnsIfItSucceeds(ctx *pulumi.Context) error {
	role, err := cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: "deployer"}) // want "declareRole is called only where"
	if err == nil && role != nil {
		return nil
	}
	return declareRole(ctx, "deployer")
}

func declareRole(ctx *pulumi.Context, name string) error {
	_, err := cloud.NewRole(ctx, "role", &cloud.RoleArgs{Name: pulumi.String(name)})
	return err
}

func hasRole(ctx *pulumi.Context, name string) bool {
	_, err := cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: name}) // want "is called only where"
	return err == nil
}

func asksAHelper(ctx *pulumi.Context) {
	if !hasRole(ctx, "reader") {
		cloud.NewRole(ctx, "role", &cloud.RoleArgs{Name: pulumi.String("reader")})
	}
}

func importsOrCreates(ctx *pulumi.Context) {
	args := &cloud.RoleArgs{Name: pulumi.String("admin")}
	if _, err := cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: "admin"}); err == nil {
		cloud.NewRole(ctx, "role", args, pulumi.Import(pulumi.ID("admin")))
	} else {
		cloud.NewRole(ctx, "role", args)
	}
}

func createsSomethingElse(ctx *pulumi.Context) {
	if _, err := cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: "shared"}); err != nil {
		cloud.NewRole(ctx, "shared", &cloud.RoleArgs{Name: pulumi.String("own")})
		cloud.NewBucket(ctx, "shared", &cloud.BucketState{Region: pulumi.String("shared")})
	}
}

func needsTheLookup(ctx *pulumi.Context) error {
	if _, err := cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: "base"}); err != nil {
		return err
	}
	_, err := cloud.NewRole(ctx, "role", &cloud.RoleArgs{Name: pulumi.String("base" + "-copy")})
	return err
}
