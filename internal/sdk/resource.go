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
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/readafter/readafter/internal/memo"
)

// standIn is a resource that has a URN and nothing else. It is custom because the
// SDK replaces any other kind with its children when it collects dependencies.
type standIn struct {
	pulumi.CustomResourceState
	urn pulumi.URNOutput
}

func (s *standIn) URN() pulumi.URNOutput { return s.urn }

// ByURN is a resource that serves only as a dependency on urn.
func ByURN(urn resource.URN) pulumi.CustomResource {
	return &standIn{urn: pulumi.URNOutput{OutputState: pulumix.Val(pulumi.URN(urn)).OutputState}}
}

// Broken returns a resource that makes anything which depends on it fail with err.
func Broken(err error) pulumi.Resource {
	return &standIn{urn: Rejected[pulumi.URNOutput](err)}
}

// BareURN returns the URN of a resource that is known by URN alone, as those in a provider's inputs are.
func BareURN(r pulumi.Resource) (resource.URN, bool) {
	if r.PulumiResourceType() != "" {
		return "", false
	}
	v, _ := valueIfSettled(r.URN())
	urn, ok := v.V.(pulumi.URN)
	return resource.URN(urn), ok
}

// ErrUnread says that a resource has no URN, because the SDK never sent its read to the engine.
var ErrUnread = errors.New("has no URN, as happens to a stock getter whose ID is unknown: read it with read.Get")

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
		return "", fmt.Errorf("%q %w", r.PulumiResourceName(), ErrUnread)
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

// resourceState returns the state inside r, or nil.
func resourceState(r pulumi.Resource) *pulumi.ResourceState {
	state, _ := embedded[pulumi.ResourceState](r)
	return state
}

// embeddings has the index of the field of the type inner in the struct outer, or nil.
var embeddings memo.Map[embedding, []int]

type embedding struct{ outer, inner reflect.Type }

// embedded returns the field of type T that r embeds, or r itself if it is a *T.
func embedded[T any](r pulumi.Resource) (*T, bool) {
	if itself, ok := any(r).(*T); ok {
		return itself, true
	}
	v := reflect.Indirect(reflect.ValueOf(r))
	if v.Kind() != reflect.Struct {
		return nil, false
	}
	index, _ := embeddings.Get(embedding{v.Type(), reflect.TypeFor[T]()}, func() ([]int, error) {
		f, _ := v.Type().FieldByName(reflect.TypeFor[T]().Name())
		return f.Index, nil
	})
	field, err := v.FieldByIndexErr(index)
	if index == nil || err != nil || !field.CanAddr() || !field.CanInterface() {
		return nil, false
	}
	found, ok := field.Addr().Interface().(*T)
	return found, ok
}

// BareDependencies waits for o, and returns those of its dependencies that are known by URN alone, as
// those of a remote component's outputs are. An output that has failed has none.
func BareDependencies(ctx context.Context, o pulumi.Output) (urns []resource.URN) {
	v, _ := Await(ctx, o)
	for _, dep := range v.Deps {
		if urn, bare := BareURN(dep); bare {
			urns = append(urns, urn)
		}
	}
	return urns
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

// TypeOf returns the type token of r, even if it is known by URN alone, or "" for nil.
func TypeOf(r pulumi.Resource) string {
	if IsNil(r) {
		return ""
	}
	if urn, bare := BareURN(r); bare {
		return string(urn.Type())
	}
	return r.PulumiResourceType()
}

// Own returns the outputs that the provider gave: those of RawOutputs, without the keys that the SDK adds.
func Own(raw resource.PropertyMap) resource.PropertyMap {
	own := raw.Copy()
	for _, key := range []resource.PropertyKey{"id", "urn", ""} {
		delete(own, key)
	}
	return own
}

// PackageRef returns the reference under which a parameterized SDK has registered its package, or "".
// Its getters do that before they read, under the package's name and one of versions.
func PackageRef(ctx *pulumi.Context, pkg string, versions []string) string {
	for _, version := range versions {
		ref, err := ctx.GetOrRegisterPackageRef(pkg+":"+version, func() (*pulumirpc.RegisterPackageRequest, error) {
			return nil, fmt.Errorf("package %s %s is used under two versions: drop the Version option of its reads", pkg, version)
		})
		if err == nil {
			return ref
		}
	}
	return ""
}

// GetterOptions returns two things that a getter has read with: the outputs that are to be secret, and the versions to give
// [PackageRef]. A generated getter registers its package under its own version, and puts that version before the user's options.
func GetterOptions(opts []pulumi.ResourceOption) (secret, versions []string) {
	if all, err := pulumi.NewResourceOptions(opts...); err == nil {
		secret = all.AdditionalSecretOutputs
		if all.Version == "" {
			opts = nil
		}
	}
	for _, opt := range opts {
		if one, err := pulumi.NewResourceOptions(opt); err == nil && one.Version != "" {
			versions = append(versions, one.Version)
		}
	}
	return secret, append(versions, "0.0.0")
}
