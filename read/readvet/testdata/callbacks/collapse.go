package callbacks

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read/readvet/testdata/cloud"
)

func zeros(ctx *pulumi.Context, site *cloud.Bucket, suffix string) (pulumi.StringOutput, *cloud.Bucket, string, error) {
	return site.Name.ApplyT(func(name string) (pulumi.StringOutput, error) {
		id := fmt.Sprintf("%s-%s", name, suffix)
		logs, err := cloud.GetBucket(ctx, "zeros", pulumi.ID(id), nil, pulumi.Timeouts(&pulumi.CustomTimeouts{Create: "2m"})) // want "inside a callback"
		return logs.Name, err
	}).(pulumi.StringOutput), site, "", nil
}

func pendingError(ctx *pulumi.Context, site *cloud.Bucket, logs string) (err error) {
	_, err = cloud.NewBucket(ctx, logs, nil)
	name := site.Peer.ApplyT(func(peer *string) (pulumi.StringOutput, error) {
		logs, err := cloud.GetBucket(ctx, "pending", pulumi.ID(*peer), nil) // want "inside a callback"
		return logs.Name, err
	})
	if err != nil {
		name = site.Peer
	}
	ctx.Export("name", name)
	return err
}

func stays(ctx *pulumi.Context, site *cloud.Bucket) error {
	var opts []pulumi.ResourceOption
	ctx.Export("late", site.Name.ApplyT(func(name string) (pulumi.StringOutput, error) {
		logs, err := cloud.GetBucket(ctx, "late", pulumi.ID(name), nil, opts...) // want "inside read.After$"
		return logs.Name, err
	}))
	opts = append(opts, pulumi.Parent(site))
	ctx.Export("named", site.Name.ApplyT(func(name string) (pulumi.StringOutput, error) {
		logs, err := cloud.GetBucket(ctx, name, pulumi.ID(name), nil) // want "inside read.After$"
		return logs.Name, err
	}))
	site.Arn.ApplyT(func(string) (*cloud.Bucket, error) { return elsewhere(ctx) })
	return nil
}

func elsewhere(ctx *pulumi.Context) (*cloud.Bucket, error) {
	return cloud.GetBucket(ctx, "elsewhere", pulumi.ID("logs"), nil) // want "no fix, because the callback's input may be secret"
}
