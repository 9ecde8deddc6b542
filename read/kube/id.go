// Package kube adds Kubernetes to package read: IDs, readiness, Secrets and kubeconfig.
//
// A condition reaches the cluster of the read's own provider, with its kubeconfig,
// context and cluster, and what is read must be the object on which it held. As for the provider's own reads,
// an ID with no namespace means the namespace "default".
package kube

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/k8s"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
)

// ID returns "namespace/name", or "name" for an object with no namespace. It is
// known, and plain, whenever those two fields are, and it depends on r.
func ID(r pulumi.Resource) pulumi.StringOutput { return sibling("kube.ID", r, "%s", false) }

// Sibling returns the ID of an object in r's namespace, named by format with r's
// name in place of each %s. r may be a Helm release. If it is a Namespace, the object is inside it.
func Sibling(r pulumi.Resource, format string) pulumi.StringOutput {
	if format == "" || strings.ContainsAny(strings.ReplaceAll(format, "%s", ""), "%/") {
		return sdk.Rejected[pulumi.StringOutput](fmt.Errorf(
			`kube.Sibling: the format %s is not a name: write it like "%%s-app", with no slash and no other verb`,
			redact.Quote(format)))
	}
	return sibling("kube.Sibling", r, format, strings.TrimSuffix(sdk.TypeOf(r), "Patch") == "kubernetes:core/v1:Namespace")
}

func sibling(caller string, r pulumi.Resource, format string, inside bool) pulumi.StringOutput {
	if sdk.IsNil(r) {
		return sdk.Rejected[pulumi.StringOutput](fmt.Errorf("%s: the resource is nil: check what gave it", caller))
	}
	return sdk.Go[pulumi.StringOutput]([]pulumi.Output{r.URN()}, func() (sdk.Value, error) {
		at, flags, err := k8s.Locate(r)
		if err != nil {
			return flags, fmt.Errorf("%s of %s: %w", caller, redact.Quote(r.PulumiResourceName()), err)
		}
		if inside {
			at.Namespace = at.Name
		}
		at.Name = strings.ReplaceAll(format, "%s", at.Name)
		flags.V = at.ID()
		return flags, nil
	})
}

// SecretValue returns one key of a Secret's Data, decoded, as a secret.
// If the key is not there, the error lists those that are.
func SecretValue(data pulumi.StringMapInput, key string) pulumi.StringOutput {
	source, err := sdk.ToOutput(data)
	if err != nil {
		return sdk.Rejected[pulumi.StringOutput](fmt.Errorf("kube.SecretValue %s: %w", redact.Quote(key), err))
	}
	return sdk.Go[pulumi.StringOutput]([]pulumi.Output{source}, func() (sdk.Value, error) {
		v, err := sdk.Await(context.Background(), source)
		if v.Secret = true; err != nil || !v.Known {
			return v, err
		}
		entries, _ := v.V.(map[string]string)
		encoded, ok := entries[key]
		if !ok {
			return v, fmt.Errorf("kube.SecretValue: the Secret has no key %s; it has %s\n"+
				"  if a controller adds the key later, wait for it with kube.Until",
				redact.Quote(key), redact.List(slices.Collect(maps.Keys(entries))))
		}
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return v, fmt.Errorf("kube.SecretValue: the value of %s is not base64: pass a Secret's Data, not its StringData",
				redact.Quote(key))
		}
		v.V = string(decoded)
		return v, nil
	})
}
