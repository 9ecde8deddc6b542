package reader

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/rule"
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
func (r request) announce(label string, v rule.Verdict, row pulumi.Resource) {
	switch {
	case v.Action == rule.Defer:
		r.world.info(fmt.Sprintf("%s is deferred: %s; what uses it may show as changed or replaced", label, v.Reason), row)
	case v.Action == rule.Omit:
		r.world.info(fmt.Sprintf("%s is left out: %s", label, v.Reason), nil)
	case v.Action == rule.UseFallback && v.Reason != "":
		r.world.warn(fmt.Sprintf("%s: %s", label, v.Reason), row)
	}
}
