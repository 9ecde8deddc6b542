package output

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
)

var errNilFunc = errors.New("the callback is nil: pass a function")

// Apply returns the output of f on the value of a. If a is secret, its strings and
// numbers are masked in the error that f returns.
func Apply[A, B any](a Output[A], f func(A) (B, error)) Output[B] {
	if err := usable(a, f != nil); err != nil {
		return Failed[B](fmt.Errorf("output.Apply: %w", err))
	}
	// The SDK gives a state the type B only if it holds a second output, which
	// nearly doubles the cost. So the state is untyped, and only a secret is
	// nested, which keeps it from fmt's reflection.
	return Output[B]{sdk.Step(a.OutputState, func(v any) (sdk.Box, error) {
		b, err := call(a, v, f)
		if pulumi.IsSecret(a) {
			return Known(b), err
		}
		return b, err
	})}
}

// ApplyT is the SDK's, for a callback that takes a T.
func (o Output[T]) ApplyT(applier any) pulumi.Output {
	return o.ApplyTWithContext(context.Background(), applier)
}

// ApplyTWithContext is the SDK's, for a callback that takes a T.
func (o Output[T]) ApplyTWithContext(ctx context.Context, applier any) pulumi.Output {
	return From[T](o).OutputState.ApplyTWithContext(ctx, applier)
}

// Apply2 is [Apply] on two outputs.
func Apply2[A, B, C any](a Output[A], b Output[B], f func(A, B) (C, error)) Output[C] {
	if err := errors.Join(usable(a, f != nil), usable(b, true)); err != nil {
		return Failed[C](fmt.Errorf("output.Apply2: %w", err))
	}
	return Apply(gather[any]([]pulumi.Output{a, b}), func(both []any) (C, error) {
		x, errA := sdk.As[A](both[0])
		y, errB := sdk.As[B](both[1])
		if err := errors.Join(errA, errB); err != nil {
			return *new(C), err
		}
		return f(x, y)
	})
}

// Bind is [Apply] for a function that returns an output, ours or the SDK's.
// If a is secret, it is masked in that output's error too.
//
// If a derives from constants alone, f runs before Bind returns: that is the only
// way for the run of f's result to learn of later callbacks.
func Bind[A any, O pulumi.Output](a Output[A], f func(A) O) O {
	var detached bool
	err := usable(a, f != nil)
	if err == nil {
		detached, err = sdk.Detached(a)
	}
	if err != nil {
		return sdk.Rejected[O](fmt.Errorf("output.Bind: %w", err))
	}
	bind := func(v any) (pulumi.Output, error) {
		inner, err := call(a, v, func(x A) (O, error) { return f(x), nil })
		if outer, _ := sdk.Await(context.Background(), a); err != nil || !outer.Secret || sdk.IsZero(inner) {
			return inner, err
		}
		return sdk.Go[O]([]pulumi.Output{inner}, func() (sdk.Value, error) {
			result, err := sdk.Await(context.Background(), inner)
			return result, redact.Error(err, v)
		}), nil
	}
	if !detached {
		return sdk.Then[O](a, bind)
	}
	outer, err := sdk.Await(context.Background(), a)
	if err != nil || !outer.Known {
		return sdk.Then[O](a, bind)
	}
	inner, err := bind(outer.V)
	if err != nil {
		return sdk.Rejected[O](err)
	}
	return sdk.Go[O]([]pulumi.Output{inner}, func() (sdk.Value, error) {
		v, err := sdk.Await(context.Background(), inner)
		v.Absorb(outer)
		return v, err
	})
}

// All returns the values of os, in order. It is known if they all are, and secret if any is.
func All[T any](os ...Output[T]) Output[[]T] {
	outputs := make([]pulumi.Output, len(os))
	for i, o := range os {
		if o.OutputState == nil {
			return Failed[[]T](fmt.Errorf("output.All, argument %d: %w", i+1, sdk.ErrZero))
		}
		outputs[i] = o
	}
	return gather[T](outputs)
}

func gather[T any](outputs []pulumi.Output) Output[[]T] {
	return sdk.Go[Output[[]T]](outputs, func() (sdk.Value, error) {
		all, err := sdk.AwaitAll(context.Background(), outputs)
		if err != nil || !all.Known {
			return all, err
		}
		typed := make([]T, len(outputs))
		for i, v := range all.V.([]any) {
			if typed[i], err = sdk.As[T](v); err != nil {
				return all, fmt.Errorf("output.All, argument %d: %w", i+1, err)
			}
		}
		all.V = typed
		return all, nil
	})
}

func usable[T any](o Output[T], hasFunc bool) error {
	switch {
	case o.OutputState == nil:
		return sdk.ErrZero
	case !hasFunc:
		return errNilFunc
	}
	return nil
}

// call runs f on v, the value of source, and keeps a secret out of any failure.
func call[A, B any](source Output[A], v any, f func(A) (B, error)) (b B, err error) {
	defer func() {
		p := recover()
		if p == nil && err == nil {
			return
		}
		settled, _ := sdk.Await(context.Background(), source)
		if p != nil {
			err = redact.Panic(p, settled.Secret)
		} else if settled.Secret {
			err = redact.Error(err, v)
		}
	}()
	a, err := sdk.As[A](v)
	if err != nil {
		return b, err
	}
	b, err = f(a)
	return b, redact.Usable(err)
}
