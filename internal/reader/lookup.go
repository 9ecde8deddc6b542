package reader

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/output"
)

// Call is what a function of ours is told of the request that calls it.
type Call struct {
	Target   option.Target
	Use      engine.Use
	Provider engine.Provider
}

// source is where the value of a Lookup or a Func comes from.
type source struct {
	inputs inputs
	use    engine.Use
	// attempt makes one try at the value.
	attempt         func(context.Context, Call) (sdk.Value, error)
	looksAtAnything bool
	// sort says which of its errors mean "not yet", where the user has named none. It may be nil.
	sort func(error) rule.Sighting
}

// fetch starts a request whose last step gives its value. prepare waits for its arguments, which are in args.
func fetch[O pulumi.Output](ctx *pulumi.Context, name string, args any, opts []pulumi.ResourceOption, hasFunc bool,
	prepare func(request) (source, error),
) O {
	if err := sdk.CheckContext(ctx); err != nil {
		return sdk.Rejected[O](fmt.Errorf("read %s: %w", redact.Quote(name), err))
	}
	r, badOption := newRequest(ctx, rule.Lookup, name, opts)
	r, badSetting := r.withType("")
	err := cmp.Or(badOption, badSetting)
	if !hasFunc {
		err = ErrNilFunc
	}
	if err != nil {
		return sdk.Rejected[O](run.Fail(ctx, r.label(""), err))
	}
	r.origin.WaitsFor(value.OutputsSoFar(args))
	r.run.Deferrals.Begin()
	return inBackground[O](r, func() (sdk.Value, error) {
		defer r.run.Deferrals.End()
		from, err := prepare(r)
		if err != nil {
			return sdk.Value{}, err
		}
		return r.fetch(from)
	})
}

// fetch returns the value of from, which is unknown unless the verdict was to read it.
func (r request) fetch(from source) (result sdk.Value, err error) {
	facts := r.facts()
	facts.Waits = true // The user's function may say "not yet" without any option.
	facts.LooksAtAnything = from.looksAtAnything
	s, err := r.gather(facts, from.inputs, from.use, nil)
	if err != nil {
		return result, err
	}
	q, err := r.search(s, "")
	if err != nil {
		return result, err
	}
	if r.settings.Waits && len(r.settings.RetryIf) == 0 || rule.MissMayDefer(s.facts) {
		q.retries = from.sort
	}
	var got atomic.Pointer[sdk.Value]
	last := userStep("the lookup to succeed", r.limit.timeout, func(ctx context.Context) error {
		v, err := from.attempt(ctx, Call{q.target, from.use, s.provider})
		if err == nil {
			got.Store(&v)
		}
		return err
	})
	verdict, facts, err := q.resolve(slices.Concat(q.producers(), scriptedLookup(r.world.script(r.name)), q.conditions(), []step{last}))
	if err != nil {
		return result, err
	}
	r.announce(q.String(), verdict, facts, nil)
	if verdict.Action == rule.Read {
		if result, err = r.withNewLabels(facts, *got.Load()); err != nil {
			return result, err
		}
	}
	// A saved plan needs the same dependencies in the preview as in the up, so uncreated upstreams count too.
	result.Absorb(sdk.Value{Known: true, Secret: s.flags.Secret, Deps: upstream.Edges(facts.Upstreams)})
	return result, nil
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

// Lookup is read.Lookup.
func Lookup[A any, O pulumi.Output](ctx *pulumi.Context, lookup func(*pulumi.Context, A, ...pulumi.InvokeOption) O,
	name string, args A, opts ...pulumi.ResourceOption,
) O {
	return fetch[O](ctx, name, args, opts, lookup != nil, func(r request) (from source, err error) {
		from.inputs = r.inputs()
		if err := from.inputs.await(ctx, "an argument", args); err != nil {
			return from, err
		}
		// Only the function's token says which of several providers it will use, and only a call reveals that.
		var sent sdk.Rehearsal
		if o := r.opts.All; from.inputs.flags.Known && o.Provider == nil && (len(o.Providers) > 0 || o.Parent != nil) {
			_ = redact.Call(true, func() (err error) { // The real call reports any failure.
				sent, err = sdk.Rehearse(ctx, func(scratch *pulumi.Context) (pulumi.Output, error) { return lookup(scratch, args), nil })(ctx.Context())
				return err
			})
		}
		from.use = r.lookupUse(sent.Token)
		from.attempt = func(waiting context.Context, call Call) (sdk.Value, error) {
			return sdk.Await(waiting, lookup(ctx, args, r.invokeOptions(call.Provider.Resource)...))
		}
		words, _ := redact.Words([]any{args, from.inputs.values})
		from.inputs.words = words
		from.sort = func(err error) rule.Sighting { return dialect.SortLookupError(err.Error(), words) }
		return from, nil
	})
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
	return fetch[output.Output[B]](ctx, name, in, opts, f != nil, func(r request) (source, error) {
		arg, v, err := awaitInput[A](ctx, in)
		from := source{inputs: r.inputs(), use: r.lookupUse(token), looksAtAnything: true, attempt: func(waiting context.Context, call Call) (sdk.Value, error) {
			b, err := f(waiting, call, arg)
			return sdk.Known(b), err
		}}
		from.inputs.add("its input", v)
		return from, err
	})
}
