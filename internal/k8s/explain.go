package k8s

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
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
)

const (
	// mostOfEach is how many conditions, owned objects or Events an explanation shows.
	mostOfEach = 3
	// ownedDepth reaches from a Deployment to its Pods.
	ownedDepth = 2
	mostEvents = 500
)

// explain says why obj is not ready: by its own status, by what it owns, and by its warning Events. obj may be nil.
// The wait has failed already, so a request that fails here, as for lack of a permission, only shortens the result.
func explain(ctx context.Context, t option.Target, use engine.Use, obj *unstructured.Unstructured) []string {
	if obj == nil {
		return nil
	}
	lines := complaints(obj)
	if t.ScriptOf != nil {
		return lines
	}
	c, err := clusterOf(ctx, t, use, obj.GetNamespace(), false)
	if err != nil {
		return lines
	}
	culprits := c.unhealthyOwned(ctx, obj, ownedDepth)
	for _, owned := range culprits {
		lines = append(lines, complaints(owned)...)
	}
	for _, about := range append(culprits, obj) {
		lines = append(lines, c.warnings(ctx, about)...)
	}
	return lines
}

// complaints returns what the status of obj says is wrong. Each line names the object.
func complaints(obj *unstructured.Unstructured) (lines []string) {
	status := statusOf(obj)
	for _, container := range slices.Concat(status.list("initContainerStatuses"), status.list("containerStatuses")) {
		if text := containerTrouble(container); text != "" {
			lines = append(lines, fmt.Sprintf("container %s: %s", redact.Quote(container.text("name")), text))
		}
	}
	conditions := slices.DeleteFunc(conditionsOf(status), func(c record) bool {
		kind, isTrue := c.text("type"), strings.EqualFold(c.text("status"), "True")
		isBadIfTrue := (troubled.in(kind) || slices.Contains(finalConditions, kind)) != negation.in(kind)
		return isTrue != isBadIfTrue || c.text("message") == ""
	})
	// A condition that reports trouble says more than one that only sums up.
	slices.SortStableFunc(conditions, func(a, b record) int { return cmp.Compare(b.text("status"), a.text("status")) })
	for _, c := range conditions {
		lines = append(lines, describe(c))
	}
	lines = lines[:min(len(lines), mostOfEach)]
	for i, line := range lines {
		lines[i] = labelOf(obj) + ": " + line
	}
	return lines
}

func labelOf(obj *unstructured.Unstructured) string {
	return strings.TrimSpace(obj.GetKind() + " " + redact.Quote(obj.GetName()))
}

// containerTrouble says why a container waits or has ended badly, and how it ended last. It is "" if it is well.
func containerTrouble(container record) string {
	say := func(state record) string {
		return strings.Trim(state.text("reason")+": "+strings.TrimSpace(state.text("message")), ": ")
	}
	ending := func(terminated record) string {
		if code, _ := terminated.number("exitCode"); code != 0 {
			return strings.TrimSuffix(fmt.Sprintf("it exited with code %d: %s", code, say(terminated)), ": ")
		}
		return ""
	}
	now := cmp.Or(say(container.part("state").part("waiting")), ending(container.part("state").part("terminated")))
	if before := ending(container.part("lastState").part("terminated")); before != "" && container["ready"] != true {
		return strings.TrimPrefix(now+"; last time "+before, "; ")
	}
	return now
}

// unhealthyOwned returns the newest objects that owner owns and that are not healthy, each followed by those that it owns in turn.
// It looks among Pods and the kinds of the owner's own API group.
func (c *cluster) unhealthyOwned(ctx context.Context, owner *unstructured.Unstructured, depth int) (found []*unstructured.Unstructured) {
	if depth == 0 || owner.GetNamespace() == "" || owner.GroupVersionKind().Group == "" {
		return nil
	}
	var candidates []*unstructured.Unstructured
	for _, kind := range c.kindsBeside(owner) {
		for _, at := range c.ownedBy(ctx, owner, kind) {
			if _, obj, _ := c.fetch(ctx, at); obj != nil {
				if state, _ := HealthOf(obj); state != Healthy {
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
func (c *cluster) kindsBeside(obj *unstructured.Unstructured) []dialect.Object {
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
func (c *cluster) ownedBy(ctx context.Context, owner *unstructured.Unstructured, kind dialect.Object) (all []dialect.Object) {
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
func (c *cluster) warnings(ctx context.Context, obj *unstructured.Unstructured) (lines []string) {
	about := fields.SelectorFromSet(fields.Set{"involvedObject.uid": string(obj.GetUID()), "type": "Warning"})
	list, err := c.objects.Resource(schema.GroupVersionResource{Version: "v1", Resource: "events"}).
		Namespace(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)).List(ctx, metav1.ListOptions{FieldSelector: about.String(), Limit: mostEvents})
	if err != nil {
		return nil
	}
	when := func(event unstructured.Unstructured) string {
		return cmp.Or(record(event.Object).text("lastTimestamp"), record(event.Object).text("eventTime"))
	}
	slices.SortStableFunc(list.Items, func(a, b unstructured.Unstructured) int { return cmp.Compare(when(b), when(a)) })
	for _, event := range list.Items {
		line := fmt.Sprintf("%s had the Event %s: %s", labelOf(obj), record(event.Object).text("reason"), record(event.Object).text("message"))
		if len(lines) < mostOfEach && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}
