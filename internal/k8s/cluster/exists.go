package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// CheckExists gets an object once, and returns its UID or what went wrong.
func (c *Connection) CheckExists(ctx context.Context, at dialect.Object) (dialect.Existence, string) {
	if c.astray.Load() {
		return dialect.CannotAsk, ""
	}
	where, obj, err := c.get(ctx, at)
	_, isWrongKind := errors.AsType[wrongKindError](err)
	switch found := where.resource.Resource != ""; {
	case isWrongKind:
		return dialect.WrongKind, err.Error()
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

// AwaitDeletion returns nil once the object has gone. If it is told to block, it watches for that.
func (c *Connection) AwaitDeletion(ctx context.Context, at dialect.Object, block bool) error {
	return PassIfMissing(c.Observe(ctx, at, block, IsGone))
}

// LastingUID returns the UID of an object, or "" if the object is being deleted or the request fails.
func (c *Connection) LastingUID(ctx context.Context, at dialect.Object) string {
	if _, obj, _ := c.fetch(ctx, at); obj != nil && obj.GetDeletionTimestamp() == nil {
		return string(obj.GetUID())
	}
	return ""
}

// IsGone is the judgement of read.Gone. Its reason says what holds a deletion up.
func IsGone(obj *unstructured.Unstructured) error {
	if obj == nil {
		return nil
	}
	if obj.GetDeletionTimestamp() == nil {
		return wait.NotYetf("%s is still there, and nothing has deleted it", health.Label(obj))
	}
	reason := health.Label(obj) + " is being deleted"
	if finalizers := obj.GetFinalizers(); len(finalizers) > 0 {
		reason += ", and has the finalizers " + redact.List(finalizers)
	}
	// A Namespace reports what is left in it.
	for _, c := range health.ConditionsOf(health.StatusOf(obj)) {
		if obj.GetKind() == "Namespace" && c.Text("status") == "True" {
			reason += "; " + c.Text("message")
		}
	}
	return &wait.NotYet{Reason: reason}
}

// PassIfMissing is for a kind that the cluster does not serve, of which there can be no object.
func PassIfMissing(err error) error {
	if wait.Saw(err) == rule.Missing {
		return nil
	}
	return err
}
