package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// This file turns the URNs in a request into resources that package read can follow.

// custom is a custom resource that is known by its URN and its ID.
type custom struct {
	pulumi.CustomResourceState
	urn pulumi.URNOutput
	id  pulumi.IDOutput
}

func (r *custom) URN() pulumi.URNOutput { return r.urn }
func (r *custom) ID() pulumi.IDOutput   { return r.id }

// group is a component that is known by its URN. If it is a ConfigFile, a ConfigGroup or a Chart, it may have its members.
type group struct {
	pulumi.ResourceState
	urn       pulumi.URNOutput
	Resources []pulumi.Resource
}

func (g *group) URN() pulumi.URNOutput { return g.urn }

// resourceAt returns a *custom or a *group.
func (s *session) resourceAt(urn resource.URN) (pulumi.Resource, error) {
	record, err := s.run.Engine.Describe(urn)
	if record.Component {
		return &group{urn: sdk.ByURN(urn).URN()}, err
	}
	r := &custom{urn: sdk.ByURN(urn).URN()}
	r.id = sdk.Resolved[pulumi.IDOutput](sdk.Value{V: pulumi.ID(record.ID), Known: record.ID != ""})
	return r, err
}

func isStack(urn resource.URN) bool {
	return urn == "" || urn.QualifiedType() == resource.RootStackType
}

// withType returns urn with another type in place of its own.
func withType(urn resource.URN, token string) resource.URN {
	ancestors := strings.TrimSuffix(string(urn.QualifiedType()), string(urn.Type()))
	return resource.URN(fmt.Sprintf("urn:pulumi:%s::%s::%s%s::%s", urn.Stack(), urn.Project(), ancestors, token, urn.Name()))
}

// parent returns that of the read, or nil if the request names none.
func (c *call) parent() (pulumi.Resource, error) {
	switch urn := resource.URN(c.request.GetParent()); {
	case urn == "":
		return nil, nil
	case isStack(urn):
		return &group{urn: sdk.ByURN(urn).URN()}, nil
	default:
		return c.session.resourceAt(urn)
	}
}

// dependencies returns what the inputs derive from and what the dependsOn names, sorted.
func (c *call) dependencies() (urns []resource.URN) {
	all := slices.Clone(c.request.GetDependencies())
	for _, derived := range c.request.GetInputDependencies() {
		all = append(all, derived.GetUrns()...)
	}
	slices.Sort(all)
	for _, urn := range slices.Compact(all) {
		urns = append(urns, resource.URN(urn))
	}
	return urns
}

// namedURNs returns the dependencies, and then the resources that the inputs hold.
func (c *call) namedURNs() []resource.URN {
	held := value.References(c.inputs.fields())
	slices.Sort(held)
	return append(c.dependencies(), held...)
}

// followDependencies makes each of them an upstream.
func (c *call) followDependencies() error {
	for _, urn := range c.dependencies() {
		if err := c.follow(urn); err != nil {
			return err
		}
	}
	return nil
}

// follow makes the resource at urn an upstream.
func (c *call) follow(urn resource.URN) error {
	// One of our components makes nothing. To follow it is to use its outputs.
	if found, ok := c.session.results.Load(urn); ok {
		got := found.(result)
		c.followValue(sdk.Value{Known: got.outputs != nil, Deps: got.deps})
		return nil
	}
	members, err := c.session.membersOf(urn)
	if err != nil {
		return err
	}
	mayEnclose, err := c.mayBeEnclosedBy(urn)
	if !mayEnclose {
		members = []resource.URN{urn}
	}
	for _, member := range members {
		c.add(pulumi.DependsOn([]pulumi.Resource{sdk.ByURN(member)}))
	}
	return err
}

// followValue makes the read wait for the dependencies of v, and defers it while v is unknown.
func (c *call) followValue(v sdk.Value) {
	v.V = []pulumi.Resource(nil)
	c.add(pulumi.DependsOnInputs(sdk.Resolved[pulumi.ResourceArrayOutput](v)))
}

// mayBeEnclosedBy reports whether urn is a component that may be an ancestor of the read. Such a one is followed by its members alone.
// The engine says whether a component is complete only once all calls under it have ended, and this call would be one of those.
func (c *call) mayBeEnclosedBy(urn resource.URN) (bool, error) {
	parent := resource.URN(c.request.GetParent())
	if isStack(parent) || parent != urn && !isTypeUnder(parent, urn) {
		return isStack(urn), nil
	}
	record, err := c.session.run.Engine.Describe(urn)
	return record.Component, err
}

// isTypeUnder reports whether urn has the types of component and its ancestors before its own.
func isTypeUnder(urn, component resource.URN) bool {
	return strings.HasPrefix(string(urn.QualifiedType()), string(component.QualifiedType())+resource.URNTypeDelimiter)
}

// resourcesIn returns those that an input holds. If a part of it is unknown, the read is deferred.
func (c *call) resourcesIn(in input) (urns []resource.URN) {
	switch {
	case in.unknown:
		c.followValue(sdk.Value{})
	case in.v.IsResourceReference():
		urns = append(urns, in.v.ResourceReferenceValue().URN)
	}
	for _, element := range in.elements() {
		urns = append(urns, c.resourcesIn(element)...)
	}
	return urns
}

// addProducers adds the options for `producedBy` and `failIf`.
func (c *call) addProducers() error {
	err := c.eachProducer(c.inputs.get("producedBy"), kube.ProducedBy)
	for _, failure := range c.inputs.get("failIf").elements() {
		if err == nil {
			err = c.eachProducer(failure.get("resource"), func(r pulumi.Resource) pulumi.ResourceOption {
				return kube.FailIf(r, failure.get("expression").text())
			})
		}
	}
	return err
}

// eachProducer adds an option for each resource in an input.
func (c *call) eachProducer(in input, option func(pulumi.Resource) pulumi.ResourceOption) error {
	urns := c.resourcesIn(in)
	if in.isGiven() && urns == nil && !in.unknown && !in.v.ContainsUnknowns() {
		return in.errorf("holds no resource: check what gave it, or drop the input; in YAML, give a group itself, and not its `resources`")
	}
	for _, urn := range urns {
		producer, err := c.resourceOrGroup(in, urn)
		if err != nil {
			return err
		}
		if g, ok := producer.(*group); ok {
			if err := c.fillGroup(in, urn, g); err != nil {
				return err
			}
		}
		c.add(option(producer))
	}
	return nil
}

// resourceOrGroup returns the resource that an input holds, and refuses a component whose members cannot be found.
// An SDK sends a local component before its members are made, and nothing in the request tells that from a remote one.
func (c *call) resourceOrGroup(in input, urn resource.URN) (pulumi.Resource, error) {
	r, err := c.session.resourceAt(urn)
	if _, isComponent := r.(*group); err == nil && isComponent && !isGroup(urn) {
		err = in.errorf("is the component %s, whose members the plugin cannot see: give its resources instead", redact.Quote(urn.Name()))
	}
	return r, err
}

// addChangesWith adds the options for `changesWith`.
func (c *call) addChangesWith() error {
	for _, watch := range c.inputs.get("changesWith").elements() {
		for _, urn := range c.resourcesIn(watch.get("resource")) {
			if err := c.addWatch(watch, urn); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *call) addWatch(watch input, urn resource.URN) error {
	upstream, err := c.resourceOrGroup(watch.get("resource"), urn)
	if err != nil {
		return err
	}
	if mayEnclose, err := c.mayBeEnclosedBy(urn); err != nil || mayEnclose {
		return cmp.Or(err, watch.get("resource").errorf("may be an ancestor of the read: give the read another parent"))
	}
	if _, err := c.session.membersOf(urn); err != nil {
		return err
	}
	c.add(read.ChangesWith(upstream, watch.get("paths").texts()...))
	return c.checkProperties(watch.get("paths"), urn)
}

// checkProperties returns an error for a path that starts with none of a resource's properties, and so could never be seen to change.
// We have no type for the resource, so its properties are those that it has now, or had after the last up.
func (c *call) checkProperties(paths input, urn resource.URN) error {
	e := c.session.run.Engine
	record, err := e.Describe(urn)
	// The plan for a resource that does not exist yet may lack properties, so then the up checks the paths.
	if err != nil || record.ID == "" || len(record.Outputs) == 0 {
		return err
	}
	for _, given := range paths.elements() {
		path, err := value.ParsePath(given.text())
		if err != nil {
			return given.errorf("is %s, a %w", redact.Quote(given.text()), err)
		}
		name, _ := path[0].(string)
		if dialect.HasProperty(record.Outputs, name) {
			continue
		}
		snapshot, err := e.Snapshot()
		if err != nil {
			return err
		}
		stored, err := snapshot.Outputs(urn)
		if err != nil {
			return err
		}
		if !dialect.HasProperty(stored, name) {
			return given.errorf("starts with %s, and %s has no such property; it has %s\n  correct the path, or drop it until the property is set",
				redact.Quote(fmt.Sprint(path[0])), redact.Quote(urn.Name()), redact.List(namesOf(visible(record.Outputs))))
		}
	}
	return nil
}

func namesOf(outputs resource.PropertyMap) (names []string) {
	for key := range outputs {
		names = append(names, string(key))
	}
	return names
}
