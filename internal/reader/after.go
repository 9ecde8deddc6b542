package reader

import (
	"errors"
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

// refuseUnknown fails an up whose callback cannot run: to skip it would delete what it made before.
func refuseUnknown(ctx *pulumi.Context, v sdk.Value) error {
	if ctx.DryRun() || !worldOf(ctx).real() {
		return nil
	}
	_, err := judge(ctx, v)
	return err
}

// judge reports whether a read of v would go ahead.
func judge(ctx *pulumi.Context, v sdk.Value) (bool, error) {
	f := rule.Facts{Preview: ctx.DryRun()}
	if !v.Known {
		f.Unknown = "its input"
	}
	var err error
	if f.Upstreams, err = upstream.Survey(ctx, worldOf(ctx), nil, v.Deps, nil); err != nil {
		return false, err
	}
	decision := rule.Decide(f)
	if decision.Action == rule.Fail {
		return false, errors.New(decision.Reason)
	}
	return decision.Action == rule.Read, nil
}

// background settles an output with the result of work, whose failure fails the run.
func background[O pulumi.Output](ctx *pulumi.Context, name string, work func() (sdk.Value, error)) O {
	if ctx == nil {
		return sdk.Rejected[O](fmt.Errorf("%s: %w", name, errNilContext))
	}
	out, set := sdk.Pending[O](ctx)
	go func() {
		v, err := work()
		if err != nil {
			err = run.Fail(ctx, name, err)
		}
		set(v, err)
	}()
	return out
}

// After is read.After.
func After[A any, O pulumi.Output](ctx *pulumi.Context, in pulumi.Input, f func(*pulumi.Context, A) (O, error)) O {
	return background[O](ctx, "read.After", func() (sdk.Value, error) {
		if f == nil {
			return sdk.Value{}, ErrNilFunc
		}
		arg, v, err := awaitInput[A](ctx, in)
		if err != nil {
			return v, err
		}
		if !v.Known {
			return v, refuseUnknown(ctx, v)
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
		result.Absorb(v)
		return result, err
	})
}

// Settled is read.Settled.
func Settled[O pulumi.Output](ctx *pulumi.Context, o O) O {
	return background[O](ctx, "read.Settled", func() (sdk.Value, error) {
		v, err := sdk.Await(ctx.Context(), o)
		if err != nil || !worldOf(ctx).real() {
			return v, err
		}
		v.Known, err = judge(ctx, v)
		return v, err
	})
}
