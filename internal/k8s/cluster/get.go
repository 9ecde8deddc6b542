package cluster

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// restartTime is how long after an outage a refusal may just mean that the API server has not loaded its RBAC rules.
const restartTime = 15 * time.Second

// Judgement turns an object, nil if it does not exist, into nil, a *wait.NotYet or a final error.
type Judgement func(*unstructured.Unstructured) error

// Observe gets an object and returns what judge says of it. If it is told to block, it watches the object for as long as that is
// "not yet". When the watch ends for any reason it returns the last *wait.NotYet, and the caller's loop starts over.
func (c *Connection) Observe(ctx context.Context, at dialect.Object, block bool, judge Judgement) error {
	var (
		where collection
		seen  *unstructured.Unstructured
	)
	look := func() (err error) {
		if where, seen, err = c.fetch(ctx, at); err != nil {
			return err
		}
		return judge(seen)
	}
	last := look()
	if !block || !pending(ctx, last) || where.resource.Resource == "" || wait.Saw(last) == rule.Unsure {
		return last
	}
	in := interest{
		where: where, narrow: filter{fields: fields.OneTermEqualSelector("metadata.name", at.Name).String()},
		traits: []trait{{name: at.Name}}, fits: func(metav1.Object) bool { return true }, sawNothing: seen == nil,
	}
	lookAndKeep := func() error {
		last = look()
		return last
	}
	return c.watch(ctx, in, last, lookAndKeep, func(changed changes) error {
		if seen != nil && changed[keyOf(seen)] == seen.GetResourceVersion() {
			return last
		}
		return lookAndKeep()
	})
}

// fetch is get, with its error classified.
func (c *Connection) fetch(ctx context.Context, at dialect.Object) (collection, *unstructured.Unstructured, error) {
	where, obj, err := c.get(ctx, at)
	if apierrors.IsUnauthorized(err) {
		// A 401 makes client-go run the credential plugin again, for the next request.
		where, obj, err = c.get(ctx, at)
	}
	if err != nil {
		err = c.classify(err, "get", at, where)
	}
	return where, obj, err
}

// pending reports whether err is a NotYet that a watch can wait out. It passes the reason to the status line.
func pending(ctx context.Context, err error) bool {
	notYet, ok := errors.AsType[*wait.NotYet](err)
	if ok {
		wait.Report(ctx, notYet.Reason)
	}
	return ok && notYet.Saw != rule.GivenUp
}

// turn blocks until the connection's rate limit allows one more request.
func (c *Connection) turn(ctx context.Context) error {
	return wait.Queue(ctx, func(ctx context.Context) error {
		if c.budget.Wait(ctx) != nil {
			<-ctx.Done() // The limiter gives up as soon as it sees that the deadline comes first.
		}
		return ctx.Err()
	})
}

func (c *Connection) get(ctx context.Context, at dialect.Object) (collection, *unstructured.Unstructured, error) {
	where, err := c.collectionOf(at)
	if err == nil {
		err = c.turn(ctx)
	}
	if err != nil {
		return where, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	obj, err := c.objects.Resource(where.resource).Namespace(where.namespace).Get(ctx, at.Name, metav1.GetOptions{})
	status, _ := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil && obj.GetName() != at.Name:
		return where, nil, errors.New("the reply is not the object")
	case err == nil:
		return where, obj, nil
	case !apierrors.IsNotFound(err):
	// A 404 that is not the API server's own, such as a proxy's, says nothing about the object.
	case !apierrors.IsUnexpectedServerError(err) && status.Status().Details != nil && status.Status().Details.Name == at.Name:
		return where, nil, nil
	default:
		c.served.Delete(at.APIVersion) // Its CRD may have gone.
	}
	return where, nil, err
}
