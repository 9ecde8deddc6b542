// Package output is a typed Pulumi output that keeps its flags: whether the value
// is known, whether it is secret, and which resources it derives from.
//
// An [Output] is a pulumi.Output, so it goes into ctx.Export, pulumi.Sprintf and
// pulumi.Map as it is. [From] and [To] convert from and to the SDK's typed outputs.
//
// # Laws
//
//  1. Secretness and dependencies merge by union and survive unknownness, in any argument order.
//  2. A callback runs at most once, and only on known values. A panic in it fails the output, with the stack.
//  3. pulumi.Run waits for every callback on a value that derives from a resource or from [New], ours or the SDK's.
//  4. [Output.Await] returns when its context ends.
//  5. A zero Output, or a From of the wrong type, is an error in our functions, never a silent unknown.
//  6. No formatting verb, slog attribute or JSON encoding of an Output or a [Result], and no message of ours,
//     shows a secret.
//
// Law 6 stops where fmt calls no methods: on a Result in an unexported field, and
// on a Result under %p or %w, which go vet rejects.
package output

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
)

// Output is a T that may arrive later, be unknown in a preview, or be secret.
// The zero Output is an error wherever this module meets it.
type Output[T any] struct{ *pulumi.OutputState }

// Result is what an [Output] settles to.
type Result[T any] struct {
	// Value is the zero T unless Known.
	Value         T
	Known, Secret bool
	// Deps are the resources that the value derives from.
	Deps deps.Set
}

// ElementType returns T. It makes Output a pulumi.Output.
func (Output[T]) ElementType() reflect.Type { return reflect.TypeFor[T]() }

// Known is an output that holds v.
func Known[T any](v T) Output[T] { return Output[T]{pulumix.Val(v).OutputState} }

// Secret is an output that holds v as a secret.
func Secret[T any](v T) Output[T] {
	return sdk.Resolved[Output[T]](sdk.Value{V: v, Known: true, Secret: true})
}

// Unknown is an output whose value is not known.
func Unknown[T any]() Output[T] { return sdk.Resolved[Output[T]](sdk.Value{}) }

// Failed is an output that fails, with err, whatever consumes it.
func Failed[T any](err error) Output[T] {
	if err == nil {
		err = errors.New("output.Failed: the error is nil: pass the cause")
	}
	return sdk.Rejected[Output[T]](redact.Usable(err))
}

// New returns a pending output and the function that settles it. The run does not
// end until settle is called. Only the first call counts.
func New[T any](ctx *pulumi.Context) (o Output[T], settle func(Result[T], error)) {
	if err := sdk.CheckContext(ctx); err != nil {
		return Failed[T](fmt.Errorf("output.New: %w", err)), func(Result[T], error) {}
	}
	o, set := sdk.Pending[Output[T]](ctx)
	return o, func(r Result[T], err error) {
		set(sdk.Value{V: r.Value, Known: r.Known, Secret: r.Secret, Deps: r.Deps.Resources()}, redact.Usable(err))
	}
}

// From gives an SDK input or output the type T. The result fails if in holds another type.
// Types of one kind convert, so an ID is also a string.
func From[T any](in pulumi.Input) Output[T] {
	o, err := sdk.Typed[T](in)
	if err != nil {
		return Failed[T](fmt.Errorf("output.From: %w", err))
	}
	return sdk.Then[Output[T]](o, func(v any) (pulumi.Output, error) {
		t, err := sdk.As[T](v)
		if err != nil {
			return nil, fmt.Errorf("output.From: %w", err)
		}
		return Known(t), nil
	})
}

// To converts o to the SDK output type O, for an argument that wants one:
//
//	output.To[pulumi.StringOutput](o)
//
// An Output[T] also converts to an output of *T. The result fails on any other mismatch.
func To[O pulumi.Output, T any](o Output[T]) O {
	if o.OutputState == nil {
		return sdk.Rejected[O](fmt.Errorf("output.To: %w", sdk.ErrZero))
	}
	out, err := sdk.Cast[O](o)
	if err != nil {
		return sdk.Rejected[O](fmt.Errorf("output.To: %w", err))
	}
	return out
}

// Await blocks until o settles or ctx ends. An unknown value is not an error.
func (o Output[T]) Await(ctx context.Context) (Result[T], error) {
	v, err := sdk.Await(ctx, o)
	if err != nil {
		return Result[T]{}, err
	}
	r := Result[T]{Known: v.Known, Secret: v.Secret, Deps: deps.Of(v.Deps...)}
	if v.Known {
		if r.Value, err = sdk.As[T](v.V); err != nil {
			return Result[T]{}, fmt.Errorf("output.Await: %w", err)
		}
	}
	return r, nil
}

// DependOn returns o with the resources of s added to its dependencies.
func (o Output[T]) DependOn(s deps.Set) Output[T] {
	anchors := []pulumi.Output{o}
	extra := s.Resources()
	for _, r := range extra {
		if !sdk.IsZero(r.URN()) {
			anchors = append(anchors, r.URN())
		}
	}
	return sdk.Go[Output[T]](anchors, func() (sdk.Value, error) {
		v, err := sdk.Await(context.Background(), o)
		v.Deps = append(v.Deps, extra...)
		return v, err
	})
}
