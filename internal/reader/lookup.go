package reader

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/output"
)

// notFound is how providers say that a lookup matched nothing.
var notFound = regexp.MustCompile(
	`(?i)not ?found|(does not|doesn't) exist|no (matching|results?)\b|(could not|couldn't|cannot|unable to) find|empty result|\b404\b`)

func invokeOptions(o *pulumi.ResourceOptions) []pulumi.InvokeOption {
	var opts []pulumi.InvokeOption
	if o.Parent != nil {
		opts = append(opts, pulumi.Parent(o.Parent))
	}
	if o.Provider != nil {
		opts = append(opts, pulumi.Provider(o.Provider))
	}
	if o.Version != "" {
		opts = append(opts, pulumi.Version(o.Version))
	}
	if o.PluginDownloadURL != "" {
		opts = append(opts, pulumi.PluginDownloadURL(o.PluginDownloadURL))
	}
	return opts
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

// source makes one attempt at a lookup's value.
type source func(context.Context) (sdk.Value, error)

// fetch is a call whose last step gives its value. prepare waits for the inputs.
func fetch[O pulumi.Output](ctx *pulumi.Context, name string, opts []pulumi.ResourceOption, hasFunc bool,
	prepare func(*call) (source, error),
) O {
	if ctx == nil {
		return sdk.Rejected[O](fmt.Errorf("read %s: %w", redact.Quote(name), errNilContext))
	}
	c, err := newCall(ctx, name, opts)
	err = errors.Join(err, c.configure("", c.opts.All.Provider))
	if !hasFunc {
		err = ErrNilFunc
	}
	if err != nil {
		return sdk.Rejected[O](c.fail(err))
	}
	c.facts.Waits = c.world.defers()
	out, set := sdk.Pending[O](ctx)
	go func() {
		v, err := c.fetch(prepare)
		if err != nil {
			err = c.fail(err)
		}
		set(v, err)
	}()
	return out
}

func (c *call) fetch(prepare func(*call) (source, error)) (sdk.Value, error) {
	attempt, err := prepare(c)
	if err == nil {
		err = c.survey()
	}
	if err != nil {
		return sdk.Value{}, err
	}
	// An attempt that outlives its time may still send, so there is room for that.
	results := make(chan sdk.Value, 1)
	c.steps = append(append(c.world.script(c.name), c.userSteps()...), step{"the lookup to succeed",
		func(ctx context.Context, _ bool) error {
			v, err := attempt(ctx)
			if err == nil {
				results <- v
			}
			return err
		}, c.limit.timeout})
	v, err := c.resolve()
	if err != nil {
		return sdk.Value{}, err
	}
	var result sdk.Value
	if v.Action == rule.Defer {
		c.sayDeferred(v, nil)
	} else {
		result = <-results
	}
	result.Absorb(sdk.Value{Known: true, Secret: c.inherited.Secret, Deps: upstream.Edges(c.facts.Upstreams)})
	return result, nil
}

// Lookup is read.Lookup.
func Lookup[A any, O pulumi.Output](ctx *pulumi.Context, lookup func(*pulumi.Context, A, ...pulumi.InvokeOption) O,
	name string, args A, opts ...pulumi.ResourceOption,
) O {
	return fetch[O](ctx, name, opts, lookup != nil, func(c *call) (source, error) {
		if c.settings.Waits && len(c.settings.RetryIf) == 0 {
			c.settings.RetryIf = append(c.settings.RetryIf, func(err error) bool { return notFound.MatchString(err.Error()) })
		}
		err := c.inherit("an argument", args)
		return func(waiting context.Context) (sdk.Value, error) {
			return sdk.Await(waiting, lookup(ctx, args, invokeOptions(c.opts.All)...))
		}, err
	})
}

// Func is read.Func.
func Func[A, B any](ctx *pulumi.Context, f func(context.Context, A) (B, error),
	name string, in pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[B] {
	return fetch[output.Output[B]](ctx, name, opts, f != nil, func(c *call) (source, error) {
		arg, v, err := awaitInput[A](ctx, in)
		c.absorb("its input", v)
		return func(waiting context.Context) (sdk.Value, error) {
			b, err := f(waiting, arg)
			return sdk.Known(b), err
		}, err
	})
}
