package elsewhere

import (
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read/readvet/testdata/cloud"
	"github.com/readafter/readafter/read/readvet/testdata/elsewhere/client"
	"github.com/readafter/readafter/read/readvet/testdata/elsewhere/options"
)

func wrappers(ctx *pulumi.Context, c client.Client, names []string) {
	c.Exists("web")
	for !c.Exists("web") { // want "the client-go Get in c.Exists is in a retry loop"
		time.Sleep(time.Second)
	}
	c.Await("web") // want "the client-go Get in c.Await is in a retry loop"
	for _, name := range names {
		c.Exists(name)
		time.Sleep(time.Second)
	}
	if !ctx.DryRun() {
		c.Exists("web") // want "the client-go Get in c.Exists depends on ctx.DryRun"
	}
}

func changes(ctx *pulumi.Context, c client.Client) {
	if !ctx.DryRun() {
		c.Remove("old")
	}
}

func helpers(ctx *pulumi.Context, site *cloud.Bucket, provider *cloud.Provider, platform options.Platform) {
	id := pulumi.ID("logs")
	cloud.GetBucket(ctx, "a", id, nil, options.Under(site)...)
	cloud.GetBucket(ctx, "b", id, nil, options.Under(site, provider)...)
	cloud.GetBucket(ctx, "c", id, nil, options.Under(provider, provider, site)...) // want "DependsOn"
	cloud.GetBucket(ctx, "d", id, nil, options.Protected()...)
	cloud.GetBucket(ctx, "e", id, &cloud.BucketState{}, options.Protected(platform.Ready())...) // want "DependsOn"

	cloud.GetBucket(ctx, "a-name-that-is-so-long-that-the-call-does-not-fit-on-one-line", id, nil, platform.Ready()) // want "DependsOn"
}
