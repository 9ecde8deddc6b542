// Package sdk is the edge of the Pulumi SDK. It holds every call to a name that
// starts Unsafe or Internal, and every workaround, each with its reason.
package sdk

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
)

// ErrZero stands for an output with no state, which the SDK would take for an unknown one.
var ErrZero = errors.New("the output is nil or a zero value: assign it from a resource or a constructor before use")

// Value is all that an output settles to. V is nil unless Known.
type Value struct {
	V             any
	Known, Secret bool
	Deps          []pulumi.Resource
}

// Known returns a Value that holds v, is not secret, and has no dependencies.
func Known(v any) Value { return Value{V: v, Known: true} }

// Absorb adds the flags and dependencies of other to v.
func (v *Value) Absorb(other Value) {
	v.Known = v.Known && other.Known
	v.Secret = v.Secret || other.Secret
	v.Deps = append(v.Deps, other.Deps...)
}

// IsNil reports whether v is nil or a nil pointer.
func IsNil(v any) bool {
	rv := reflect.ValueOf(v)
	return !rv.IsValid() || rv.Kind() == reflect.Pointer && rv.IsNil()
}

// CheckContext returns an error for a context that Pulumi did not make, on which every method of the SDK would panic.
func CheckContext(ctx *pulumi.Context) error {
	if ctx == nil || ctx.Context() == nil {
		return errors.New("the context is nil or a zero value: pass the one that Pulumi gave the program")
	}
	return nil
}

// IsZero reports whether o has no state.
func IsZero(o pulumi.Output) bool { return IsNil(o) || stateOf(o) == nil }

func stateOf(o pulumi.Output) *pulumi.OutputState {
	return pulumix.MustConvertTyped[any](o).OutputState
}

// ToOutput is pulumi.ToOutput, with an error where that would panic or yield a silent unknown.
func ToOutput(in pulumi.Input) (out pulumi.Output, err error) {
	if IsNil(in) {
		return nil, errors.New("the input is nil: pass a value or an output")
	}
	if o, ok := in.(pulumi.Output); ok {
		if IsZero(o) {
			return nil, ErrZero
		}
		return o, nil
	}
	defer func() {
		if recover() != nil {
			out, err = nil, fmt.Errorf("inside a %T: %w", in, ErrZero)
		}
	}()
	return pulumi.ToOutput(in), nil
}

// Await blocks until o settles or ctx ends.
func Await(ctx context.Context, o pulumi.Output) (Value, error) {
	if IsZero(o) {
		return Value{}, ErrZero
	}
	if ctx.Done() == nil || ctx.Err() != nil {
		return await(ctx, o)
	}
	if v, err := await(endedContext, o); err == nil {
		return v, nil // It has settled, so there is nothing to wait for.
	}
	// The SDK checks the context only before it starts to wait, so its wait runs on a goroutine that we can leave behind.
	type outcome struct {
		v   Value
		err error
	}
	done := make(chan outcome, 1)
	go func() {
		v, err := await(context.WithoutCancel(ctx), o)
		done <- outcome{v, err}
	}()
	select {
	case out := <-done:
		return out.v, out.err
	case <-ctx.Done():
		return Value{}, ctx.Err()
	}
}

func await(ctx context.Context, o pulumi.Output) (Value, error) {
	r, err := internals.UnsafeAwaitOutput(ctx, o)
	if err != nil {
		return Value{}, err
	}
	if r.Known && r.Value == nil {
		r.Value = reflect.Zero(o.ElementType()).Interface()
	}
	return Value{V: r.Value, Known: r.Known, Secret: r.Secret, Deps: r.Dependencies}, nil
}

// AwaitAll awaits every output. The result holds their values as a []any, and the union of their flags.
func AwaitAll(ctx context.Context, outs []pulumi.Output) (Value, error) {
	values := make([]any, len(outs))
	all := Value{V: values, Known: true, Deps: make([]pulumi.Resource, 0, len(outs))}
	for i, o := range outs {
		v, err := Await(ctx, o)
		if err != nil {
			return Value{}, err
		}
		values[i] = v.V
		all.Absorb(v)
	}
	return all, nil
}

// endedContext makes an await return at once: the SDK looks at the context only if the output is pending.
var endedContext = func() context.Context {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	return ended
}()

// valueIfSettled returns the value of o if it has one already. It never blocks.
func valueIfSettled(o pulumi.Output) (Value, bool) {
	v, err := Await(endedContext, o)
	return v, err == nil
}

// FirstError returns the error of an output that has failed already. It never blocks.
func FirstError(outs []pulumi.Output) error {
	for _, o := range outs {
		if _, err := Await(endedContext, o); err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, ErrZero) {
			return err
		}
	}
	return nil
}

// AnyUnknown waits for the outputs, and reports whether one is unknown.
func AnyUnknown(ctx context.Context, outs []pulumi.Output) bool {
	return slices.ContainsFunc(outs, func(o pulumi.Output) bool {
		v, err := Await(ctx, o)
		return err == nil && !v.Known
	})
}
