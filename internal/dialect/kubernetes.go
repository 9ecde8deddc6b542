package dialect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Kubernetes is the provider's package, and HelmRelease its one type that is not an API object.
const (
	Kubernetes  = "kubernetes"
	HelmRelease = "kubernetes:helm.sh/v3:Release"
)

// Object names a Kubernetes API object.
type Object struct{ APIVersion, Kind, Namespace, Name string }

// IsObject reports whether token is the type of a Kubernetes API object.
func IsObject(token string) bool {
	return sdk.Package(token) == Kubernetes && strings.Count(token, ":") == 2 && token != HelmRelease
}

// ParseObject reads a type for which IsObject holds, and an ID.
func ParseObject(token, id string) (Object, error) {
	parts := strings.Split(token, ":")
	o := Object{APIVersion: strings.TrimPrefix(parts[1], "core/"), Kind: parts[2], Name: id}
	if namespace, name, found := strings.Cut(id, "/"); found {
		o.Namespace, o.Name = namespace, name
	}
	// The provider would ignore a third part, and read another object.
	if o.Name == "" || strings.Contains(o.Name, "/") {
		return o, errors.New(`the ID is not "namespace/name" or "name": build it with kube.ID`)
	}
	return o, nil
}

// ID is the inverse of ParseObject.
func (o Object) ID() string {
	if o.Namespace == "" {
		return o.Name
	}
	return o.Namespace + "/" + o.Name
}

// Locate is ParseObject, with the namespace in the getter's state where the ID has none.
func Locate(ctx context.Context, token, id string, state pulumi.Input) (Object, error) {
	o, err := ParseObject(token, id)
	if err != nil || o.Namespace != "" {
		return o, err
	}
	at, absent := value.At(ctx, state, value.Path{"metadata", "namespace"})
	if at.Secret {
		return o, errors.New("the namespace in the state is secret, and Pulumi stores it in plain text: use pulumi.Unsecret")
	}
	if absent == nil {
		o.Namespace, _ = value.Decode[string](at)
	}
	return o, nil
}

// Props is what to send with a read of o.
//
// Given only a type, the provider parses its 7 MB schema for every read. Given
// apiVersion and kind, it takes the namespace from metadata and not from the ID,
// and waits for readiness unless the annotation is there.
func (o Object) Props() pulumi.Map {
	metadata := pulumi.Map{
		"name":        pulumi.String(o.Name),
		"annotations": pulumi.Map{"pulumi.com/skipAwait": pulumi.String("true")},
	}
	if o.Namespace != "" {
		metadata["namespace"] = pulumi.String(o.Namespace)
	}
	return pulumi.Map{"apiVersion": pulumi.String(o.APIVersion), "kind": pulumi.String(o.Kind), "metadata": metadata}
}

// kubernetes is the dialect of Kubernetes API objects.
type kubernetes struct{}

func (kubernetes) Address(ctx context.Context, s Subject) (string, pulumi.Map, error) {
	at, err := Locate(ctx, s.Type, s.ID, s.State)
	if err != nil || sdk.IsNil(s.State) && Echoes(s.Config) {
		return at.ID(), nil, err
	}
	return at.ID(), at.Props(), nil
}

// Props returns props whose values are given later, once the ID is known. The SDK leaves out those never given.
func (kubernetes) Props(ctx *pulumi.Context) (props pulumi.Map, give func(pulumi.Map)) {
	o, resolve, _ := ctx.NewOutput()
	props = pulumi.Map{}
	for _, key := range []string{"apiVersion", "kind", "metadata"} {
		props[key] = o.ApplyT(func(given any) any { return given.(map[string]any)[key] })
	}
	return props, func(given pulumi.Map) { resolve(given.ToMapOutput()) }
}

// Echoes reports whether the provider may answer a read with the props that it was sent.
func Echoes(config engine.Config) bool {
	return config.Get("renderYamlToDirectory") != "" || enabled(config, "skipUpdateUnreachable", "SKIP_UPDATE_UNREACHABLE")
}

func enabled(config engine.Config, key, env string) bool {
	return config.Get(key) == "true" || config.Get(key) == "" && os.Getenv("PULUMI_K8S_"+env) == "true"
}

// ConfirmMiss returns an error if the provider's "not found" means that it has no
// cluster. With deleteUnreachable it says so of everything, even the namespace that cannot be deleted.
func (m *Memory) ConfirmMiss(ctx context.Context, e *engine.Engine, s Subject) error {
	if sdk.Package(s.Type) != Kubernetes || !enabled(s.Config, "deleteUnreachable", "DELETE_UNREACHABLE") {
		return nil
	}
	reachable, _ := m.reachable.Get(s.Provider, func() (bool, error) {
		namespace := Object{APIVersion: "v1", Kind: "Namespace", Name: "default"}
		exists, err := e.Exists(ctx, "kubernetes:core/v1:Namespace", namespace.Name, namespace.Props(), s.Provider)
		return exists || err != nil, nil // A denial is an answer too.
	})
	if !reachable {
		return errors.New("the cluster is unreachable: check the provider's kubeconfig and the network")
	}
	return nil
}

// Exposure returns a warning if r is a Secret whose data the provider left in plain text, or "".
func (kubernetes) Exposure(ctx context.Context, r pulumi.Resource) string {
	const annotation = "kubectl.kubernetes.io/last-applied-configuration"
	if r.PulumiResourceType() != "kubernetes:core/v1:Secret" {
		return ""
	}
	at, err := value.At(ctx, r, value.Path{"metadata", "annotations", annotation})
	if err != nil || !at.Known || at.Secret {
		return ""
	}
	return fmt.Sprintf("the annotation %s repeats this Secret's data, and the provider stores it in plain text: "+
		`remove it, or pass pulumi.AdditionalSecretOutputs([]string{"metadata", "__inputs"})`, annotation)
}
