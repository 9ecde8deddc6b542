package output_test

import (
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/bench"
	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/output"
)

// ones returns n settled outputs that hold 1, each with a resource of its own.
func ones(b *testing.B, n int) (outs []output.Output[int], sets []deps.Set) {
	require.NoError(b, mocks.Run(func(ctx *pulumi.Context) {
		for i := range n {
			set := deps.Of(mocks.New(ctx, fmt.Sprint("r", i), nil))
			outs, sets = append(outs, output.Known(1).DependOn(set)), append(sets, set)
		}
	}))
	return outs, sets
}

// finish waits for o, and requires that it has n dependencies.
func finish(b *testing.B, o pulumi.Output, n int) any {
	v, err := sdk.Await(b.Context(), o)
	require.NoError(b, err)
	require.Len(b, v.Deps, n)
	return v.V
}

// A chain usually starts at a resource that is still pending. One on a settled value races its own construction.
func BenchmarkApplyChain(b *testing.B) {
	const chains, steps = 20, 1000
	next := func(i int) (int, error) { return i + 1, nil }
	ours := func(o output.Output[int]) pulumi.Output {
		for range steps {
			o = output.Apply(o, next)
		}
		return o
	}
	stock := func(start output.Output[int]) pulumi.Output {
		o := output.To[pulumi.IntOutput](start)
		for range steps {
			o = o.ApplyT(next).(pulumi.IntOutput)
		}
		return o
	}
	for _, start := range []string{"pending", "settled"} {
		b.Run(start, func(b *testing.B) {
			require.NoError(b, mocks.Run(func(ctx *pulumi.Context) {
				zero := output.Result[int]{Known: true, Deps: deps.Of(mocks.New(ctx, "r", nil))}
				side := func(name string, chain func(output.Output[int]) pulumi.Output) bench.Side {
					return bench.Of(name, func() {
						for range chains {
							first, settle := output.New[int](ctx)
							if start == "settled" {
								settle(zero, nil)
							}
							last := chain(first)
							settle(zero, nil)
							require.Equal(b, steps, finish(b, last, 1))
						}
					})
				}
				bench.Compare(b, side("Apply", ours), side("ApplyT", stock))
			}))
		})
	}
}

// growth compares 10,000 with 1,000.
func growth(b *testing.B, f func(n int)) {
	bench.Compare(b, bench.Of("10k", func() { f(10_000) }), bench.Of("1k", func() { f(1000) }))
}

func BenchmarkAll(b *testing.B) {
	outs, _ := ones(b, 10_000)
	growth(b, func(n int) { require.Len(b, finish(b, output.All(outs[:n]...), n), n) })
}

func BenchmarkUnionFold(b *testing.B) {
	_, sets := ones(b, 10_000)
	growth(b, func(n int) {
		var all deps.Set
		for _, s := range sets[:n] {
			all = all.Union(s)
		}
		require.Equal(b, n, all.Len())
	})
}

func BenchmarkPulumixFold(b *testing.B) {
	outs, _ := ones(b, 10_000)
	var stock []pulumi.IntOutput
	for _, o := range outs {
		stock = append(stock, pulumi.ToOutput(o).(pulumi.IntOutput))
	}
	growth(b, func(n int) {
		sum := pulumix.Val(0)
		for _, o := range stock[:n] {
			sum = pulumix.Apply2(sum, o, func(x, y int) int { return x + y })
		}
		require.Equal(b, n, finish(b, sum, n))
	})
}
