package reader

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// wait repeats each of the checks in turn until it passes. seen is what the first of them has found so far.
//
// It returns the observation that ended the wait, which is Ready unless package rule has another use for it, or else an error.
// A Ready one has a reason if a check never passed, and the read is to have the last word.
func (c *checker) wait(running context.Context, since time.Time, checks []Check, seen rule.Observation) (rule.Observation, error) {
	end := c.read.Waiting.Begin()
	defer end()
	ctx, stopGuard := c.startGuard(running)
	defer stopGuard()
	line := &statusLine{read: &c.read}
	defer line.clear()

	passed := rule.Observation{Sighting: rule.Ready}
	for _, check := range checks {
		err := c.loop(since, check, seen, line).Run(ctx, func(ctx context.Context) error { return c.tryInWait(ctx, check) })
		seen = rule.Observation{}
		if over, ok := errors.AsType[waitIsOver](err); ok {
			return over.seen, nil
		}
		timeout, timedOut := errors.AsType[*wait.Timeout](err)
		switch {
		case err == nil:
			continue
		case !timedOut && isInterrupted(running):
			return seen, fmt.Errorf("interrupted while waiting for %s: %w", check.What, err)
		case !timedOut:
			return seen, err
		}

		facts := c.read.Facts
		facts.Object = rule.Observation{Sighting: timeout.Saw, Reason: timeout.Reason}
		switch rule.AtTimeout(facts, len(checks) == 1) {
		case rule.UseFallback:
			return facts.Object, nil
		case rule.Fail:
			return seen, c.timedOut(running, check.What, timeout.Reason)
		}
		passed.Reason = timeout.Reason
	}
	return passed, nil
}

// isInterrupted reports whether ctx has ended with no cause of its own. If another read has failed, that is the cause.
func isInterrupted(ctx context.Context) bool {
	return ctx.Err() != nil && errors.Is(context.Cause(ctx), ctx.Err())
}

// loop returns the one that repeats a check. seen is what a try of it has found already, if anything.
func (c *checker) loop(since time.Time, check Check, seen rule.Observation, line *statusLine) wait.Loop {
	w := c.read.Waiting
	isMetered := w.IsMetered && !c.plan.VirtualTime
	loop := wait.Loop{
		Since: since, Timeout: w.Limit.timeout, Reason: seen.Reason, Virtual: c.plan.VirtualTime, Crowd: w.Crowd, Status: line.show,
		Pace: wait.Pace{Every: w.Every, Slows: isMetered, Metered: isMetered && check.Asks.isProviders()},
	}
	// A look at the deadline has the last word, unless the first look has only just given up.
	if seen.Sighting != rule.Unsure || time.Since(since) <= w.Limit.timeout {
		loop.Last = func(ctx context.Context) error { return c.tryWithin(ctx, check, w.Limit.last(check.Asks)) }
	}
	return loop
}

// tryInWait is one turn of the loop.
func (c *checker) tryInWait(ctx context.Context, check Check) error {
	err := c.try(ctx, check.Try, c.plan.MayWatch)
	// With no clock for it to run beside, the guard takes a turn after each try.
	if err != nil && c.read.Guard != nil && c.plan.VirtualTime {
		if failure := c.tryGuard(ctx, false); wait.Saw(failure) == rule.Unseen {
			return failure
		}
	}
	return c.unlessWaitIsOver(err)
}

// startGuard runs the request's guard beside a wait. The context that it returns ends with whatever the guard finds.
func (c *checker) startGuard(running context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(running)
	var guard sync.WaitGroup
	if c.read.Guard != nil && !c.plan.VirtualTime {
		guard.Go(func() {
			found := wait.Loop{Crowd: c.read.Waiting.Crowd}.Run(ctx, func(ctx context.Context) error { return c.tryGuard(ctx, true) })
			cancel(found)
		})
	}
	return ctx, func() {
		cancel(nil)
		guard.Wait()
	}
}

// tryGuard returns a *wait.NotYet, or else the error that is to end the wait.
func (c *checker) tryGuard(ctx context.Context, mayBlock bool) error {
	err := c.try(ctx, c.read.Guard, mayBlock)
	if wait.Saw(err) == rule.GivenUp {
		return c.unlessWaitIsOver(err)
	}
	return err
}

// waitIsOver ends a wait with an observation that is not Ready, as a miss does where a stored value stands in for the object.
type waitIsOver struct{ seen rule.Observation }

func (w waitIsOver) Error() string { return w.seen.Reason }

// unlessWaitIsOver returns the result of a try, unless that is a "not yet" which package rule would no longer wait out.
func (c *checker) unlessWaitIsOver(result error) error {
	facts := c.read.Facts
	facts.Object, _ = wait.Observe(result)
	if result != nil && facts.Object.Sighting != rule.Unseen && rule.Decide(facts).Action != rule.Wait {
		return waitIsOver{facts.Object}
	}
	return result
}

// statusLine is a wait's line in the CLI's display. It goes when the wait ends.
type statusLine struct {
	read  *read
	shown bool
}

func (l *statusLine) show(elapsed time.Duration, reason string) {
	l.shown = true
	r := l.read
	r.Waiting.Show(fmt.Sprintf("%s: waiting, %v of %v: %s", r.Label, elapsed.Round(time.Second), r.Waiting.Limit.timeout, r.line(reason)))
}

func (l *statusLine) clear() {
	if l.shown {
		l.read.Waiting.Show("")
	}
}
