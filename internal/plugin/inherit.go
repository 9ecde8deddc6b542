package plugin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
)

// A stock getter inherits the providers of all its ancestors. This file finds those that a request lacks.

// providerOfParent returns a reference to the provider for pkg that a parent passes on, or "".
func (s *session) providerOfParent(parent resource.URN, pkg string) (string, error) {
	if isStack(parent) {
		return "", nil
	}
	record, err := s.run.Engine.Describe(parent)
	switch {
	case err != nil:
		return "", err
	case serves(record.Provider, pkg):
		return s.referenceTo(record.Provider)
	case record.Component:
		providers, err := s.providersOfComponent(parent)
		if reference := providers.GetFields()[pkg].GetStringValue(); err != nil || reference != "" {
			return reference, err
		}
	}
	mayHide, err := s.hidden.Get(ancestry{parent, pkg}, func() (bool, error) { return s.mayHideProvider(parent, record.Provider != "", pkg) })
	if err == nil && mayHide {
		err = fmt.Errorf("its parent %s may pass on a provider for %s, which the plugin cannot see\n"+
			"  give the read a `provider`, or another parent", redact.Quote(parent.Name()), pkg)
	}
	return "", err
}

// echoType is that of a component which makes nothing, and whose outputs are the providers that it is given.
const echoType = "readafter:index:InheritedProviders"

// providersOfComponent returns references to those that a component passes on, by package.
//
// The engine adds them to the request of a component, but YAML registers ours as a custom resource. Nothing in a
// request says so, and a program in any language may use a component that is written in YAML. So we ask as a component.
func (s *session) providersOfComponent(component resource.URN) (*structpb.Struct, error) {
	return s.inherited.Get(component, func() (*structpb.Struct, error) {
		providers, err := s.run.Engine.Construct(s.self, echoType, "readafter-providers", component)
		if err != nil {
			return nil, fmt.Errorf("cannot learn the providers of its parent %s: %w\n  give the read a `provider`", redact.Quote(component.Name()), err)
		}
		return providers, nil
	})
}

// echoProviders answers a request for an echoType. It registers nothing, so the stack shows no sign of it.
func echoProviders(request *pulumirpc.ConstructRequest) *pulumirpc.ConstructResponse {
	state := &structpb.Struct{Fields: map[string]*structpb.Value{}}
	for pkg, reference := range request.GetProviders() {
		state.Fields[pkg] = structpb.NewStringValue(reference)
	}
	return &pulumirpc.ConstructResponse{Urn: string(withType(resource.URN(request.GetParent()), echoType)), State: state}
}

// ancestry is the parent of a read, and the package whose provider the read needs.
type ancestry struct {
	parent resource.URN
	pkg    string
}

// mayHideProvider reports whether a provider for pkg may stand above a custom resource, past which the engine passes on none.
// A URN has only the types of its ancestors.
func (s *session) mayHideProvider(parent resource.URN, isCustom bool, pkg string) (bool, error) {
	above := strings.Split(string(parent.QualifiedType()), resource.URNTypeDelimiter)
	above = above[:len(above)-1]
	mayHaveItsOwn := func(token string) bool { return sdk.Package(token) == pkg && !isKubernetesComponent(token) }
	switch {
	case isCustom && len(above) > 0, slices.ContainsFunc(above, mayHaveItsOwn):
		return true, nil
	case len(above) < 2:
		return false, nil
	}

	// A custom resource of another package may be between two ancestors. That needs two things in
	// the stack: an explicit provider for pkg, and any provider for that other package.
	snapshot, err := s.stackByNow()
	if err != nil {
		return false, err
	}
	isExplicit := func(provider resource.URN) bool { return !isDefault(provider) }
	mayBeCustom := func(token string) bool {
		return sdk.Package(token) != pkg && len(providersIn(snapshot, sdk.Package(token))) > 0
	}
	return slices.ContainsFunc(providersIn(snapshot, pkg), isExplicit) && slices.ContainsFunc(above[1:], mayBeCustom), nil
}
