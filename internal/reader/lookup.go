package reader

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/output"
)

// Lookup is read.Lookup.
func Lookup[A any, O pulumi.Output](ctx *pulumi.Context, lookup func(*pulumi.Context, A, ...pulumi.InvokeOption) O,
	name string, args A, opts ...pulumi.ResourceOption,
) O {
	return startFetch[O](ctx, lookupFetch(rule.Lookup, lookup, name, args, opts))
}

// TryLookup is read.TryLookup.
func TryLookup[R, A any, O pulumi.Output](ctx *pulumi.Context, lookup func(*pulumi.Context, A, ...pulumi.InvokeOption) O,
	name string, args A, opts ...pulumi.ResourceOption,
) output.Output[*R] {
	f := lookupFetch(rule.TryLookup, lookup, name, args, opts)
	if wanted := reflect.TypeFor[R](); sdk.Fits(f.resultType, wanted) != nil {
		f.misuse = fmt.Errorf("the lookup gives a %v, not a %v: write read.TryLookup[%[1]v]", f.resultType, wanted)
	}
	look := f.run
	f.run = func(r request) (sdk.Value, error) {
		v, err := look(r)
		if err != nil || v.V == nil {
			v.V = (*R)(nil)
			return v, err
		}
		found, err := sdk.As[R](v.V)
		v.V = &found
		return v, err
	}
	return startFetch[output.Output[*R]](ctx, f)
}

func lookupFetch[A any, O pulumi.Output](kind rule.Kind, lookup func(*pulumi.Context, A, ...pulumi.InvokeOption) O,
	name string, args A, opts []pulumi.ResourceOption,
) fetch {
	f := fetch{kind: kind, name: name, args: args, opts: opts, resultType: sdk.ElementOf[O]()}
	if lookup == nil {
		f.misuse = ErrNilFunc
	}
	f.run = func(r request) (sdk.Value, error) {
		from := source{inputs: r.inputs(), resultType: f.resultType, args: args}
		if err := cmp.Or(r.checkEvery(), from.inputs.await(r.ctx, "an argument", args)); err != nil {
			return sdk.Value{}, err
		}
		// Only the function's token says which of several providers it will use, and only a call reveals that.
		var sent sdk.Rehearsal
		if o := r.opts.All; from.inputs.flags.Known && o.Provider == nil && (len(o.Providers) > 0 || o.Parent != nil) {
			_ = redact.Call(true, func() (err error) { // The real call reports any failure.
				sent, err = sdk.Rehearse(r.ctx, func(scratch *pulumi.Context) (pulumi.Output, error) { return lookup(scratch, args), nil })(r.ctx.Context())
				return err
			})
		}
		from.use = r.lookupUse(sent.Token)
		from.attempt = func(waiting context.Context, call Call) (sdk.Value, error) {
			return sdk.Await(waiting, lookup(r.ctx, args, r.invokeOptions(call.Provider.Resource)...))
		}
		from.inputs.words, _ = redact.Words([]any{args, from.inputs.values})
		return r.fetch(from)
	}
	return f
}

// lookupUse is the use of a lookup with the given token, which is "" if it is not known.
func (r request) lookupUse(token string) engine.Use {
	o := r.opts.All
	if token != "" {
		return engine.Use{Token: token, Holder: o.Parent, Given: o.Providers}
	}
	if o.Provider != nil {
		return engine.Use{Given: []pulumi.ProviderResource{o.Provider}}
	}
	return engine.Use{}
}

func (r request) invokeOptions(provider pulumi.ProviderResource) (opts []pulumi.InvokeOption) {
	o := r.opts.All
	if o.Parent != nil {
		opts = append(opts, pulumi.Parent(o.Parent))
	}
	if provider != nil {
		opts = append(opts, pulumi.Provider(provider))
	}
	if o.Version != "" {
		opts = append(opts, pulumi.Version(o.Version))
	}
	if o.PluginDownloadURL != "" {
		opts = append(opts, pulumi.PluginDownloadURL(o.PluginDownloadURL))
	}
	return opts
}

// Func is read.Func.
func Func[A, B any](ctx *pulumi.Context, f func(context.Context, A) (B, error),
	name string, in pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[B] {
	var call func(context.Context, Call, A) (B, error)
	if f != nil {
		call = func(waiting context.Context, _ Call, arg A) (B, error) { return f(waiting, arg) }
	}
	return FuncOn(ctx, "", call, name, in, opts...)
}

// FuncOn is Func for a function that is given the provider that a lookup with token would use.
func FuncOn[A, B any](ctx *pulumi.Context, token string, f func(context.Context, Call, A) (B, error),
	name string, in pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[B] {
	resultType := reflect.TypeFor[B]()
	started := fetch{kind: rule.Lookup, name: name, args: in, opts: opts, resultType: resultType, run: func(r request) (sdk.Value, error) {
		arg, v, err := awaitInput[A](ctx, in)
		if err != nil {
			return v, err
		}
		from := source{inputs: r.inputs(), use: r.lookupUse(token), resultType: resultType, isFunc: true}
		from.inputs.add("its input", v)
		from.attempt = func(waiting context.Context, call Call) (sdk.Value, error) {
			b, err := f(waiting, call, arg)
			return sdk.Known(b), err
		}
		return r.fetch(from)
	}}
	if f == nil {
		started.misuse = ErrNilFunc
	}
	return startFetch[output.Output[B]](ctx, started)
}
