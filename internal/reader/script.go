package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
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
		t.Scripted = append(t.Scripted, dialect.Of(o.objectType).Stage(o.objectType, cmp.Or(t.ID, o.name), fields))
		return check.Run(ctx, t, false)
	}}
}

// ScriptedResult is the error by which a script gives the result of a lookup or of a function.
type ScriptedResult struct{ V any }

func (ScriptedResult) Error() string {
	return "readtest.Results scripts a lookup, a function or a list: use readtest.Objects for a getter"
}

// scriptedAttempt returns attempt, with a script before it. That may stand in for it, fail the try, or let it go ahead.
func scriptedAttempt(script Try, resultType reflect.Type, attempt attempter) attempter {
	if script == nil {
		return attempt
	}
	return func(ctx context.Context, call Call) (sdk.Value, error) {
		fields, err := script()
		if given, ok := errors.AsType[ScriptedResult](err); ok {
			v, err := sdk.Convert(given.V, resultType)
			if err != nil {
				return sdk.Value{}, fmt.Errorf("readtest.Results: %w", err)
			}
			return sdk.Known(v), nil
		}
		switch {
		case fields != nil:
			return sdk.Value{}, errors.New("readtest.Objects scripts a getter: give the result of a lookup in readtest.Results")
		case err != nil:
			return sdk.Value{}, err
		}
		return attempt(ctx, call)
	}
}
