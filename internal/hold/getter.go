package hold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/source"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// Getter is read.Getter.
type Getter[R pulumi.CustomResource, S any] func(*pulumi.Context, string, pulumi.IDInput, S, ...pulumi.ResourceOption) (R, error)

var errNoRead = errors.New("the getter did not pass its options to ctx.ReadResource and return the resource\n" +
	"  pass a generated getter, or one that does")

// heldGetter is a read that a getter has started, and that the SDK holds back until its ID is settled.
type heldGetter struct {
	call *call
	// get calls the user's getter once more.
	get func(*pulumi.Context, pulumi.IDInput, ...pulumi.ResourceOption) (pulumi.CustomResource, error)

	// resource, token and state are what the getter gave the SDK. resource is nil if it started no read.
	resource pulumi.CustomResource
	token    string
	state    pulumi.Input
	// objectType is the type under which dialects know the object, and plugin says where the SDK sends the read.
	objectType string
	plugin     sdk.Plugin
	// versions are those under which the getter may have registered a parameterized package.
	versions []string
	// askedSecret names the outputs that the options make secret, the getter's own among them.
	askedSecret []string
	// transformed waits for what the program's transformations add to the read.
	transformed func(context.Context) (sdk.Rehearsal, error)

	// id and edges are what the SDK waits for, and the functions settle them.
	id              pulumi.IDOutput
	edges           pulumi.ResourceArrayOutput
	setID, setEdges func(sdk.Value, error)
	setHints        func(pulumi.Map)
	// urn is the one that the read will have. It is set once the parent is known.
	urn resource.URN
	// sent is the resource whose read the SDK has sent, and answer has its outputs. Both are nil until then.
	sent   pulumi.CustomResource
	answer resource.PropertyMap

	// originals are the resource's outputs as the SDK settles them. The program gets others, which publish settles.
	originals []pulumi.Output
	publish   sdk.Publish
	// read tells the reads that follow this one where it stands.
	read *upstream.Read
}

// holdGetter makes the ID and the edges that the getter is to be called with, both still pending. The result must be sent or dropped.
func holdGetter[R pulumi.CustomResource, S any](c *call, get Getter[R, S]) *heldGetter {
	h := &heldGetter{call: c, setHints: func(pulumi.Map) {}, publish: func(sdk.PublishedOutputs, error) {}}
	h.id.OutputState, h.setID = sdk.Held[pulumi.ID]()
	h.edges.OutputState, h.setEdges = sdk.Held[[]pulumi.Resource]()
	h.get = func(ctx *pulumi.Context, id pulumi.IDInput, opts ...pulumi.ResourceOption) (got pulumi.CustomResource, err error) {
		defer redact.Recover(len(c.outer.secrets) > 0, &err)
		return get(ctx, c.name, id, *new(S), opts...)
	}
	return h
}

// options returns those of the getter's first call.
func (h *heldGetter) options() []pulumi.ResourceOption {
	// Only a transformation learns the type that is read, and one option depends on that.
	byType, setByType := sdk.LateOption()
	observer := sdk.Transformation(func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		return h.observe(args, setByType)
	})
	return slices.Concat([]pulumi.ResourceOption{observer, byType}, h.call.opts.Stock, []pulumi.ResourceOption{pulumi.DependsOnInputs(h.edges)})
}

// observe is our transformation. It notes what the getter sends, and adds what the provider's dialect asks for.
func (h *heldGetter) observe(args *pulumi.ResourceTransformationArgs, addOption func(pulumi.ResourceOption)) *pulumi.ResourceTransformationResult {
	custom, ok := args.Resource.(pulumi.CustomResource)
	if h.resource != nil || !ok {
		return nil // The children of the read inherit its transformations.
	}
	h.resource, h.token, h.state = custom, args.Type, args.Props
	h.askedSecret, h.versions = sdk.GetterOptions(args.Opts)
	h.read = h.call.program.run.Reads.Add(custom)
	h.objectType = dialect.TypeOf(args.Type, custom, args.Props)

	if secret := h.forcedSecretOutputs(); secret != nil {
		addOption(pulumi.AdditionalSecretOutputs(secret))
	}
	keys := h.call.world.dialect(h.objectType).HintKeys()
	if keys == nil {
		return nil
	}
	var props pulumi.Map
	props, h.setHints = sdk.LateProps(h.call.ctx, keys)
	return &pulumi.ResourceTransformationResult{Props: props, Opts: args.Opts}
}

func (h *heldGetter) forcedSecretOutputs() []string {
	return h.call.world.dialect(h.objectType).ForcedSecretOutputs(h.objectType, h.askedSecret)
}

// takeOver is given what the getter returned. It swaps the outputs of that resource for ours, before the program gets to hold it.
func (h *heldGetter) takeOver(got pulumi.CustomResource, err error) error {
	switch {
	case errors.Is(err, ErrNilFunc):
		return err
	case err != nil:
		return fmt.Errorf("%w\n  if the getter needs state, as GetCustomResource does, wrap it in read.WithState", err)
	case h.resource == nil || sdk.IsNil(got):
		return errNoRead
	}
	h.plugin, err = sdk.PluginOf(h.resource)
	if err != nil {
		return err
	}
	h.plugin.Package = cmp.Or(h.plugin.Package, sdk.Package(h.objectType))
	h.originals = value.Declared(h.resource)
	publish, err := sdk.ReplaceOutputs(h.call.ctx, h.resource)
	if err != nil {
		return err
	}
	h.publish = publish
	h.transformed = func(context.Context) (sdk.Rehearsal, error) { return sdk.Rehearsal{}, nil }
	if !h.needsRehearsalAtOnce() {
		return nil
	}
	return h.rehearse()
}

// needsRehearsalAtOnce reports whether it is sure to matter what transformations add. A Find or a Keep must follow the added dependencies
// even if no read is sent. And an output that we force to be secret must stay so for the program, if a transformation asks for that too.
func (h *heldGetter) needsRehearsalAtOnce() bool {
	return h.call.kind != rule.Get || h.forcedSecretOutputs() != nil
}

// rehearse sets h.transformed. The SDK shows no one what the program's transformations have added to a read, so
// this calls the getter once more, in a scratch run and under a parent that has the same transformations.
func (h *heldGetter) rehearse() error {
	count, err := sdk.Transformations(h.resource)
	if err != nil || count <= 1 {
		return err
	}
	// The SDK lists the members of a component once it has the read's ID. It adds each member on a
	// goroutine of its own, so a rehearsal that had its ID at once would miss those declared just before.
	setID := func(sdk.Value, error) {}
	result := sdk.Rehearse(h.call.ctx, func(scratch *pulumi.Context) (pulumi.Output, error) {
		var id pulumi.IDOutput
		id.OutputState, setID = sdk.Held[pulumi.ID]()
		rehearsed, err := h.get(scratch, id, pulumi.Parent(sdk.AsRehearsalParent(h.resource)))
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

// SecretByTransformation is as for source.Getter.
func (h *heldGetter) SecretByTransformation(ctx context.Context) ([]string, error) {
	if !h.needsRehearsalAtOnce() {
		if err := h.rehearse(); err != nil {
			return nil, err
		}
	}
	added, err := h.transformed(ctx)
	return added.Secret, err
}

// Send settles what the SDK waits for, at which that registers the read, and then waits for the engine's answer.
func (h *heldGetter) Send(m source.Message) (source.Answer, error) {
	edges := make([]pulumi.Resource, len(m.Edges))
	for i, urn := range m.Edges {
		edges[i] = sdk.ByURN(urn)
	}
	h.read.Sending(h.urn)
	h.setEdges(sdk.Known(edges), nil)
	h.setHints(value.Inputs(m.Hints))

	sent, originals := h.resource, h.originals
	if m.Encrypt == nil {
		h.setID(sdk.Known(pulumi.ID(m.ID)), nil)
	} else {
		// The SDK fixed the read's secret outputs when the getter was called. So that read is dropped, and another takes its place.
		h.setID(sdk.Value{}, nil)
		var err error
		sent, err = h.callAgain(pulumi.ID(m.ID), m.Hints, pulumi.DependsOn(edges), pulumi.AdditionalSecretOutputs(m.Encrypt))
		if err != nil {
			return source.Answer{}, err
		}
		originals = value.Declared(sent)
	}

	ctx := h.call.ctx
	// The SDK ends its request when the context ends.
	outputs, refusal := sdk.RawOutputs(context.WithoutCancel(ctx.Context()), sent)
	h.sent, h.answer = sent, outputs
	// Under --continue-on-error a failed read has no error, but its outputs are unknown.
	failed := refusal != nil || !ctx.DryRun() && len(sdk.Own(outputs)) == 0 && sdk.AnyUnknown(ctx.Context(), originals)
	return source.Answer{Outputs: outputs, Failed: failed, Refusal: refusal, TypeHasOutputs: len(originals) > 0}, nil
}

// callAgain calls the getter once more, for a read that has its ID and needs more options.
func (h *heldGetter) callAgain(id pulumi.ID, hints resource.PropertyMap, more ...pulumi.ResourceOption) (sent pulumi.CustomResource, err error) {
	note := sdk.Transformation(func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		sent, _ = args.Resource.(pulumi.CustomResource)
		h.read.SentAs(sent)
		if hints == nil {
			return nil
		}
		return &pulumi.ResourceTransformationResult{Props: value.Inputs(hints), Opts: args.Opts}
	})
	_, err = h.get(h.call.ctx, id, slices.Concat([]pulumi.ResourceOption{note}, h.call.opts.Stock, more)...)
	return sent, err
}

// drop lets the SDK go on without registering the read, unless that has been sent. failure is nil if the read is only not wanted.
func (h *heldGetter) drop(failure error) {
	if h.sent != nil {
		return
	}
	h.setEdges(sdk.Known([]pulumi.Resource(nil)), nil)
	h.setHints(nil)
	h.setID(sdk.Value{}, failure)
}
