package depends

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read/readvet/testdata/cloud"
)

var logs = pulumi.ID("logs")

type builder struct{ opts []pulumi.ResourceOption }

func behind(r ...pulumi.Resource) pulumi.ResourceOption { return pulumi.DependsOn(r) }

func with(opts ...pulumi.ResourceOption) []pulumi.ResourceOption { return opts }

func built(ctx *pulumi.Context, site *cloud.Bucket) {
	cloud.GetBucket(ctx, "a", logs, nil, pulumi.DependsOn([]pulumi.Resource{site})) // want "does not defer behind an update of its DependsOn.*use read.Get$"
	cloud.GetBucket(ctx, "b", logs, nil, behind(site))                              // want "DependsOn"
	opts := []pulumi.ResourceOption{pulumi.Parent(site)}
	cloud.GetBucket(ctx, "c", logs, nil, with(opts...)...)
	opts = append(opts, pulumi.Composite(pulumi.DependsOnInputs(pulumi.NewResourceArray(site))))
	cloud.GetBucket(ctx, "d", logs, nil, with(opts...)...) // want "DependsOn"
	b := builder{opts: opts}
	cloud.GetBucket(ctx, "e", logs, nil, b.opts...) // want "DependsOn"
	passedOn(ctx, pulumi.Parent(site), behind(site))
}

func passedOn(ctx *pulumi.Context, opts ...pulumi.ResourceOption) {
	cloud.GetBucket(ctx, "f", logs, nil, opts...) // want "DependsOn"
}

func makesNothing(ctx *pulumi.Context, provider *cloud.Provider, other *pulumi.StackReference) {
	cloud.GetBucket(ctx, "a", logs, nil, pulumi.DependsOn([]pulumi.Resource{provider, other}))
	cloud.GetBucket(ctx, "b", logs, nil, pulumi.DependsOn(nil))
}

func toID(s pulumi.StringOutput) pulumi.IDOutput {
	return s.ApplyT(func(s string) pulumi.ID { return pulumi.ID("default/" + s) }).(pulumi.IDOutput)
}

func otherStacks(ctx *pulumi.Context, site *cloud.Bucket, given pulumi.StringOutput) error {
	other, err := pulumi.NewStackReference(ctx, "network", nil)
	name := other.GetStringOutput(pulumi.String("name"))
	cloud.GetBucket(ctx, "a", other.GetIDOutput(pulumi.String("id")), nil)
	cloud.GetBucket(ctx, "b", toID(pulumi.Sprintf("%s-%s", name, ctx.Stack())), nil)
	name.ApplyT(func(name string) (*cloud.Bucket, error) { return cloud.GetBucket(ctx, "c", pulumi.ID(name), nil) })
	cloud.GetBucket(ctx, "d", toID(pulumi.Sprintf("%s-%s", name, site.Name)), nil) // want "forgets"
	cloud.GetBucket(ctx, "e", toID(pulumi.Sprintf("%s-%s", name, given)), nil)     // want "forgets"
	return err
}

func timeouts(ctx *pulumi.Context, site *cloud.Bucket, limit string) {
	cloud.GetBucket(ctx, "a", logs, nil, pulumi.Timeouts(&pulumi.CustomTimeouts{Create: "5m"})) // want "pulumi.Timeouts does not make cloud.GetBucket wait"
	own := pulumi.Timeouts(&pulumi.CustomTimeouts{Create: "5m", Read: "1h"})
	cloud.GetBucket(ctx, "b", site.ID(), nil, own) // want "forgets.*with read.Wait"
	shared := []pulumi.ResourceOption{pulumi.Timeouts(&pulumi.CustomTimeouts{Update: "1m30s"})}
	cloud.NewBucket(ctx, "c", nil, shared...)
	cloud.GetBucket(ctx, "d", logs, nil, shared...)                                              // want "pulumi.Timeouts"
	cloud.GetBucket(ctx, "e", logs, nil, pulumi.Timeouts(&pulumi.CustomTimeouts{Create: limit})) // want "pulumi.Timeouts"
}

func silenced(ctx *pulumi.Context, site *cloud.Bucket) {
	cloud.GetBucket(ctx, "a", site.ID(), nil) //readafter:ignore it is made by hand
	cloud.GetBucket(ctx, "b", site.ID(), nil) // want "forgets"

	//readafter:ignore it is made by hand,
	// and never changes.
	cloud.GetBucket(ctx, "c", site.ID(), nil)

	//readafter:ignore // want "silences nothing without a reason"
	cloud.GetBucket(ctx, "d", site.ID(), nil) // want "forgets"

	//readafter:ignore the read has gone // want "silences nothing: move it"
	cloud.GetBucket(ctx, "e", logs, nil)
}
