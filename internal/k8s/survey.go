package k8s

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
	"k8s.io/apimachinery/pkg/types"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// scope is the objects of one kind that have some labels.
type scope struct {
	// kind has a namespace, which everywhere overrides, and no name.
	kind       dialect.Object
	everywhere bool
	// labels is "" for a search by owner, which no server can make.
	labels string
}

// inquiry is one wait's search in a scope.
type inquiry struct {
	scope
	// owner is set for a search by owner. traits and fits are as for an interest.
	owner  types.UID
	traits []trait
	fits   func(metav1.Object) bool
	// age is how long before the look a list may have been asked for.
	age time.Duration
}

// previewAge is the age of an inquiry in a preview, which changes nothing itself.
const previewAge = 10 * time.Second

// sorted returns those of the objects that fit, by name. It changes the slice.
func (in inquiry) sorted(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	objects = slices.DeleteFunc(objects, func(obj *unstructured.Unstructured) bool { return !in.fits(obj) })
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetName(), b.GetName()), cmp.Compare(a.GetNamespace(), b.GetNamespace()))
	})
	return objects
}

// survey is observe for the objects that fit an inquiry.
func (c *cluster) survey(ctx context.Context, in inquiry, block bool, judge func([]*unstructured.Unstructured) error) error {
	var (
		where collection
		held  map[types.NamespacedName]*unstructured.Unstructured
	)
	apply := func(changed changes) error {
		for key, version := range changed {
			if held[key] != nil && held[key].GetResourceVersion() == version {
				continue
			}
			delete(held, key)
			if version == "" {
				continue
			}
			at := in.kind
			at.Namespace, at.Name = key.Namespace, key.Name
			_, obj, err := c.fetch(ctx, at)
			if err != nil {
				return err
			}
			if obj != nil {
				held[key] = obj
			}
		}
		return judge(in.sorted(slices.Collect(maps.Values(held))))
	}
	look := func() error {
		l, err := c.listed(ctx, in.scope, time.Now().Add(-in.age))
		if err != nil {
			return err
		}
		where, held = l.where, maps.Clone(l.objects)
		return apply(l.owned[in.owner])
	}
	last := look()
	if !block || !pending(ctx, last) || held == nil || wait.Saw(last) == rule.Unsure {
		return last
	}
	last = c.watch(ctx, interest{where, filter{labels: in.labels}, in.traits, in.fits, len(held) == 0}, last, look, apply)
	if pending(ctx, last) {
		return last
	}
	return look() // The watch may have shown an old state, or one new object of two.
}

// lister lets the waits of one scope share its lists.
type lister struct {
	// turn is held while a list is made, and owns last.
	turn chan struct{}
	last listResult
}

// listResult is never changed once it is made.
type listResult struct {
	asked time.Time
	where collection
	// objects are those that have the scope's labels. For a search by owner there are none, and owned names them by their owners.
	objects map[types.NamespacedName]*unstructured.Unstructured
	owned   map[types.UID]changes
}

// listed returns a list that was asked for after since. All who wait while one is made share the next.
func (c *cluster) listed(ctx context.Context, in scope, since time.Time) (listResult, error) {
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
		c.served.Delete(in.kind.APIVersion) // Its CRD may have gone.
	}
	if err != nil {
		return listResult{}, c.classify(err, "list", in.kind, result.where)
	}
	l.last = result
	return result, nil
}

func (c *cluster) list(ctx context.Context, in scope) (result listResult, err error) {
	result = listResult{asked: time.Now(), objects: map[types.NamespacedName]*unstructured.Unstructured{}, owned: map[types.UID]changes{}}
	if result.where, err = c.collectionOf(in.kind); err != nil {
		return result, err
	}
	if in.everywhere {
		result.where.namespace = ""
	}
	if in.labels == "" {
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
func (c *cluster) eachPage(ctx context.Context, labels string, list func(context.Context, metav1.ListOptions) (string, error)) error {
	options := metav1.ListOptions{LabelSelector: labels, Limit: pageSize}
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
func (c *cluster) eachMetadata(ctx context.Context, where collection, visit func(*metav1.PartialObjectMetadata)) error {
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
