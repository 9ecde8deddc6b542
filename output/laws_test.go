package output_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/output"
)

type number = output.Output[int]

func urn(n int) resource.URN {
	return resource.NewURN("stack", "project", "", "test:index:Resource", fmt.Sprint(n))
}

func await[T any](t *testing.T, o output.Output[T]) output.Result[T] {
	t.Helper()
	r, err := o.Await(t.Context())
	require.NoError(t, err)
	return r
}

func failure[T any](t *testing.T, o output.Output[T]) string {
	t.Helper()
	_, err := o.Await(t.Context())
	require.Error(t, err)
	return err.Error()
}

// seeded runs a property on 200 seeds.
func seeded(t *testing.T, property func(*rand.Rand)) {
	t.Helper()
	for seed := range uint64(200) {
		property(rand.New(rand.NewPCG(seed, 0)))
		require.False(t, t.Failed(), "seed %d", seed)
	}
}

// leaf is an output with random flags, and what it should settle to.
func leaf(rng *rand.Rand) (number, output.Result[int]) {
	want := output.Result[int]{Known: rng.IntN(5) > 0, Secret: rng.IntN(5) == 0, Deps: deps.OfURNs(urn(rng.IntN(9)))}
	o := output.Unknown[int]()
	if want.Known {
		want.Value = rng.IntN(100)
		o = output.Known(want.Value)
	}
	if want.Secret {
		o = output.From[int](pulumi.ToSecret(o))
	}
	return o.DependOn(want.Deps), want
}

func sum(ns []int) (total int, err error) {
	for _, n := range ns {
		total += n
	}
	return total, nil
}

// wrap passes o through one operation that should change nothing, and calls seen from its callback.
func wrap(rng *rand.Rand, o number, seen func()) number {
	same := func(n int) (int, error) {
		seen()
		return n, nil
	}
	switch rng.IntN(7) {
	case 0:
		return output.Apply2(output.Known(0), o, func(_, n int) (int, error) { return same(n) })
	case 1:
		return output.Bind(o, func(n int) number { return output.Apply(output.Known(n), same) })
	case 2:
		return output.Apply(output.Bind(output.Known(0), func(int) number { return o }), same)
	case 3:
		return output.Apply(output.Apply(output.All(output.Known(0), o), sum), same)
	case 4:
		return output.From[int](output.To[pulumi.IntOutput](o).ApplyT(same))
	case 5:
		return output.Apply(o.DependOn(deps.Set{}), same)
	}
	return output.Apply(o, same)
}

func TestLaw1FlagsMergeByUnion(t *testing.T) {
	seeded(t, func(rng *rand.Rand) {
		want := output.Result[int]{Known: true}
		var parts []number
		for range 1 + rng.IntN(5) {
			o, r := leaf(rng)
			parts = append(parts, wrap(rng, o, func() {}))
			want = output.Result[int]{
				Value: want.Value + r.Value, Known: want.Known && r.Known, Secret: want.Secret || r.Secret, Deps: want.Deps.Union(r.Deps),
			}
		}
		if !want.Known {
			want.Value = 0
		}
		wantURNs, err := want.Deps.URNs(t.Context())
		require.NoError(t, err)
		for range 3 {
			rng.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
			folded := parts[0]
			for _, o := range parts[1:] {
				folded = output.Apply2(folded, o, func(a, b int) (int, error) { return a + b, nil })
			}
			for _, o := range []number{folded, output.Apply(output.All(parts...), sum)} {
				got := await(t, o)
				urns, err := got.Deps.URNs(t.Context())
				require.NoError(t, err)
				assert.Equal(t, []any{want.Value, want.Known, want.Secret, wantURNs}, []any{got.Value, got.Known, got.Secret, urns})
			}
		}
	})
}

func TestLaw2CallbacksRunOnceOnKnownValues(t *testing.T) {
	seeded(t, func(rng *rand.Rand) {
		o, want := leaf(rng)
		var calls atomic.Int32
		wrapped := wrap(rng, o, func() { calls.Add(1) })
		await(t, output.All(wrapped, wrapped))
		await(t, wrapped)
		assert.Equal(t, want.Known, calls.Load() == 1)
		assert.LessOrEqual(t, calls.Load(), int32(1))
		if !want.Known {
			return
		}
		for _, panicked := range []number{
			output.Apply(o, func(int) (int, error) { panic("boom") }),
			output.Apply2(o, o, func(int, int) (int, error) { panic("boom") }),
			output.Bind(o, func(int) number { panic("boom") }),
		} {
			assert.Regexp(t, `(?s)^panic: .*laws_test\.go:\d+`, failure(t, panicked))
		}
	})
}

func TestLaw3TheRunWaitsForCallbacks(t *testing.T) {
	seeded(t, func(rng *rand.Rand) {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int32
			steps := 1 + rng.IntN(4)
			require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
				var o number
				switch r := mocks.New(ctx, "r", pulumi.Map{"n": pulumi.Int(1)}); rng.IntN(3) {
				case 0:
					o = output.Field[int](r, "n")
				case 1:
					o = output.Apply(output.From[string](r.ID()), func(string) (int, error) { return 1, nil })
				default:
					var settle func(output.Result[int], error)
					o, settle = output.New[int](ctx)
					time.AfterFunc(time.Hour, func() { settle(output.Result[int]{Known: true}, nil) })
				}
				for range steps {
					o = wrap(rng, o, func() {
						time.Sleep(time.Minute)
						calls.Add(1)
					})
				}
			}))
			assert.EqualValues(t, steps, calls.Load())
		})
	})
}

func TestLaw4AwaitEndsWithItsContext(t *testing.T) {
	seeded(t, func(rng *rand.Rand) {
		synctest.Test(t, func(t *testing.T) {
			require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
				o, settle := output.New[int](ctx)
				defer settle(output.Result[int]{}, nil)
				patience, start := time.Duration(rng.IntN(5))*time.Second, time.Now()
				short, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				_, err := wrap(rng, o, func() {}).Await(short)
				require.ErrorIs(t, err, context.DeadlineExceeded)
				assert.Equal(t, patience, time.Since(start))
			}))
		})
	})
}

func TestLaw5MistakesAreErrors(t *testing.T) {
	mistakes := []number{
		{}, output.From[int](nil), output.From[int](pulumi.IntOutput{}), output.From[int](pulumi.String("7")),
		output.From[int](pulumi.Any("7")), output.From[int](output.Unknown[string]()), output.Failed[int](nil),
		output.From[int](output.To[pulumi.StringOutput](output.Known(7))),
		output.Apply[int, int](output.Known(1), nil), output.Bind(output.Known(1), func(int) number { return number{} }),
		output.Apply(output.From[[]int](pulumi.IntArray{pulumi.IntOutput{}}), sum),
	}
	seeded(t, func(rng *rand.Rand) {
		other, _ := leaf(rng)
		bad := wrap(rng, mistakes[rng.IntN(len(mistakes))], func() { t.Error("the callback ran") })
		pair := []number{other, bad}
		if rng.IntN(2) == 0 {
			slices.Reverse(pair)
		}
		assert.NotEmpty(t, failure(t, output.All(pair...)))
	})
}

func TestLaw6NothingShowsASecret(t *testing.T) {
	seeded(t, func(rng *rand.Rand) {
		pin := 100_000_000 + rng.IntN(900_000_000)
		o := wrap(rng, output.Secret(pin), func() {})
		r := await(t, o)
		var shown bytes.Buffer
		for _, v := range []any{o, &o, r, &r, []any{o, r}, struct{ O, R any }{o, r}, struct{ o number }{o}, map[string]any{"r": r}} {
			for _, verb := range "vsqdxXtefgcUbo" {
				for _, flag := range []string{"", "+", "#", "10.3"} {
					fmt.Fprintf(&shown, "%"+flag+string(verb), v)
				}
			}
			data, err := json.Marshal(v)
			fmt.Fprint(&shown, string(data), err)
			slog.New(slog.NewJSONHandler(&shown, nil)).Info("", "v", v)
			slog.New(slog.NewTextHandler(&shown, nil)).Info("", "v", v)
		}
		shown.WriteString(failure(t, output.Apply(o, func(n int) (int, error) { return 0, fmt.Errorf("bad %d", n) })))
		shown.WriteString(failure(t, output.Apply2(output.Known(1), o, func(_, n int) (int, error) { panic(n) })))
		shown.WriteString(failure(t, output.Bind(o, func(n int) number { panic(errors.New(fmt.Sprint(n))) })))
		shown.WriteString(failure(t, output.From[string](pulumi.Any(o))))
		for _, form := range []string{"%d", "%x"} {
			assert.NotContains(t, shown.String(), fmt.Sprintf(form, pin))
		}
	})
}
