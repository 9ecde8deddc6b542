package k8s

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// watchTime bounds one watch, so that a connection that died in silence is noticed.
	watchTime = time.Minute
	// mostNarrow is how many watches a collection has before its waits share one of all that is in it.
	// That one is sent every object, which may be far more than a few waits need.
	mostNarrow = 8
)

// filter is the selectors of a watch. The zero filter takes the whole collection.
type filter struct{ fields, labels string }

// feeds are a connection's watches.
type feeds struct {
	mu   sync.Mutex // owns the maps, and those of each feed
	open map[collection]map[filter]*feed
	// narrowOnly has the collections that the user may watch only by name.
	narrowOnly map[collection]bool
}

// feed is one watch, and the waits that follow it.
type feed struct {
	where   collection
	filter  filter
	ctx     context.Context
	end     context.CancelFunc
	objects index
	waits   map[trait]map[chan struct{}]bool
}

// watch passes more the objects that have one of the traits whenever they change, for as long as it is true and the
// watch lasts. They may be old, or not all there yet, and may lack the other traits.
func (c *cluster) watch(ctx context.Context, where collection, narrow filter, traits []trait, more func([]*unstructured.Unstructured) bool) {
	if _, denied := c.unwatchable.Load(where); denied {
		return
	}
	changed := make(chan struct{}, 1)
	f, by := c.join(where, narrow, traits, changed)
	defer c.leave(f, by, changed)
	for last := false; !last; {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-f.ctx.Done():
			if last = true; len(changed) == 0 {
				return
			}
		}
		c.feeds.mu.Lock()
		objects := f.objects.with(by)
		c.feeds.mu.Unlock()
		if !more(objects) {
			return
		}
	}
}

// join returns the feed that serves a wait, and the trait that the fewest objects and other waits have.
func (c *cluster) join(where collection, narrow filter, traits []trait, changed chan struct{}) (f *feed, by trait) {
	c.feeds.mu.Lock()
	defer c.feeds.mu.Unlock()
	if c.feeds.open[where] == nil {
		c.feeds.open[where] = map[filter]*feed{}
	}
	open := c.feeds.open[where]
	if f = cmp.Or(open[filter{}], open[narrow]); f == nil {
		if len(open) >= mostNarrow && !c.feeds.narrowOnly[where] {
			narrow = filter{}
			for _, other := range open {
				c.drop(other) // Its waits look again, and join the new one.
			}
		}
		f = &feed{where: where, filter: narrow, objects: index{}, waits: map[trait]map[chan struct{}]bool{}}
		f.ctx, f.end = context.WithTimeout(c.running, watchTime)
		open[narrow] = f
		go c.follow(f)
	}
	if len(traits) > 0 {
		crowd := func(t trait) int { return len(f.objects[t]) + len(f.waits[t]) }
		by = slices.MinFunc(traits, func(a, b trait) int { return cmp.Compare(crowd(a), crowd(b)) })
	}
	if f.waits[by] == nil {
		f.waits[by] = map[chan struct{}]bool{}
	}
	if f.waits[by][changed] = true; len(f.objects[by]) > 0 {
		changed <- struct{}{} // It may have changed since the wait's own look.
	}
	return f, by
}

func (c *cluster) leave(f *feed, by trait, changed chan struct{}) {
	c.feeds.mu.Lock()
	defer c.feeds.mu.Unlock()
	if delete(f.waits[by], changed); len(f.waits[by]) == 0 {
		delete(f.waits, by)
	}
	if len(f.waits) == 0 {
		c.drop(f)
	}
}

// drop ends a feed. The caller holds the lock.
func (c *cluster) drop(f *feed) {
	if f.end(); c.feeds.open[f.where][f.filter] == f {
		delete(c.feeds.open[f.where], f.filter)
	}
}

// follow runs a feed's watch to its end.
func (c *cluster) follow(f *feed) {
	defer func() {
		c.feeds.mu.Lock()
		defer c.feeds.mu.Unlock()
		c.drop(f)
	}()
	if c.turn(f.ctx) != nil {
		return
	}
	// Version "0" starts from whatever the server has cached, so it misses no change and is never too old.
	// With no version, a server whose etcd reports no progress ends the watch after three seconds.
	w, err := c.objects.Resource(f.where.resource).Namespace(f.where.namespace).Watch(f.ctx,
		metav1.ListOptions{ResourceVersion: "0", FieldSelector: f.filter.fields, LabelSelector: f.filter.labels})
	if err != nil {
		if (apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)) && !c.restarting() {
			c.refused(f)
		}
		return
	}
	defer w.Stop()
	for {
		var event watch.Event
		select {
		case event = <-w.ResultChan():
		case <-f.ctx.Done():
		}
		obj, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			if f.ctx.Err() == nil {
				c.noteDown()
			}
			return
		}
		c.tell(f, obj, event.Type == watch.Deleted)
	}
}

func (c *cluster) refused(f *feed) {
	c.feeds.mu.Lock()
	defer c.feeds.mu.Unlock()
	if f.filter == (filter{}) && !c.feeds.narrowOnly[f.where] {
		c.feeds.narrowOnly[f.where] = true
	} else {
		c.unwatchable.Store(f.where, true)
	}
}

func (c *cluster) tell(f *feed, obj *unstructured.Unstructured, deleted bool) {
	c.feeds.mu.Lock()
	defer c.feeds.mu.Unlock()
	for _, t := range f.objects.put(obj, deleted) {
		for changed := range f.waits[t] {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}
}
