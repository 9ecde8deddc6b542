package plugin

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	wire "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// call is one Construct call.
type call struct {
	request   *pulumirpc.ConstructRequest
	component component
	inputs    input
	// token is the type or the function that the read goes to a provider with. It is "" if it goes to none.
	token string
	// paths has the parsed `fields`, or the `path` of a Keep under "".
	paths   map[string]value.Path
	timeout time.Duration

	session *session
	ctx     *pulumi.Context
	// given are the options that the user gave, and options those of the read, which prepare works out.
	given   *pulumi.ResourceOptions
	options []pulumi.ResourceOption
	// passedOn are the providers that a child of the component inherits.
	passedOn []pulumi.ProviderResource
}

// result is what became of a call.
type result struct {
	// outputs is nil if the read was deferred or left out.
	outputs resource.PropertyMap
	// deps are what the users of the outputs depend on.
	deps []pulumi.Resource
	// urn is set for a Get, which is no component in the state.
	urn resource.URN
}

var keepFlags = wire.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, KeepResources: true}

// newCall checks all that can be checked of a request without asking the engine.
func newCall(request *pulumirpc.ConstructRequest) (c *call, err error) {
	c = &call{request: request}
	c.component, err = componentOf(request.GetType())
	if err != nil {
		return nil, err
	}
	inputs, err := wire.UnmarshalProperties(request.GetInputs(), keepFlags)
	if err != nil {
		return nil, err
	}
	c.inputs = input{v: resource.NewProperty(inputs)}
	c.restoreUnknowns()
	if err := checkRecord(c.inputs, "a "+c.component.name, c.component.inputs); err != nil {
		return nil, err
	}
	for _, parse := range []func() error{c.parseToken, c.checkIdentifier, c.parsePaths, c.parseWait, c.checkSecretOutputs} {
		if err := parse(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// restoreUnknowns undoes what an SDK does in an up to an output of a resource that --target has left uncreated: it sends no value.
// Such an input still has its dependencies. As an unknown one it leaves the read out of a targeted run, and fails any other.
func (c *call) restoreUnknowns() {
	restore := func(in input, name string) {
		first, _, _ := strings.Cut(in.get(name).path, ".")
		isDerived := len(c.request.GetInputDependencies()[first].GetUrns()) > 0
		if !c.request.GetDryRun() && isDerived && in.fields() != nil && !in.get(name).isGiven() {
			in.fields()[resource.PropertyKey(name)] = unknown()
		}
	}
	restore(c.inputs, "resourceId")
	restore(c.inputs, "kubeconfig")
	restore(c.inputs.get("matching"), "labels")
}

// construct makes the read.
func (c *call) construct(engine *grpc.ClientConn) (*pulumirpc.ConstructResponse, error) {
	// The SDK makes a provider that is known by URN alone only from a request, so it gets one that has the read's.
	request := runOf(c.request)
	request.Aliases, request.Protect = c.request.GetAliases(), c.request.Protect
	reference, err := c.findProvider()
	if err != nil {
		return nil, err
	}
	request.Providers = map[string]string{}
	maps.Copy(request.Providers, c.request.GetProviders())
	if reference != "" {
		request.Providers[sdk.Package(c.token)] = reference
	}

	var response *pulumirpc.ConstructResponse
	err = withContext(c.session.ctx, request, engine, func(ctx *pulumi.Context, given *pulumi.ResourceOptions) error {
		c.ctx, c.given = ctx, given
		return redact.Call(c.inputs.v.ContainsSecrets(), func() error {
			if err := c.prepare(); err != nil {
				return err
			}
			got, err := c.component.read(c)
			if err == nil {
				response, err = c.respond(got)
			}
			return err
		})
	})
	return response, err
}

// prepare works out the read's options.
func (c *call) prepare() error {
	parent, err := c.parent()
	if err != nil {
		return err
	}
	c.given.Parent = parent
	c.add(pulumi.AdditionalSecretOutputs(c.secretOutputs()))
	if parent != nil {
		c.add(pulumi.Parent(parent))
	}

	if c.timeout > 0 {
		c.add(read.Wait(c.timeout))
	}
	if c.inputs.get("ready").isTrue() {
		c.add(kube.Ready())
	}
	if until := c.inputs.get("until"); until.isGiven() {
		c.add(kube.Until(until.texts()...))
	}
	if until := c.inputs.get("untilAny"); until.isGiven() {
		c.add(kube.UntilAny(until.texts()...))
	}
	if least := c.inputs.get("atLeast"); least.isGiven() {
		c.add(kube.AtLeast(int(least.v.NumberValue())))
	}
	for _, step := range []func() error{c.addProvider, c.followDependencies, c.addProducers, c.addChangesWith} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) add(option pulumi.ResourceOption) { c.options = append(c.options, option) }

// respond registers the component, if the call has one, and encodes the outputs.
func (c *call) respond(got result) (*pulumirpc.ConstructResponse, error) {
	var edges []string
	for _, dep := range got.deps {
		urn, err := sdk.URN(c.session.ctx, dep)
		if err != nil {
			return nil, err
		}
		edges = append(edges, string(urn))
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)

	response := &pulumirpc.ConstructResponse{Urn: string(got.urn), StateDependencies: map[string]*pulumirpc.ConstructResponse_PropertyDependencies{}}
	if got.urn == "" {
		urn, err := c.register(edges)
		if err != nil {
			return nil, err
		}
		c.session.results.Store(urn, result{deps: got.deps, outputs: got.outputs})
		response.Urn = string(urn)
	}

	state := resource.PropertyMap{}
	for _, output := range c.component.outputs {
		key := resource.PropertyKey(output.name)
		state[key] = whollySecret(got.outputs[key])
		if got.outputs == nil {
			state[key] = unknown()
		}
		response.StateDependencies[output.name] = &pulumirpc.ConstructResponse_PropertyDependencies{Urns: edges}
	}
	var err error
	response.State, err = wire.MarshalProperties(state, keepFlags)
	return response, err
}

// register adds an empty component to the state, which the program's own object needs for its URN.
//
// Any read stands beside it. As its child, the read would corrupt the state whenever --target left a new component uncreated.
// It has the edges of its outputs, so that --target-dependents includes it, and a dependsOn on it orders deletions.
func (c *call) register(edges []string) (resource.URN, error) {
	options := []pulumi.ResourceOption{pulumi.Aliases(c.aliasesAs(c.request.GetType())), pulumi.Providers(c.passedOn...)}
	if c.request.Protect != nil {
		options = append(options, pulumi.Protect(c.request.GetProtect()))
	}
	if c.given.Parent != nil {
		options = append(options, pulumi.Parent(c.given.Parent))
	}
	for _, urn := range edges {
		options = append(options, pulumi.DependsOn([]pulumi.Resource{sdk.ByURN(resource.URN(urn))}))
	}
	var empty pulumi.ResourceState
	if err := c.ctx.RegisterComponentResource(c.request.GetType(), c.request.GetName(), &empty, options...); err != nil {
		return "", err
	}
	if err := c.ctx.RegisterResourceOutputs(&empty, pulumi.Map{}); err != nil {
		return "", err
	}
	return sdk.URN(c.session.ctx, &empty)
}

// aliasesAs returns the user's aliases for what has the given type: the component, or the read beside it. The two move together.
func (c *call) aliasesAs(token string) (aliases []pulumi.Alias) {
	for _, alias := range c.given.Aliases {
		if old, ok := alias.URN.(pulumi.URN); ok && resource.URN(old).IsValid() {
			alias.URN = pulumi.URN(withType(resource.URN(old), token))
		}
		alias.Type = nil
		aliases = append(aliases, alias)
	}
	return aliases
}

func unknown() resource.PropertyValue { return resource.MakeComputed(resource.NewProperty("")) }

// data returns a map of plain data as inputs of the SDK. A map with anything unknown in it is as good as wholly unknown to a read.
func (in input) data() pulumi.Map {
	switch {
	case in.unknown || in.v.ContainsUnknowns():
		return pulumi.Map{"unknown": sdk.Resolved[pulumi.AnyOutput](sdk.Value{Secret: in.secret || in.v.ContainsSecrets()})}
	case !in.secret:
		return value.Inputs(in.fields())
	}
	fields := resource.PropertyMap{}
	for key, v := range in.fields() {
		fields[key] = resource.MakeSecret(v)
	}
	return value.Inputs(fields)
}
