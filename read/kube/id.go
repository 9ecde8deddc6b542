// Package kube adds Kubernetes to package read: IDs, readiness, Secrets and kubeconfig.
//
// A condition reaches the cluster of the read's own provider, with its kubeconfig,
// context and cluster, and what is read must be the object on which it held. As for the provider's own reads,
// an ID with no namespace means the namespace "default".
package kube

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
)

// ID returns "namespace/name", or "name" for an object with no namespace. It is
// known, and plain, whenever those two fields are, and it depends on r.
func ID(r pulumi.Resource) pulumi.StringOutput { return sibling("kube.ID", r, "%s", false) }

// Name returns the name of r. Like [ID], it is known for a deferred read whose ID is.
func Name(r pulumi.Resource) pulumi.StringOutput {
	return of("kube.Name", r, func() (sdk.Value, error) {
		_, name, err := k8s.Locate(r)
		return name, err
	})
}

// Namespace is [Name] for the namespace of r, or "" if it has none. Of a Namespace, it is the name.
func Namespace(r pulumi.Resource) pulumi.StringOutput {
	return of("kube.Namespace", r, func() (sdk.Value, error) {
		namespace, name, err := k8s.Locate(r)
		if isNamespace(r) {
			return name, err
		}
		return namespace, err
	})
}

// Address returns the IP or host name of a Service, an Ingress or a Gateway. That of a Service is
// its load balancer's if it has that type, and else its cluster IP or external name.
// It is an error if there is none yet, so pass a read that has [Ready].
func Address(r pulumi.Resource) pulumi.StringOutput {
	return of("kube.Address", r, func() (sdk.Value, error) { return k8s.Address(r) })
}

// In returns the ID of the object with a name in a namespace, which may be empty.
func In(namespace, name pulumi.StringInput) pulumi.StringOutput {
	first, badNamespace := sdk.ToOutput(namespace)
	second, badName := sdk.ToOutput(name)
	if err := cmp.Or(badNamespace, badName); err != nil {
		return sdk.Rejected[pulumi.StringOutput](fmt.Errorf("kube.In: %w", err))
	}
	parts := []pulumi.Output{first, second}
	return sdk.Go[pulumi.StringOutput](parts, func() (sdk.Value, error) {
		v, err := sdk.AwaitAll(context.Background(), parts)
		if texts, _ := v.V.([]any); err == nil && v.Known {
			v.V = dialect.Object{Namespace: fmt.Sprint(texts[0]), Name: fmt.Sprint(texts[1])}.ID()
		}
		return v, err
	})
}

// Sibling returns the ID of an object in r's namespace, named by format with r's
// name in place of each %s. r may be a Helm release. If it is a Namespace, the object is inside it.
func Sibling(r pulumi.Resource, format string) pulumi.StringOutput {
	if format == "" || strings.ContainsAny(strings.ReplaceAll(format, "%s", ""), "%/") {
		return sdk.Rejected[pulumi.StringOutput](fmt.Errorf(
			`kube.Sibling: the format %s is not a name: write it like "%%s-app", with no slash and no other verb`,
			redact.Quote(format)))
	}
	return sibling("kube.Sibling", r, format, isNamespace(r))
}

func isNamespace(r pulumi.Resource) bool {
	return strings.TrimSuffix(sdk.TypeOf(r), "Patch") == "kubernetes:core/v1:Namespace"
}

func sibling(caller string, r pulumi.Resource, format string, inside bool) pulumi.StringOutput {
	return of(caller, r, func() (sdk.Value, error) {
		namespace, name, err := k8s.Locate(r)
		if inside {
			namespace = name
		}
		at, flags := k8s.Join(namespace, name)
		at.Name = strings.ReplaceAll(format, "%s", at.Name)
		flags.V = at.ID()
		return flags, err
	})
}

func of(caller string, r pulumi.Resource, f func() (sdk.Value, error)) pulumi.StringOutput {
	if sdk.IsNil(r) {
		return sdk.Rejected[pulumi.StringOutput](fmt.Errorf("%s: the resource is nil: check what gave it", caller))
	}
	return sdk.Go[pulumi.StringOutput]([]pulumi.Output{r.URN()}, func() (sdk.Value, error) {
		v, err := f()
		if err != nil {
			err = fmt.Errorf("%s of %s: %w", caller, redact.Quote(r.PulumiResourceName()), err)
		}
		return v, err
	})
}
