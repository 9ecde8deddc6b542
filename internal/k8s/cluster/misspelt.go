package cluster

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/readafter/readafter/internal/dialect"
)

// wrongKindError is for a kind that is not served as it was asked for, though the object that was meant may well exist. It is never a miss.
type wrongKindError struct {
	reason string
	// mayCome is true if an operator could still have the cluster serve the kind.
	mayCome bool
}

func (e wrongKindError) Error() string { return e.reason }

// isBuiltIn reports whether no CRD can add to a group. That of a CRD must have a dot.
func isBuiltIn(group string) bool {
	return !strings.Contains(group, ".") || scheme.Scheme.IsGroupRegistered(group)
}

func inOtherVersion(asked dialect.Object, served schema.GroupVersion, group string) error {
	reason := fmt.Sprintf("the cluster serves %s in %s, and not in %s: read it through that version", asked.Kind, served, asked.APIVersion)
	return wrongKindError{reason, !isBuiltIn(group)}
}

// whyNotServed is for a kind that is served in no version. It returns errNotServed, unless the kind looks misspelt. A
// getter's kind never is, but a custom resource's state, a list and the plugin take any text.
func (c *Connection) whyNotServed(version schema.GroupVersion, asked dialect.Object) error {
	notServed := fmt.Sprintf("the cluster does not serve %s %s", asked.APIVersion, asked.Kind)
	if cached, ok := c.served.Load(version.String()); ok {
		for _, r := range cached.(listing).resources {
			isAlike := strings.EqualFold(r.Kind, asked.Kind) || strings.EqualFold(r.Name, asked.Kind)
			if isAlike && !strings.Contains(r.Name, "/") {
				return wrongKindError{fmt.Sprintf("%s: the kind is spelt %s", notServed, r.Kind), !isBuiltIn(version.Group)}
			}
		}
	}
	if isBuiltIn(version.Group) && !isKindOfKubernetes(version.WithKind(asked.Kind).GroupKind()) {
		return wrongKindError{reason: notServed + ", and that group is Kubernetes' own: correct the kind or its group"}
	}
	return errNotServed
}

// isKindOfKubernetes reports whether some release has the kind. A cluster may have switched it off, or dropped it.
func isKindOfKubernetes(kind schema.GroupKind) bool {
	// Of the kinds that client-go has forgotten, only this one was ever on by default.
	if kind.Kind == "PodSecurityPolicy" {
		return true
	}
	return slices.ContainsFunc(scheme.Scheme.PrioritizedVersionsForGroup(kind.Group), func(version schema.GroupVersion) bool {
		return scheme.Scheme.Recognizes(version.WithKind(kind.Kind))
	})
}
