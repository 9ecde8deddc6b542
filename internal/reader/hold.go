package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// Getter is read.Getter.
type Getter[R pulumi.CustomResource, S any] func(*pulumi.Context, string, pulumi.IDInput, S, ...pulumi.ResourceOption) (R, error)

var errNoRead = errors.New("the getter did not pass its options to ctx.ReadResource and return the resource\n" +
	"  pass a generated getter, or one that does")

// held is a read that the getter has started, and that the SDK holds back until its ID is settled.
type held struct {
	// resource, sentType and state are what the getter gave the SDK.
	resource pulumi.CustomResource
	sentType string
	state    pulumi.Input
	// knownAs is the type under which dialects know the object, and plugin says where the SDK sends the read.
	knownAs string
	plugin  sdk.Plugin
	// versions are those under which the getter may have registered a parameterized package.
	versions []string
	// transformed waits for what the program's transformations add to the read.
	transformed func(context.Context) (sdk.Rehearsal, error)

	// These settle what the SDK waits for.
	setID, setEdges func(sdk.Value, error)
	setHints        func(pulumi.Map)

	// callAgain calls the getter once more, for a read that has its ID and needs more options.
	callAgain func(pulumi.ID, ...pulumi.ResourceOption) (pulumi.CustomResource, error)
	// originals are the resource's outputs as the SDK settles them. The program gets others, which publish settles.
	originals []pulumi.Output
	publish   sdk.Publish
	// read tells the reads that follow this one where it stands. It is nil if the getter started no read.
	read *upstream.Read
	// done lets the run end.
	done func(sdk.Value, error)
}

// hold calls the getter with an ID and edges that are still pending. Even with an error, the result must be released.
func hold[R pulumi.CustomResource, S any](r request, get Getter[R, S]) (R, *held, error) {
	h := &held{setHints: func(pulumi.Map) {}, publish: func(sdk.PublishedOutputs, error) {}}
	var (
		id    pulumi.IDOutput
		edges pulumi.ResourceArrayOutput
	)
	id, h.setID = sdk.Pending[pulumi.IDOutput](r.ctx)
	edges, h.setEdges = sdk.PendingFrom[pulumi.ResourceArrayOutput](r.ctx, r.origin)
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

	// Only a transformation learns the type that is read, and one option depends on that. But each transformation is given
	// the options as they were at first, and the last to answer wins. So that option has a place from the start, in a Composite.
	byType := []pulumi.ResourceOption{pulumi.Composite()}
	observe := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		return h.observe(r, args, &byType[0])
	}
	got, err := call(r.ctx, id, slices.Concat(
		[]pulumi.ResourceOption{pulumi.Transformations([]pulumi.ResourceTransformation{observe}), pulumi.Composite(byType...)},
		r.opts.Stock, []pulumi.ResourceOption{pulumi.DependsOnInputs(edges)})...)
	if err != nil {
		return got, h, fmt.Errorf("%w\n  if the getter needs state, as GetCustomResource does, wrap it in read.WithState", err)
	}
	if h.resource == nil || sdk.IsNil(got) {
		return got, h, errNoRead
	}
	if h.plugin, err = sdk.PluginOf(h.resource); err != nil {
		return got, h, err
	}
	h.plugin.Package = cmp.Or(h.plugin.Package, sdk.Package(h.knownAs))
	h.callAgain = func(id pulumi.ID, more ...pulumi.ResourceOption) (pulumi.CustomResource, error) {
		var sent pulumi.CustomResource
		note := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
			if sent == nil {
				sent, _ = args.Resource.(pulumi.CustomResource)
				h.read.SentAs(sent)
			}
			return nil
		}
		_, err := call(r.ctx, id, slices.Concat(
			[]pulumi.ResourceOption{pulumi.Transformations([]pulumi.ResourceTransformation{note})}, r.opts.Stock, more)...)
		return sent, err
	}
	r.origin.WaitsFor(value.OutputsSoFar(h.state), sdk.ProviderOf(h.resource, h.plugin.Package))
	h.originals = value.Declared(h.resource)
	publish, err := sdk.ReplaceOutputs(r.ctx, h.resource, r.origin)
	if err != nil {
		return got, h, err
	}
	h.publish = publish
	return got, h, h.rehearse(r, func(scratch *pulumi.Context, id pulumi.IDInput, parent pulumi.ResourceOption) (pulumi.Resource, error) {
		return call(scratch, id, parent)
	})
}

// observe is our transformation. It notes what the getter sends, and adds what the provider's dialect asks for.
func (h *held) observe(r request, args *pulumi.ResourceTransformationArgs, byType *pulumi.ResourceOption) *pulumi.ResourceTransformationResult {
	custom, ok := args.Resource.(pulumi.CustomResource)
	if h.resource != nil || !ok {
		return nil // The children of the read inherit its transformations.
	}
	h.resource, h.sentType, h.state = custom, args.Type, args.Props
	h.versions = sdk.Versions(args.Opts)
	h.read = r.run.Reads.Add(r.ctx, custom)
	h.knownAs = dialect.TypeOf(args.Type, custom, args.Props)
	d := r.world.dialect(h.knownAs)
	if secret := d.ForcedSecretOutputs(h.knownAs); secret != nil {
		*byType = pulumi.AdditionalSecretOutputs(secret)
	}
	var props pulumi.Map
	props, h.setHints = d.Props(r.ctx)
	if props == nil {
		return nil
	}
	return &pulumi.ResourceTransformationResult{Props: props, Opts: args.Opts}
}

// rehearse sets h.transformed. The SDK shows no one what the program's transformations have added to a read, so
// this calls the getter once more, in a scratch run and under a parent that has the same transformations.
//
// It does so only where the answer matters. A Find or a Keep must follow the added dependencies even if no read is
// sent. And an output that we force to be secret must stay so for the program, if a transformation asks for that too.
func (h *held) rehearse(r request, get func(*pulumi.Context, pulumi.IDInput, pulumi.ResourceOption) (pulumi.Resource, error)) error {
	h.transformed = func(context.Context) (sdk.Rehearsal, error) { return sdk.Rehearsal{}, nil }
	count, err := sdk.Transformations(h.resource)
	matters := r.kind != rule.Get || r.world.dialect(h.knownAs).ForcedSecretOutputs(h.knownAs) != nil
	if err != nil || !matters || count <= 1 {
		return err
	}
	// The SDK lists the members of a component once it has the read's ID. It adds each member on a
	// goroutine of its own, so a rehearsal that had its ID at once would miss those declared just before.
	setID := func(sdk.Value, error) {}
	result := sdk.Rehearse(r.ctx, func(scratch *pulumi.Context) (pulumi.Output, error) {
		var id pulumi.IDOutput
		id, setID = sdk.Pending[pulumi.IDOutput](scratch)
		rehearsed, err := get(scratch, id, pulumi.Parent(sdk.AsRehearsalParent(h.resource)))
		if err != nil {
			return nil, err
		}
		return rehearsed.URN(), nil
	})
	h.transformed = func(waiting context.Context) (sdk.Rehearsal, error) {
		setID(sdk.Known(pulumi.ID("rehearsal")), nil)
		return result(waiting)
	}
	return nil
}
