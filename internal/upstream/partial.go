package upstream

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/rule"
)

// hasFailedUpdate looks for what leaves a component complete under --continue-on-error. Only the stack lists a
// remote component's children, and not apart from those of its other instances; but then the run has failed anyway.
func (l *Ledger) hasFailedUpdate(component resource.URN) bool {
	failed, _ := l.failures.Get(component, func() (bool, error) {
		for text := range l.engine.Stored() {
			if urn := resource.URN(text); isUnder(urn, component) {
				record, _ := l.engine.DescribeNow(urn)
				if state, _ := l.recordState(urn, record); state == rule.Failed && !record.Skipped {
					return true, nil
				}
			}
		}
		return false, nil
	})
	return failed
}

// Storable returns the upstreams that the state of a read may refer to. An edge to
// anything that is not in the stack would corrupt the snapshot.
func (l *Ledger) Storable(upstreams []Upstream) []Upstream {
	return slices.DeleteFunc(slices.Clone(upstreams), func(u Upstream) bool {
		return u.Lost() || u.Component && !l.ctx.DryRun() && !l.engine.Saved(resource.URN(u.URN))
	})
}

// WasSkipped reports whether the engine has skipped a read in an up because of a failed upstream, and so answered with
// its old outputs. An update that fails halfway has outputs, so one that is known by URN alone looks like a success.
func (l *Ledger) WasSkipped(read resource.URN, upstreams []Upstream) bool {
	byURN := func(u Upstream) bool {
		_, replied := l.replies.Load(resource.URN(u.URN))
		return !replied
	}
	if l.ctx.DryRun() || !slices.ContainsFunc(upstreams, byURN) {
		return false
	}
	record, _ := l.engine.DescribeNow(read)
	return record.Skipped
}
