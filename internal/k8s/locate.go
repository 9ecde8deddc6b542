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

// Locate waits for the namespace and the name of r, and returns them with their flags.
func Locate(r pulumi.Resource) (at dialect.Object, flags sdk.Value, err error) {
	flags = sdk.Value{Known: true, Deps: []pulumi.Resource{r}}
	text := func(path ...any) string {
		v, missing := value.At(context.Background(), r, path)
		if missing != nil {
			err = missing
			return ""
		}
		flags.Absorb(v)
		s, _ := value.Decode[string](v)
		return s
	}
	_, bare := sdk.BareURN(r)
	switch {
	case r.PulumiResourceType() == dialect.HelmRelease:
		at.Name, at.Namespace = text("name"), text("namespace")
		if at.Namespace == "" {
			at.Namespace, _ = splitID(text("id"))
		}
	case bare:
		// A custom resource in a ConfigGroup has an ID and no outputs.
		at.Namespace, at.Name = splitID(text("id"))
	default:
		if at.Name = text("metadata", "name"); err == nil {
			at.Namespace = text("metadata", "namespace")
			err = nil // An untyped object with no namespace lacks the key.
		}
	}
	if err != nil || !flags.Known || at.Name != "" {
		return at, flags, err
	}
	// An older engine gives empty values, not unknown ones, for what --target left uncreated.
	if custom, ok := r.(pulumi.CustomResource); ok {
		if id, err := sdk.Await(context.Background(), custom.ID()); err == nil && (!id.Known || id.V == pulumi.ID("")) {
			flags.Known = false
			return at, flags, nil
		}
	}
	return at, flags, errors.New("it has no name: pass a Kubernetes object or a Helm release")
}

func splitID(id string) (namespace, name string) {
	if namespace, name, found := strings.Cut(id, "/"); found {
		return namespace, name
	}
	return "", id
}
