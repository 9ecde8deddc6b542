package read_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

var (
	getThing = mocks.Getter("test:index:Thing")
	id       = pulumi.String("id")
)

type getter = read.Getter[*mocks.Resource, pulumi.Input]

func TestUnderMocksAReadGoesStraightToTheMock(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		never := read.Until(func(context.Context, read.Target) error { return read.NotYet("never") })
		get := read.WithState(getThing, pulumi.Input(pulumi.Map{"value": pulumi.String("mocked")}))
		live, err := read.Get(ctx, get, "live", id, read.Wait(time.Hour), never, read.OnlyOnUp())
		require.NoError(t, err)
		value, err := output.From[string](live.Value).Await(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "mocked", value.Value)
		found, err := read.Find(ctx, get, "found", id).Await(t.Context())
		require.NoError(t, err)
		assert.NotNil(t, found.Value)
	}))
}

func TestMisuseFailsTheRunEvenIfTheResultIsDropped(t *testing.T) {
	with := func(get getter, opts ...pulumi.ResourceOption) func(*pulumi.Context) {
		return func(ctx *pulumi.Context) { _, _ = read.Get(ctx, get, "live", id, opts...) }
	}
	fake := func(f func() error) getter {
		return func(*pulumi.Context, string, pulumi.IDInput, pulumi.Input, ...pulumi.ResourceOption) (*mocks.Resource, error) {
			return nil, f()
		}
	}
	after := func(in pulumi.Input, f func() pulumi.StringOutput) func(*pulumi.Context) {
		return func(ctx *pulumi.Context) {
			read.After(ctx, in, func(*pulumi.Context, string) (pulumi.StringOutput, error) { return f(), nil })
		}
	}
	for want, program := range map[string]func(*pulumi.Context){
		`read "live": the function is nil`:    with(nil),
		"did not pass its options":            with(fake(func() error { return nil })),
		"wrap it in read.WithState":           with(fake(func() error { return errors.New("state is required") })),
		"panic: boom":                         with(fake(func() error { panic("boom") })),
		"read.Wait: the timeout is 30ns":      with(getThing, read.Wait(30)),
		"read.Until: the function is nil":     with(getThing, read.Until(nil)),
		"read.RetryIf: the function is nil":   with(getThing, read.RetryIf(nil)),
		"the resource is nil":                 with(getThing, pulumi.DependsOn([]pulumi.Resource{nil})),
		"read.After: the input: it holds int": after(pulumi.Int(1), nil),
		"read.After: panic":                   after(id, nil),
		"read.After: the output is nil":       after(id, func() pulumi.StringOutput { return pulumi.StringOutput{} }),
		"read.Settled: the output is nil":     func(ctx *pulumi.Context) { read.Settled(ctx, pulumi.StringOutput{}) },
		`read "found" (test:index:Thing): the ID is nil`: func(ctx *pulumi.Context) {
			read.Find(ctx, getThing, "found", nil)
		},
		`read "f": denied`: func(ctx *pulumi.Context) {
			read.Func(ctx, func(context.Context, string) (int, error) { return 0, errors.New("denied") }, "f", id)
		},
	} {
		assert.ErrorContains(t, mocks.Run(program), want)
	}
}

func TestFuncKeepsSecrecyAndEdges(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		in := pulumi.ToSecret(mocks.New(ctx, "api", nil).ID())
		r, err := read.Func(ctx, func(_ context.Context, s string) (int, error) { return len(s), nil }, "f", in).Await(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []any{len("api-id"), true, 1}, []any{r.Value, r.Secret, r.Deps.Len()})
	}))
}
