package read

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/hold"
	"github.com/readafter/readafter/output"
)

// Lookup calls a generated lookup, such as ec2.LookupVpcOutput, after everything
// that args derive from. It follows the same rules as [Get], and its result is not stored.
//
// With [Wait] it repeats the lookup on an error that sounds like a miss, such as "not found" or "no matching", or like a
// fault that may pass. Missing credentials are neither. [RetryIf] and [AbsentIf] name more such errors. It also repeats
// a lookup whose result has found nothing, as a search for subnets that gives no IDs.
//
// The result is secret if an argument is, or if it holds a secret of an upstream.
func Lookup[A any, O pulumi.Output](ctx *pulumi.Context, lookup func(*pulumi.Context, A, ...pulumi.InvokeOption) O,
	name string, args A, opts ...pulumi.ResourceOption,
) O {
	return hold.Lookup(ctx, lookup, name, args, opts...)
}

// TryLookup is [Lookup] for something that may not exist: the output holds nil if the provider reports
// a miss in words that the library knows from that provider, or that [AbsentIf] names. Any other error
// fails the run, even if it sounds like a miss, and so does a timeout under [Wait].
// R is the type of the lookup's result, as in TryLookup[ssm.LookupParameterResult].
//
// As with [Find], do not create the object only when it is absent.
func TryLookup[R, A any, O pulumi.Output](ctx *pulumi.Context, lookup func(*pulumi.Context, A, ...pulumi.InvokeOption) O,
	name string, args A, opts ...pulumi.ResourceOption,
) output.Output[*R] {
	return hold.TryLookup[R](ctx, lookup, name, args, opts...)
}

// Func calls f with the value of in, after everything that in derives from. It
// follows the same rules as [Get], and its result is not stored. That is secret
// if in is, or if it holds a secret of an upstream.
//
// f is called again while it returns [NotYet] or an error that [RetryIf] names, for
// ten minutes unless [Wait] says otherwise. It also runs in previews, so it must
// change nothing.
func Func[A, B any](ctx *pulumi.Context, f func(context.Context, A) (B, error),
	name string, in pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[B] {
	return hold.Func(ctx, f, name, in, opts...)
}
