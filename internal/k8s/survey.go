package k8s

import (
	"context"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
)

// scope is the objects of one kind that have some labels.
type scope struct {
	// kind has a namespace, which everywhere overrides, and no name.
	kind       dialect.Object
	everywhere bool
	labels     string
}

// inquiry is one wait's interest in a scope.
type inquiry struct {
	scope
	// traits are some that its object has.
	traits []trait
	// age is how long before the look a list may have been asked for.
	age time.Duration
}

// previewAge is the age of an inquiry in a preview, which changes nothing itself.
const previewAge = 10 * time.Second

// survey is Observe for the objects in a scope. judge is given those that may be wanted, and may change the slice.
func (c *cluster) survey(ctx context.Context, in inquiry, block bool, judge func([]*unstructured.Unstructured) error) error {
	l, err := c.listed(ctx, in.scope, time.Now().Add(-in.age))
	if err != nil {
		return err
	}
	last := judge(l.objects.with(append(in.traits, trait{})[0]))
	if !block || !pending(ctx, last) {
		return last
	}
	c.watch(ctx, l.where, filter{labels: in.labels}, in.traits, func(objects []*unstructured.Unstructured) bool {
		last = judge(objects)
		return pending(ctx, last)
	})
	if pending(ctx, last) {
		return last
	}
	return c.survey(ctx, in, false, judge) // The watch may have shown an old state, or one match of two.
}

// lister lets the waits of one scope share its lists.
type lister struct {
	// turn is held while a list is made, and owns last.
	turn chan struct{}
	last snapshot
}

type snapshot struct {
	asked   time.Time
	where   collection
	objects index
}

// listed returns a list that was asked for after since. All who wait while one is made share the next.
func (c *cluster) listed(ctx context.Context, in scope, since time.Time) (snapshot, error) {
	l, _ := c.lists.Get(in, func() (*lister, error) { return &lister{turn: make(chan struct{}, 1)}, nil })
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return snapshot{}, ctx.Err()
	}
	if l.last.asked.After(since) {
		return l.last, nil
	}
	asked := time.Now()
	where, list, err := c.list(ctx, in)
	if apierrors.IsUnauthorized(err) {
		where, list, err = c.list(ctx, in) // As in fetch.
	}
	if err != nil {
		return snapshot{}, c.classify(err, "list", in.kind, where)
	}
	l.last = snapshot{asked, where, index{}}
	for i := range list.Items {
		l.last.objects.put(&list.Items[i], false)
	}
	return l.last, nil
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
