package reader

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
)

// decide is rule.Decide, with a failure as an error. If it is told to, it first finds out whether the run is targeted.
func (r request) decide(label string, f *rule.Facts) (rule.Verdict, error) {
	v := rule.Decide(*f)
	if v.Action == rule.AskScope {
		targeted, uncreated, err := r.world.IsTargetedRun(fmt.Errorf("%s: %s", label, v.Reason))
		if err != nil {
			return rule.Verdict{}, fmt.Errorf("%s\n  whether the run is targeted is not known: %w", v.Reason, err)
		}
		f.Scope = rule.NotTargeted
		if targeted {
			f.Scope = rule.Targeted
		}
		v = rule.Decide(*f)
		// The result will be unknown, so the engine must refuse any target that uses it.
		if targeted && rule.Obstacle(f.Upstreams) == "" {
			f.Upstreams = append(f.Upstreams, rule.Upstream{URN: string(uncreated), Label: "a part of what it derives from", State: rule.Absent})
		}
	}
	if v.Action == rule.Fail {
		return v, errors.New(v.Reason)
	}
	return v, nil
}

// announce prints the one line of a read that does not happen, beside row if that is not nil.
func (r request) announce(label string, v rule.Verdict, f rule.Facts, row pulumi.Resource) {
	switch {
	case v.Action == rule.Defer:
		cause := v.Reason
		if rule.Hindrances(f) == nil && !f.Offline {
			cause += label // The reason is about this object alone.
		}
		r.run.Deferrals.Add(cause, run.Deferral{Name: r.name, Print: func(others []string) {
			reason := v.Reason
			if len(others) > 0 {
				reason += "; the same goes for " + redact.List(others)
			}
			r.world.info(fmt.Sprintf("%s is deferred: %s; %s", label, reason, rule.Advice(f)), row)
		}})
	case v.Action == rule.Omit:
		r.world.info(fmt.Sprintf("%s is left out: %s", label, v.Reason), nil)
	case v.Action == rule.UseFallback && v.Reason != "":
		r.world.warn(fmt.Sprintf("%s: %s", label, v.Reason), row)
	}
}
