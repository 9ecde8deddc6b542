package callbacks

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read/readvet/testdata/cloud"
	"github.com/readafter/readafter/read/readvet/testdata/helm"
)

func declares(ctx *pulumi.Context, release *helm.Release) error {
	release.Status.ApplyT(func(s helm.ReleaseStatus) (*cloud.Bucket, error) {
		id := fmt.Sprintf("%s/%s", *s.Namespace, *s.Name)
		// The chart makes it.
		live, err := cloud.GetBucket(ctx, "live", pulumi.ID(id), nil) // want "on a release's Status.*use read.Get outside the callback$"
		if err != nil {
			return nil, err
		}
		// This stays.
		cloud.NewBucket(ctx, "unrelated", nil)
		return cloud.NewBucket(ctx, "copy", &cloud.BucketState{Region: live.Zone}) // want "show it as deleted: declare it outside the callback"
	})
	return nil
}

func reusesItsError(ctx *pulumi.Context, release *helm.Release, live string) error {
	release.Status.ApplyT(func(s helm.ReleaseStatus) (any, error) {
		live, err := cloud.GetBucket(ctx, "live", pulumi.ID(*s.Name), nil) // want "outside the callback$"
		if err != nil {
			return nil, err
		}
		err = ctx.Log.Info(*s.Name, nil)
		return live.Zone, err
	})
	return nil
}

func cannot(ctx *pulumi.Context, release *helm.Release) error {
	release.Status.ApplyT(func(s helm.ReleaseStatus) (any, error) {
		if s.Name == nil {
			return nil, nil
		}
		live, err := cloud.GetBucket(ctx, "maybe", pulumi.ID(*s.Name), nil) // want "no fix, because the read cannot be moved out"
		return live.Zone, err
	})
	release.Status.ApplyT(func(s helm.ReleaseStatus) (any, error) {
		live, err := cloud.GetBucket(ctx, *s.Name, pulumi.ID(*s.Name), nil) // want "no fix, because the read cannot be moved out"
		return live.Zone, err
	})
	return nil
}

func wouldLeaveAVariableUnused(ctx *pulumi.Context, release *helm.Release) error {
	stack := ctx.Stack()
	ctx.Export("zone", release.Status.ApplyT(func(s helm.ReleaseStatus) (any, error) {
		live, err := cloud.GetBucket(ctx, "live", pulumi.ID(*s.Name), nil) // want "no fix"
		if err != nil {
			return nil, fmt.Errorf("%s in %s: %w", *s.Name, stack, err)
		}
		return live.Zone, nil
	}))
	return nil
}

func comesAfterAResource(ctx *pulumi.Context, release *helm.Release, other *cloud.Bucket) (pulumi.Output, error) {
	return pulumi.All(release.Status.Name(), other.Name).ApplyT(func(all []any) (any, error) {
		name := all[0].(*string)
		first, err := cloud.NewBucket(ctx, "first", nil)
		if err != nil {
			return nil, err
		}
		live, err := cloud.GetBucket(ctx, "live", pulumi.ID(*name+"-"+all[1].(string)), nil) // want "outside the callback$"
		return []any{first.Zone, live.Zone}, err
	}), nil
}
