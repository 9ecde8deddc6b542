package plugin

import (
	"errors"
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// This file has a method for each component. Each makes one call of package read or read/kube, and waits for it.

// object is a resource of any type. Its outputs are taken as they are published, each with its own flags.
type object struct {
	pulumi.CustomResourceState
	// Metadata is declared because an empty answer is no miss for a type that has no outputs.
	Metadata pulumi.AnyOutput `pulumi:"metadata"`
	// hasSecretOutputs is true if the user has said which outputs may hold a secret.
	hasSecretOutputs bool
}

// IsUntyped makes the object a hold.Untyped.
func (r *object) IsUntyped() bool { return !r.hasSecretOutputs }

// getter is the stock getter for the call's type, with the call's state.
func (c *call) getter(ctx *pulumi.Context, name string, id pulumi.IDInput, _ struct{}, opts ...pulumi.ResourceOption) (*object, error) {
	r := object{hasSecretOutputs: c.inputs.get("secretOutputs").isGiven()}
	var state pulumi.Input
	if given := c.inputs.get("state"); given.isGiven() {
		state = given.data()
	}
	return &r, ctx.ReadResource(c.token, name, id, state, &r, opts...)
}

func output(v sdk.Value) pulumi.StringOutput { return sdk.Resolved[pulumi.StringOutput](v) }

// id returns the ID of the read, or the selector that stands for it.
func (c *call) id() (pulumi.Input, error) {
	given, err := c.identifier()
	switch {
	case err != nil:
		return nil, err
	case given.path == "resourceId":
		return output(given.settled()), nil
	case given.path == "matching" || given.unknown:
		return kube.Matching(output(given.get("namespace").settled()), output(selector(given.get("labels")))), nil
	}
	urn := given.v.ResourceReferenceValue().URN
	owner, err := c.session.resourceAt(urn)
	if err != nil {
		return nil, err
	}
	return kube.OwnedBy(owner), nil
}

func (c *call) get() (result, error) {
	id, err := c.id()
	if err != nil {
		return result{}, err
	}
	r, err := read.Get(c.ctx, c.getter, c.request.GetName(), id, c.options...)
	if err != nil {
		return result{}, err
	}
	published, _, err := sdk.PublishedOutputsOf(r)
	if err != nil {
		return result{}, err
	}
	got := result{deps: published.Deps, urn: published.URN}
	// Only a targeted up leaves a read out, and it has asked already. What it left uncreated for that stands in for the read,
	// so that the engine refuses a target that has the read in its dependsOn.
	if got.urn == "" {
		_, got.urn, err = c.session.run.Engine.IsTargetedRun(errors.New("the read was left out of an up that has no --target"))
	}
	if err == nil && published.Outputs != nil {
		got.outputs, err = c.outputsOf(r)
	}
	return got, err
}

func (c *call) find() (result, error) {
	id, err := c.id()
	if err != nil {
		return result{}, err
	}
	return c.await(read.Find(c.ctx, c.getter, c.request.GetName(), id, c.options...), func(v sdk.Value) (outputs resource.PropertyMap, err error) {
		r, _ := v.V.(*object)
		outputs = c.emptyOutputs()
		if r != nil {
			outputs, err = c.outputsOf(r)
		}
		if err == nil {
			outputs["found"] = resource.NewProperty(r != nil)
		}
		return outputs, err
	})
}

func (c *call) keep() (result, error) {
	id, err := c.id()
	if err != nil {
		return result{}, err
	}
	if keepers := c.inputs.get("keepers"); keepers.isGiven() {
		if !keepers.unknown && len(keepers.fields()) == 0 {
			return result{}, keepers.errorf("is empty: give it a value that you will change, or drop it")
		}
		c.add(read.Keepers(keepers.data()))
	}
	c.add(option.New("`path`", func(s *option.Settings) error {
		s.Pick = resource.PropertyPath(c.paths[""]).String()
		return nil
	}))
	c.add(pulumi.Aliases(c.aliasesAs(c.token)))
	c.add(pulumi.Protect(c.given.Protect))
	pick := func(r *object) pulumi.StringOutput {
		values, err := c.valuesOf(r)
		if err != nil {
			return sdk.Rejected[pulumi.StringOutput](err)
		}
		return output(input{}.part("", values[""]).settled())
	}
	return c.await(read.Keep(c.ctx, c.getter, c.request.GetName(), id, pick, c.options...), as("value"))
}

func (c *call) gone() (result, error) {
	id, err := c.id()
	if err != nil {
		return result{}, err
	}
	return c.await(read.Gone(c.ctx, c.getter, c.request.GetName(), id, c.options...), as("gone"))
}

func (c *call) list() (result, error) {
	id, err := c.id()
	if err != nil {
		return result{}, err
	}
	apiVersion, kind := c.inputs.get("apiVersion").text(), c.inputs.get("kind").text()
	return c.await(kube.List[map[string]any](c.ctx, apiVersion, kind, c.request.GetName(), id, c.options...), as("items"))
}

func (c *call) lookup() (result, error) {
	invoke := func(ctx *pulumi.Context, arguments pulumi.Map, opts ...pulumi.InvokeOption) pulumi.MapOutput {
		return ctx.InvokeOutput(c.token, arguments, pulumi.MapOutput{}, pulumi.InvokeOutputOptions{InvokeOptions: opts}).(pulumi.MapOutput)
	}
	if given := c.inputs.get("absentIf"); given.isGiven() {
		absent, err := regexp.Compile(given.text())
		if err != nil || absent.MatchString("") {
			return result{}, given.errorf("is %s, which is malformed or fits every error: give words that only a miss has", redact.Quote(given.text()))
		}
		c.add(read.AbsentIf(func(err error) bool { return absent.MatchString(err.Error()) }))
	}
	name, arguments := c.request.GetName(), c.inputs.get("arguments").data()
	if !c.inputs.get("optional").isTrue() {
		return c.await(read.Lookup(c.ctx, invoke, name, arguments, c.options...), c.outputsOfLookup)
	}
	return c.await(read.TryLookup[map[string]any](c.ctx, invoke, name, arguments, c.options...), func(v sdk.Value) (resource.PropertyMap, error) {
		found, _ := v.V.(*map[string]any)
		if found == nil {
			outputs := c.emptyOutputs()
			outputs["found"] = resource.NewProperty(false)
			return outputs, nil
		}
		v.V = *found
		return c.outputsOfLookup(v)
	})
}

func (c *call) reachable() (result, error) {
	kubeconfig := output(c.inputs.get("kubeconfig").settled())
	return c.await(kube.Reachable(c.ctx, c.request.GetName(), kubeconfig, c.options...), as("kubeconfig"))
}

// await waits for the output of a call. If that is known, convert turns it into the component's outputs.
func (c *call) await(o pulumi.Output, convert func(sdk.Value) (resource.PropertyMap, error)) (result, error) {
	v, err := sdk.Await(c.session.ctx, o)
	got := result{deps: v.Deps}
	if err == nil && v.Known {
		got.outputs, err = convert(v)
	}
	return got, err
}

// as returns the conversion that gives a value as the one output of a component.
func as(name resource.PropertyKey) func(sdk.Value) (resource.PropertyMap, error) {
	return func(v sdk.Value) (resource.PropertyMap, error) { return resource.PropertyMap{name: encode(v)}, nil }
}
