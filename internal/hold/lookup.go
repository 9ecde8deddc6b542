package hold

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/source"
	"github.com/readafter/readafter/output"
)

// Lookup is read.Lookup.
func Lookup[A any, O pulumi.Output](ctx *pulumi.Context, lookup func(*pulumi.Context, A, ...pulumi.InvokeOption) O,
	name string, args A, opts ...pulumi.ResourceOption,
) O {
	return startValue[O](ctx, lookupCall(rule.Lookup, lookup, name, args, opts))
}

// TryLookup is read.TryLookup.
func TryLookup[R, A any, O pulumi.Output](ctx *pulumi.Context, lookup func(*pulumi.Context, A, ...pulumi.InvokeOption) O,
	name string, args A, opts ...pulumi.ResourceOption,
) output.Output[*R] {
	v := lookupCall(rule.TryLookup, lookup, name, args, opts)
	if wanted := reflect.TypeFor[R](); sdk.Fits(v.resultType, wanted) != nil {
		v.misuse = fmt.Errorf("the lookup gives a %v, not a %v: write read.TryLookup[%[1]v]", v.resultType, wanted)
	}
	v.convert = func(got sdk.Value) (sdk.Value, error) {
		if got.V == nil {
			got.V = (*R)(nil)
			return got, nil
		}
		found, err := sdk.As[R](got.V)
		got.V = &found
		return got, err
	}
	return startValue[output.Output[*R]](ctx, v)
}

func lookupCall[A any, O pulumi.Output](kind rule.Kind, lookup func(*pulumi.Context, A, ...pulumi.InvokeOption) O,
	name string, args A, opts []pulumi.ResourceOption,
) valueCall {
	v := valueCall{kind: kind, name: name, opts: opts, resultType: sdk.ElementOf[O]()}
	if lookup == nil {
		v.misuse = ErrNilFunc
	}
	v.request = func(c *call) (reader.Request, error) {
		in := c.inherited()
		if err := in.await(c.ctx, "an argument", args); err != nil {
			return reader.Request{}, err
		}
		in.words, _ = redact.Words([]any{args, in.values})
		token := c.tokenIfNeeded(in, func(scratch *pulumi.Context) pulumi.Output { return lookup(scratch, args) })
		s, err := c.follow(c.facts(), in, c.lookupUse(token), nil)
		if err != nil {
			return reader.Request{}, err
		}
		request, function := c.functionRequest(s, v.resultType, func(ctx context.Context, _ reader.Look) (reader.Object, error) {
			got, err := sdk.Await(ctx, lookup(c.ctx, args, c.invokeOptions(s.provider.Resource)...))
			return reader.Object{Value: got.V, Unknown: !got.Known, Secret: got.Secret}, err
		})
		// With only a read.When, an empty result may be the very one that the program waits for.
		emptyIsMiss := c.settings.Timeout > 0 || c.settings.WaitsForObject && c.settings.OnResult == nil
		function.Lookup = &source.Lookup{Args: args, Words: in.words, EmptyIsMiss: emptyIsMiss}
		request.Asks, request.AbsentIf = reader.Lookup, c.settings.AbsentIf
		return request, nil
	}
	return v
}

// functionRequest returns the request of a lookup or of a user's function, and its source.
func (c *call) functionRequest(s settled, resultType reflect.Type, try source.Call) (reader.Request, *source.Function) {
	if script := c.world.script(c.name); script != nil {
		try = source.ScriptedCall(script, resultType, try)
	}
	function := &source.Function{Call: try, When: c.settings.OnResult, InputIsSecret: s.inputs.flags.Secret}
	request := c.newRequest(s, c.target("", s.provider), c.world.stack(c.subject(s)), "")
	request.Source, request.Awaits = function, "the lookup to succeed"
	// The check of the source gives the value, so it must come after the user's conditions.
	request.Before, request.After = slices.Concat(request.Before, request.After), nil
	return request, function
}

// tokenIfNeeded returns the token of a lookup's function if only that can say which of several providers it will use, and else "".
// Only a call reveals the token, so this makes one in a scratch run.
func (c *call) tokenIfNeeded(in inputs, lookup func(*pulumi.Context) pulumi.Output) (token string) {
	if o := c.opts.All; !in.flags.Known || o.Provider != nil || len(o.Providers) == 0 && o.Parent == nil {
		return ""
	}
	// The real call reports any failure.
	_ = redact.Call(true, func() error {
		sent, err := sdk.Rehearse(c.ctx, func(scratch *pulumi.Context) (pulumi.Output, error) { return lookup(scratch), nil })(c.ctx.Context())
		token = sent.Token
		return err
	})
	return token
}

// lookupUse is the use of a lookup with the given token, which is "" if it is not known.
func (c *call) lookupUse(token string) engine.Use {
	o := c.opts.All
	if token != "" {
		return engine.Use{Token: token, Holder: o.Parent, Given: o.Providers}
	}
	if o.Provider != nil {
		return engine.Use{Given: []pulumi.ProviderResource{o.Provider}}
	}
	return engine.Use{}
}

func (c *call) invokeOptions(provider pulumi.ProviderResource) (opts []pulumi.InvokeOption) {
	o := c.opts.All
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

// Call is what a function of ours is told of the request that calls it.
type Call struct {
	Target   option.Target
	Use      engine.Use
	Provider engine.Provider
}

// Func is read.Func.
func Func[A, B any](ctx *pulumi.Context, f func(context.Context, A) (B, error),
	name string, in pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[B] {
	var withCall func(context.Context, Call, A) (B, error)
	if f != nil {
		withCall = func(waiting context.Context, _ Call, arg A) (B, error) { return f(waiting, arg) }
	}
	return FuncOn(ctx, "", withCall, name, in, opts...)
}

// FuncOn is Func for a function that is given the provider that a lookup with token would use.
func FuncOn[A, B any](ctx *pulumi.Context, token string, f func(context.Context, Call, A) (B, error),
	name string, input pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[B] {
	v := valueCall{kind: rule.Func, name: name, opts: opts, resultType: reflect.TypeFor[B]()}
	if f == nil {
		v.misuse = ErrNilFunc
	}
	v.request = func(c *call) (reader.Request, error) {
		arg, flags, err := awaitInput[A](ctx, input)
		if err != nil {
			return reader.Request{}, err
		}
		in, facts, use := c.inherited(), c.facts(), c.lookupUse(token)
		in.add("its input", flags)
		facts.LooksAtAnything = true
		facts.Waits = true // The user's function may say "not yet" without any option.
		s, err := c.follow(facts, in, use, nil)
		if err != nil {
			return reader.Request{}, err
		}
		request, _ := c.functionRequest(s, v.resultType, func(waiting context.Context, look reader.Look) (reader.Object, error) {
			target := source.OwnCheck{Target: c.target("", s.provider)}.TargetFor(look)
			b, err := f(waiting, Call{target, use, s.provider}, arg)
			return reader.Object{Value: b}, err
		})
		request.Asks = reader.Function
		return request, nil
	}
	return startValue[output.Output[B]](ctx, v)
}
