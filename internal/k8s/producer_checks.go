package k8s

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// producers are all that FailIf and ProducedBy name for one read.
type producers struct {
	// named are objects and groups, in the order of the options. demands has an entry for each.
	named   []pulumi.Resource
	demands map[pulumi.Resource]demand
	objects memo.Value[[]*producer]
}

func (ps *producers) name(r pulumi.Resource, more demand) {
	if ps.demands == nil {
		ps.demands = map[pulumi.Resource]demand{}
	}
	d, again := ps.demands[r]
	if !again {
		ps.named = append(ps.named, r)
	}
	ps.demands[r] = demand{slices.Concat(d.failures, more.failures), d.mustBeHealthy || more.mustBeHealthy}
}

// all returns the producers, with each group replaced by its objects. In a unit test it returns only those that have a script.
func (ps *producers) all(t option.Target) ([]*producer, error) {
	return ps.objects.Get(func() (all []*producer, err error) {
		for _, r := range ps.named {
			found, err := sourceOf(t).objectsOf(r)
			if err != nil {
				return nil, fmt.Errorf("the producer %s: %w", redact.Quote(nameOf(r)), err)
			}
			for _, object := range found {
				all = append(all, &producer{demand: ps.demands[r], managed: object, isHealthy: newHealthJudge()})
			}
		}
		return all, nil
	})
}

// producerCheck passes once every producer does. Any of them can fail it.
func (ps *producers) producerCheck() *option.Check {
	return &option.Check{What: "what produces it", Explain: ps.explain, Run: func(ctx context.Context, t option.Target, block bool) error {
		all, err := ps.all(t)
		if err != nil {
			return err
		}
		for {
			var (
				first  *producer
				notYet error
				// asksAgain is true if a question about a producer is open, which no watch of it would answer.
				asksAgain bool
			)
			states := make([]*unstructured.Unstructured, len(all))
			for i, p := range all {
				err := p.from.observe(ctx, p.at, false, func(obj *unstructured.Unstructured) error {
					states[i] = obj
					return p.judge(obj)
				})
				if wait.Saw(err) == rule.Unready {
					isExcused, failure := p.excuse(ctx, states[i])
					if isExcused {
						err = p.judge(states[i])
					}
					err, asksAgain = cmp.Or(failure, err), asksAgain || failure != nil
				}
				if saw := wait.Saw(err); saw == rule.Unseen || saw == rule.GivenUp {
					return err
				}
				if err != nil && first == nil {
					first, notYet = p, notMissing(err)
				}
			}
			if first == nil {
				return checkAnswered(ctx, t, states)
			}
			if !block || asksAgain || !first.from.canWatch() {
				return notYet
			}
			// While this watches one producer, the guard watches them all for a failure.
			if err := first.awaitChange(ctx); err != nil {
				return notMissing(err)
			}
		}
	}}
}

// notMissing keeps a producer whose kind is not served from counting as a miss of the object that is read.
func notMissing(err error) error {
	if seen, _ := wait.Observe(err); seen.Sighting == rule.Missing {
		return &wait.NotYet{Reason: seen.Reason}
	}
	return err
}

var errNoFailure = wait.NotYetf("no producer has failed")

// guard ends with the failure of a producer, or with a NotYet once any of its watches has ended.
func (ps *producers) guard() *option.Check {
	return &option.Check{Run: func(ctx context.Context, t option.Target, block bool) error {
		all, err := ps.all(t)
		if err != nil {
			return err
		}
		watches, ctx := errgroup.WithContext(wait.Quiet(ctx))
		for _, p := range all {
			watches.Go(func() error {
				err := p.from.observe(ctx, p.at, block, func(obj *unstructured.Unstructured) error {
					return cmp.Or(p.judge(obj), errNoFailure)
				})
				if saw := wait.Saw(err); !block && saw != rule.Unseen && saw != rule.GivenUp {
					return nil // The others must still have their turn.
				}
				return err
			})
		}
		return cmp.Or(watches.Wait(), errNoFailure)
	}}
}

// awaitFirstStatus is for an object that has passed its own conditions. A producer that is newer than it, and has no status
// yet, may still replace it or fail. waited is true if such a producer now has a status, so that the object must be judged again.
func (ps *producers) awaitFirstStatus(ctx context.Context, t option.Target, obj *unstructured.Unstructured, block bool) (waited bool, err error) {
	all, err := ps.all(t)
	if err != nil {
		return false, err
	}
	for _, p := range all {
		if !p.mayStillReplace(obj) {
			continue
		}
		if can, err := p.from.hasStatus(ctx, p.at); err != nil {
			return false, notMissing(err)
		} else if !can {
			continue
		}
		err := p.from.observe(ctx, p.at, block, func(own *unstructured.Unstructured) error {
			if err := p.judge(own); err != nil || !p.mayStillReplace(obj) {
				return err
			}
			return wait.NotYetf("%s: its controller has not looked at it: it has no status yet, and the object was there before it", p)
		})
		return err == nil, notMissing(err)
	}
	return false, nil
}

// explain is about the first producer that has not passed, or else about the first that is unhealthy.
func (ps *producers) explain(ctx context.Context, t option.Target) []string {
	all, _ := ps.all(t) // The check has reported any error.
	for _, suspect := range []func(*producer) bool{
		func(p *producer) bool { return !p.passed.Load() },
		func(p *producer) bool {
			state, _ := health.Of(p.seen.Load())
			return state != health.Healthy
		},
	} {
		if i := slices.IndexFunc(all, suspect); i >= 0 {
			if obj := all[i].seen.Load(); obj != nil || !all[i].passed.Load() {
				return explain(ctx, all[i].from, obj)
			}
			return []string{fmt.Sprintf("its producer, %s, is not found", all[i])}
		}
	}
	return nil
}
