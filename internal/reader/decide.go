package reader

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/readafter/readafter/internal/rule"
)

// settle decides, and checks or waits for as long as that is the decision. It returns the first verdict that is neither.
func (r *read) settle(ctx context.Context, checks checkList) (rule.Verdict, error) {
	r.Facts.HasChecks = len(checks.all) > 0
	c, left, since := r.checker(checks), checks.all, time.Now()
	for {
		verdict, err := r.decide()
		if err != nil {
			return verdict, err
		}
		switch verdict.Action {
		case rule.Check:
			r.Facts.Object, left, err = c.checkOnce(ctx, left)
		case rule.Wait:
			r.Facts.Object, err = c.wait(ctx, since, left, r.Facts.Object)
		case rule.Fail:
			return verdict, c.refusal(ctx, verdict.Reason, r.Facts.Object)
		default:
			return r.takeFoundID(verdict, checks.foundID())
		}
		if err != nil {
			return verdict, err
		}
	}
}

// decide is rule.Decide. If that asks whether the run is targeted, this finds out, and decides again.
func (r *read) decide() (rule.Verdict, error) {
	verdict := rule.Decide(r.Facts)
	if verdict.Action != rule.AskScope {
		return verdict, nil
	}
	targeted, uncreated, err := r.Stack.IsTargetedRun(errors.New(r.Label.String() + ": " + verdict.Reason))
	if err != nil {
		return verdict, fmt.Errorf("%s\n  whether the run is targeted is not known: %w", verdict.Reason, err)
	}
	r.Facts.Scope = rule.NotTargeted
	if targeted {
		r.Facts.Scope = rule.Targeted
	}
	verdict = rule.Decide(r.Facts)

	// The result will be unknown, so the engine must refuse any target that uses it. An edge to what it left uncreated sees to that.
	if verdict.Action == rule.Omit && rule.Obstacle(r.Facts.Upstreams) == "" {
		obstacle := rule.Upstream{URN: string(uncreated), Label: "a part of what it derives from", State: rule.Absent}
		r.added = append(r.added, obstacle)
		r.Facts.Upstreams = append(r.Facts.Upstreams, obstacle)
	}
	return verdict, nil
}

// takeFoundID makes the ID that a selector has found the read's own, if the read goes ahead.
// It then decides again, because only now can the updates behind the read be held against its object.
func (r *read) takeFoundID(verdict rule.Verdict, found string) (rule.Verdict, error) {
	if verdict.Action != rule.Read || r.Label.ID != "" || found == "" {
		return verdict, nil
	}
	r.Label.ID = found
	if err := r.foresee(); err != nil {
		return verdict, err
	}
	return r.decide()
}
