package reader

import (
	"cmp"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/output"
)

func find[R pulumi.CustomResource, S any](o *object, get Getter[R, S]) (sdk.Value, error) {
	v, err := o.settle()
	if err != nil {
		return sdk.Value{}, o.fail(err)
	}
	if v.Action == rule.Skip {
		return sdk.Value{V: *new(R), Known: true, Deps: upstream.Edges(o.facts.Upstreams)}, nil
	}
	r, g, err := register(o, get)
	if err == nil {
		err = g.release(v, nil)
	}
	if err != nil {
		return sdk.Value{}, err
	}
	if v.Action == rule.Defer && !o.world.defers() {
		return sdk.Value{Deps: upstream.Edges(o.facts.Upstreams)}, nil
	}
	return sdk.Value{V: r, Known: v.Action == rule.Read, Deps: []pulumi.Resource{r}}, nil
}

// inspect learns the getter's type and state without a read. A transformation that
// changes the parent makes the SDK return an error before it sends anything.
func inspect[R pulumi.CustomResource, S any](o *object, get Getter[R, S]) error {
	var token string
	stop := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		token, o.state = args.Type, args.Props
		return &pulumi.ResourceTransformationResult{Opts: []pulumi.ResourceOption{pulumi.Parent(sdk.ByURN("other"))}}
	}
	_, err := callGetter(o, get, sdk.Rejected[pulumi.IDOutput](fmt.Errorf("%s: %w", o.call, errNoRead)),
		pulumi.Parent(sdk.ByURN("one")), pulumi.Transformations([]pulumi.ResourceTransformation{stop}))
	if token == "" {
		return cmp.Or(err, errNoRead)
	}
	return o.configure(token, o.opts.Provider(sdk.Package(token)))
}

// Find is read.Find.
func Find[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[R] {
	if ctx == nil {
		return output.Failed[R](fmt.Errorf("read %s: %w", redact.Quote(name), errNilContext))
	}
	o, err := newObject(ctx, name, id, opts)
	o.facts.Find = true
	if err == nil {
		err = inspect(o, get)
	}
	if err != nil {
		return output.Failed[R](o.fail(err))
	}
	found, set := sdk.Pending[output.Output[R]](ctx)
	go func() { set(find(o, get)) }()
	return found
}
