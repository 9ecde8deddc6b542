package k8s

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/k8s/expr"
	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// producer is one object whose controller makes what a read waits for.
type producer struct {
	demand
	managed
	// isHealthy is the judgement of ProducedBy.
	isHealthy judgement

	// seen is the state that was judged last, or nil if it was missing. passed is true if that passed.
	seen   atomic.Pointer[unstructured.Unstructured]
	passed atomic.Bool
	// isExcused is true once it is known to have nothing to report: see excuse.
	isExcused atomic.Bool
}

func (p *producer) String() string {
	return strings.TrimSpace(p.at.Kind + " " + redact.Quote(p.at.ID()))
}

// judge passes a producer that has caught up with its spec and has not failed, and is healthy if it must be.
func (p *producer) judge(obj *unstructured.Unstructured) error {
	seen, err := wait.Observe(p.judgeState(obj))
	p.seen.Store(obj)
	p.passed.Store(seen.Sighting == rule.Ready)
	switch {
	case err != nil || seen.Sighting == rule.Ready:
		return err
	case seen.Sighting == rule.GivenUp:
		return wait.GivenUpf("%s has failed: %s", p, strings.TrimPrefix(seen.Reason, "it has failed: "))
	}
	return wait.NotYetf("%s: %s", p, seen.Reason)
}

func (p *producer) judgeState(obj *unstructured.Unstructured) error {
	var judges []judgement
	for _, e := range p.failures {
		judges = append(judges, e.IsNoFailure)
	}
	switch {
	case p.isExcused.Load() && isSilent(obj) && (obj == nil) == p.isJob():
	case p.mustBeHealthy:
		judges = append(judges, p.isHealthy)
	case obj != nil:
		onlyPaths := !slices.ContainsFunc(p.failures, func(e expr.Expr) bool { return !e.IsPath() })
		judges = append(judges, func(obj *unstructured.Unstructured) error { return unlessStale(obj, onlyPaths) })
	}
	return allOf(judges...)(obj)
}

func (p *producer) isJob() bool { return p.at.APIVersion == "batch/v1" && p.at.Kind == "Job" }

// isSilent reports whether an object is missing, or is a custom resource that has no status.
func isSilent(obj *unstructured.Unstructured) bool {
	return obj == nil || !health.IsBuiltIn(obj) && len(health.StatusOf(obj)) == 0 && obj.GetDeletionTimestamp() == nil
}

// excuse is for a producer that has not passed in the state obj. It reports whether no wait could change that and nothing is wrong:
// a Job has been removed by its time to live, or a member of a group is of a kind that has no status, as a ServiceMonitor is.
func (p *producer) excuse(ctx context.Context, obj *unstructured.Unstructured) (isExcused bool, err error) {
	switch {
	case !p.mustBeHealthy || !isSilent(obj):
	case obj == nil && p.isJob() && p.expires != nil:
		isExcused, err = p.expires(ctx)
	case obj != nil && p.isMember:
		var can bool
		can, err = p.from.canHaveStatus(ctx, p.at)
		isExcused = !can
	}
	if err != nil || !isExcused {
		return false, err
	}
	p.isExcused.Store(true)
	return true, nil
}

// awaitChange watches a producer until it passes. It also returns nil if the producer goes, because that may excuse it.
func (p *producer) awaitChange(ctx context.Context) error {
	wasThere := p.seen.Load() != nil
	return p.from.observe(ctx, p.at, true, func(obj *unstructured.Unstructured) error {
		if obj == nil && wasThere {
			return nil
		}
		return p.judge(obj)
	})
}

// mayStillReplace reports whether the producer has no status yet, and is newer than obj. Then obj is not of its making.
func (p *producer) mayStillReplace(obj *unstructured.Unstructured) bool {
	own := p.seen.Load()
	if own == nil || len(health.StatusOf(own)) > 0 {
		return false
	}
	made, ownMade := obj.GetCreationTimestamp(), own.GetCreationTimestamp()
	return made.Before(&ownMade) && !slices.ContainsFunc(obj.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == own.GetUID() })
}
