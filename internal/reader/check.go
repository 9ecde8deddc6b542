package reader

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/readafter/readafter/internal/absence"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// checkList is the checks that must pass before a read, in order.
type checkList struct {
	all []Check
	// found is the ID that the source's check gave when it last passed. It is nil if the list has no such check.
	found *atomic.Pointer[string]
}

func (l checkList) foundID() string {
	if l.found == nil || l.found.Load() == nil {
		return ""
	}
	return *l.found.Load()
}

// checks returns those of the request that package rule wants to be made.
func (r *read) checks() checkList {
	list := checkList{found: new(atomic.Pointer[string])}
	source := r.Source
	var ofSource []Check
	switch rule.PlanChecks(r.Facts).Object {
	case rule.NoCheck:
	case rule.Unanswerable:
		ofSource = []Check{{What: r.Awaits, Try: func(context.Context, Look) error { return wait.ErrInconclusive }}}
	case rule.AskSource:
		ofSource = []Check{{What: r.Awaits, Asks: r.Asks, Try: func(ctx context.Context, look Look) error {
			id, err := source.Check(ctx, look)
			if err == nil {
				list.found.Store(&id)
			}
			return err
		}}}
	}
	list.all = slices.Concat(r.Before, ofSource, r.After)
	for i, check := range list.all {
		if check.Asks.isUsers() {
			list.all[i].Try = oneAtATime(check.Try)
		}
	}
	return list
}

// oneAtATime keeps a user's code from being called again while an earlier call, which has outlived its context, still runs.
func oneAtATime(try func(context.Context, Look) error) func(context.Context, Look) error {
	turn := make(chan struct{}, 1)
	return func(ctx context.Context, look Look) error {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
			return redact.Usable(try(ctx, look))
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// checker runs the checks of one read. It has a copy of the read that never changes, because a try may be left running.
type checker struct {
	read read
	list checkList
	plan rule.Checks
}

func (r *read) checker(list checkList) *checker {
	return &checker{read: *r, list: list, plan: rule.PlanChecks(r.Facts)}
}

func (c *checker) look(mayBlock bool) Look {
	return Look{
		ID: cmp.Or(c.read.Label.ID, c.list.foundID()), Upstreams: c.read.Facts.Upstreams, UpstreamSecrets: c.read.upstreamSecrets,
		MayBlock: mayBlock, ConfirmMiss: c.plan.ConfirmMiss,
	}
}

// faultPauses come before a check that met a fault is made again, where no wait will repeat it.
var faultPauses = []time.Duration{200 * time.Millisecond, time.Second}

// checkOnce tries the checks until one does not pass. It returns what that one saw, and the checks from it on.
func (c *checker) checkOnce(ctx context.Context, checks []Check) (rule.Observation, []Check, error) {
	for i, check := range checks {
		if check.Asks.isUsers() && c.plan.WaitFollows {
			return rule.Observation{Sighting: rule.Unready}, checks[i:], nil
		}
		start, patience := time.Now(), c.read.Waiting.Limit.first(check.Asks, c.plan.WaitFollows)
		seen, err := wait.Observe(c.tryWithin(ctx, check, patience))
		for _, pause := range faultPauses {
			if seen.Sighting == rule.Unsure && !c.plan.WaitFollows && time.Since(start) < leastTime {
				time.Sleep(pause)
				seen, err = wait.Observe(c.tryWithin(ctx, check, patience))
			}
		}
		if seen.Sighting != rule.Ready {
			return seen, checks[i:], err
		}
	}
	return rule.Observation{Sighting: rule.Ready}, nil, nil
}

// tryWithin tries a check without letting it block, for at most patience. If there is no
// answer by then, the read cannot tell, unless the answerer is one that may itself be waiting.
func (c *checker) tryWithin(ctx context.Context, check Check, patience time.Duration) error {
	err := wait.Look(ctx, patience, func(ctx context.Context) error { return c.try(ctx, check.Try, false) })
	switch {
	case !errors.Is(err, wait.ErrSilent):
		return err
	case check.Asks.mayWaitItself():
		return &wait.NotYet{Reason: err.Error(), Silent: true}
	}
	return &wait.NotYet{Reason: err.Error(), Saw: rule.Unsure, Silent: true}
}

// try makes one try. It returns nil, a *wait.NotYet or a final error, as package rule sorts the result, with no secret in its text.
func (c *checker) try(ctx context.Context, try func(context.Context, Look) error, mayBlock bool) error {
	// The user's code may hold a secret input, so then the text of its panic is withheld.
	return redact.Call(len(c.read.Secrets) > 0, func() error {
		seen, final := wait.Observe(try(ctx, c.look(mayBlock)))
		if final != nil {
			seen.Reason = final.Error()
		}
		worded, _ := errors.AsType[absence.Error](final)
		isNamedBy := func(tests []func(error) bool) func() bool {
			return func() bool {
				err := cmp.Or(worded.Err, final, errors.New(seen.Reason))
				return slices.ContainsFunc(tests, func(names func(error) bool) bool { return names(err) })
			}
		}
		evidence := rule.TryEvidence{
			Saw: seen.Sighting, IsProviders: worded.Err != nil, Wording: worded.Wording, LacksState: worded.LacksState,
			RetryIf: isNamedBy(c.read.Waiting.RetryIf), AbsentIf: isNamedBy(c.read.AbsentIf),
		}
		sighting := rule.AfterTry(c.read.Facts, evidence)
		switch sighting {
		case rule.Ready:
			return nil
		case rule.Unseen:
			return withAdvice(c.read.mask(final), rule.AdviceOnError(c.read.Facts, evidence))
		}
		return &wait.NotYet{Reason: cmp.Or(c.read.line(seen.Reason), "not ready"), Saw: sighting}
	})
}
