package readtest

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/readafter/readafter/internal/source"
	"github.com/readafter/readafter/internal/wait"
	"github.com/readafter/readafter/read"
)

// Script answers a read's tries, counted from 1: nil if the object is ready,
// read.NotYet if it is not, and any other error to fail.
type Script func(try int) error

// ErrDenied is the error of [Denied].
var ErrDenied = errors.New("permission denied")

// AppearsOnTry is an object that is missing until try n.
func AppearsOnTry(n int) Script {
	return func(try int) error {
		if try < n {
			return wait.ErrMissing
		}
		return nil
	}
}

// GoneOnTry is an object that exists until try n, for read.Gone.
func GoneOnTry(n int) Script {
	return func(try int) error {
		if try < n {
			return nil
		}
		return wait.ErrMissing
	}
}

// Never is an object that stays missing.
func Never() Script { return func(int) error { return wait.ErrMissing } }

// NotReady is an object that exists and never becomes ready.
func NotReady(reason string) Script { return func(int) error { return read.NotYet(reason) } }

// Denied is an object that may not be read.
func Denied() Script { return func(int) error { return ErrDenied } }

// Objects is an object with the given fields: try n finds states[n-1], and the last stays. A nil state is a miss.
//
// The read's Kubernetes conditions run on each state, and the one that passes becomes its outputs.
// The kind and the name may be left out, and a Secret may have stringData in place of data.
func Objects(states ...map[string]any) Script {
	return func(try int) error {
		if len(states) == 0 {
			return errors.New("readtest.Objects has no states: pass one, or nil for a miss")
		}
		var found object
		text, err := json.Marshal(states[min(try, len(states))-1])
		if err != nil || json.Unmarshal(text, &found.fields) != nil {
			return fmt.Errorf("readtest.Objects: a state is not plain data: %w", err)
		}
		if found.fields == nil {
			return wait.ErrMissing
		}
		return found
	}
}

// Results is a lookup, a function or a kube.List that gives the given values: try n gives results[n-1], and the last stays.
// The mocks, or the function, are not called. The conditions run on each, and the one that passes becomes the result.
func Results[T any](results ...T) Script {
	return func(try int) error {
		if len(results) == 0 {
			return errors.New("readtest.Results has no results: pass one, or use readtest.Never for a miss")
		}
		return source.ScriptedResult{V: results[min(try, len(results))-1]}
	}
}

// object is how a script gives fields.
type object struct{ fields map[string]any }

func (object) Error() string { return "an object of readtest.Objects" }
