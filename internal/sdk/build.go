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

// carrier returns an untyped output that settles to the value, the flags and the dependencies in v.
func carrier(v Value) pulumi.Output {
	deps := Distinct(v.Deps)
	var o pulumi.Output
	if v.Known {
		o = pulumi.AnyOutput{OutputState: pulumix.Val(v.V).OutputState}
		if len(deps) > 0 {
			// The SDK reads the dependencies of o here without its lock. That is safe only because o has settled.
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
	inner := func(v any) (*pulumi.OutputState, error) {
		result, err := f(v)
		if err != nil {
			return nil, err
		}
		if IsZero(result) {
			return nil, fmt.Errorf("the callback's result: %w", ErrZero)
		}
		return stateOf(result), nil
	}
	// ApplyT makes its result from the type that the callback returns, which must hold the state itself.
	wanted := reflect.TypeFor[O]()
	holder := stateHolder(wanted)
	if holder == wanted {
		return stateOf(o).ApplyT(func(v any) (O, error) {
			state, err := inner(v)
			return withState(wanted, state).Interface().(O), err
		}).(O)
	}
	signature := reflect.FuncOf([]reflect.Type{reflect.TypeFor[any]()}, []reflect.Type{holder, reflect.TypeFor[error]()}, false)
	result := stateOf(o).ApplyT(reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		state, err := inner(args[0].Interface())
		return []reflect.Value{withState(holder, state), reflect.ValueOf(&err).Elem()}
	}).Interface())
	return withState(wanted, stateOf(result)).Interface().(O)
}

var stateType = reflect.TypeFor[*pulumi.OutputState]()

// stateHolder returns the struct type that embeds the state of an output of type t. That is t itself, unless
// t is a pointer to an output or a struct around one. For an interface it is pulumi.AnyOutput.
func stateHolder(t reflect.Type) reflect.Type {
	switch {
	case t == stateType || t.Kind() == reflect.Interface:
		return reflect.TypeFor[pulumi.AnyOutput]()
	case t.Kind() == reflect.Pointer:
		return stateHolder(t.Elem())
	}
	if inner := t.Field(outputField(t)).Type; inner != stateType {
		return stateHolder(inner)
	}
	return t
}

// outputField returns the index of the embedded field that makes a struct an output.
func outputField(t reflect.Type) int {
	for i := range t.NumField() {
		if f := t.Field(i); f.Anonymous && (f.Type == stateType || f.Type.Implements(reflect.TypeFor[pulumi.Output]())) {
			return i
		}
	}
	return 0
}

// withState returns an output of type t that has the given state.
func withState(t reflect.Type, state *pulumi.OutputState) reflect.Value {
	switch {
	case t == stateType:
		return reflect.ValueOf(state)
	case t.Kind() == reflect.Interface:
		return reflect.ValueOf(pulumi.AnyOutput{OutputState: state})
	case t.Kind() == reflect.Pointer:
		pointer := reflect.New(t.Elem())
		pointer.Elem().Set(withState(t.Elem(), state))
		return pointer
	}
	out := reflect.New(t).Elem()
	field := out.Field(outputField(t))
	field.Set(withState(field.Type(), state))
	return out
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

// PlainIfUnknown returns an output of the same type and value as o, which is secret only if it is known.
func PlainIfUnknown(o pulumi.Output) pulumi.Output {
	if IsZero(o) || reflect.TypeOf(o) != stateHolder(reflect.TypeOf(o)) {
		return o
	}
	plain := Go[pulumi.AnyOutput]([]pulumi.Output{o}, func() (Value, error) {
		v, err := Await(context.Background(), o)
		v.Secret = v.Secret && v.Known
		return v, err
	})
	return withState(reflect.TypeOf(o), plain.OutputState).Interface().(pulumi.Output)
}
