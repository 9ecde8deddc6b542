package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// step is one thing that must hold before the read. A request's steps are tried in order.
type step struct {
	// what completes "waiting for".
	what string
	try  func(ctx context.Context, block bool) error
	// patience is set on a step that runs a user's code, which cannot be told not
	// to block. An up runs it only inside the wait, and a preview for this long.
	patience time.Duration
}

// userStep runs f, one call at a time even if one outlives its context.
func userStep(what string, patience time.Duration, f func(context.Context) error) step {
	turn := make(chan struct{}, 1)
	return step{what, func(ctx context.Context, _ bool) error {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
			return f(ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	}, patience}
}

// search is the looking and waiting of one request.
type search struct {
	request
	facts  rule.Facts
	target option.Target
	// found is the ID of the object that last passed a check.
	found *atomic.Value
	// row is where the CLI shows the read, or nil.
	row pulumi.Resource
	// secrets are values that no message may show, and opaque is true if the user's code may hold one.
	secrets []any
	opaque  bool
	// retries, if set, names the errors that mean "not yet" when the user has named none.
	retries func(error) rule.Sighting
}

func (r request) search(s situation, id string) search {
	q := search{
		request: r, facts: s.facts, secrets: slices.Clip(s.secrets), opaque: len(s.secrets) > 0,
		target: option.Target{Type: r.token, ID: id, Provider: s.provider.Resource, Pulumi: r.ctx},
	}
	q.found = new(atomic.Value)
	q.target.Found = func(id string) { q.found.Store(id) }
	q.target.Warn = func(text string) { q.world.warn(fmt.Sprintf("%s: %s", q, q.line(text)), nil) }
	// A check quotes the object, and a controller's message may quote what it was given.
	if len(r.settings.Ready)+len(r.settings.Guards) > 0 {
		for _, u := range s.facts.Upstreams {
			for _, secret := range value.Secrets(r.world.outputs(u)) {
				if len(secret) >= shortestSecret {
					q.secrets = append(q.secrets, secret)
				}
			}
		}
	}
	return q
}

// shortestSecret is the least that is masked of an upstream's secrets. To mask "1" everywhere would give it away.
const shortestSecret = 4

func (q search) String() string { return q.label(q.target.ID) }

// id is the object's ID, even if a selector stands for that.
func (q search) id() string {
	found, _ := q.found.Load().(string)
	return cmp.Or(q.target.ID, found)
}

// sources are the steps that let what makes the object catch up. That may change it, so each tries the earlier steps again.
func (q search) sources(earlier []step) (steps []step) {
	if q.facts.Preview || !q.world.real() {
		return nil
	}
	for _, source := range q.settings.Sources {
		var held atomic.Bool
		steps = append(steps, step{what: source.What, try: func(ctx context.Context, _ bool) error {
			lagging := source.Run(ctx, q.target, false)
			if lagging != nil && !wait.IsLagging(lagging) || lagging == nil && !held.Load() {
				return lagging
			}
			held.Store(true)
			for _, s := range earlier {
				if err := s.try(ctx, false); err != nil && !wait.IsLagging(err) {
					return err
				}
			}
			return lagging
		}})
	}
	return steps
}

// conditions are the user's own steps. Mocks have no world for them to look at.
func (q search) conditions() (steps []step) {
	for _, condition := range q.settings.Conditions {
		if q.world.real() {
			steps = append(steps, userStep("its read.Until condition", min(userTime, q.limit.timeout),
				func(ctx context.Context) error {
					t := q.target
					t.ID = q.id()
					return condition(ctx, t)
				}))
		}
	}
	return steps
}

// resolve takes the request to rule.Read, rule.Defer, rule.UseFallback or rule.Omit, looking and waiting on the way.
func (q search) resolve(steps []step) (rule.Verdict, rule.Observation, error) {
	f, since := q.facts, time.Now()
	f.Looks = len(steps) > 0
	v, err := decide(q.world, q.String(), f)
	if err == nil && v.Action == rule.Look {
		if f.Object, steps, err = q.look(steps); err == nil {
			v, err = decide(q.world, q.String(), f)
		}
	}
	if err == nil && v.Action == rule.Wait {
		if f.Object, err = q.wait(since, steps, f.Object); err == nil {
			v, err = decide(q.world, q.String(), f)
		}
	}
	q.world.decided(q.name, v.Action)
	return v, f.Object, err
}

// secondThoughts are the pauses before a look that met a fault is made again, where no wait will do that.
var secondThoughts = []time.Duration{200 * time.Millisecond, time.Second}

// look tries each step once, and returns what it saw and the steps that have not passed.
func (q search) look(steps []step) (rule.Observation, []step, error) {
	waitFollows := q.facts.Waits && !q.facts.Preview
	for i, s := range steps {
		if s.patience > 0 && waitFollows {
			return rule.Observation{Sighting: rule.Unready}, steps[i:], nil
		}
		start, patience := time.Now(), q.limit.first(s, waitFollows)
		seen, err := wait.Observe(q.once(q.run.Waits, s, patience))
		for _, pause := range secondThoughts {
			if seen.Sighting == rule.Unsure && !waitFollows && time.Since(start) < leastTime {
				time.Sleep(pause)
				seen, err = wait.Observe(q.once(q.run.Waits, s, patience))
			}
		}
		if !seen.Sighting.Passes(q.facts.Preview) {
			return seen, steps[i:], err
		}
	}
	return rule.Observation{Sighting: rule.Ready}, nil, nil
}

// once tries a step without blocking. A user's code that does not answer is taken to be watching.
func (q search) once(ctx context.Context, s step, patience time.Duration) error {
	err := wait.Look(ctx, patience, func(ctx context.Context) error { return q.try(ctx, s, false) })
	switch {
	case !errors.Is(err, wait.ErrSilent):
		return err
	case s.patience > 0:
		return &wait.NotYet{Reason: err.Error(), Silent: true}
	}
	return &wait.NotYet{Reason: err.Error(), Saw: rule.Unsure, Silent: true}
}

// try runs one step, sorts its error into "not yet" and final, and keeps secrets out of it.
func (q search) try(ctx context.Context, s step, block bool) error {
	return redact.Call(q.opaque, func() error {
		err := s.try(ctx, block)
		seen, final := wait.Observe(err)
		if final != nil {
			seen.Reason = final.Error()
		}
		switch named := func(retry func(error) bool) bool { return retry(cmp.Or(final, errors.New(seen.Reason))) }; {
		case (final != nil || seen.Sighting == rule.Unsure) && slices.ContainsFunc(q.settings.RetryIf, named):
			seen.Sighting = rule.Unready
		case final != nil && q.retries != nil:
			seen.Sighting = q.retries(final)
		}
		switch seen.Sighting {
		case rule.Ready:
			return nil
		case rule.Unseen:
			return q.mask(final)
		}
		return &wait.NotYet{Reason: cmp.Or(q.line(seen.Reason), "not ready"), Saw: seen.Sighting}
	})
}

func (q search) mask(err error) error {
	if len(q.secrets) == 0 {
		return err
	}
	return redact.Error(err, q.secrets)
}

// line makes a reason fit to print.
func (q search) line(reason string) string {
	if len(q.secrets) > 0 {
		reason = redact.Text(reason, q.secrets)
	}
	return redact.Line(reason)
}
