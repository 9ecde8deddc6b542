package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/wait"
)

const (
	maxWaitVariable = "READAFTER_MAX_WAIT"
	defaultTimeout  = 10 * time.Minute
	// lookTime is the least that our own first look gets, so that a short wait
	// cannot fail an object that is there while its provider starts.
	lookTime = time.Minute
	// previewTime is what a user's condition gets in a preview.
	previewTime = 10 * time.Second
)

// limit is how long a call may wait.
type limit struct {
	since   time.Time
	timeout time.Duration
	capped  bool
}

func newLimit(asked time.Duration) (limit, error) {
	l := limit{timeout: cmp.Or(asked, defaultTimeout)}
	text := strings.TrimSpace(os.Getenv(maxWaitVariable))
	if text == "" {
		return l, nil
	}
	most, err := time.ParseDuration(text)
	if err != nil || most <= 0 {
		return l, fmt.Errorf("%s is %s: set it to a duration such as 30s, or unset it", maxWaitVariable, redact.Quote(text))
	}
	l.timeout, l.capped = min(most, l.timeout), most < l.timeout
	return l, nil
}

// step is one thing that must hold before the read. A call's steps are tried in order.
type step struct {
	// what completes "waiting for".
	what string
	try  func(ctx context.Context, block bool) error
	// patience is set on a step that runs a user's code, which cannot be told not
	// to block. An up runs it only inside the wait, and a preview for this long.
	patience time.Duration
}

// userSteps are the user's conditions. Mocks have no world for them to look at.
func (c *call) userSteps() []step {
	if !c.world.real() {
		return nil
	}
	var steps []step
	for _, condition := range c.settings.Conditions {
		steps = append(steps, step{"its read.Until condition", func(ctx context.Context, _ bool) error {
			return condition(ctx, c.target)
		}, min(previewTime, c.limit.timeout)})
	}
	return steps
}

// try runs one step, sorts its error into "not yet" and final, and keeps secrets out of it.
func (c *call) try(ctx context.Context, s step, block bool) error {
	secret := len(c.secrets) > 0
	return redact.Call(secret, func() error {
		err := s.try(ctx, block)
		if err == nil || errors.Is(err, wait.ErrMissing) {
			return err
		}
		reason := err.Error()
		if notYet, ok := errors.AsType[*wait.NotYet](err); ok {
			reason = notYet.Reason
		} else if !slices.ContainsFunc(c.settings.RetryIf, func(retry func(error) bool) bool { return retry(err) }) {
			if secret {
				return redact.Error(err, c.secrets)
			}
			return err
		}
		if secret {
			reason = redact.Text(reason, c.secrets)
		}
		return &wait.NotYet{Reason: cmp.Or(redact.Line(reason), "not ready")}
	})
}

// look tries the steps once, and records what it saw. The clock starts here.
func (c *call) look() error {
	c.limit.since = time.Now()
	for _, s := range c.steps {
		if s.patience > 0 && !c.facts.Preview && c.facts.Waits {
			c.facts.Object = rule.Unready
			return nil
		}
		patience := cmp.Or(s.patience, max(lookTime, c.limit.timeout))
		silent := wait.NotYetf("no answer in %v", patience)
		ctx, cancel := context.WithTimeoutCause(c.ctx.Context(), patience, silent)
		err := wait.Try(ctx, func(ctx context.Context) error { return c.try(ctx, s, false) })
		cancel()
		if notYet, ok := errors.AsType[*wait.NotYet](err); ok {
			c.facts.Object, c.facts.Reason = rule.Unready, notYet.Reason
			if errors.Is(err, wait.ErrMissing) {
				c.facts.Object = rule.Missing
			}
			return nil
		}
		if err != nil {
			return err
		}
		c.steps = c.steps[1:]
	}
	c.facts.Object = rule.Ready
	return nil
}

// wait repeats the steps that look did not pass, until each has.
func (c *call) wait(reason string) error {
	ctx, stop := context.WithCancelCause(c.run.Waits)
	var guards sync.WaitGroup
	defer guards.Wait()
	defer stop(nil)
	crowd := &c.run.Crowd
	for _, guard := range c.settings.Guards {
		if !c.world.real() {
			break
		}
		guards.Go(func() {
			stop(wait.Loop{Crowd: crowd}.Run(ctx, func(ctx context.Context) error { return guard.Run(ctx, c.target, true) }))
		})
	}

	line := c.statusLine()
	defer line.clear()
	for _, s := range c.steps {
		err := wait.Loop{
			Since: c.limit.since, Timeout: c.limit.timeout, Reason: reason,
			Virtual: !c.world.real(), Crowd: crowd, Status: line.show,
		}.Run(ctx, func(ctx context.Context) error { return c.try(ctx, s, true) })
		if timeout, ok := errors.AsType[*wait.Timeout](err); ok {
			return c.timedOut(s.what, timeout.Reason)
		}
		if err != nil && c.ctx.Context().Err() != nil {
			return fmt.Errorf("interrupted while waiting for %s: %w", s.what, err)
		}
		if err != nil {
			return err
		}
		reason = ""
	}
	return nil
}

func (c *call) timedOut(what, reason string) error {
	var b strings.Builder
	fmt.Fprintf(&b, "timed out after %v waiting for %s\n  last reason: %s\n", c.limit.timeout, what, redact.Line(reason))
	if len(c.facts.Upstreams) > 0 {
		fmt.Fprintf(&b, "  it follows %s\n", rule.Names(c.facts.Upstreams))
	}
	knob := "read.Wait"
	if c.limit.capped {
		knob = maxWaitVariable
	}
	return fmt.Errorf("%s  check what makes it, or raise %s", b.String(), knob)
}

// statusLine is a wait's ephemeral line in the CLI's display.
type statusLine struct {
	call  *call
	row   pulumi.Resource
	shown bool
}

// statusLine puts the line in the row that the read will have. The read itself
// cannot serve, because a log call waits for its URN.
func (c *call) statusLine() *statusLine {
	line := &statusLine{call: c}
	if c.target.Type == "" {
		return line
	}
	var parentType tokens.Type
	if parent, err := sdk.URN(c.ctx.Context(), c.opts.All.Parent); err == nil {
		parentType = parent.QualifiedType()
	}
	line.row = sdk.ByURN(resource.NewURN(tokens.QName(c.ctx.Stack()), tokens.PackageName(c.ctx.Project()),
		parentType, tokens.Type(c.target.Type), c.name))
	return line
}

func (l *statusLine) show(elapsed time.Duration, reason string) {
	l.shown = true
	l.log(fmt.Sprintf("%s: waiting, %v of %v: %s", l.call, elapsed.Round(time.Second), l.call.limit.timeout, redact.Line(reason)))
}

func (l *statusLine) clear() {
	if l.shown {
		l.log("")
	}
}

func (l *statusLine) log(text string) {
	_ = l.call.ctx.Log.Info(text, &pulumi.LogArgs{Resource: l.row, Ephemeral: true})
}
