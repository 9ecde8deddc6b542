package reader

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// wait repeats each of the steps in turn until it passes. seen is what the first check made of the first of them. It returns
// the observation that ended the wait, which is Ready unless package rule has another use for it, or else an error.
// A Ready one has a reason if a check never passed, and the read is to have the last word.
func (q search) wait(since time.Time, steps []step, seen rule.Observation) (rule.Observation, error) {
	ctx, stop := context.WithCancelCause(q.run.Waits)
	var guard sync.WaitGroup
	defer guard.Wait()
	defer stop(nil)
	defer q.run.Waiting(q.ctx)()
	guarded := q.settings.Guard != nil && q.checks.Producers
	if guarded && !q.checks.VirtualTime {
		guard.Go(func() {
			stop(wait.Loop{Crowd: &q.run.Crowd}.Run(ctx, func(ctx context.Context) error { return q.guard(ctx, true) }))
		})
	}
	line := &statusLine{search: q}
	defer line.clear()

	passed := rule.Observation{Sighting: rule.Ready}
	isMetered := q.dialect().IsMetered() && !q.checks.VirtualTime
	for _, s := range steps {
		loop := wait.Loop{
			Since: since, Timeout: q.limit.timeout, Reason: seen.Reason, Virtual: q.checks.VirtualTime, Crowd: &q.run.Crowd, Status: line.show,
			Pace: wait.Pace{Every: q.settings.Every, Slows: isMetered, Metered: isMetered && s.asksProvider},
			Last: func(ctx context.Context) error { return q.once(ctx, s, q.limit.last(s)) },
		}
		if seen.Sighting == rule.Unsure && time.Since(since) > q.limit.timeout {
			loop.Last = nil // The first check has only just given up.
		}
		seen = rule.Observation{}
		err := loop.Run(ctx, func(ctx context.Context) error {
			err := q.try(ctx, s, q.checks.MayWatch)
			// With no clock for it to run beside, the guard takes a turn after each try.
			if guarded && q.checks.VirtualTime && err != nil {
				if failure := q.guard(ctx, false); wait.Saw(failure) == rule.Unseen {
					return failure
				}
			}
			return q.unlessWaitIsOver(err)
		})
		if over, ok := errors.AsType[waitIsOver](err); ok {
			return over.seen, nil
		}
		timeout, timedOut := errors.AsType[*wait.Timeout](err)
		switch {
		case err == nil:
			continue
		case !timedOut && q.ctx.Context().Err() != nil:
			return seen, fmt.Errorf("interrupted while waiting for %s: %w", s.what, err)
		case !timedOut:
			return seen, err
		}
		f := q.facts
		f.Object = rule.Observation{Sighting: timeout.Saw, Reason: timeout.Reason}
		switch rule.AtTimeout(f, len(steps) == 1) {
		case rule.UseFallback:
			return f.Object, nil
		case rule.Fail:
			return seen, q.timedOut(s.what, timeout.Reason)
		}
		passed.Reason = timeout.Reason
	}
	return passed, nil
}

// guard tries the request's guard once. It returns a *wait.NotYet, or else the error that is to end the wait.
func (q search) guard(ctx context.Context, block bool) error {
	err := q.try(ctx, q.stepOf(q.settings.Guard), block)
	if wait.Saw(err) == rule.GivenUp {
		return q.unlessWaitIsOver(err)
	}
	return err
}

// waitIsOver ends a wait with an observation that is not Ready, as a miss does for a Keep that has a stored value.
type waitIsOver struct{ seen rule.Observation }

func (w waitIsOver) Error() string { return w.seen.Reason }

// unlessWaitIsOver returns the result of a try, unless that is a "not yet" which package rule would no longer wait out.
func (q search) unlessWaitIsOver(result error) error {
	f := q.facts
	f.Object, _ = wait.Observe(result)
	if result != nil && f.Object.Sighting != rule.Unseen && rule.Decide(f).Action != rule.Wait {
		return waitIsOver{f.Object}
	}
	return result
}

// timedOut is the error of a wait that has run out of time.
func (q search) timedOut(what, reason string) error {
	var b strings.Builder
	fmt.Fprintf(&b, "timed out after %v waiting for %s\n  last reason: %s%s\n", q.limit.timeout, what, q.line(reason), q.explanation(reason))
	if len(q.facts.Upstreams) > 0 {
		fmt.Fprintf(&b, "  it follows %s\n", rule.Names(q.facts.Upstreams))
	}
	knob := "read.Wait"
	if q.limit.capped {
		knob = maxWaitVariable
	}
	verb := "makes"
	if q.facts.OnMiss == rule.MissIsDone {
		verb = "deletes"
	}
	return fmt.Errorf("%s  check what %s it, or raise %s", b.String(), verb, knob)
}

// statusLine is a wait's ephemeral line in the CLI's display.
type statusLine struct {
	search search
	shown  bool
}

func (l *statusLine) show(elapsed time.Duration, reason string) {
	l.shown = true
	l.log(fmt.Sprintf("%s: waiting, %v of %v: %s", l.search, elapsed.Round(time.Second), l.search.limit.timeout, l.search.line(reason)))
}

func (l *statusLine) clear() {
	if l.shown {
		l.log("")
	}
}

func (l *statusLine) log(text string) {
	_ = l.search.ctx.Log.Info(text, &pulumi.LogArgs{Resource: l.search.row, Ephemeral: true})
}
