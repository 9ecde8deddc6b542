package source

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// Gone is the absence of an object. Its check passes once there is none, and it has nothing to fetch.
type Gone struct {
	Nothing
	Provider Provider
	// Own has the check of a selector, which tells of each object that is left. It has none for an ID.
	Own OwnCheck

	// askedCanGo is set once it has been asked whether the objects that are left could ever go.
	askedCanGo atomic.Bool
	// namesake is then set to a resource in the stack that may be one of them, if there is one.
	namesake atomic.Pointer[resource.URN]
}

// Check passes once nothing is left. The first time that something is, it fails if Pulumi itself would have to delete that.
func (g *Gone) Check(ctx context.Context, look reader.Look) (string, error) {
	if g.askedCanGo.Load() {
		_, err := g.findLeft(ctx, look)
		return "", g.withNamesake(err)
	}
	look.MayBlock = false
	left, result := g.findLeft(ctx, look)
	if wait.Saw(result) != rule.Unready {
		return "", result
	}
	g.askedCanGo.Store(true)
	for _, id := range left {
		if err := g.checkCanGo(ctx, look.Upstreams, id); err != nil {
			return "", err
		}
	}
	return "", g.withNamesake(result)
}

// withNamesake adds to the reason of a wait that it may never end. The stack does not show enough to refuse it.
func (g *Gone) withNamesake(result error) error {
	seen, _ := wait.Observe(result)
	if namesake := g.namesake.Load(); namesake != nil && seen.Sighting == rule.Unready {
		return wait.NotYetf("%s; if it is the stack's %s, Pulumi deletes it only after the program has ended", seen.Reason, redact.Quote(namesake.Name()))
	}
	return result
}

// findLeft returns the IDs of the objects that it has seen, and a nil error if there are none any more.
func (g *Gone) findLeft(ctx context.Context, look reader.Look) (left []string, err error) {
	if g.Own.Check != nil {
		t := g.Own.TargetFor(look)
		t.Found = func(id string) { left = append(left, id) }
		err = g.Own.Check.Run(ctx, t, look.MayBlock)
		return left, err
	}
	p := g.Provider
	_, exists := p.Check(ctx, look)
	if err := reversed(exists); wait.Saw(err) != rule.Unready {
		return nil, err
	}
	left = []string{p.At.Shown}
	if err := p.Dialect.AwaitDeletion(ctx, p.Session, p.At, look.MayBlock); err != nil {
		return left, err
	}
	_, exists = p.Check(ctx, look)
	return left, reversed(exists)
}

// reversed turns the result of a check for existence into that of a check for absence.
func reversed(result error) error {
	seen, err := wait.Observe(result)
	if err != nil {
		return err
	}
	seen, refusal := rule.Reversed(seen)
	switch {
	case refusal != "":
		return errors.New(refusal)
	case seen.Sighting == rule.Ready:
		return nil
	}
	return &wait.NotYet{Reason: seen.Reason, Saw: seen.Sighting}
}

// checkCanGo returns an error if the stack manages an object, and the request does not follow the resource that does.
func (g *Gone) checkCanGo(ctx context.Context, upstreams []rule.Upstream, id string) error {
	p := g.Provider
	at := p.At
	at.Shown = id
	manager, holding, err := p.Dialect.StoredManager(ctx, p.Session, at)
	if err != nil || holding == rule.NotHeld {
		return err
	}
	// A replacement has the URN of what it replaces, so it is the IDs that are compared.
	if follows, err := p.View.FollowsObject(upstreams, id); follows || err != nil {
		return err
	}
	if holding == rule.MayBeHeld {
		g.namesake.Store(&manager)
		return nil
	}
	return fmt.Errorf("%s would never go: the stack has it as %s, and Pulumi deletes what a program drops only after that program has ended\n"+
		"  drop it in one up, and wait for it in the next; if the program keeps it and something else deletes it, name it in deps.On\n"+
		"  if that is the successor which this has waited to make, the wait has done its job: remove it",
		redact.Quote(id), redact.Quote(manager.Name()))
}
