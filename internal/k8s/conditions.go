package k8s

import (
	"cmp"
	"errors"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/hold"
	"github.com/readafter/readafter/internal/k8s/cluster"
	"github.com/readafter/readafter/internal/k8s/expr"
	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// judgement turns an object, nil if it does not exist, into nil, a *wait.NotYet or a final error.
type judgement = cluster.Judgement

// allOf returns a judgement that asks every one of judges, and passes if all do. A failure counts before any "not yet".
func allOf(judges ...judgement) judgement {
	return func(obj *unstructured.Unstructured) (first error) {
		for _, judge := range judges {
			err := judge(obj)
			if saw := wait.Saw(err); saw == rule.Unseen || saw == rule.GivenUp {
				return err
			}
			first = cmp.Or(first, err)
		}
		return first
	}
}

func allHold(exprs []expr.Expr) judgement {
	var judges []judgement
	for _, e := range exprs {
		judges = append(judges, e.Holds)
	}
	return allOf(judges...)
}

// anyHolds passes if one of the expressions does.
func anyHolds(exprs []expr.Expr) judgement {
	return func(obj *unstructured.Unstructured) error {
		var (
			failure error
			reasons []string
		)
		for _, e := range exprs {
			seen, final := wait.Observe(e.Holds(obj))
			switch {
			case seen.Sighting == rule.Ready:
				return nil
			case final != nil:
				failure = final
			default:
				reasons = append(reasons, seen.Reason)
			}
		}
		return cmp.Or[error](failure, &wait.NotYet{Reason: strings.Join(reasons, ", and ")})
	}
}

// condition returns an option that waits for a judgement, or fails with err. Each read gets a judgement of its own.
func condition(name, what string, newJudge func() judgement, err error) pulumi.ResourceOption {
	return option.New(name, func(s *option.Settings) error {
		if err := cmp.Or(err, s.CheckTakesConditions()); err != nil {
			return err
		}
		if !dialect.IsObject(s.Type) {
			return errors.New("what is read is not a Kubernetes API object: use read.Until")
		}
		extend(s, func(r *requirements) { r.whats, r.judges = append(r.whats, what), append(r.judges, newJudge()) })
		return nil
	})
}

// Until is kube.Until.
func Until(exprs ...string) pulumi.ResourceOption {
	parsed, err := expr.ParseUntil(exprs)
	return condition("kube.Until", redact.List(exprs), func() judgement { return allOf(allHold(parsed), unlessAsked) }, err)
}

// UntilAny is kube.UntilAny.
func UntilAny(exprs ...string) pulumi.ResourceOption {
	parsed, err := expr.ParseUntil(exprs)
	return condition("kube.UntilAny", "any of "+redact.List(exprs), func() judgement { return allOf(anyHolds(parsed), unlessAsked) }, err)
}

// Ready is kube.Ready.
func Ready() pulumi.ResourceOption {
	return condition("kube.Ready", "it to be ready", func() judgement { return allOf(newHealthJudge(), unlessAsked) }, nil)
}

// When is kube.When.
func When(f func(*unstructured.Unstructured) error) pulumi.ResourceOption {
	var err error
	if f == nil {
		err = hold.ErrNilFunc
	}
	judge := func(obj *unstructured.Unstructured) error {
		return redact.Call(obj.GetKind() == "Secret", func() error { return f(obj.DeepCopy()) })
	}
	return condition("kube.When", "its kube.When function", func() judgement { return judge }, err)
}

// newHealthJudge returns health.Of as the judgement of one wait.
//
// A Deployment that cannot make Pods, as for lack of a ServiceAccount, passes its deadline, and Kubernetes still goes on
// trying. If it has failed so before the wait begins, this may be the up that mends it, and the wait goes on.
func newHealthJudge() judgement {
	var recoverable memo.Map[types.UID, bool]
	return func(obj *unstructured.Unstructured) error {
		state, reason := health.Of(obj)
		if obj == nil {
			return &wait.NotYet{Reason: reason}
		}
		mayRecover, _ := recoverable.Get(obj.GetUID(), func() (bool, error) {
			return state == health.Failed && health.IsBuiltIn(obj) && health.IsTrue(obj, "ReplicaFailure"), nil
		})
		switch {
		case state == health.Healthy:
			return unlessStale(obj, false)
		case state == health.Failed && health.IsPredated(obj, nil):
			return wait.NotYetf("%s; that is %s", reason, health.OlderThanSpec)
		case state == health.Failed && !mayRecover:
			return wait.GivenUpf("it has failed: %s", reason)
		case health.Lag(obj, nil) != "":
			return unlessStale(obj, false)
		}
		return &wait.NotYet{Reason: reason}
	}
}

// unlessStale returns a *wait.NotYet if the status is from before the spec. See health.Staleness for trustDates.
func unlessStale(obj *unstructured.Unstructured, trustDates bool) error {
	if reason := health.WhyStale(obj, nil, trustDates); reason != "" {
		return &wait.NotYet{Reason: reason}
	}
	return nil
}
