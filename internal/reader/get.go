package reader

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
)

// gate holds a read that the getter has started, until there is a verdict.
type gate struct {
	*object
	resource pulumi.CustomResource
	setID    func(sdk.Value, error)
	setEdges func(sdk.Value, error)
	setHints func(pulumi.Map)
	done     func(sdk.Value, error)
}

// register calls the getter with an ID and edges that are still pending.
func register[R pulumi.CustomResource, S any](o *object, get Getter[R, S]) (R, *gate, error) {
	g := &gate{object: o, setHints: func(pulumi.Map) {}}
	var (
		id    pulumi.IDOutput
		edges pulumi.ResourceArrayOutput
	)
	id, g.setID = sdk.Pending[pulumi.IDOutput](o.ctx)
	edges, g.setEdges = sdk.Pending[pulumi.ResourceArrayOutput](o.ctx)
	_, g.done = sdk.Pending[pulumi.AnyOutput](o.ctx)

	// Our transformation goes first: a later one would undo the options that the user's return.
	opts := slices.Concat([]pulumi.ResourceOption{pulumi.Transformations([]pulumi.ResourceTransformation{g.observe})},
		o.opts.Stock, []pulumi.ResourceOption{pulumi.DependsOnInputs(edges)})
	r, err := callGetter(o, get, id, opts...)
	if err == nil && (g.resource == nil || sdk.IsNil(r)) {
		err = errNoRead
	}
	if err != nil {
		return r, nil, g.release(rule.Verdict{}, err)
	}
	return r, g, nil
}

var errNoRead = errors.New("the getter did not pass its options to ctx.ReadResource and return the resource\n" +
	"  pass a generated getter, or one that does")

func callGetter[R pulumi.CustomResource, S any](o *object, get Getter[R, S], id pulumi.IDInput,
	opts ...pulumi.ResourceOption,
) (r R, err error) {
	if get == nil {
		return r, ErrNilFunc
	}
	err = redact.Call(len(o.secrets) > 0, func() (err error) {
		r, err = get(o.ctx, o.name, id, *new(S), opts...)
		return err
	})
	if err != nil {
		return r, fmt.Errorf("%w\n  if the getter needs state, as GetCustomResource does, wrap it in read.WithState", err)
	}
	return r, nil
}

// observe sees what the getter sends, and adds the provider's hints.
func (g *gate) observe(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	custom, ok := args.Resource.(pulumi.CustomResource)
	if g.resource != nil || !ok {
		return nil // Children inherit transformations.
	}
	g.resource, g.state, g.target.Type = custom, args.Props, args.Type
	g.run.Ledger.MarkRead(custom)
	var props pulumi.Map
	if props, g.setHints = g.world.dialect(args.Type).Props(g.ctx); props == nil {
		return nil
	}
	return &pulumi.ResourceTransformationResult{Props: props, Opts: args.Opts}
}

// release lets the read go ahead as the verdict says, or fails it, and returns the failure.
func (g *gate) release(v rule.Verdict, err error) error {
	defer g.done(sdk.Known(nil), nil)
	id := sdk.Known(pulumi.ID(g.id))
	switch {
	case err != nil:
		err = g.fail(err)
	case v.Action == rule.Defer && !g.world.defers():
		id = sdk.Value{} // The SDK then skips the read, as it does for the stock getter.
	case v.Action == rule.Defer:
		id.V = pulumi.ID(engine.UnknownID)
	}
	// The edges must come out known: the SDK drops an unknown list.
	g.setEdges(sdk.Known(upstream.Edges(g.facts.Upstreams)), nil)
	g.setHints(g.sent())
	g.setID(id, err)
	if err != nil || !g.world.real() {
		return err
	}

	read, err := g.world.Custom(g.resource)
	switch {
	case err != nil || read.State == rule.Absent:
		// The engine has reported why, and all that reaches the program is that it has shut down.
		return g.fail(errors.New("the provider did not return the object, for the reason that Pulumi reports\n" +
			"  if it does not exist yet, add read.Wait, or a dependsOn on what makes it"))
	case v.Action == rule.Defer:
		g.sayDeferred(v, g.resource)
	default:
		if warning := g.world.dialect(g.target.Type).Exposure(g.ctx.Context(), g.resource); warning != "" {
			_ = g.ctx.Log.Warn(fmt.Sprintf("%s: %s", g.call, warning), &pulumi.LogArgs{Resource: g.resource})
		}
	}
	return nil
}

// Get is read.Get.
func Get[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts ...pulumi.ResourceOption,
) (R, error) {
	if ctx == nil {
		return *new(R), fmt.Errorf("read %s: %w", redact.Quote(name), errNilContext)
	}
	o, invalid := newObject(ctx, name, id, opts)
	r, g, err := register(o, get)
	if err != nil {
		return r, err
	}
	token := r.PulumiResourceType()
	if err := errors.Join(invalid, o.configure(token, sdk.ProviderOf(r, sdk.Package(token)))); err != nil {
		return r, g.release(rule.Verdict{}, err)
	}
	go func() { _ = g.release(o.settle()) }()
	return r, nil
}

// Getter is read.Getter.
type Getter[R pulumi.CustomResource, S any] func(*pulumi.Context, string, pulumi.IDInput, S, ...pulumi.ResourceOption) (R, error)
