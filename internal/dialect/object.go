package dialect

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Kubernetes is the provider's package, and HelmRelease its one type that is not an API object.
const (
	Kubernetes  = "kubernetes"
	HelmRelease = "kubernetes:helm.sh/v3:Release"
)

// AnyChild is the one member of a group that readtest has no mock for. Such a group has whatever is asked of it.
const AnyChild = "readtest: any child"

// Object names a Kubernetes API object.
type Object struct{ APIVersion, Kind, Namespace, Name string }

// customGroup matches the type of a custom resource in an extension package, such as "certs:cert-manager.io/v1:Certificate".
// The group of a custom resource has a dot in it, which no other provider's module has.
var customGroup = regexp.MustCompile(`^[^:]+:[a-z0-9-]+(\.[a-z0-9-]+)+/v\d+((alpha|beta)\d+)?:\w+$`)

// IsObject reports whether token is the type of a Kubernetes API object.
func IsObject(token string) bool {
	if sdk.Package(token) == Kubernetes {
		return strings.Count(token, ":") == 2 && token != HelmRelease
	}
	return strings.Contains(token, ".") && customGroup.MatchString(token)
}

// LooksLikeObject reports whether the Go type of r has the outputs of a Kubernetes API object.
func LooksLikeObject(r pulumi.Resource) bool {
	return !slices.ContainsFunc([]string{"apiVersion", "kind", "metadata"}, func(name string) bool {
		_, declared := value.Field(r, name)
		return !declared
	})
}

// TypeOf returns the type under which dialects know what a getter reads. That is its token, except for a Kubernetes
// object whose token is not that of its kind: the type of a patch, or of an extension package. It never blocks.
func TypeOf(token string, r pulumi.Resource, state pulumi.Input) string {
	given := func(name string) string {
		field, _ := value.Entries(state)[name].(pulumi.Input)
		return sdk.PlainText(field)
	}
	inState := Object{APIVersion: given("apiVersion"), Kind: given("kind")}
	hasKind := inState.APIVersion != "" && inState.Kind != ""
	metadata, _ := value.Field(r, "metadata")
	switch {
	case hasKind && (IsObject(token) || LooksLikeObject(r)):
		return inState.Token()
	case !IsObject(token):
		return token
	}
	o, _ := ParseObject(token, "any")
	// A kind may itself end in "Patch". The metadata of a patch has a Go type of its own.
	if strings.Contains(fmt.Sprintf("%T", metadata), "Patch") {
		o.Kind = strings.TrimSuffix(o.Kind, "Patch")
	}
	return o.Token()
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

// Token returns the Pulumi type of the object.
func (o Object) Token() string {
	if o.group() == "" {
		return Kubernetes + ":core/" + o.APIVersion + ":" + o.Kind
	}
	return Kubernetes + ":" + o.APIVersion + ":" + o.Kind
}

// ID is the inverse of ParseObject.
func (o Object) ID() string {
	if o.Namespace == "" {
		return o.Name
	}
	return o.Namespace + "/" + o.Name
}

func (o Object) group() string {
	group, _, found := strings.Cut(o.APIVersion, "/")
	if !found {
		return ""
	}
	return group
}

// GroupsWithObjectsOf returns the API groups that may serve the objects of a group. Those of "extensions" have moved.
func GroupsWithObjectsOf(group string) []string {
	if group == "extensions" {
		return []string{group, "apps", "networking.k8s.io", "policy"}
	}
	return []string{group}
}

var (
	dnsLabel = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	dnsName  = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)

	// These built-in kinds and groups take any name that fits in a path, or names of their own form.
	freeKinds  = []string{"Event", "PodDisruptionBudget", "IPAddress", "CSIDriver", "APIService", "LeaseCandidate"}
	freeGroups = []string{"rbac.authorization.k8s.io", "certificates.k8s.io"}
	// All other kinds in these groups take DNS names. So does any custom resource, but an aggregated API need not.
	dnsGroups = []string{"", "apps", "batch", "autoscaling", "networking.k8s.io", "storage.k8s.io", "apiextensions.k8s.io"}
	// Kubernetes has given every later group of its own a dot.
	dotlessGroups = []string{"", "apps", "autoscaling", "batch", "extensions", "policy"}
)

const maxName = 253

// check returns an error if no object can have the ID of o.
func (o Object) check() error {
	switch err := o.CheckNamespace(); {
	case err != nil:
		return err
	case o.Name == "." || o.Name == ".." || strings.Contains(o.Name, "%"):
		return impossible(o.Kind, o.Name, "no '%', and are not '.' or '..'")
	case slices.Contains(dnsGroups, o.group()) && !slices.Contains(freeKinds, o.Kind):
		return o.CheckMiss()
	}
	return nil
}

// CheckNamespace returns an error if there can be no such namespace.
func (o Object) CheckNamespace() error {
	if o.Namespace != "" && !dnsLabel.MatchString(o.Namespace) {
		return impossible("namespace", o.Namespace, "up to 63 lower-case letters, digits and '-'")
	}
	return nil
}

// CheckMiss returns an error if o is missing because of how its name or its group is written, as far as can be told.
func (o Object) CheckMiss() error {
	free := slices.Contains(freeKinds, o.Kind) || slices.Contains(freeGroups, o.group())
	switch {
	case !strings.Contains(o.group(), ".") && !slices.Contains(dotlessGroups, o.group()):
		return fmt.Errorf("no cluster has the group %s, for that of a CRD has a dot: correct the kind or its group", redact.Quote(o.group()))
	case strings.TrimSpace(o.Name) != o.Name || strings.ContainsFunc(o.Name, unicode.IsControl):
		return fmt.Errorf("the name %s has white space around it or a control character in it\n  trim what it comes from", redact.Quote(o.Name))
	case !free && (len(o.Name) > maxName || !dnsName.MatchString(o.Name)):
		return impossible(o.Kind, o.Name, "up to 253 lower-case letters, digits, '-' and '.'")
	}
	return nil
}

func impossible(kind, name, rule string) error {
	return fmt.Errorf("no %s can be named %s: such names have %s\n  correct the ID", kind, redact.Quote(name), rule)
}

// The provider checks the readiness of these when it reads one.
var (
	awaitedKinds  = []string{"DaemonSet", "Deployment", "Ingress", "Job", "Pod", "Service", "StatefulSet"}
	awaitedGroups = []string{"", "apps", "batch", "extensions", "networking.k8s.io"}
)

// Hints are what to send with a read of o.
//
// Given only a type, the provider parses its 7 MB schema for every read. Given
// apiVersion and kind, it takes the namespace from metadata and not from the ID,
// and fails on some kinds while they are not ready, unless the annotation is there.
// A refresh drops the annotation from the state, so no other kind gets it.
func (o Object) Hints() map[string]any {
	metadata := map[string]any{"name": o.Name}
	if slices.Contains(awaitedKinds, o.Kind) && slices.Contains(awaitedGroups, o.group()) {
		metadata["annotations"] = map[string]any{"pulumi.com/skipAwait": "true"}
	}
	if o.Namespace != "" {
		metadata["namespace"] = o.Namespace
	}
	return map[string]any{"apiVersion": o.APIVersion, "kind": o.Kind, "metadata": metadata}
}

// hints is Hints as properties, in which each map can still be changed.
func (o Object) hints() resource.PropertyMap { return resource.NewPropertyMapFromMap(o.Hints()) }
