package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s/health"
)

const (
	// mostOfEach is how many owned objects or Events an explanation shows.
	mostOfEach = 3
	// ownedDepth reaches from a Deployment to its Pods.
	ownedDepth = 2
	mostEvents = 500
)

// Explain says why obj is not ready, by the objects that it owns and by their warning Events and its own.
// The wait has failed already, so a request that fails here, as for lack of a permission, only shortens the result.
func (c *Connection) Explain(ctx context.Context, obj *unstructured.Unstructured) (lines []string) {
	culprits := c.unhealthyOwned(ctx, obj, ownedDepth)
	for _, owned := range culprits {
		lines = append(lines, health.Complaints(owned)...)
	}
	for _, about := range append(culprits, obj) {
		lines = append(lines, c.warnings(ctx, about)...)
	}
	return lines
}

// unhealthyOwned returns the newest objects that owner owns and that are not healthy, each followed by those that it owns in turn.
// It looks among Pods and the kinds of the owner's own API group.
func (c *Connection) unhealthyOwned(ctx context.Context, owner *unstructured.Unstructured, depth int) (found []*unstructured.Unstructured) {
	if depth == 0 || owner.GetNamespace() == "" || owner.GroupVersionKind().Group == "" {
		return nil
	}
	var candidates []*unstructured.Unstructured
	for _, kind := range c.kindsBeside(owner) {
		for _, at := range c.ownedBy(ctx, owner, kind) {
			if _, obj, _ := c.fetch(ctx, at); obj != nil {
				if state, _ := health.Of(obj); state != health.Healthy {
					candidates = append(candidates, obj)
					break // The others of its kind are older, and likely say the same.
				}
			}
		}
	}
	for _, obj := range candidates[:min(len(candidates), mostOfEach)] {
		found = append(append(found, obj), c.unhealthyOwned(ctx, obj, depth-1)...)
	}
	return found
}

// kindsBeside returns Pods, and the kinds in the API version of obj, each in the namespace of obj.
func (c *Connection) kindsBeside(obj *unstructured.Unstructured) []dialect.Object {
	kinds := []dialect.Object{{APIVersion: "v1", Kind: "Pod", Namespace: obj.GetNamespace()}}
	if served, ok := c.served.Load(obj.GetAPIVersion()); ok {
		for _, r := range served.(listing).resources {
			if r.Namespaced && !strings.Contains(r.Name, "/") {
				kinds = append(kinds, dialect.Object{APIVersion: obj.GetAPIVersion(), Kind: r.Kind, Namespace: obj.GetNamespace()})
			}
		}
	}
	return kinds
}

// ownedBy returns the objects of one kind that owner owns, the newest first. It lists their metadata alone.
func (c *Connection) ownedBy(ctx context.Context, owner *unstructured.Unstructured, kind dialect.Object) (all []dialect.Object) {
	where, err := c.collectionOf(kind)
	if err != nil {
		return nil
	}
	var owned []metav1.PartialObjectMetadata
	_ = c.eachMetadata(ctx, where, func(m *metav1.PartialObjectMetadata) {
		if slices.ContainsFunc(m.OwnerReferences, func(r metav1.OwnerReference) bool { return r.UID == owner.GetUID() }) {
			owned = append(owned, *m)
		}
	})
	slices.SortFunc(owned, func(a, b metav1.PartialObjectMetadata) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	})
	for _, m := range owned {
		kind.Name = m.Name
		all = append(all, kind)
	}
	return all
}

// warnings returns the latest warning Events about obj, the newest first.
func (c *Connection) warnings(ctx context.Context, obj *unstructured.Unstructured) (lines []string) {
	about := fields.SelectorFromSet(fields.Set{"involvedObject.uid": string(obj.GetUID()), "type": "Warning"})
	list, err := c.objects.Resource(schema.GroupVersionResource{Version: "v1", Resource: "events"}).
		Namespace(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)).List(ctx, metav1.ListOptions{FieldSelector: about.String(), Limit: mostEvents})
	if err != nil {
		return nil
	}
	when := func(event unstructured.Unstructured) string {
		return cmp.Or(health.Fields(event.Object).Text("lastTimestamp"), health.Fields(event.Object).Text("eventTime"))
	}
	slices.SortStableFunc(list.Items, func(a, b unstructured.Unstructured) int { return cmp.Compare(when(b), when(a)) })
	for _, event := range list.Items {
		line := fmt.Sprintf("%s had the Event %s: %s", health.Label(obj), health.Fields(event.Object).Text("reason"), health.Fields(event.Object).Text("message"))
		if len(lines) < mostOfEach && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}
