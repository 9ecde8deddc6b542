package reader

import (
	"cmp"
	"context"
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/rule"
)

// Script answers for reads, by their names.
type Script interface {
	// Begin is told of every read, and returns nil for one that has no script.
	Begin(name string) Try
	// Defer is told of a read that is deferred.
	Defer(name string)
}

// Try is one look at a scripted object. The error is nil, wait.ErrMissing, another *wait.NotYet
// or a final one. The object is nil unless the script gives its fields.
type Try = func() (object map[string]any, err error)

type scriptKey struct{}

// WithScript returns a context whose reads ask s.
func WithScript(ctx *pulumi.Context, s Script) *pulumi.Context { return ctx.WithValue(scriptKey{}, s) }

// scriptWorld is a mockWorld in which reads have scripts.
type scriptWorld struct {
	mockWorld
	Script
}

func (scriptWorld) mode() rule.Mode { return rule.Script }

func (w scriptWorld) script(name string) Try { return w.Begin(name) }

func (w scriptWorld) scripts() func(string) Try { return w.Begin }

func (w scriptWorld) decided(name string, action rule.Action) {
	if action == rule.Defer {
		w.Defer(name)
	}
}

const scriptedStep = "it to be ready"

// scripted is the step that runs the read's checks on what its script gives.
func (o object) scripted(q search, p plan, script Try) step {
	return step{what: scriptedStep, try: func(ctx context.Context, _ bool) error {
		fields, err := script()
		check := o.ownCheck(p)
		if fields == nil || check == nil {
			return err
		}
		t := q.target
		t.Scripted = dialect.Of(o.token).Stage(o.token, cmp.Or(t.ID, o.name), fields)
		return check.Run(ctx, t, false)
	}}
}

// scriptedLookup has no step if there is no script.
func scriptedLookup(script Try) []step {
	if script == nil {
		return nil
	}
	return []step{{what: scriptedStep, try: func(context.Context, bool) error {
		fields, err := script()
		if fields != nil {
			return errors.New("readtest.Objects scripts a Get, a Find or a Keep: give a lookup's result in the mocks")
		}
		return err
	}}}
}
