package hold

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/source"
	"github.com/readafter/readafter/internal/upstream"
)

// enclosure is what the Afters around a call pass on to it, in the context of their callbacks: the dependencies and the secrets of their inputs.
type enclosure struct {
	deps    []pulumi.Resource
	secrets []any
	// position is that of the nearest After, or nil if there is none.
	position *upstream.Position
}

type enclosureKey struct{}

func enclosureOf(ctx *pulumi.Context) enclosure {
	e, _ := ctx.Value(enclosureKey{}).(enclosure)
	return e
}

// After is read.After.
func After[A any, O pulumi.Output](ctx *pulumi.Context, in pulumi.Input, f func(*pulumi.Context, A) (O, error)) O {
	return passOn[O](ctx, "read.After", func(c *call) (sdk.Value, error) {
		if f == nil {
			return sdk.Value{}, ErrNilFunc
		}
		// A read in the callback may add the provider, and a preview that skips the callback must plan the same.
		if err := c.world.inspector().EnsureBuiltinProvider(); err != nil {
			return sdk.Value{}, err
		}
		arg, v, err := awaitInput[A](ctx, in)
		switch {
		case err != nil || !v.Known && ctx.DryRun():
			return v, err
		case !v.Known:
			// To skip the callback in an up would delete what it declared before, so that is for package rule to allow.
			if v, err = c.onceSettled(v); err != nil {
				return v, err
			}
			return v, c.world.rescueKeptValues()
		}
		inner := enclosure{sdk.Distinct(slices.Concat(c.outer.deps, v.Deps)), slices.Clip(c.outer.secrets), &c.position}
		if v.Secret {
			inner.secrets = append(inner.secrets, v.V)
		}
		var out O
		err = redact.Call(len(inner.secrets) > 0, func() (err error) {
			out, err = f(ctx.WithValue(enclosureKey{}, inner), arg)
			return err
		})
		if err != nil {
			return v, redact.MaskAll(err, inner.secrets)
		}
		result, err := sdk.Await(ctx.Context(), out)
		result.Absorb(v)
		return result, redact.MaskAll(err, inner.secrets)
	})
}

// inAfter reports whether the caller runs inside the callback of an After. A transformation has no context that could tell it.
func inAfter() bool { return sdk.IsCalledFrom(reflect.TypeFor[enclosure]().PkgPath() + ".After[") }

// Settled is read.Settled.
func Settled[O pulumi.Output](ctx *pulumi.Context, o O) O {
	return passOn[O](ctx, "read.Settled", func(c *call) (sdk.Value, error) {
		v, err := sdk.Await(ctx.Context(), o)
		if err != nil {
			return v, err
		}
		return c.onceSettled(v)
	})
}

// passOn starts a call of the kind rule.Value, for the function with the given name.
func passOn[O pulumi.Output](ctx *pulumi.Context, name string, work func(*call) (sdk.Value, error)) O {
	if err := sdk.CheckContext(ctx); err != nil {
		return sdk.Rejected[O](fmt.Errorf("%s: %w", name, err))
	}
	c, _ := newCall(ctx, rule.Value, name, nil) // Only an option can be at fault.
	return inBackground[O](c, func() (sdk.Value, error) { return work(c) })
}

// onceSettled returns v, but unknown unless a read with v as its input would go ahead.
func (c *call) onceSettled(v sdk.Value) (_ sdk.Value, err error) {
	facts := c.facts()
	if !v.Known {
		facts.Unknown = "its input"
	}
	facts.Upstreams, err = c.survey(v.Deps, nil)
	if err != nil {
		return v, err
	}
	result, err := reader.Resolve(c.program.waits, reader.Request{
		Label: c.label(""), Facts: facts, Source: source.Nothing{}, Stack: c.world.stack(c.subject(settled{})),
	})
	v.Known = result.Verdict.Action == rule.Read
	v.Deps = append(v.Deps, upstream.Edges(result.Added)...)
	return v, err
}
