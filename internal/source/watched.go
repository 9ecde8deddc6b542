package source

import (
	"context"
	"sync/atomic"

	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// OwnCheck is a check that an option or a selector has brought, with what it is to look at.
type OwnCheck struct {
	Check  *option.Check
	Target option.Target
}

// TargetFor returns the target, completed for one try.
func (c OwnCheck) TargetFor(look reader.Look) option.Target {
	t := c.Target
	t.Upstreams = look.Upstreams
	return t
}

// Try runs the check once.
func (c OwnCheck) Try(ctx context.Context, look reader.Look) error {
	_, err := c.find(ctx, look)
	return err
}

// find runs the check once, and returns the ID of the object that passed.
func (c OwnCheck) find(ctx context.Context, look reader.Look) (id string, err error) {
	t := c.TargetFor(look)
	t.Found = func(found string) { id = found }
	err = c.Check.Run(ctx, t, look.MayBlock)
	return id, err
}

// Watched is an object that our own client checks. That proves that it exists, so its provider is asked only to read it.
type Watched struct {
	Own    OwnCheck
	Reader reader.Source
}

// Check runs the request's own check.
func (w Watched) Check(ctx context.Context, look reader.Look) (string, error) {
	return w.Own.find(ctx, look)
}

// Fetch returns an error unless what the provider has read is the object on which the check passed.
func (w Watched) Fetch(ctx context.Context, order reader.Order) (reader.Reply, error) {
	reply, err := w.Reader.Fetch(ctx, order)
	if err != nil || order.Action != rule.Read || reply.Kind != rule.Object {
		return reply, err
	}
	return reply, w.Own.Check.Verify(value.Reveal(sdk.Own(reply.Object.Outputs)))
}

// List is all the objects on which our own check has passed. Its value is a []map[string]any.
type List struct {
	Own OwnCheck
	// listed is nil until a check has passed.
	listed atomic.Pointer[[]map[string]any]
}

// Check runs the request's own check, and keeps the objects if it passes.
func (l *List) Check(ctx context.Context, look reader.Look) (string, error) {
	return "", l.check(ctx, l.Own.TargetFor(look), look.MayBlock)
}

func (l *List) check(ctx context.Context, t option.Target, mayBlock bool) error {
	t.Listed = func(objects []map[string]any) { l.listed.Store(&objects) }
	return l.Own.Check.Run(ctx, t, mayBlock)
}

// Fetch gives what the last check found. If none was made, the list is empty.
func (l *List) Fetch(context.Context, reader.Order) (reader.Reply, error) {
	objects := []map[string]any{}
	if listed := l.listed.Load(); listed != nil {
		objects = *listed
	}
	return reader.Reply{Object: reader.Object{Value: objects}}, nil
}
