package k8s

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/wait"
)

// restartTime is how long after an outage a refusal may just mean that the API server has not loaded its RBAC rules.
const restartTime = 15 * time.Second

// judgement turns an object, nil if it does not exist, into nil, a *wait.NotYet or a final error.
type judgement func(*unstructured.Unstructured) error

// clusterOf returns the connection to the cluster of the provider of use. It is an error if our client reaches another.
// namespace is one in which the user is likely to have permissions. See needsWitness for mustBeSure.
func clusterOf(ctx context.Context, t option.Target, use engine.Use, namespace string, mustBeSure bool) (*cluster, error) {
	c, err := connectionOf(t, use)
	if err != nil {
		return nil, err
	}
	return c, c.ensureSame(ctx, t.Upstreams, namespace, mustBeSure)
}

func connectionOf(t option.Target, use engine.Use) (*cluster, error) {
	r := run.Of(t.Pulumi)
	provider, err := r.Engine.ProviderOf(use)
	if err != nil {
		return nil, err
	}
	connection, err := r.Dialects.Connection(provider)
	if err != nil {
		return nil, err
	}
	return connection.(*cluster), nil
}

// observe gets an object through the provider of use and, if told to block, watches it until judge has a result.
// When the watch ends for any reason it returns the last NotYet, and the caller's loop starts over.
func observe(ctx context.Context, t option.Target, use engine.Use, at dialect.Object, block bool, judge judgement) error {
	if t.Scripted != nil {
		return judge(&unstructured.Unstructured{Object: t.Scripted[0]})
	}
	c, err := connectionOf(t, use)
	if err != nil {
		return err
	}
	// A Get ends in a read, whose UID shows whether its own connection has reached the right cluster.
	isShownByRead := false
	if !t.MissHasMeaning && dialect.IsObject(t.Type) {
		own, err := connectionOf(t, useOf(t))
		if err != nil {
			return err
		}
		isShownByRead = c == own
	}
	needsWitness, err := c.needsWitness(ctx, t.Upstreams, !isShownByRead)
	switch {
	case err != nil:
		return err
	case !needsWitness:
		return c.observe(ctx, at, block, judge)
	// An object that passes at once needs no witness in the state. One that does not may be another cluster's.
	case isShownByRead && c.observe(ctx, at, false, judge) == nil:
		return nil
	}
	if err := c.compareWitness(ctx, at.Namespace); err != nil {
		return err
	}
	return c.observe(ctx, at, block, judge)
}

func (c *cluster) observe(ctx context.Context, at dialect.Object, block bool, judge judgement) error {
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
func (c *cluster) fetch(ctx context.Context, at dialect.Object) (collection, *unstructured.Unstructured, error) {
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

// CheckExists gets an object once, and returns its UID or what went wrong.
func (c *cluster) CheckExists(ctx context.Context, at dialect.Object) (dialect.Existence, string) {
	if c.astray.Load() {
		return dialect.CannotAsk, ""
	}
	where, obj, err := c.get(ctx, at)
	switch found := where.resource.Resource != ""; {
	case obj != nil:
		return dialect.Present, string(obj.GetUID())
	case err == nil || errors.Is(err, errNotServed):
		return dialect.Absent, ""
	case found && errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		return dialect.Silent, fmt.Sprintf("the cluster gave no answer in %v", requestTimeout)
	case !found && !c.certain:
		c.astray.Store(true)
		return dialect.CannotAsk, ""
	case !found && errors.As(err, new(*url.Error)):
		return dialect.CannotAsk, "" // A provider that starts with no cluster gives up for good, and must be the one to say so.
	}
	if seen, final := wait.Observe(c.classify(err, "get", at, where)); final == nil {
		return dialect.Faulty, seen.Reason
	}
	return dialect.CannotAsk, ""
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
func (c *cluster) turn(ctx context.Context) error {
	return wait.Queue(ctx, func(ctx context.Context) error {
		if c.budget.Wait(ctx) != nil {
			<-ctx.Done() // The limiter gives up as soon as it sees that the deadline comes first.
		}
		return ctx.Err()
	})
}

func (c *cluster) get(ctx context.Context, at dialect.Object) (collection, *unstructured.Unstructured, error) {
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

// AwaitDeletion returns nil once the object has gone. If it is told to block, it watches for that.
func (c *cluster) AwaitDeletion(ctx context.Context, at dialect.Object, block bool) error {
	return passIfMissing(c.observe(ctx, at, block, isGone))
}

// LastingUID returns the UID of an object, or "" if the object is being deleted or the request fails.
func (c *cluster) LastingUID(ctx context.Context, at dialect.Object) string {
	if _, obj, _ := c.fetch(ctx, at); obj != nil && obj.GetDeletionTimestamp() == nil {
		return string(obj.GetUID())
	}
	return ""
}
