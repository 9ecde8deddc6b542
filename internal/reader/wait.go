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

// wait repeats the steps that the first look did not pass, until each has, or an object whose value is kept has gone.
func (q search) wait(since time.Time, steps []step, seen rule.Observation) (rule.Observation, error) {
	ctx, stop := context.WithCancelCause(q.run.Waits)
	guards := &guards{search: q, unready: make(chan struct{})}
	defer guards.running.Wait()
	defer stop(nil)
	if q.world.real() {
		defer q.run.Waiting(q.ctx)()
		guards.start(ctx, stop)
	}
	line := &statusLine{search: q}
	defer line.clear()

	grace := wait.Grace
	for _, s := range steps {
		loop := wait.Loop{
			Since: since, Timeout: q.limit.timeout, Reason: seen.Reason, Virtual: !q.world.real(), Crowd: &q.run.Crowd, Status: line.show,
			Grace: grace,
			Last:  func(ctx context.Context) error { return q.once(ctx, s, q.limit.last(s)) },
		}
		if seen.Reason != "" {
			guards.arm()
		}
		if seen.Sighting == rule.Unsure && time.Since(since) > q.limit.timeout {
			loop.Last = nil // The first look has only just given up.
		}
		err := loop.Run(ctx, func(ctx context.Context) error {
			err := q.try(ctx, s, !q.facts.Kept) // A watch would go on through a miss.
			if now, _ := wait.Observe(err); q.facts.Kept && now.Sighting == rule.Missing {
				return errGone
			}
			if err != nil {
				guards.arm()
			}
			return err
		})
		timeout, timedOut := errors.AsType[*wait.Timeout](err)
		switch seen = (rule.Observation{}); {
		case errors.Is(err, errGone), timedOut && timeout.Saw == rule.Missing && q.facts.Kept:
			return rule.Observation{Sighting: rule.Missing}, nil
		case timedOut && timeout.Saw == rule.Inconclusive && len(steps) == 1: // The read has the last word.
		case timedOut && timeout.Saw == rule.Lagging:
			q.target.Warn("what is read may be old, because the controller has not caught up: " + timeout.Reason)
			grace = time.Nanosecond // It has had its time.
		case timedOut:
			return seen, q.timedOut(s.what, timeout.Reason, guards.blind())
		case err != nil && q.ctx.Context().Err() != nil:
			return seen, fmt.Errorf("interrupted while waiting for %s: %w", s.what, err)
		case err != nil:
			return seen, err
		}
	}
	return rule.Observation{Sighting: rule.Ready}, nil
}

var errGone = errors.New("gone")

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
