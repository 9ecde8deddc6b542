package read

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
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

// After is ApplyT for a callback that reads: our reads made with f's context follow
// whatever in derives from, even if their IDs are plain strings.
//
// As with ApplyT, a preview skips f while in is unknown. If in is secret, any ID
// built in f could reveal it, so [Get] and [Find] fail there.
func After[A any, O pulumi.Output](ctx *pulumi.Context, in pulumi.Input, f func(*pulumi.Context, A) (O, error)) O {
	return background[O](ctx, "read.After", func() (sdk.Value, error) {
		if f == nil {
			return sdk.Value{}, errNilFunc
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

// refuseUnknown fails an up whose callback cannot run: to skip it would delete what it made before.
func refuseUnknown(ctx *pulumi.Context, v sdk.Value) error {
	if ctx.DryRun() || ctx.RunningWithMocks() {
		return nil
	}
	_, err := judge(ctx, v)
	return err
}

// Settled is o, but unknown until all that o derives from exists. It hides a value
// that a provider guessed in a preview, before the server had its say.
func Settled[O pulumi.Output](ctx *pulumi.Context, o O) O {
	return background[O](ctx, "read.Settled", func() (sdk.Value, error) {
		v, err := sdk.Await(ctx.Context(), o)
		if err != nil || ctx.RunningWithMocks() {
			return v, err
		}
		v.Known, err = judge(ctx, v)
		return v, err
	})
}

// judge reports whether a read of v would go ahead.
func judge(ctx *pulumi.Context, v sdk.Value) (bool, error) {
	f := facts{preview: ctx.DryRun()}
	if !v.Known {
		f.unknown = "its input"
	}
	var err error
	if f.upstreams, err = upstream.Survey(ctx, nil, v.Deps, nil); err != nil {
		return false, err
	}
	decision := decide(f)
	if decision.action == doFail {
		return false, errors.New(decision.reason)
	}
	return decision.action == doRead, nil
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
