package k8s

import (
	"context"
	"errors"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Locate waits for the namespace and the name of r. Each is a string with flags of its own.
func Locate(r pulumi.Resource) (namespace, name sdk.Value, err error) {
	text := func(path ...any) sdk.Value {
		v, missing := value.At(context.Background(), r, path)
		if missing != nil {
			err, v = missing, sdk.Known("")
		}
		v.V, _ = value.Decode[string](v)
		v.Deps = append(v.Deps, dependencies(r)...)
		return v
	}
	parts := func(id sdk.Value) (namespace, name sdk.Value) {
		namespace, name = id, id
		namespace.V, name.V = splitID(id.V.(string))
		return namespace, name
	}
	_, bare := sdk.BareURN(r)
	_, hasMetadata := value.Field(r, "metadata")
	switch view, _, _ := sdk.PublishedOutputsOf(r); {
	case isGroup(r) && !hasMetadata:
		return namespace, name, errors.New("it is a chart or a group, which has no name in the cluster: get one of its objects with kube.Child")
	case r.PulumiResourceType() == dialect.HelmRelease:
		if name, namespace = text("name"), text("namespace"); namespace.Known && namespace.V == "" {
			namespace, _ = parts(text("id"))
		}
	case view.Deferred != "" && dialect.IsObject(r.PulumiResourceType()):
		namespace, name = parts(sdk.Value{V: view.Deferred, Known: true, Deps: view.Deps})
		namespace.Known = namespace.V != "" // It may be "default", or none.
	case bare:
		// A custom resource in a ConfigGroup has an ID and no outputs.
		namespace, name = parts(text("id"))
	default:
		if name = text("metadata", "name"); err == nil {
			namespace = text("metadata", "namespace")
			err = nil // An untyped object with no namespace lacks the key.
		}
	}
	if err != nil || !name.Known || name.V != "" {
		return namespace, name, err
	}
	// An older engine gives empty values, not unknown ones, for what --target left uncreated.
	uncreated, err := sdk.IsUncreated(context.Background(), r)
	if err == nil && !uncreated {
		err = errors.New("it has no name: pass a Kubernetes object or a Helm release")
	}
	namespace.Known, name.Known = false, false
	return namespace, name, err
}

// Join returns the object that a namespace and a name from Locate stand for, and their flags.
func Join(namespace, name sdk.Value) (at dialect.Object, flags sdk.Value) {
	at.Namespace, _ = namespace.V.(string)
	at.Name, _ = name.V.(string)
	flags = sdk.Known(nil)
	flags.Absorb(namespace)
	flags.Absorb(name)
	return at, flags
}

func dependencies(r pulumi.Resource) []pulumi.Resource {
	view, _, _ := sdk.PublishedOutputsOf(r)
	return view.Deps
}

func splitID(id string) (namespace, name string) {
	if namespace, name, found := strings.Cut(id, "/"); found {
		return namespace, name
	}
	return "", id
}

func isObject(r pulumi.Resource) bool {
	_, custom := r.(pulumi.CustomResource)
	return custom && !sdk.IsNil(r) && (dialect.IsObject(sdk.TypeOf(r)) || dialect.LooksLikeObject(r))
}

// isGroup is true of a ConfigFile, a ConfigGroup and a Chart, of any version.
func isGroup(r pulumi.Resource) bool {
	_, custom := r.(pulumi.CustomResource)
	_, hasResources := value.Field(r, "resources")
	return hasResources && !custom
}

// nameOf returns the name that the program gave r.
func nameOf(r pulumi.Resource) string {
	if urn, bare := sdk.BareURN(r); bare {
		return urn.Name()
	}
	return r.PulumiResourceName()
}
