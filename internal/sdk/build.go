package sdk

import (
	"context"
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
)

// The SDK has no public way to settle an output with chosen flags. But an output
// whose value is another output takes on the inner one's flags and dependencies,
// so the functions here nest a carrier inside an output of the wanted type.
// Nesting also keeps the value out of reach of fmt's reflection.

// carrier is an untyped output that settles to v.
func carrier(v Value) pulumi.Output {
	deps := Distinct(v.Deps)
	var o pulumi.Output
	if v.Known {
		o = pulumi.AnyOutput{OutputState: pulumix.Val(v.V).OutputState}
		if len(deps) > 0 {
			// Safe only because o has settled: this reads its dependencies without the lock.
			o = pulumi.OutputWithDependencies(context.Background(), o, deps...)
		}
	} else {
		o = pulumi.UnsafeUnknownOutput(deps)
	}
	if v.Secret {
		o = pulumi.ToSecret(o)
	}
	return o
}

// Distinct returns rs with each resource once. The SDK does not always merge
// repeats, so a chain of diamonds would double its list at every step.
func Distinct(rs []pulumi.Resource) []pulumi.Resource {
	if len(rs) < 2 {
		return rs
	}
	seen := make(map[pulumi.Resource]struct{}, len(rs))
	out := make([]pulumi.Resource, 0, len(rs))
	for _, r := range rs {
		if seen[r] = struct{}{}; len(seen) > len(out) {
			out = append(out, r)
		}
	}
	return out
}

// Then runs f on the value of o, if that is known. The result has type O and the
// flags of both outputs, and the run that o belongs to waits for it.
func Then[O pulumi.Output](o pulumi.Output, f func(any) (pulumi.Output, error)) O {
	if reflect.TypeFor[O]().Kind() == reflect.Interface {
		return any(Then[pulumi.AnyOutput](o, f)).(O)
	}
	return stateOf(o).ApplyT(func(v any) (O, error) {
		var out O
		inner, err := f(v)
		if err != nil {
			return out, err
		}
		if IsZero(inner) {
			return out, fmt.Errorf("the callback's result: %w", ErrZero)
		}
		reflect.ValueOf(&out).Elem().FieldByName("OutputState").Set(reflect.ValueOf(stateOf(inner)))
		return out, nil
	}).(O)
}

// Plain is a settled output that holds v.
func Plain(v any) pulumi.Output { return pulumix.Val(v) }

// Resolved is an output of type O that settles to v.
func Resolved[O pulumi.Output](v Value) O {
	return Then[O](Plain(nil), func(any) (pulumi.Output, error) { return carrier(v), nil })
}

// Rejected is an output of type O that fails with err.
func Rejected[O pulumi.Output](err error) O {
	return Then[O](Plain(nil), func(any) (pulumi.Output, error) { return nil, err })
}

// Pending is an output that keeps the run alive until it is settled. Only the first settlement counts.
func Pending[O pulumi.Output](ctx *pulumi.Context) (O, func(Value, error)) {
	o, resolve, reject := ctx.NewOutput()
	typed := Then[O](o, func(v any) (pulumi.Output, error) { return Plain(v), nil })
	return typed, func(v Value, err error) {
		if err != nil {
			reject(err)
			return
		}
		resolve(carrier(v))
	}
}

// Go runs f at once on a goroutine that the runs of anchors wait for, as they do
// for callbacks on the result. Unlike ApplyT it does not await the anchors, so f
// can act on an unknown one.
func Go[O pulumi.Output](anchors []pulumi.Output, f func() (Value, error)) O {
	for _, a := range anchors {
		if IsZero(a) {
			return Rejected[O](ErrZero)
		}
	}
	var (
		v   Value
		err error
	)
	done := pulumi.ToOutput(job{Task: task{Anchors: anchors, run: func() { v, err = f() }}})
	return Then[O](done, func(any) (pulumi.Output, error) {
		if err != nil {
			return nil, err
		}
		return carrier(v), nil
	})
}

// job and task are how Go joins a run with no context in hand. ToOutput joins the
// run of every output that it finds in its argument. Then, on its goroutine, it
// sees that Task is not the bool that job promises, and asks it to convert itself.
type job struct{ Task task }

func (job) ElementType() reflect.Type { return reflect.TypeFor[struct{ Task bool }]() }

type task struct {
	Anchors []pulumi.Output
	run     func()
}

func (task) ElementType() reflect.Type { return reflect.TypeFor[task]() }

// ToBoolOutputWithContext is called by the SDK, by name.
func (t task) ToBoolOutputWithContext(context.Context) pulumi.BoolOutput {
	t.run()
	return pulumi.BoolOutput{OutputState: pulumix.Val(true).OutputState}
}

// FailRun makes the run end in err. A rejected output does not do that until an
// RPC consumes it, so this starts one, which fails before anything is sent.
func FailRun(ctx *pulumi.Context, err error) {
	// The only error is that the run is over already.
	_ = ctx.RegisterResourceOutputs(ByURN("urn:pulumi:run::run::readafter:index:Failure::failure"),
		pulumi.Map{"error": Rejected[pulumi.AnyOutput](err)})
}
