// Package wait repeats a try until it succeeds, fails or runs out of time.
package wait

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// NotYet is the error of a try that should be repeated.
type NotYet struct{ Reason string }

func (e *NotYet) Error() string { return "not yet: " + e.Reason }

// NotYetf formats a NotYet.
func NotYetf(format string, args ...any) error { return &NotYet{fmt.Sprintf(format, args...)} }

// ErrMissing is the NotYet of an object that does not exist.
var ErrMissing error = &NotYet{"not found"}

// Timeout is the error of a loop that ran out of time.
type Timeout struct{ Reason string }

func (e *Timeout) Error() string { return "timed out: " + e.Reason }

// The pause between tries doubles from firstDelay to steadyDelay, and jitter adds up to half.
const (
	firstDelay  = 50 * time.Millisecond
	steadyDelay = time.Second
	// crowdRate is the most tries a second that a crowd makes in the steady state.
	crowdRate = 100
)

// Crowd is the loops that share one budget of tries.
type Crowd struct{ size atomic.Int64 }

// Loop is one wait.
type Loop struct {
	// Since is when the clock started. A zero Timeout never expires.
	Since   time.Time
	Timeout time.Duration
	// Reason is why the caller's own try did not succeed, if it made one.
	Reason string
	// Virtual makes pauses take no real time.
	Virtual bool
	Crowd   *Crowd
	// Status, if set, is told of progress, one call at a time.
	Status func(elapsed time.Duration, reason string)
}

var errDeadline = errors.New("deadline")

// Run calls try until it returns anything but a *NotYet, and returns that. If time
// runs out it returns a *Timeout, and if ctx ends, its cause.
func (l Loop) Run(ctx context.Context, try func(context.Context) error) error {
	l.Crowd.size.Add(1)
	defer l.Crowd.size.Add(-1)
	if l.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, l.Since.Add(l.Timeout), errDeadline)
		defer cancel()
	}
	p := newProgress(l.Reason)
	ctx = context.WithValue(ctx, progressKey{}, p)
	if l.Status != nil && !l.Virtual {
		defer p.show(l.Since, l.Status)()
	}

	var skipped time.Duration
	pause := l.Reason != ""
	for delay := firstDelay; ; pause = true {
		if pause {
			d := delay + rand.N(delay/2) //nolint:gosec // Jitter needs no secrecy.
			delay = min(2*delay, max(steadyDelay, time.Duration(l.Crowd.size.Load())*time.Second/crowdRate))
			if !l.Virtual {
				sleep(ctx, d)
			} else if skipped += d; skipped > l.Timeout {
				return &Timeout{p.reason()}
			}
		}
		err := Try(ctx, try)
		if notYet, ok := errors.AsType[*NotYet](err); ok {
			Report(ctx, notYet.Reason)
			continue
		}
		if errors.Is(err, errDeadline) {
			return &Timeout{p.reason()}
		}
		return err
	}
}

// Try calls try once. It returns the cause as soon as ctx ends, even if try does not heed it.
func Try(ctx context.Context, try func(context.Context) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	done := make(chan error, 1)
	go func() { done <- try(ctx) }()
	select {
	case err := <-done:
		if err == nil || ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
