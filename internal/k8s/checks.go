package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s/cluster"
	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// requirements are everything that the options of read/kube ask of one read. The zero value asks only that the object exists.
type requirements struct {
	// judges must all pass on one and the same state of the object. whats has a phrase for each.
	judges []judgement
	whats  []string
	// atLeast is set by AtLeast.
	atLeast *int
	producers
	lineage lineage

	// seen is the state of the object that was judged last, and passed is the one that passed.
	seen, passed atomic.Pointer[unstructured.Unstructured]
}

// extend lets an option add to the requirements of a read, and sets the read's checks to match.
func extend(s *option.Settings, add func(*requirements)) {
	r, ok := s.Shared.(*requirements)
	if !ok {
		r = &requirements{}
	}
	add(r)
	s.Shared = r
	s.AwaitObject()
	if dialect.IsObject(s.Type) {
		s.Ready = r.objectCheck()
	}
	if len(r.named) > 0 {
		s.Producers, s.Guard = r.producerCheck(), r.guard()
	}
}

func (r *requirements) objectCheck() *option.Check {
	return &option.Check{
		What: cmp.Or(strings.Join(r.whats, ", and "), "it to exist"), Run: r.check, Verify: r.verify,
		Explain: func(ctx context.Context, t option.Target) []string {
			if r.passed.Load() != nil {
				return nil
			}
			return explain(ctx, sourceOf(t), r.seen.Load())
		},
	}
}

func (r *requirements) check(ctx context.Context, t option.Target, block bool) error {
	switch t.Kind {
	case rule.List:
		return r.checkList(ctx, t, block)
	case rule.Gone:
		return checkGone(ctx, t, block)
	}
	return r.checkObject(ctx, t, block)
}

// checkObject passes on a state of the object that meets every condition, and that no producer is about to replace.
func (r *requirements) checkObject(ctx context.Context, t option.Target, block bool) error {
	for {
		if err := r.observeObject(ctx, t, block); err != nil {
			return err
		}
		waited, err := r.awaitFirstStatus(ctx, t, r.seen.Load(), block)
		if err != nil {
			return err
		}
		if !waited {
			obj := r.seen.Load()
			r.passed.Store(obj)
			t.Found(cluster.AddressOf(obj).ID())
			return nil
		}
	}
}

// observeObject judges the object that the read's ID or selector stands for.
func (r *requirements) observeObject(ctx context.Context, t option.Target, block bool) error {
	judge := func(obj *unstructured.Unstructured) error {
		r.seen.Store(obj)
		return allOf(r.judges...)(obj)
	}
	if q, ok := t.Query.(query); ok {
		from := sourceOf(t)
		return from.observeAll(ctx, q, block, func(matches []*unstructured.Unstructured) (err error) {
			if q.owner == nil {
				matches, err = r.lineage.preferCurrent(ctx, from, matches)
			}
			if err != nil {
				return err
			}
			return q.judgeOne(t, matches, judge)
		})
	}
	at, err := dialect.ParseObject(t.Type, t.ID)
	if err != nil {
		return err
	}
	return sourceOf(t).observe(ctx, at, block, func(obj *unstructured.Unstructured) error {
		if obj == nil {
			r.seen.Store(nil)
			return cmp.Or(at.CheckMiss(), wait.ErrMissing)
		}
		return judge(obj)
	})
}

// verify returns an error unless what the provider read is the object that passed, and still meets the conditions.
func (r *requirements) verify(outputs map[string]any) error {
	passed := r.passed.Load()
	got, err := health.Normalize(outputs)
	if err != nil || got.GetUID() != passed.GetUID() {
		return errors.New("the provider read another object than the one that was watched: it has been made anew, or they are on different clusters" + cluster.OwnKubeconfig)
	}
	if got.GetResourceVersion() == passed.GetResourceVersion() {
		return nil
	}
	seen, err := wait.Observe(allOf(r.judges...)(got))
	if err == nil && seen.Sighting != rule.Ready {
		return fmt.Errorf("the object was ready, but changed before it was read: %s\n  run the up again", redact.Line(seen.Reason))
	}
	return err
}
