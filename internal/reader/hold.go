package reader

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// Getter is read.Getter.
type Getter[R pulumi.CustomResource, S any] func(*pulumi.Context, string, pulumi.IDInput, S, ...pulumi.ResourceOption) (R, error)

var errNoRead = errors.New("the getter did not pass its options to ctx.ReadResource and return the resource\n" +
	"  pass a generated getter, or one that does")

// held is a read that the getter has started, and that waits for its ID.
type held struct {
	// resource, sentType and state are what the getter gave the SDK.
	resource pulumi.CustomResource
	sentType string
	state    pulumi.Input
	// versions are those that the getter may have registered a parameterized package with.
	versions []string
	// declared are its outputs as the SDK settles them. The program gets others, which show settles.
	declared []pulumi.Output
	show     func(sdk.PublishedOutputs, error)
	// again calls the getter once more, for a rehearsal.
	again func(*pulumi.Context, pulumi.IDInput, ...pulumi.ResourceOption) (pulumi.CustomResource, error)

	setID, setEdges func(sdk.Value, error)
	setHints        func(pulumi.Map)
	promise         *upstream.Promise
	// done lets the run end.
	done func(sdk.Value, error)
}

// hold calls the getter with an ID and edges that are still pending. Even with an error, the result must be released.
func hold[R pulumi.CustomResource, S any](r request, get Getter[R, S]) (R, *held, error) {
	h := &held{setHints: func(pulumi.Map) {}, show: func(sdk.PublishedOutputs, error) {}}
	var (
		id    pulumi.IDOutput
		edges pulumi.ResourceArrayOutput
	)
	id, h.setID = sdk.Pending[pulumi.IDOutput](r.ctx)
	edges, h.setEdges = sdk.Pending[pulumi.ResourceArrayOutput](r.ctx)
	_, h.done = sdk.Pending[pulumi.AnyOutput](r.ctx)
	if get == nil {
		return *new(R), h, ErrNilFunc
	}
	call := func(ctx *pulumi.Context, id pulumi.IDInput, opts ...pulumi.ResourceOption) (got R, err error) {
		err = redact.Call(len(r.outer.secrets) > 0, func() (err error) {
			got, err = get(ctx, r.name, id, *new(S), opts...)
			return err
		})
		return got, err
	}
	h.again = func(ctx *pulumi.Context, id pulumi.IDInput, opts ...pulumi.ResourceOption) (pulumi.CustomResource, error) {
		return call(ctx, id, opts...)
	}

	// Every transformation is given the options as they were at first, and the last to answer wins. So ours
	// goes first, and the option that it adds once it knows the type has its place among those from the start.
	late := []pulumi.ResourceOption{pulumi.Composite()}
	observe := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		return h.observe(r, args, &late[0])
	}
	got, err := call(r.ctx, id, slices.Concat(
		[]pulumi.ResourceOption{pulumi.Transformations([]pulumi.ResourceTransformation{observe}), pulumi.Composite(late...)},
		r.opts.Stock, []pulumi.ResourceOption{pulumi.DependsOnInputs(edges)})...)
	switch {
	case err != nil:
		return got, h, fmt.Errorf("%w\n  if the getter needs state, as GetCustomResource does, wrap it in read.WithState", err)
	case h.resource == nil || sdk.IsNil(got):
		return got, h, errNoRead
	case r.world.real():
		h.declared = value.Declared(h.resource)
		h.show = sdk.ReplaceOutputs(r.ctx, h.resource)
	}
	return got, h, nil
}

// observe sees what the getter sends, and adds what the provider's dialect asks for.
func (h *held) observe(r request, args *pulumi.ResourceTransformationArgs, late *pulumi.ResourceOption) *pulumi.ResourceTransformationResult {
	custom, ok := args.Resource.(pulumi.CustomResource)
	if h.resource != nil || !ok {
		return nil // Children inherit transformations.
	}
	h.resource, h.sentType, h.state, h.promise = custom, args.Type, args.Props, r.run.Ledger.Expect(custom)
	h.versions = sdk.Versions(args.Opts)
	d := r.world.dialect(args.Type)
	if sealed := d.ForcedSecretOutputs(args.Type); sealed != nil {
		*late = pulumi.AdditionalSecretOutputs(sealed)
	}
	var props pulumi.Map
	if props, h.setHints = d.Props(r.ctx); props == nil {
		return nil
	}
	return &pulumi.ResourceTransformationResult{Props: props, Opts: args.Opts}
}

// transformed returns what the user's transformations add to the read. The SDK shows
// that to no one, so the read is made again, under one that has the same transformations and is never sent.
func (h *held) transformed(r request) (sdk.Rehearsal, error) {
	if n, err := sdk.Transformations(h.resource); err != nil || n <= 1 {
		return sdk.Rehearsal{}, err
	}
	unsent, err := h.again(r.ctx, sdk.Resolved[pulumi.IDOutput](sdk.Value{}), r.opts.Stock...)
	if err != nil {
		return sdk.Rehearsal{}, err
	}
	return sdk.Rehearse(r.ctx, func(scratch *pulumi.Context) (pulumi.Output, error) {
		rehearsed, err := h.again(scratch, pulumi.ID("rehearsal"), pulumi.Parent(unsent))
		if err != nil {
			return nil, err
		}
		return rehearsed.URN(), nil
	})
}
