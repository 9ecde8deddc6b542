package wait

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/readafter/readafter/internal/rule"
)

// NotYet is the error of a try that should be repeated.
type NotYet struct {
	Reason string
	// Saw is what the try made of the object. The zero value stands for rule.Unready.
	Saw rule.Sighting
	// Silent is true if the try gave no answer, and so an earlier reason says more.
	Silent bool
}

func (e *NotYet) Error() string { return "not yet: " + e.Reason }

// NotYetf formats a NotYet.
func NotYetf(format string, args ...any) error { return &NotYet{Reason: fmt.Sprintf(format, args...)} }

// Unsuref formats the NotYet of a try that met a fault, and so could not tell.
func Unsuref(format string, args ...any) error {
	return &NotYet{Reason: fmt.Sprintf(format, args...), Saw: rule.Unsure}
}

// ErrMissing is the NotYet of an object that does not exist.
var ErrMissing error = &NotYet{Reason: "not found", Saw: rule.Missing}

// ErrInconclusive is the NotYet of an object that a look cannot find, and a read may.
var ErrInconclusive error = &NotYet{Reason: "not found", Saw: rule.Inconclusive}

// GivenUpf formats the NotYet of a try that found its controller to have given up. Only a preview takes that for "not yet".
func GivenUpf(format string, args ...any) error {
	return &NotYet{Reason: fmt.Sprintf(format, args...), Saw: rule.GivenUp}
}

// Saw returns what the result of a try says of the object, or rule.Unseen for a final error.
func Saw(err error) rule.Sighting {
	seen, _ := Observe(err)
	return seen.Sighting
}

// Observe turns the result of a try into what it saw, or else returns its final error.
func Observe(err error) (rule.Observation, error) {
	if notYet, ok := errors.AsType[*NotYet](err); ok {
		return rule.Observation{Sighting: cmp.Or(notYet.Saw, rule.Unready), Reason: notYet.Reason}, nil
	}
	if err != nil {
		return rule.Observation{}, err
	}
	return rule.Observation{Sighting: rule.Ready}, nil
}

// Try calls try once. It returns the cause as soon as ctx ends, whatever try makes of that.
func Try(ctx context.Context, try func(context.Context) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	done := make(chan error, 1)
	go func() { done <- try(ctx) }()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// ErrSilent is the error of a try that used up its patience.
var ErrSilent = errors.New("no answer")

type clockKey struct{}

type clock struct {
	*time.Timer
	patience time.Duration
	// lastWords is what to do when the patience runs out, or nil.
	lastWords *atomic.Pointer[func()]
}

// Look is [Try] with a limit, which time in a [Queue] does not count against.
func Look(ctx context.Context, patience time.Duration, try func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	lastWords := new(atomic.Pointer[func()])
	c := clock{patience: patience, lastWords: lastWords, Timer: time.AfterFunc(patience, func() {
		if say := lastWords.Load(); say != nil {
			(*say)()
		}
		cancel(fmt.Errorf("%w in %v", ErrSilent, patience))
	})}
	defer c.Stop()
	return Try(context.WithValue(ctx, clockKey{}, c), try)
}

// Queue calls turn, which waits behind the run's other requests. The patience of an enclosing [Look] starts over after it.
func Queue(ctx context.Context, turn func(context.Context) error) error {
	if c, ok := ctx.Value(clockKey{}).(clock); ok && c.Stop() {
		defer c.Reset(c.patience)
	}
	return turn(ctx)
}

// OnSilence has f called if the patience of an enclosing [Look] runs out before stop is. The look waits for f, so the run cannot end first.
func OnSilence(ctx context.Context, f func()) (stop func()) {
	c, ok := ctx.Value(clockKey{}).(clock)
	if !ok {
		return func() {}
	}
	c.lastWords.Store(&f)
	return func() { c.lastWords.Store(nil) }
}
