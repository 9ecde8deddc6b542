package reader

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// wait repeats each of the steps in turn until it passes. seen is what the first check made of the first of them. It returns
// the observation that ended the wait, which is Ready unless package rule has another use for it, or else an error.
func (q search) wait(since time.Time, steps []step, seen rule.Observation) (rule.Observation, error) {
	ctx, stop := context.WithCancelCause(q.run.Waits)
	guards := &guards{search: q, unready: make(chan struct{})}
	defer guards.running.Wait()
	defer stop(nil)
	defer q.run.Waiting(q.ctx)()
	if q.checks.Producers {
		guards.start(ctx, stop)
	}
	line := &statusLine{search: q}
	defer line.clear()

	grace := wait.Grace
	for _, s := range steps {
		loop := wait.Loop{
			Since: since, Timeout: q.limit.timeout, Reason: seen.Reason, Virtual: q.checks.VirtualTime, Crowd: &q.run.Crowd, Status: line.show,
			Grace: grace,
			Last:  func(ctx context.Context) error { return q.once(ctx, s, q.limit.last(s)) },
		}
		if seen.Reason != "" {
			guards.arm()
		}
		if seen.Sighting == rule.Unsure && time.Since(since) > q.limit.timeout {
			loop.Last = nil // The first check has only just given up.
		}
		seen = rule.Observation{}
		err := loop.Run(ctx, func(ctx context.Context) error {
			err := q.try(ctx, s, q.checks.MayWatch)
			if err != nil {
				guards.arm()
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
			return seen, q.timedOut(s.what, timeout.Reason, guards.notes())
		}
		if timeout.Saw == rule.Lagging {
			q.target.Warn("what is read may be old, because the controller has not caught up: " + timeout.Reason)
			grace = time.Nanosecond // It has had its time.
		}
	}
	return rule.Observation{Sighting: rule.Ready}, nil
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
func (q search) timedOut(what, reason string, notes []string) error {
	var b strings.Builder
	fmt.Fprintf(&b, "timed out after %v waiting for %s\n  last reason: %s\n", q.limit.timeout, what, q.line(reason))
	for _, note := range notes {
		fmt.Fprintf(&b, "  %s\n", note)
	}
	if len(q.facts.Upstreams) > 0 {
		fmt.Fprintf(&b, "  it follows %s\n", rule.Names(q.facts.Upstreams))
	}
	knob := "read.Wait"
	if q.limit.capped {
		knob = maxWaitVariable
	}
	return fmt.Errorf("%s  check what makes it, or raise %s", b.String(), knob)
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
