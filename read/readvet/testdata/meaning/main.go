// Command meaning runs under mocks, and prints the same before and after its fixes.
package main

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read/readvet/testdata/cloud"
	"github.com/readafter/readafter/read/readvet/testdata/helm"
)

func main() {
	world.print(pulumi.RunErr(func(ctx *pulumi.Context) error {
		site, err := cloud.NewBucket(ctx, "site", nil)
		if err != nil {
			return err
		}
		release, err := helm.NewRelease(ctx, "wordpress")
		if err != nil {
			return err
		}
		secrets(ctx, site, pulumi.ToSecret(pulumi.String("key")).(pulumi.StringOutput))
		untyped(ctx, site)
		if err := releases(ctx, release, pulumi.Parent(site)); err != nil {
			return err
		}
		return others(ctx, site)
	}, pulumi.WithMocks("project", "stack", &world)))
}

func releases(ctx *pulumi.Context, release *helm.Release, opts ...pulumi.ResourceOption) error {
	address := pulumi.All(release.Status.Namespace(), release.Status.Name()).ApplyT(func(r any) (any, error) {
		parts := r.([]any)
		namespace := parts[0].(*string)
		name := parts[1].(*string)
		// The chart names it after the release.
		service, err := cloud.GetBucket(ctx, "all", pulumi.ID(fmt.Sprintf("%s/%s-web", *namespace, *name)), nil) // want "on a release's Status, so it has no edge to the release, and vanishes from the previews of an update to it: use read.Get outside the callback$"
		if err != nil {
			return "", nil
		}
		return service.Peer, nil
	})
	show(ctx, "all", address.(pulumi.AnyOutput))

	show(ctx, "status", release.Status.ApplyT(func(s helm.ReleaseStatus) (pulumi.StringOutput, error) {
		service, err := cloud.GetBucket(ctx, "status", pulumi.ID(*s.Namespace+"/100%-"+*s.Name), nil, opts...) // want "Status"
		if err != nil {
			return pulumi.StringOutput{}, fmt.Errorf("the address: %w", err)
		}
		return service.Name, nil
	}).(pulumi.StringOutput))

	show(ctx, "again", release.Status.ApplyT(func(s helm.ReleaseStatus) (pulumi.StringOutput, error) {
		prefix := *s.Namespace + "/"
		web, err := cloud.GetBucket(ctx, "web", pulumi.ID(prefix+*s.Name), &cloud.BucketState{}) // want "outside the callback$"
		if err != nil {
			return pulumi.StringOutput{}, err
		}
		db, err := cloud.GetBucket(ctx, "db", pulumi.ID(prefix+"db"), nil) // want "outside the callback$"
		if err != nil {
			return pulumi.StringOutput{}, err
		}
		return pulumi.Sprintf("%s: %s and %s", *s.Name, web.Name, db.Name), nil
	}))

	constant := release.Status.ApplyT(func(helm.ReleaseStatus) (any, error) {
		fixed, err := cloud.GetBucket(ctx, "constant", pulumi.ID("blog/web"), nil, opts...) // want "Status"
		return fixed.Peer.Elem(), err
	})
	show(ctx, "steps", release.ID().ApplyT(func(string) pulumi.StringOutput {
		id := pulumi.ID("blog/steps")
		found, err := cloud.GetBucket(ctx, "steps", id, nil) // want "on an ID"
		if err != nil {
			panic(err)
		}
		peer := found.Peer
		return peer.Elem()
	}))
	show(ctx, "constant", constant.ApplyT(func(v any) string { return v.(string) }))
	return nil
}

func untyped(ctx *pulumi.Context, site *cloud.Bucket) {
	list := site.Peer.ApplyT(func(name *string) ([]any, error) {
		service, err := cloud.GetBucket(ctx, "list", pulumi.ID(*name), nil) // want "use read.Get inside read.After$"
		if err != nil {
			return nil, err
		}
		return []any{service.Name, service.Peer}, nil
	})
	array := list.(pulumi.ArrayOutput)
	show(ctx, "list", array)
	show(ctx, "element", array.Index(pulumi.Int(1)))

	one := site.Peer.ApplyT(func(name *string) (any, error) {
		service, err := cloud.GetBucket(ctx, "one", pulumi.ID(*name), nil) // want "use read.Get inside read.After$"
		if err != nil {
			return nil, err
		}
		return service.Peer, nil
	})
	pass(ctx, one)
}

func pass(ctx *pulumi.Context, o pulumi.Output) { show(ctx, "passed", o.(pulumi.AnyOutput)) }

func secrets(ctx *pulumi.Context, site *cloud.Bucket, kubeconfig pulumi.StringOutput) {
	show(ctx, "provider", kubeconfig.ApplyT(func(kubeconfig string) (pulumi.StringOutput, error) {
		provider, err := cloud.NewProvider(ctx, "cluster", kubeconfig)
		if err != nil {
			return pulumi.StringOutput{}, err
		}
		service, err := cloud.GetBucket(ctx, "provider", pulumi.ID("blog/web"), nil, pulumi.Provider(provider)) // want "inside a callback.*use read.Get$"
		return service.Name, err
	}))
	show(ctx, "simple", kubeconfig.ApplyT(func(string) any {
		service, _ := cloud.GetBucket(ctx, "simple", pulumi.ID("blog/web"), nil) // want "use read.Get$"
		return service.Name
	}))
	both := pulumi.All(kubeconfig, site.Name)
	show(ctx, "both", both.ApplyT(func(args []any) any {
		service, _ := cloud.GetBucket(ctx, "both", pulumi.ID(args[1].(string)), nil) // want "use read.Get$"
		return service.Name
	}))
	show(ctx, "beside", pulumi.All(kubeconfig, site.Name).ApplyT(func(args []any) any {
		service, _ := cloud.GetBucket(ctx, "beside", pulumi.ID(args[1].(string)), nil) // want "use read.Get$"
		return service.Name
	}))
}

func others(ctx *pulumi.Context, site *cloud.Bucket) error {
	patient, err := cloud.GetBucket(ctx, "patient", pulumi.ID("logs"), nil, // want "does not defer behind an update of its DependsOn.*read.Wait in place of"
		pulumi.DependsOn([]pulumi.Resource{site}), pulumi.Timeouts(&pulumi.CustomTimeouts{Create: "90s"}))
	if err != nil {
		return err
	}
	show(ctx, "patient", patient.Name)
	show(ctx, "role", site.Name.ApplyT(func(name string) (string, error) {
		role, err := cloud.LookupRole(ctx, &cloud.LookupRoleArgs{Name: name + "-reader", Path: &name, Latest: pulumi.BoolRef(true)}) // want "use read.Lookup$"
		if err != nil {
			return "", err
		}
		return role.Arn, nil
	}).(pulumi.StringOutput))
	return nil
}
