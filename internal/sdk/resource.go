package sdk

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
)

// standIn is a resource that has a URN and nothing else. It is custom because the
// SDK replaces any other kind with its children when it collects dependencies.
type standIn struct {
	pulumi.CustomResourceState
	urn pulumi.URNOutput
}

func (s *standIn) URN() pulumi.URNOutput { return s.urn }

// ByURN is a resource that serves only as a dependency on urn.
func ByURN(urn resource.URN) pulumi.Resource {
	return &standIn{urn: pulumi.URNOutput{OutputState: pulumix.Val(pulumi.URN(urn)).OutputState}}
}

// Broken is a resource that fails, with err, whatever depends on it.
func Broken(err error) pulumi.Resource {
	return &standIn{urn: Rejected[pulumi.URNOutput](err)}
}

// BareURN returns the URN of a resource that is known by URN alone, as those in a provider's inputs are.
func BareURN(r pulumi.Resource) (resource.URN, bool) {
	if r.PulumiResourceType() != "" {
		return "", false
	}
	v, _ := peek(r.URN())
	urn, ok := v.V.(pulumi.URN)
	return resource.URN(urn), ok
}

// URN waits until r is registered.
func URN(ctx context.Context, r pulumi.Resource) (resource.URN, error) {
	if IsNil(r) {
		return "", errors.New("the resource is nil: check the lookup or constructor that gave it")
	}
	if IsZero(r.URN()) {
		return "", fmt.Errorf("the %T was never registered: make it with its constructor", r)
	}
	v, err := Await(ctx, r.URN())
	if err != nil {
		return "", err
	}
	urn, _ := v.V.(pulumi.URN)
	if !resource.URN(urn).IsValid() {
		return "", fmt.Errorf("%q has no URN, as happens to a stock getter whose ID is unknown: read it with read.Get",
			r.PulumiResourceName())
	}
	return resource.URN(urn), nil
}

// RawOutputs waits for the outputs of r as the engine sent them, each with its own
// flags, and with "id" and "urn" added. It returns nil for a resource known by URN alone.
func RawOutputs(ctx context.Context, r pulumi.Resource) (resource.PropertyMap, error) {
	state := resourceState(r)
	if state == nil || IsZero(pulumi.InternalGetRawOutputs(state)) {
		return nil, nil
	}
	v, err := Await(ctx, pulumi.InternalGetRawOutputs(state))
	outputs, _ := v.V.(resource.PropertyMap)
	return outputs, err
}

func resourceState(r pulumi.Resource) *pulumi.ResourceState {
	if s, ok := r.(*pulumi.ResourceState); ok {
		return s
	}
	v := reflect.Indirect(reflect.ValueOf(r))
	if v.Kind() != reflect.Struct {
		return nil
	}
	field := v.FieldByName("ResourceState")
	if !field.CanAddr() || !field.CanInterface() {
		return nil
	}
	s, _ := field.Addr().Interface().(*pulumi.ResourceState)
	return s
}

// Expand returns the URNs that a dependency on a component comes to: those of its
// descendants, and its own if it is remote. Children are private to the SDK, so
// this sends it a read that depends on r, in a scratch run, and looks at the request.
func Expand(ctx context.Context, r pulumi.Resource) ([]resource.URN, error) {
	var seen recorder
	scratch, err := pulumi.NewContext(ctx, pulumi.RunInfo{Project: "scratch", Stack: "scratch", Mocks: &seen})
	if err != nil {
		return nil, err
	}
	var probe pulumi.CustomResourceState
	err = scratch.ReadResource("scratch:index:Probe", "probe", pulumi.ID("probe"), nil, &probe,
		pulumi.DependsOn([]pulumi.Resource{r}))
	if err != nil {
		return nil, err
	}
	if _, err := Await(ctx, probe.URN()); err != nil {
		return nil, err
	}
	return seen.urns, nil
}

type recorder struct{ urns []resource.URN }

func (*recorder) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func (r *recorder) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	for _, urn := range args.ReadRPC.GetDependencies() {
		r.urns = append(r.urns, resource.URN(urn))
	}
	return args.ID, nil, nil
}

// StackTransformations counts the transformations registered on the stack so far.
// isProgram is false inside a provider, where there is no stack to register one on.
func StackTransformations(ctx *pulumi.Context) (n int, isProgram bool) {
	v := reflect.ValueOf(ctx)
	for _, name := range []string{"state", "stack", "transformations"} {
		if v.Kind() == reflect.Interface {
			if v.IsNil() {
				return 0, false
			}
			v = v.Elem()
		}
		if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
			return 0, true
		}
		v = v.FieldByName(name)
	}
	if v.Kind() != reflect.Slice {
		return 0, true
	}
	return v.Len(), true
}

// ProviderOf returns the provider that r has or passes on for pkg, or nil for the default one.
func ProviderOf(r pulumi.Resource, pkg string) pulumi.ProviderResource {
	if IsNil(r) || resourceState(r) == nil {
		return nil
	}
	return resourceState(r).GetProvider(pkg + "::")
}

// Package returns the first part of a type token.
func Package(token string) string {
	pkg, _, _ := strings.Cut(token, ":")
	return pkg
}
