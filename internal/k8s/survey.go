package k8s

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readafter/readafter/internal/dialect"
)

// scope is the objects of one kind that have some labels.
type scope struct {
	// kind has a namespace, which everywhere overrides, and no name.
	kind       dialect.Object
	everywhere bool
	labels     string
}

// survey is Observe for all the objects in a scope. judge may change the slice.
func (c *cluster) survey(ctx context.Context, in scope, block bool, judge func([]*unstructured.Unstructured) error) error {
	where, list, err := c.list(ctx, in)
	if apierrors.IsUnauthorized(err) {
		where, list, err = c.list(ctx, in) // As in fetch.
	}
	if err != nil {
		return c.classify(err, "list", in.kind, where)
	}
	all := map[types.UID]*unstructured.Unstructured{}
	for i := range list.Items {
		all[list.Items[i].GetUID()] = &list.Items[i]
	}
	last := judge(slices.Collect(maps.Values(all)))
	if _, denied := c.unwatchable.Load(where); !block || denied || !pending(ctx, last) {
		return last
	}
	from := metav1.ListOptions{ResourceVersion: list.GetResourceVersion(), LabelSelector: in.labels}
	c.watch(ctx, where, from, func(obj *unstructured.Unstructured, deleted bool) bool {
		if all[obj.GetUID()] = obj; deleted {
			delete(all, obj.GetUID())
		}
		last = judge(slices.Collect(maps.Values(all)))
		return pending(ctx, last)
	})
	if pending(ctx, last) {
		return last
	}
	return c.survey(ctx, in, false, judge) // A second match may be one event behind.
}

func (c *cluster) list(ctx context.Context, in scope) (collection, *unstructured.UnstructuredList, error) {
	where, err := c.collectionOf(in.kind)
	if err == nil {
		err = c.turn(ctx)
	}
	if in.everywhere {
		where.namespace = ""
	}
	if err != nil {
		return where, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := c.objects.Resource(where.resource).Namespace(where.namespace).List(ctx, metav1.ListOptions{LabelSelector: in.labels})
	switch {
	case err == nil && !strings.HasSuffix(list.GetKind(), "List"):
		err = errors.New("the reply is not a list")
	case apierrors.IsNotFound(err):
		c.served.Delete(in.kind.APIVersion) // Its CRD may have gone.
	}
	return where, list, err
}
