package names

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/readvet/testdata/cloud"
)

func start(site *cloud.Bucket) {
	body := func(ctx *pulumi.Context) error {
		cloud.GetBucket(ctx, "a", site.ID(), nil)                                                                       // want "forgets"
		_, err := read.Get(ctx, cloud.GetBucket, "b", site.ID(), pulumi.Timeouts(&pulumi.CustomTimeouts{Create: "1s"})) // want "pulumi.Timeouts"
		return err
	}
	pulumi.Run(body)
	pulumi.Run(read.Program(body))
	pulumi.Run(read.Tracked(body))
	pulumi.Run(func(*pulumi.Context) error { return nil })
}
