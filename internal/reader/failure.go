package reader

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
)

// This file words the errors of checks that have not passed.

// refusal is the error of a decision to fail. seen is what the checks had found by then.
func (c *checker) refusal(ctx context.Context, reason string, seen rule.Observation) error {
	if seen.Sighting != rule.GivenUp {
		return errors.New(reason)
	}
	return fmt.Errorf("%s%s\n  fix that, and run the up again%s", reason, c.explanation(ctx, reason), c.wayAround())
}

// withAdvice adds lines to an error, unless advice is "".
func withAdvice(err error, advice string) error {
	if advice == "" {
		return err
	}
	return fmt.Errorf("%w\n  %s", err, advice)
}

// timedOut is the error of a wait that has run out of time.
func (c *checker) timedOut(ctx context.Context, what, reason string) error {
	limit, facts := c.read.Waiting.Limit, c.read.Facts
	var b strings.Builder
	fmt.Fprintf(&b, "timed out after %v waiting for %s\n  last reason: %s%s\n", limit.timeout, what, c.read.line(reason), c.explanation(ctx, reason))
	if len(facts.Upstreams) > 0 {
		fmt.Fprintf(&b, "  it follows %s\n", rule.Names(facts.Upstreams))
	}
	knob := "read.Wait"
	if limit.capped {
		knob = maxWaitVariable
	}
	verb := "makes"
	if facts.OnMiss == rule.MissIsDone {
		verb = "deletes"
	}
	return fmt.Errorf("%s  check what %s it, or raise %s%s", b.String(), verb, knob, c.wayAround())
}

var needsNoQuotes = regexp.MustCompile(`^[\w./:-]+$`)

// wayAround is a line for the user whose up is aimed at something else. A program cannot ask whether it is, short of failing.
func (c *checker) wayAround() string {
	if !rule.CanBeLeftOut(c.read.Facts) {
		return ""
	}
	name := redact.Line(c.read.Label.Name)
	if !needsNoQuotes.MatchString(name) {
		name = "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return fmt.Sprintf("\n  an up with --target can do without this read: set %s=%s", rule.LeaveOutVariable, name)
}

// explainTime is the most that a failed request spends on finding the cause.
const explainTime = 10 * time.Second

// explanation returns what the request can say about a failure, with a line break before each line. It leaves out those that repeat reason.
func (c *checker) explanation(ctx context.Context, reason string) (text string) {
	if c.read.Explain == nil {
		return ""
	}
	// Another read may fail at the same moment, and so end ctx. This one still has its say.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), explainTime)
	defer cancel()
	for _, line := range c.read.Explain(ctx, c.look(false)) {
		line = c.read.line(line)
		if !repeats(line, reason) {
			text += "\n  " + line
		}
	}
	return text
}

// repeats reports whether a line of an explanation ends in a message that reason has already.
func repeats(line, reason string) bool {
	_, afterName, named := strings.Cut(line, ": ")
	message := line[strings.LastIndex(line, ": ")+1:]
	isSentence := len(strings.Fields(message)) > 2
	return named && (strings.Contains(reason, afterName) || isSentence && strings.Contains(reason, message))
}
