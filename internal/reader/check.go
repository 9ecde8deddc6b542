package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// step is one check that must pass before the read. A request's steps are tried in order.
type step struct {
	// what completes "waiting for".
	what string
	// try returns nil, a *wait.NotYet or a final error. If it is told to, it may block until the object changes.
	try func(ctx context.Context, block bool) error
	// patience is set on a step that runs a user's code, which cannot be told not
	// to block. An up runs it only inside the wait, and a preview for this long.
	patience time.Duration
	// asksProvider is true if each try is a request to the provider.
	asksProvider bool
	// mayWaitItself is true if no answer is no fault: a user's code may watch, and a provider may repeat a lookup.
	mayWaitItself bool
}

// userStep is the step that runs a user's code. It makes one call at a time, even if one outlives its context.
func userStep(what string, patience time.Duration, f func(context.Context) error) step {
	turn := make(chan struct{}, 1)
	return step{what: what, patience: patience, mayWaitItself: true, try: func(ctx context.Context, _ bool) error {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
			return redact.Usable(f(ctx))
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
}

// search is the checking and waiting of one request.
type search struct {
	request
	facts  rule.Facts
	checks rule.Checks
	target option.Target
	// found is the ID of the object that last passed a check.
	found *atomic.Value
	// row is where the CLI shows the read, or nil.
	row pulumi.Resource
	// secrets are the values that no message may show.
	secrets []any
	// secretInput is true if the user's code may hold a secret, so that the text of its panic is withheld.
	secretInput bool
	// retries, if set, says which of the provider's errors are a miss, or a fault that may pass.
	retries func(error) rule.Sighting
}

// search returns the search for the object with the given ID, which is "" if there is none.
func (r request) search(s situation, id string) (q search, err error) {
	q = search{
		request: r, facts: s.facts, checks: rule.PlanChecks(s.facts), secretInput: len(s.secrets) > 0, found: new(atomic.Value),
		target: option.Target{
			Kind: r.kind, WaitsForObject: r.settings.WaitsForObject, Token: r.token, Type: r.objectType, ID: id, Provider: s.provider.Resource, Pulumi: r.ctx,
			Upstreams: s.facts.Upstreams, MissHasMeaning: r.kind != rule.Get, ScriptOf: r.world.scripts(),
		},
	}
	q.target.Found = func(id string) { q.found.Store(id) }
	q.secrets, err = r.secretsOf(s)
	return q, err
}

func (q search) String() string { return q.label(q.target.ID) }

// id is the object's ID, even if a selector stands for that.
func (q search) id() string {
	found, _ := q.found.Load().(string)
	return cmp.Or(q.target.ID, found)
}

// stepOf returns the step that runs one of our own checks.
func (q search) stepOf(check *option.Check) step {
	return step{what: check.What, try: func(ctx context.Context, block bool) error { return check.Run(ctx, q.target, block) }}
}

// producers returns the step that waits for what makes the object, if the request names that.
func (q search) producers() []step {
	if q.settings.Producers == nil || !q.checks.Producers {
		return nil
	}
	return []step{q.stepOf(q.settings.Producers)}
}

// explainTime is the most that a failed request spends on finding the cause.
const explainTime = 10 * time.Second

// explanation returns what the request's own checks can say about a failure, with a line break
// before each line. It leaves out those that repeat reason.
func (q search) explanation(reason string) (text string) {
	ctx, cancel := context.WithTimeout(q.ctx.Context(), explainTime)
	defer cancel()
	for _, check := range []*option.Check{q.settings.Ready, q.settings.Producers} {
		if check == nil || check.Explain == nil {
			continue
		}
		for _, line := range check.Explain(ctx, q.target) {
			line = q.line(line)
			if !repeats(line, reason) {
				text += "\n  " + line
			}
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

// conditions are the steps that the user gave in read.Until.
func (q search) conditions() (steps []step) {
	if !q.checks.Conditions {
		return nil
	}
	for _, condition := range q.settings.Conditions {
		steps = append(steps, userStep("its read.Until condition", min(userTime, q.limit.timeout), func(ctx context.Context) error {
			t := q.target
			t.ID = q.id()
			return condition(ctx, t)
		}))
	}
	return steps
}

// resolve checks and waits for as long as package rule says so. It returns the verdict that follows, and the facts behind that.
func (q search) resolve(steps []step) (rule.Verdict, rule.Facts, error) {
	f, since := q.facts, time.Now()
	f.HasChecks = len(steps) > 0
	for {
		v, err := q.decide(q.String(), &f)
		switch {
		case err == nil && v.Action == rule.Check:
			f.Object, steps, err = q.checkOnce(steps)
		case err == nil && v.Action == rule.Wait:
			f.Object, err = q.wait(since, steps, f.Object)
		case err != nil && f.Object.Sighting == rule.GivenUp:
			err = fmt.Errorf("%w%s\n  fix that, and run the up again", err, q.explanation(v.Reason))
		default:
			q.world.decided(q.name, v.Action)
			return v, f, err
		}
		if err != nil {
			return rule.Verdict{}, f, err
		}
	}
}

// faultPauses come before a check that met a fault is made again, where no wait will repeat it.
var faultPauses = []time.Duration{200 * time.Millisecond, time.Second}

// checkOnce tries the steps until one does not pass. It returns what that one saw, and the steps from it on.
func (q search) checkOnce(steps []step) (rule.Observation, []step, error) {
	waitFollows := q.checks.WaitFollows
	for i, s := range steps {
		if s.patience > 0 && waitFollows {
			return rule.Observation{Sighting: rule.Unready}, steps[i:], nil
		}
		start, patience := time.Now(), q.limit.first(s, waitFollows)
		seen, err := wait.Observe(q.once(q.run.Waits, s, patience))
		for _, pause := range faultPauses {
			if seen.Sighting == rule.Unsure && !waitFollows && time.Since(start) < leastTime {
				time.Sleep(pause)
				seen, err = wait.Observe(q.once(q.run.Waits, s, patience))
			}
		}
		if seen.Sighting != rule.Ready {
			return seen, steps[i:], err
		}
	}
	return rule.Observation{Sighting: rule.Ready}, nil, nil
}

// once tries a step without blocking, for at most patience. If there is no answer
// by then, the request cannot tell, unless the step is one that may itself be waiting.
func (q search) once(ctx context.Context, s step, patience time.Duration) error {
	err := wait.Look(ctx, patience, func(ctx context.Context) error { return q.try(ctx, s, false) })
	switch {
	case !errors.Is(err, wait.ErrSilent):
		return err
	case s.mayWaitItself:
		return &wait.NotYet{Reason: err.Error(), Silent: true}
	}
	return &wait.NotYet{Reason: err.Error(), Saw: rule.Unsure, Silent: true}
}

// try runs one step, sorts its error into "not yet" and final, and keeps secrets out of it.
func (q search) try(ctx context.Context, s step, block bool) error {
	return redact.Call(q.secretInput, func() error {
		err := s.try(ctx, block)
		seen, final := wait.Observe(err)
		if final != nil {
			seen.Reason = final.Error()
		}
		named := func(retry func(error) bool) bool { return retry(cmp.Or(final, errors.New(seen.Reason))) }
		switch {
		case (final != nil || seen.Sighting == rule.Unsure || seen.Sighting == rule.GivenUp) && slices.ContainsFunc(q.settings.RetryIf, named):
			seen.Sighting = rule.Unready
		case final != nil && q.retries != nil && s.asksProvider:
			seen.Sighting = q.retries(final)
		}
		switch seen.Sighting {
		case rule.Ready:
			return nil
		case rule.Unseen:
			return mask(final, q.secrets)
		}
		return &wait.NotYet{Reason: cmp.Or(q.line(seen.Reason), "not ready"), Saw: seen.Sighting}
	})
}

// line makes a reason fit to print.
func (q search) line(reason string) string {
	if len(q.secrets) > 0 {
		reason = redact.Text(reason, q.secrets)
	}
	return redact.Line(reason)
}
