package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// This file has the sources of unit tests.

// Mocked is a getter under a user's mocks. Whatever they give is the object.
type Mocked struct {
	Getter Getter
	// Name serves as the ID where a selector stands for that, and has had nothing to look at.
	Name string
}

// Check passes.
func (Mocked) Check(context.Context, reader.Look) (string, error) { return "", nil }

// Fetch sends the getter's read to the mocks.
func (m Mocked) Fetch(_ context.Context, order reader.Order) (reader.Reply, error) {
	message := Message{ID: engine.UnknownID, Edges: edges(order.Facts.Upstreams, order.Facts)}
	if order.Sending == rule.SendID {
		message.ID = cmp.Or(order.ID, m.Name)
	}
	answer, err := m.Getter.Send(message)
	if answer.Refusal != nil {
		return reader.Reply{Kind: rule.Refused, Refusal: answer.Refusal}, err
	}
	return reader.Reply{Object: reader.Object{Outputs: answer.Outputs}}, err
}

// Script is one look at a scripted object. The error is nil, wait.ErrMissing, another *wait.NotYet,
// a [ScriptedResult] or a final one. The object is nil unless the script gives its fields.
type Script = func() (object map[string]any, err error)

// ScriptedResult is the error by which a script gives the result of a lookup, a function or a list.
type ScriptedResult struct{ V any }

func (ScriptedResult) Error() string {
	return "readtest.Results scripts a lookup, a function or a list: use readtest.Objects for a getter"
}

// Scripted is a getter whose script says what a check finds.
type Scripted struct {
	Mocked
	Script Script
	// Own has the check that runs on the fields that the script gives, if the request has one.
	Own OwnCheck
}

// Check takes the script's next state.
func (s Scripted) Check(ctx context.Context, look reader.Look) (string, error) {
	fields, err := s.Script()
	if fields == nil || s.Own.Check == nil {
		return "", err
	}
	own, token := s.Own, s.Own.Target.Type
	own.Target.Scripted = []map[string]any{dialect.Of(token).Stage(token, cmp.Or(own.Target.ID, s.Name), fields)}
	look.MayBlock = false
	return own.find(ctx, look)
}

// ScriptedGone is the absence of a scripted object.
type ScriptedGone struct {
	Nothing
	Script Script
}

// Check passes once the script gives a miss.
func (s ScriptedGone) Check(context.Context, reader.Look) (string, error) {
	_, err := s.Script()
	return "", reversed(err)
}

// ScriptedList is a list whose script gives its objects.
type ScriptedList struct {
	*List
	Script Script
	// Name is the request's, after which the objects are named unless the script names them.
	Name string
}

// Check runs the list's own check on the script's next objects.
func (s ScriptedList) Check(ctx context.Context, look reader.Look) (string, error) {
	objects, err := s.next()
	if objects == nil {
		return "", err
	}
	t := s.Own.TargetFor(look)
	for i, fields := range objects {
		objects[i] = dialect.Of(t.Type).Stage(t.Type, fmt.Sprint(s.Name, "-", i), fields)
	}
	t.Scripted = objects
	return "", s.check(ctx, t, false)
}

// next returns the objects of one try. If the script gives none, they are nil, and the error is the try's result.
func (s ScriptedList) next() ([]map[string]any, error) {
	objects := []map[string]any{}
	fields, err := s.Script()
	given, isResult := errors.AsType[ScriptedResult](err)
	switch {
	case isResult:
		if err := value.ThroughJSON(given.V, &objects); err != nil {
			return nil, fmt.Errorf("readtest.Results: a result is not a list of objects: %w", err)
		}
		return append([]map[string]any{}, objects...), nil
	case fields != nil:
		return append(objects, fields), nil
	case wait.Saw(err) == rule.Missing:
		return objects, nil
	}
	return nil, err
}

// ScriptedCall returns call, with a script before it. That may stand in for it, fail the try, or let it go ahead.
func ScriptedCall(script Script, resultType reflect.Type, call Call) Call {
	return func(ctx context.Context, look reader.Look) (reader.Object, error) {
		fields, err := script()
		if given, ok := errors.AsType[ScriptedResult](err); ok {
			v, err := sdk.Convert(given.V, resultType)
			if err != nil {
				return reader.Object{}, fmt.Errorf("readtest.Results: %w", err)
			}
			return reader.Object{Value: v}, nil
		}
		switch {
		case fields != nil:
			return reader.Object{}, errors.New("readtest.Objects scripts a getter: give the result of a lookup in readtest.Results")
		case err != nil:
			return reader.Object{}, err
		}
		return call(ctx, look)
	}
}
