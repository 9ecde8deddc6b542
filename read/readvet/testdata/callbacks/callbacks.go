package callbacks

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/readvet/testdata/cloud"
)

func outputs(ctx *pulumi.Context, site, other *cloud.Bucket) (pulumi.StringOutput, pulumi.StringInput) {
	one := site.Name.ApplyT(func(name string) (pulumi.StringOutput, error) {
		// The logs are named after the site.
		logs, err := cloud.GetBucket(ctx, "one", pulumi.ID(name+"-logs"), nil) // want "is inside a callback.*use read.Get inside read.After$"
		if err != nil {
			return pulumi.StringOutput{}, err
		}
		return logs.Name, nil
	}).(pulumi.StringOutput)
	all := pulumi.All(site.Name, other.Name). // both
							ApplyT(func(names []any) pulumi.StringOutput {
			logs, _ := cloud.GetBucket(ctx, "all", pulumi.ID(names[0].(string)+names[1].(string)), nil) // want "inside a callback"
			return logs.Name
		}).(pulumi.StringInput)
	return one, all
}

func later(ctx *pulumi.Context, site *cloud.Bucket) pulumi.StringOutput {
	site.ID().ApplyT(func(id string) (*cloud.Bucket, error) {
		return cloud.GetBucket(ctx, "vanishes", pulumi.ID(id), nil) // want "on an ID.., so it has no edge to that resource, and vanishes.*no fix"
	})
	untyped := site.Name.ApplyT(func(id string) (name pulumi.StringOutput, err error) {
		logs, err := cloud.GetBucket(ctx, "logs", pulumi.ID(id), nil) // want "inside read.After$"
		return logs.Name, err
	})
	return untyped.(pulumi.StringOutput)
}

func plainValues(ctx *pulumi.Context, site *cloud.Bucket) pulumi.IntOutput {
	bucket := site.Name.ApplyT(func(name string) (*cloud.Bucket, error) {
		return cloud.GetBucket(ctx, "resource", pulumi.ID(name), nil) // want "inside a callback"
	})
	ctx.Export("peer", bucket.ApplyT(func(b any) pulumi.StringPtrOutput { return b.(*cloud.Bucket).Peer }))
	ctx.Export("any", site.Name.ApplyT(func(name string) (any, error) {
		logs, err := cloud.GetBucket(ctx, "any", pulumi.ID(name), nil) // want "inside a callback"
		if err != nil {
			return nil, err
		}
		return logs.Name, nil
	}))
	site.Name.ApplyT(func(name string) error {
		_, err := cloud.GetBucket(ctx, "error", pulumi.ID(name), nil) // want "inside a callback"
		return err
	})
	return site.Name.ApplyT(func(name string) int {
		count := func() int { return len(name) }
		cloud.GetBucket(ctx, "int", pulumi.ID(name), nil) // want "inside a callback"
		return count()
	}).(pulumi.IntOutput)
}

func nested(ctx *pulumi.Context, site, other *cloud.Bucket) pulumi.Output {
	return site.Name.ApplyT(func(a string) pulumi.StringOutput {
		return other.Name.ApplyT(func(b string) pulumi.StringOutput {
			logs, _ := cloud.GetBucket(ctx, "nested", pulumi.ID(a+b), nil) // want "inside a callback"
			return logs.Name
		}).(pulumi.StringOutput)
	}).ApplyT(func(name string) (pulumi.StringOutput, error) {
		logs, err := cloud.GetBucket(ctx, "chained", pulumi.ID(name), nil) // want "inside a callback"
		return logs.Name, err
	})
}

func throughAHelper(pctx *pulumi.Context, site *cloud.Bucket) {
	pctx.Export("name", site.Name.ApplyT(func(name string) (pulumi.StringOutput, error) {
		return nameOf(pctx, name)
	}))
}

func nameOf(ctx *pulumi.Context, id string) (pulumi.StringOutput, error) {
	logs, err := cloud.GetBucket(ctx, "helper", pulumi.ID(id), nil) // want "inside a callback"
	return logs.Name, err
}

type builder struct{ ctx *pulumi.Context }

func (b *builder) field(site *cloud.Bucket) {
	site.Name.ApplyT(func(name string) (pulumi.StringOutput, error) {
		logs, err := cloud.GetBucket(b.ctx, "field", pulumi.ID(name), nil) // want "inside a callback"
		return logs.Name, err
	})
}

func halfDone(ctx *pulumi.Context, site *cloud.Bucket) {
	read.After(ctx, site.Name, func(inner *pulumi.Context, name string) (pulumi.StringOutput, error) {
		logs, err := cloud.GetBucket(inner, "a", pulumi.ID(name), nil) // want "inside read.After$"
		return logs.Name, err
	})
	read.After(ctx, site.Name, func(_ *pulumi.Context, name string) (pulumi.StringOutput, error) {
		logs, err := cloud.GetBucket(ctx, "b", pulumi.ID(name), nil) // want "no fix, because the callback's context would not reach"
		return logs.Name, err
	})
}

func unsure(ctx *pulumi.Context, site *cloud.Bucket) (pulumi.Output, bool) {
	captured := func(name string) (*cloud.Bucket, error) {
		return cloud.GetBucket(ctx, "a", pulumi.ID(name), nil) // want "no fix, because the callback's context would not reach"
	}
	site.Name.ApplyT(func(name string) (*cloud.Bucket, error) { return captured(name) })
	named := func(name string) (*cloud.Bucket, error) {
		return cloud.GetBucket(ctx, "b", pulumi.ID(name), nil) // want "no fix"
	}
	site.Name.ApplyT(named)
	site.Name.ApplyTWithContext(ctx.Context(), func(_ context.Context, name string) (*cloud.Bucket, error) {
		return cloud.GetBucket(ctx, "c", pulumi.ID(name), nil) // want "no fix, because only ApplyT"
	})
	output.Apply(output.From[string](site.Name), func(name string) (*cloud.Bucket, error) {
		return cloud.GetBucket(ctx, "d", pulumi.ID(name), nil) // want "no fix, because only ApplyT"
	})
	pulumi.ToSecret(site.Name).ApplyT(func(name string) (*cloud.Bucket, error) {
		return cloud.GetBucket(ctx, "e", pulumi.ID(name), nil) // want "no fix, because the callback's input is secret"
	})
	site.Name.ApplyT(func(name string) (*cloud.Bucket, error) {
		ctx := ctx.WithValue("key", name)
		return cloud.GetBucket(ctx, "f", pulumi.ID(name), nil) // want "no fix"
	})
	site.Name.ApplyT(func(name string) (pulumi.StringOutput, error) {
		_, _ = cloud.GetBucket(ctx, "empty", pulumi.ID(name), nil) // want "no fix, because the callback can return an empty output"
		return pulumi.StringOutput{}, nil
	})
	_, ok := site.Name.ApplyT(func(name string) (*cloud.Bucket, error) {
		return cloud.GetBucket(ctx, "g", pulumi.ID(name), nil) // want "no fix, because the type of the output may matter"
	}).(pulumi.AnyOutput)
	return site.Name.ApplyT(func(name string) (*cloud.Bucket, error) {
		return cloud.GetBucket(ctx, "h", pulumi.ID(name), nil) // want "no fix, because the type of the output may matter"
	}), ok
}
