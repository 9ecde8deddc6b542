package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// A watch here is of metadata alone, and keeps none of it. It only tells each wait which of its objects have
// changed, and the wait gets those. So memory follows the objects that are asked for, whatever else is beside them.

// interest is what one wait wants to be told of.
type interest struct {
	where collection
	// narrow is the filter of a watch that serves this wait alone.
	narrow filter
	// traits are some that each of its objects has, and fits is true of those objects alone.
	traits []trait
	fits   func(metav1.Object) bool
	// sawNothing is true if the wait's last look found no object.
	sawNothing bool
}

// changes has the new resource version of each object that has changed. It is "" for one that has gone, or no longer fits.
// A watch may start from an old state, so a change may be older than what the wait has seen.
type changes map[types.NamespacedName]string

// watch keeps a wait up to date for as long as its result is pending and the watch lasts. last is the result of its look so far.
// look takes a new one, and apply takes in some changes. Each returns the new result.
func (c *Connection) watch(ctx context.Context, in interest, last error, look func() error, apply func(changes) error) error {
	if _, denied := c.unwatchable.Load(in.where); denied {
		return last
	}
	s := c.subscribe(in)
	defer c.unsubscribe(s)
	select {
	case <-s.feed.started:
	case <-ctx.Done():
		return last
	}
	// A new watch first tells of every object. That does not show a deletion since the look, and a late subscriber has missed it.
	if s.feed.isRunning && (s.isLate || !in.sawNothing) {
		last = look()
	}
	// After a fault, the wait has lost track of a change, and must start over.
	for pending(ctx, last) && wait.Saw(last) != rule.Unsure {
		next := c.nextChanges(ctx, s)
		if len(next) == 0 {
			break
		}
		last = apply(next)
	}
	return last
}

// nextChanges blocks until there are some. It returns none once the watch or ctx has ended.
func (c *Connection) nextChanges(ctx context.Context, s *subscriber) changes {
	for {
		ended := s.feed.ctx.Err() != nil
		c.feeds.mu.Lock()
		next := s.unseen
		s.unseen = changes{}
		c.feeds.mu.Unlock()
		if len(next) > 0 || ended || ctx.Err() != nil {
			return next
		}
		select {
		case <-s.changed:
		case <-s.feed.ctx.Done():
		case <-ctx.Done():
		}
	}
}
