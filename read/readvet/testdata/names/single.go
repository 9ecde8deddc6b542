package names

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"
import "github.com/readafter/readafter/read/readvet/testdata/cloud"

func single(ctx *pulumi.Context, site *cloud.Bucket) {
	site.Name.ApplyT(func(name string) (*cloud.Bucket, error) {
		return cloud.GetBucket(ctx, "a", pulumi.ID(name), nil) // want "inside"
	})
	cloud.GetBucket(ctx, "b", site.ID(), nil) // want "forgets"
}
