package reports

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/readvet/testdata/cloud"
)

func getOrCreate(ctx *pulumi.Context) {
	found := read.Find(ctx, cloud.GetBucket, "old", logs)
	output.Apply(found, func(old *cloud.Bucket) (*cloud.Bucket, error) {
		if old != nil {
			return old, nil
		}
		return cloud.NewBucket(ctx, "a", nil) // want "only where read.Find gave nil, so the second up .* deletes it"
	})
	found.ApplyT(func(old any) int {
		if b := old.(*cloud.Bucket); b == nil {
			create(ctx) // want "only where read.Find gave nil"
		}
		return 0
	})
	read.After(ctx, found, func(ctx *pulumi.Context, old *cloud.Bucket) (pulumi.StringOutput, error) {
		switch missing := old == nil; {
		case missing:
			cloud.NewBucket(ctx, "b", nil) // want "only where"
		}
		return pulumi.StringOutput{}, nil
	})
	output.Apply2(found, output.Known[*cloud.Bucket](nil), func(old, other *cloud.Bucket) (int, error) {
		if other == nil {
			cloud.NewBucket(ctx, "c", nil)
		}
		if old == nil {
			cloud.NewBucket(ctx, "d", nil) // want "only where"
		}
		return 0, nil
	})
}

func create(ctx *pulumi.Context) { cloud.NewBucket(ctx, "e", nil) }

func always(ctx *pulumi.Context, force bool) {
	output.Apply(read.Find(ctx, cloud.GetBucket, "old", logs), func(old *cloud.Bucket) (*cloud.Bucket, error) {
		if old == nil || force {
			ctx.Log.Info("new", nil)
		}
		if old == nil {
			return cloud.NewBucket(ctx, "a", nil)
		}
		cloud.NewBucket(ctx, "only-if-found", nil)
		return cloud.NewBucket(ctx, "a", &cloud.BucketState{Region: old.Name})
	})
}
