package reader

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
)

// scope is what reads inherit from the Afters around them.
type scope struct {
	deps    []pulumi.Resource
	secrets []any
}

type scopeKey struct{}

func scopeOf(ctx *pulumi.Context) scope {
	s, _ := ctx.Value(scopeKey{}).(scope)
	return s
}

// judge returns what would become of a read of v, and adds to its dependencies any that the engine must know of.
func judge(ctx *pulumi.Context, w world, label string, v *sdk.Value) (rule.Action, error) {
	f := rule.Facts{Preview: ctx.DryRun()}
	if !v.Known {
		f.Unknown = "its input"
	}
	var err error
	survey := upstream.Survey{Ctx: ctx, Judge: w, Expander: run.Of(ctx).Expander, Reader: label}
	if f.Upstreams, err = survey.Run(v.Deps, nil); err != nil {
		return rule.Fail, err
	}
	w.doubt(f.Upstreams)
	lost := unnamedLoss(w, label, f)
	f.Upstreams, v.Deps = append(f.Upstreams, lost...), append(v.Deps, upstream.Edges(lost)...)
	verdict, err := decide(w, label, f)
	return verdict.Action, err
}

// awaitInput waits for in, which must hold an A.
func awaitInput[A any](ctx *pulumi.Context, in pulumi.Input) (a A, v sdk.Value, err error) {
	o, err := sdk.Typed[A](in)
	if err != nil {
		return a, v, fmt.Errorf("the input: %w", err)
	}
	if v, err = sdk.Await(ctx.Context(), o); err != nil || !v.Known {
		return a, v, err
	}
	if a, err = sdk.As[A](v.V); err != nil {
		return a, v, fmt.Errorf("the input: %w", err)
	}
	return a, v, nil
}

// background settles an output with the result of work, whose failure fails the run.
func background[O pulumi.Output](ctx *pulumi.Context, name string, work func(world) (sdk.Value, error)) O {
	if ctx == nil {
		return sdk.Rejected[O](fmt.Errorf("%s: %w", name, errNilContext))
	}
	out, set := sdk.Pending[O](ctx)
	w := worldOf(ctx)
	go func() {
		v, err := work(w)
		if err != nil {
			err = run.Fail(ctx, name, err)
		}
		set(v, err)
	}()
	return out
}

// After is read.After.
func After[A any, O pulumi.Output](ctx *pulumi.Context, in pulumi.Input, f func(*pulumi.Context, A) (O, error)) O {
	return background[O](ctx, "read.After", func(w world) (sdk.Value, error) {
		if f == nil {
			return sdk.Value{}, ErrNilFunc
		}
		w.EnsureBuiltinProvider() // A read in the callback may, and a preview that skips it must plan the same.
		arg, v, err := awaitInput[A](ctx, in)
		if err != nil {
			return v, err
		}
		if !v.Known {
			// To skip the callback in an up would delete what it made before.
			if !ctx.DryRun() && w.real() {
				_, err = judge(ctx, w, "read.After", &v)
			}
			return v, err
		}
		outer := scopeOf(ctx)
		inner := scope{sdk.Distinct(slices.Concat(outer.deps, v.Deps)), slices.Clip(outer.secrets)}
		if v.Secret {
			inner.secrets = append(inner.secrets, v.V)
		}
		var out O
		err = redact.Call(len(inner.secrets) > 0, func() (err error) {
			out, err = f(ctx.WithValue(scopeKey{}, inner), arg)
			if len(inner.secrets) > 0 {
				return redact.Error(err, inner.secrets)
			}
			return err
		})
		if err != nil {
			return v, err
		}
		result, err := sdk.Await(ctx.Context(), out)
		if result.Absorb(v); len(inner.secrets) > 0 {
			err = redact.Error(err, inner.secrets)
		}
		return result, err
	})
}

// Settled is read.Settled.
func Settled[O pulumi.Output](ctx *pulumi.Context, o O) O {
	return background[O](ctx, "read.Settled", func(w world) (sdk.Value, error) {
		v, err := sdk.Await(ctx.Context(), o)
		if err != nil || !w.real() {
			return v, err
		}
		action, err := judge(ctx, w, "read.Settled", &v)
		v.Known = action == rule.Read
		return v, err
	})
}
