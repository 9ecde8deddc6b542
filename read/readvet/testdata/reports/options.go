package reports

import (
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/readvet/testdata/cloud"
)

func ours(ctx *pulumi.Context, site *cloud.Bucket) {
	cloud.GetBucket(ctx, "a", logs, nil, read.Wait(time.Minute))      // want "cloud.GetBucket cannot honour read.Wait"
	cloud.NewBucket(ctx, "b", nil, pulumi.Composite(read.OnlyOnUp())) // want "cloud.NewBucket cannot honour read.OnlyOnUp"

	track, _ := read.TrackUpdates(ctx)
	opts := []pulumi.ResourceOption{pulumi.Parent(site)}
	cloud.NewBucket(ctx, "c", nil, opts...)
	opts = append(opts, track)
	read.Get(ctx, cloud.GetBucket, "d", logs, opts...)
	readLogs(ctx, "e", logs, opts...)
	ctx.RegisterComponentResource("my:index:Site", "f", site, opts...) // want "cannot honour read.TrackUpdates"
	opts = nil
	cloud.NewBucket(ctx, "g", nil, opts...)
}

func readLogs(ctx *pulumi.Context, name string, id pulumi.Input, opts ...pulumi.ResourceOption) (*cloud.Bucket, error) {
	return read.Get(ctx, cloud.GetBucket, name, id, opts...)
}
