package reports

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/readvet/testdata/cloud"
	"github.com/readafter/readafter/read/readvet/testdata/helm"
)

func arnOf(b *cloud.Bucket) pulumi.StringOutput { return b.Arn }

func keeps(ctx *pulumi.Context, site *cloud.Bucket) {
	read.Keep(ctx, cloud.GetBucket, "a", site.Name, arnOf)
	site.Name.ApplyT(func(name string) pulumi.StringOutput {
		return read.Keep(ctx, cloud.GetBucket, "b", pulumi.String(name), arnOf) // want "read.Keep is inside a plain callback.*use read.After$"
	})
	read.After(ctx, site.Name, func(ctx *pulumi.Context, name string) (pulumi.StringOutput, error) {
		return read.Keep(ctx, cloud.GetBucket, "c", pulumi.String(name), arnOf), nil
	})
	site.Name.ApplyT(func(string) pulumi.StringOutput { return keepsAfter(ctx, site) })
}

func keepsAfter(ctx *pulumi.Context, site *cloud.Bucket) pulumi.StringOutput {
	return read.After(ctx, site.Name, func(ctx *pulumi.Context, name string) (pulumi.StringOutput, error) {
		return read.Keep(ctx, cloud.GetBucket, "d", pulumi.String(name), arnOf), nil // want "inside a plain callback"
	})
}

func onStatus(ctx *pulumi.Context, release *helm.Release) {
	read.After(ctx, release.Status.Name(), func(ctx *pulumi.Context, name *string) (output.Output[*cloud.Bucket], error) {
		return read.Find(ctx, cloud.GetBucket, "a", pulumi.String(*name)), nil // want "read.Find is inside a callback on a release's Status.*read outside the callback"
	})
}
