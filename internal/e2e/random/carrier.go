package random

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/output/ref"
	"github.com/readafter/readafter/read"
)

// carrier appends a suffix to an output, and must keep its flags and dependencies.
type carrier func(ctx *pulumi.Context, in pulumi.StringOutput, suffix string) pulumi.StringOutput

// firstRequestCarrier is the index of the first carrier that waits for its upstreams, as a read does.
const firstRequestCarrier = 4

var carriers = []carrier{
	func(_ *pulumi.Context, in pulumi.StringOutput, suffix string) pulumi.StringOutput {
		return pulumi.Sprintf("%s%s", in, suffix)
	},
	func(_ *pulumi.Context, in pulumi.StringOutput, suffix string) pulumi.StringOutput {
		return output.To[pulumi.StringOutput](output.Apply2(output.From[string](in), output.Known(suffix),
			func(a, b string) (string, error) { return a + b, nil }))
	},
	func(_ *pulumi.Context, in pulumi.StringOutput, suffix string) pulumi.StringOutput {
		return ref.Expand("$(ref.in)"+suffix, ref.Scope{"in": in})
	},
	func(_ *pulumi.Context, in pulumi.StringOutput, suffix string) pulumi.StringOutput {
		return output.Bind(output.From[string](in), func(s string) pulumi.StringOutput { return pulumi.String(s + suffix).ToStringOutput() })
	},
	func(ctx *pulumi.Context, in pulumi.StringOutput, suffix string) pulumi.StringOutput {
		return read.Settled(ctx, pulumi.Sprintf("%s%s", in, suffix))
	},
	func(ctx *pulumi.Context, in pulumi.StringOutput, suffix string) pulumi.StringOutput {
		return output.To[pulumi.StringOutput](read.Func(ctx,
			func(_ context.Context, s string) (string, error) { return s + suffix, nil }, "carrier", in))
	},
}
