package k8s

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// This file tells which of a selector's matches belong to the read's upstreams. When Pulumi replaces an object, it deletes the
// old one only after an up has succeeded. Until then the old one, and all that it owns, have the same labels as the new.

// ancestor is an object itself, one of its owners at any depth, or the Helm release that has installed one of those.
type ancestor struct {
	kind, name string
	uid        types.UID
}

// helmRelease has no UID, so its namespace and name stand in for one.
func helmRelease(namespace, name string) ancestor {
	return ancestor{"Helm release", name, types.UID(namespace + "/" + name)}
}

// upstreamObject is what an upstream is in the cluster.
type upstreamObject struct {
	ancestor
	// stem is the start of its name if Pulumi has chosen that, and so that of its predecessor's too. Otherwise it is "".
	stem string
}

// randomSuffix matches what Pulumi adds to the name of a resource to name its object.
var randomSuffix = regexp.MustCompile(`^[0-9a-f]{8}$`)

func hasStem(name, stem string) bool {
	suffix, ok := strings.CutPrefix(name, stem)
	return ok && stem != "" && randomSuffix.MatchString(suffix)
}

func upstreamObjectOf(urn resource.URN, outputs resource.PropertyMap) (u upstreamObject) {
	text := func(v resource.PropertyValue) string {
		s, _ := value.Bare(v).V.(string)
		return s
	}
	metadata, status := value.Fields(outputs["metadata"]), value.Fields(outputs["status"])
	u.ancestor = ancestor{text(outputs["kind"]), text(metadata["name"]), types.UID(text(metadata["uid"]))}
	if urn.Type() == dialect.HelmRelease {
		u.ancestor = helmRelease(text(status["namespace"]), text(status["name"]))
	}
	if stem := urn.Name() + "-"; hasStem(u.name, stem) {
		u.stem = stem
	}
	return u
}

func (u upstreamObject) is(a ancestor) bool { return a.uid != "" && a.uid == u.uid }

func (u upstreamObject) replaces(a ancestor) bool {
	return a.kind == u.kind && a.name != u.name && hasStem(a.name, u.stem)
}

// lineage is what one read has learnt of its upstreams, and of the owners of its matches. The zero value has learnt nothing.
type lineage struct {
	upstreams memo.Value[[]upstreamObject]
	// owners has the objects that have been fetched, by UID. One that cannot be had is nil.
	owners sync.Map
}

// preferCurrent returns those of the matches that are, or belong to, an upstream. If none does, it returns those that do not
// belong to an upstream's predecessor. If all do, the one that is wanted has yet to come, and the error says so.
func (l *lineage) preferCurrent(ctx context.Context, from source, matches []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	upstreams, err := l.upstreams.Get(from.upstreamObjects)
	mayHavePredecessor := slices.ContainsFunc(upstreams, func(u upstreamObject) bool { return u.stem != "" })
	if err != nil || len(upstreams) == 0 || len(matches) < 2 && !mayHavePredecessor {
		return matches, err
	}
	var (
		current, unrelated []*unstructured.Unstructured
		onlyOld            error
	)
	for _, obj := range matches {
		ancestors, err := l.ancestorsOf(ctx, from, obj, ownerDepth)
		if err != nil {
			return nil, err
		}
		_, isCurrent := firstRelated(upstreams, ancestors, upstreamObject.is)
		old, isOld := firstRelated(upstreams, ancestors, upstreamObject.replaces)
		switch {
		case isCurrent:
			current = append(current, obj)
		case isOld:
			onlyOld = wait.NotYetf("%s matches, but belongs to the %s %s, which an upstream has replaced", health.Label(obj), old.kind, redact.Quote(old.name))
		default:
			unrelated = append(unrelated, obj)
		}
	}
	switch {
	case current != nil:
		return current, nil
	case unrelated != nil:
		return unrelated, nil
	}
	return nil, onlyOld
}

// firstRelated returns the first of the ancestors to which some upstream has a relation.
func firstRelated(upstreams []upstreamObject, ancestors []ancestor, relation func(upstreamObject, ancestor) bool) (ancestor, bool) {
	for _, a := range ancestors {
		if slices.ContainsFunc(upstreams, func(u upstreamObject) bool { return relation(u, a) }) {
			return a, true
		}
	}
	return ancestor{}, false
}

// ownerDepth is how many owners in a row are fetched. It reaches from a Pod to the custom resource behind its Deployment.
const ownerDepth = 3

// ancestorsOf returns those of obj, the nearest first.
func (l *lineage) ancestorsOf(ctx context.Context, from source, obj *unstructured.Unstructured, depth int) ([]ancestor, error) {
	all := []ancestor{{obj.GetKind(), obj.GetName(), obj.GetUID()}}
	if notes := obj.GetAnnotations(); notes["meta.helm.sh/release-name"] != "" {
		all = append(all, helmRelease(notes["meta.helm.sh/release-namespace"], notes["meta.helm.sh/release-name"]))
	}
	for _, ref := range obj.GetOwnerReferences() {
		all = append(all, ancestor{ref.Kind, ref.Name, ref.UID})
		if depth == 0 {
			continue
		}
		owner, err := l.fetchOwner(ctx, from, dialect.Object{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: obj.GetNamespace(), Name: ref.Name}, ref.UID)
		if err != nil {
			return nil, err
		}
		if owner == nil {
			continue
		}
		further, err := l.ancestorsOf(ctx, from, owner, depth-1)
		if err != nil {
			return nil, err
		}
		all = append(all, further...)
	}
	return all, nil
}

// fetchOwner returns nil for an owner that has gone, or that the user may not get: the line of ancestors just ends there.
// Only a fault is an error.
func (l *lineage) fetchOwner(ctx context.Context, from source, at dialect.Object, uid types.UID) (owner *unstructured.Unstructured, _ error) {
	if known, ok := l.owners.Load(uid); ok {
		return known.(*unstructured.Unstructured), nil
	}
	err := from.observe(ctx, at, false, func(obj *unstructured.Unstructured) error {
		if obj != nil && obj.GetUID() == uid {
			owner = obj
		}
		return nil
	})
	if err != nil && (wait.Saw(err) == rule.Unsure || ctx.Err() != nil) {
		return nil, err
	}
	l.owners.Store(uid, owner)
	return owner, nil
}
