package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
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
			found, err := producersIn(t, r, ps.demands[r])
			if err != nil {
				return nil, fmt.Errorf("the producer %s: %w", redact.Quote(nameOf(r)), err)
			}
			all = append(all, found...)
		}
		return all, nil
	})
}

func producersIn(t option.Target, r pulumi.Resource, d demand) (all []*producer, err error) {
	p := &producer{demand: d, health: newHealthJudge()}
	if t.ScriptOf != nil {
		p.at.Name, p.script = nameOf(r), t.ScriptOf(nameOf(r))
	}
	if isObject(r) {
		p.use.Token = sdk.TypeOf(r)
	}
	switch {
	case p.script != nil:
		return []*producer{p}, nil
	case isObject(r) && t.ScriptOf != nil:
		return nil, nil
	case isObject(r):
		p.at, p.use, err = locateManaged(t.Pulumi.Context(), t, r)
		return []*producer{p}, err
	case !isGroup(r):
		return nil, nil // A group may hold something that is no object, such as a provider.
	}
	list, err := children(r)
	if err == nil && !list.Known && t.ScriptOf == nil {
		err = errors.New("its objects are not known: check that nothing in it failed, or was left out")
	}
	if err != nil || !list.Known {
		return nil, err
	}
	members, err := value.Resources(list.V)
	for _, member := range sdk.Distinct(members) {
		found, err := producersIn(t, member, d)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, err
}

func isObject(r pulumi.Resource) bool {
	_, custom := r.(pulumi.CustomResource)
	return custom && !sdk.IsNil(r) && (dialect.IsObject(sdk.TypeOf(r)) || dialect.LooksLikeObject(r))
}

// isGroup is true of a ConfigFile, a ConfigGroup and a Chart, of any version.
func isGroup(r pulumi.Resource) bool {
	_, custom := r.(pulumi.CustomResource)
	_, hasResources := value.Field(r, "resources")
	return hasResources && !custom
}

// nameOf returns the name that the program gave r.
func nameOf(r pulumi.Resource) string {
	if urn, bare := sdk.BareURN(r); bare {
		return urn.Name()
	}
	return r.PulumiResourceName()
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
			)
			for _, p := range all {
				err := p.observe(ctx, t, false, p.judge)
				if saw := wait.Saw(err); saw == rule.Unseen || saw == rule.GivenUp {
					return err
				}
				if err != nil && first == nil {
					first, notYet = p, notMissing(err)
				}
			}
			if first == nil || !block || first.script != nil {
				return notYet
			}
			// While this watches one producer, the guard watches them all for a failure.
			if err := first.observe(ctx, t, true, first.judge); err != nil {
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
				err := p.observe(ctx, t, block, func(obj *unstructured.Unstructured) error {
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
		if p.script != nil || !p.mayStillReplace(obj) {
			continue
		}
		if can, err := p.canHaveStatus(ctx, t); err != nil {
			return false, notMissing(err)
		} else if !can {
			continue
		}
		err := p.observe(ctx, t, block, func(own *unstructured.Unstructured) error {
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
			state, _ := HealthOf(p.seen.Load())
			return state != Healthy
		},
	} {
		if i := slices.IndexFunc(all, suspect); i >= 0 {
			if obj := all[i].seen.Load(); obj != nil || !all[i].passed.Load() {
				return explain(ctx, t, all[i].use, obj)
			}
			return []string{fmt.Sprintf("its producer, %s, is not found", all[i])}
		}
	}
	return nil
}
