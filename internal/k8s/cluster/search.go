package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// Selection is the objects of one kind that have some labels. The searches in one selection share its lists.
type Selection struct {
	// Kind has a namespace, which Everywhere overrides, and no name.
	Kind       dialect.Object
	Everywhere bool
	// ByOwner is true for a search by owner, which no server can make.
	ByOwner bool
	labels  string
}

// Search is the objects that one wait looks for: those that have some labels, or else those that have an owner.
type Search struct {
	Selection
	Labels labels.Selector
	Owner  types.UID
	// WithDeleted counts an object whose deletion has begun.
	WithDeleted bool
	// MaxAge is how long before the look a list may have been asked for.
	MaxAge time.Duration
}

func (in Search) fits(obj metav1.Object) bool {
	isOwned := in.Owner == "" || slices.ContainsFunc(obj.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == in.Owner })
	return isOwned && (obj.GetDeletionTimestamp() == nil || in.WithDeleted) && in.Labels.Matches(labels.Set(obj.GetLabels()))
}

func (in Search) traits() []trait {
	if in.Owner != "" {
		return []trait{{owner: in.Owner}}
	}
	return traitsFor(in.Labels)
}

// Pick returns those of the objects that the search looks for, sorted by name. It changes the slice.
func (in Search) Pick(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	objects = slices.DeleteFunc(objects, func(obj *unstructured.Unstructured) bool { return !in.fits(obj) })
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetName(), b.GetName()), cmp.Compare(a.GetNamespace(), b.GetNamespace()))
	})
	return objects
}

// ObserveAll is [Connection.Observe] for all the objects of a search.
func (c *Connection) ObserveAll(ctx context.Context, in Search, block bool, judge func([]*unstructured.Unstructured) error) error {
	in.labels = in.Labels.String()
	var (
		where collection
		found map[types.NamespacedName]*unstructured.Unstructured
	)
	apply := func(changed changes) error {
		for key, version := range changed {
			if found[key] != nil && found[key].GetResourceVersion() == version {
				continue
			}
			delete(found, key)
			if version == "" {
				continue
			}
			at := in.Kind
			at.Namespace, at.Name = key.Namespace, key.Name
			_, obj, err := c.fetch(ctx, at)
			if err != nil {
				return err
			}
			if obj != nil {
				found[key] = obj
			}
		}
		return judge(in.Pick(slices.Collect(maps.Values(found))))
	}
	look := func() error {
		l, err := c.listed(ctx, in.Selection, time.Now().Add(-in.MaxAge))
		if err != nil {
			return err
		}
		where, found = l.where, maps.Clone(l.objects)
		return apply(l.owned[in.Owner])
	}
	last := look()
	if !block || !pending(ctx, last) || found == nil || wait.Saw(last) == rule.Unsure {
		return last
	}
	last = c.watch(ctx, interest{where, filter{labels: in.labels}, in.traits(), in.fits, len(found) == 0}, last, look, apply)
	if pending(ctx, last) {
		return last
	}
	return look() // The watch may have shown an old state, or one new object of two.
}

// lister lets the waits of one selection share its lists.
type lister struct {
	// turn is held while a list is made, and owns last.
	turn chan struct{}
	last listResult
}

// listResult is never changed once it is made.
type listResult struct {
	asked time.Time
	where collection
	// objects are those that have the selection's labels. For a search by owner there are none, and owned names them by their owners.
	objects map[types.NamespacedName]*unstructured.Unstructured
	owned   map[types.UID]changes
}

// listed returns a list that was asked for after since. All who wait while one is made share the next.
func (c *Connection) listed(ctx context.Context, in Selection, since time.Time) (listResult, error) {
	l, _ := c.lists.Get(in, func() (*lister, error) { return &lister{turn: make(chan struct{}, 1)}, nil })
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return listResult{}, ctx.Err()
	}
	if l.last.asked.After(since) {
		return l.last, nil
	}
	result, err := c.list(ctx, in)
	if apierrors.IsUnauthorized(err) {
		result, err = c.list(ctx, in) // As in fetch.
	}
	if apierrors.IsNotFound(err) {
		c.served.Delete(in.Kind.APIVersion) // Its CRD may have gone.
	}
	if err != nil {
		return listResult{}, c.classify(err, "list", in.Kind, result.where)
	}
	l.last = result
	return result, nil
}

// errNoNamespace is for a search that names no namespace, of a kind that has them. To guess one could make a miss of what exists.
var errNoNamespace = errors.New("no namespace")

func (c *Connection) list(ctx context.Context, in Selection) (result listResult, err error) {
	result = listResult{asked: time.Now(), objects: map[types.NamespacedName]*unstructured.Unstructured{}, owned: map[types.UID]changes{}}
	if result.where, err = c.collectionOf(in.Kind); err != nil {
		return result, err
	}
	switch {
	case in.Everywhere:
		result.where.namespace = ""
	case in.Kind.Namespace == "" && result.where.namespace != "":
		return result, errNoNamespace
	}
	if in.ByOwner {
		return result, c.eachMetadata(ctx, result.where, func(m *metav1.PartialObjectMetadata) {
			for _, owner := range m.OwnerReferences {
				if result.owned[owner.UID] == nil {
					result.owned[owner.UID] = changes{}
				}
				result.owned[owner.UID][keyOf(m)] = m.ResourceVersion
			}
		})
	}
	return result, c.eachPage(ctx, in.labels, func(ctx context.Context, options metav1.ListOptions) (string, error) {
		page, err := c.objects.Resource(result.where.resource).Namespace(result.where.namespace).List(ctx, options)
		if err != nil {
			return "", err
		}
		if !strings.HasSuffix(page.GetKind(), "List") {
			return "", errors.New("the reply is not a list")
		}
		for i := range page.Items {
			result.objects[keyOf(&page.Items[i])] = &page.Items[i]
		}
		return page.GetContinue(), nil
	})
}

// pageSize is small because even metadata may be large: kubectl apply copies a whole object into an annotation.
const pageSize = 100

// eachPage calls list, which returns the token of the next page, until there is none.
func (c *Connection) eachPage(ctx context.Context, selector string, list func(context.Context, metav1.ListOptions) (string, error)) error {
	options := metav1.ListOptions{LabelSelector: selector, Limit: pageSize}
	for {
		if err := c.turn(ctx); err != nil {
			return err
		}
		request, cancel := context.WithTimeout(ctx, requestTimeout)
		next, err := list(request, options)
		cancel()
		if err != nil || next == "" {
			return err
		}
		options.Continue = next
	}
}

// eachMetadata lists the metadata of all the objects in a collection.
func (c *Connection) eachMetadata(ctx context.Context, where collection, visit func(*metav1.PartialObjectMetadata)) error {
	return c.eachPage(ctx, "", func(ctx context.Context, options metav1.ListOptions) (string, error) {
		page, err := c.metadata.Resource(where.resource).Namespace(where.namespace).List(ctx, options)
		if err != nil {
			return "", err
		}
		for i := range page.Items {
			visit(&page.Items[i])
		}
		return page.Continue, nil
	})
}
