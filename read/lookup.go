package read

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/output"
)

// Lookup calls a generated lookup, such as ec2.LookupVpcOutput, after everything
// that args derive from. It follows the same rules as [Get], and its result is not stored.
//
// With [Wait] it repeats the lookup on the errors that [RetryIf] names. If there is
// no RetryIf, those are errors that read like a miss, such as "not found" or "no
// matching", or like a fault that may pass. Missing credentials are neither.
func Lookup[A any, O pulumi.Output](ctx *pulumi.Context, lookup func(*pulumi.Context, A, ...pulumi.InvokeOption) O,
	name string, args A, opts ...pulumi.ResourceOption,
) O {
	return reader.Lookup(ctx, lookup, name, args, opts...)
}

// Func calls f with the value of in, after everything that in derives from. It
// follows the same rules as [Get], and its result is not stored. That is secret
// if in is.
//
// f is called again while it returns [NotYet] or an error that [RetryIf] names, for
// ten minutes unless [Wait] says otherwise. It also runs in previews, so it must
// change nothing.
func Func[A, B any](ctx *pulumi.Context, f func(context.Context, A) (B, error),
	name string, in pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[B] {
	return reader.Func(ctx, f, name, in, opts...)
}
