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
	"github.com/readafter/readafter/internal/value"
)

// enclosure is what the Afters around a request pass on to it, in the context of their callbacks.
type enclosure struct {
	// deps and secrets are those of their inputs.
	deps    []pulumi.Resource
	secrets []any
	// origin is that of the innermost After, whose result may wait for the request. It is nil outside any.
	origin *sdk.Origin
}

type enclosureKey struct{}

func enclosureOf(ctx *pulumi.Context) enclosure {
	e, _ := ctx.Value(enclosureKey{}).(enclosure)
	return e
}

// After is read.After.
func After[A any, O pulumi.Output](ctx *pulumi.Context, in pulumi.Input, f func(*pulumi.Context, A) (O, error)) O {
	return passOn[O](ctx, "read.After", in, func(r request) (sdk.Value, error) {
		if f == nil {
			return sdk.Value{}, ErrNilFunc
		}
		// A read in the callback may add the provider, and a preview that skips the callback must plan the same.
		if err := r.world.EnsureBuiltinProvider(); err != nil {
			return sdk.Value{}, err
		}
		arg, v, err := awaitInput[A](ctx, in)
		switch {
		case err != nil || !v.Known && ctx.DryRun():
			return v, err
		case !v.Known:
			// To skip the callback in an up would delete what it declared before, so that is for package rule to allow.
			return r.onceSettled(v)
		}
		inner := enclosure{sdk.Distinct(slices.Concat(r.outer.deps, v.Deps)), slices.Clip(r.outer.secrets), r.origin}
		if v.Secret {
			inner.secrets = append(inner.secrets, v.V)
		}
		var out O
		err = redact.Call(len(inner.secrets) > 0, func() (err error) {
			out, err = f(ctx.WithValue(enclosureKey{}, inner), arg)
			return err
		})
		if err != nil {
			return v, mask(err, inner.secrets)
		}
		r.origin.WaitsFor([]pulumi.Output{out})
		result, err := sdk.Await(ctx.Context(), out)
		result.Absorb(v)
		return result, mask(err, inner.secrets)
	})
}

// Settled is read.Settled.
func Settled[O pulumi.Output](ctx *pulumi.Context, o O) O {
	return passOn[O](ctx, "read.Settled", o, func(r request) (sdk.Value, error) {
		v, err := sdk.Await(ctx.Context(), o)
		if err != nil {
			return v, err
		}
		return r.onceSettled(v)
	})
}

// passOn starts a request of the kind rule.Value, for the function with the given name.
func passOn[O pulumi.Output](ctx *pulumi.Context, name string, in pulumi.Input, work func(request) (sdk.Value, error)) O {
	if err := sdk.CheckContext(ctx); err != nil {
		return sdk.Rejected[O](fmt.Errorf("%s: %w", name, err))
	}
	r, _ := newRequest(ctx, rule.Value, name, nil) // Only an option can be at fault.
	r.origin.WaitsFor(value.OutputsSoFar(in))
	return inBackground[O](r, func() (sdk.Value, error) { return work(r) })
}

// inBackground returns an output that settles to the result of work. If that is an error, it fails the run.
func inBackground[O pulumi.Output](r request, work func() (sdk.Value, error)) O {
	out, settle := sdk.PendingFrom[O](r.ctx, r.origin)
	go func() {
		v, err := work()
		if err != nil {
			err = run.Fail(r.ctx, r.label(""), err)
		}
		settle(v, err)
	}()
	return out
}

// onceSettled returns v, but unknown unless a read with v as its input would go ahead.
func (r request) onceSettled(v sdk.Value) (_ sdk.Value, err error) {
	f := r.facts()
	if !v.Known {
		f.Unknown = "its input"
	}
	if f.Upstreams, err = r.survey(v.Deps, nil); err != nil {
		return v, err
	}
	if f.Upstreams, err = r.world.Foresee(f.Upstreams, r.run.TracksAll.Load()); err != nil {
		return v, err
	}
	surveyed := len(f.Upstreams)
	verdict, err := r.decide(r.label(""), &f)
	v.Known = verdict.Action == rule.Read
	v.Deps = append(v.Deps, upstream.Edges(f.Upstreams[surveyed:])...) // The decision may have added one that the engine must know of.
	return v, err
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

// mask keeps secrets out of the text of err, which may be nil.
func mask(err error, secrets []any) error {
	if len(secrets) == 0 {
		return err
	}
	return redact.Error(err, secrets)
}
