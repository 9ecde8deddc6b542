// Package wait repeats a try until it succeeds, fails or runs out of time.
package wait

import (
	"context"
	"errors"
	"time"

	"github.com/readafter/readafter/internal/rule"
)

// Timeout is the error of a loop that ran out of time.
type Timeout struct {
	Reason string
	// Saw is what the last look made of the object, if there was one.
	Saw rule.Sighting
}

func (e *Timeout) Error() string { return "timed out: " + e.Reason }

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
	Pace
	// Last, if set, is a fresh try at the deadline, which has the last word. A virtual loop makes none,
	// and neither does one whose last try was less than Every ago.
	Last func(context.Context) error
	// Status, if set, is told of progress, one call at a time.
	Status func(elapsed time.Duration, reason string)
}

var errDeadline = errors.New("deadline")

// Run calls try until it returns anything but a *NotYet, and returns that. If time
// runs out it returns a *Timeout, and if ctx ends, its cause.
func (l Loop) Run(ctx context.Context, try func(context.Context) error) error {
	l.Crowd.size.Add(1)
	defer l.Crowd.size.Add(-1)
	outer := ctx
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

	var (
		skipped time.Duration
		saw     rule.Sighting
		tried   = time.Now()
	)
	for delay, isRepeat := firstDelay, l.Reason != ""; ; isRepeat = true {
		if isRepeat {
			var pause time.Duration
			pause, delay = l.pause(delay)
			skipped += pause
			if l.Virtual && skipped > l.Timeout {
				return &Timeout{Reason: p.reason(), Saw: saw}
			}
			l.rest(ctx, pause)
		}
		if ctx.Err() == nil {
			tried = time.Now()
		}
		err := Try(ctx, try)
		if notYet, ok := errors.AsType[*NotYet](err); ok {
			Report(ctx, notYet.Reason)
			saw = notYet.Saw
			continue
		}
		if !errors.Is(err, errDeadline) {
			return err
		}
		if time.Since(tried) < l.Every {
			return &Timeout{Reason: p.reason(), Saw: saw}
		}
		return l.expire(outer, p)
	}
}

// rest sleeps for a pause, and then until it is the loop's turn.
func (l Loop) rest(ctx context.Context, pause time.Duration) {
	if l.Virtual {
		return
	}
	sleep(ctx, pause)
	if l.Metered && ctx.Err() == nil {
		l.Crowd.awaitTurn(ctx)
	}
}

func (l Loop) expire(ctx context.Context, p *progress) error {
	if l.Last == nil || l.Virtual {
		return &Timeout{Reason: p.reason()}
	}
	err := l.Last(ctx)
	notYet, ok := errors.AsType[*NotYet](err)
	switch {
	case !ok:
		return err
	case notYet.Silent && p.last.Load() != nil:
		return &Timeout{Reason: p.reason()}
	}
	return &Timeout{Reason: notYet.Reason, Saw: notYet.Saw}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
