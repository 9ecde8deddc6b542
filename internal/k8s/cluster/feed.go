package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// watchTime bounds one watch, so that a connection that died in silence is noticed.
	watchTime = time.Minute
	// mostNarrow is how many watches a collection has before its waits share one of all that is in it.
	mostNarrow = 8
)

// filter is the selectors of a watch. The zero filter takes the whole collection.
type filter struct{ fields, labels string }

// feeds are a connection's watches.
type feeds struct {
	mu   sync.Mutex // owns the maps, those of each feed, and the unseen changes of each subscriber
	open map[collection]map[filter]*feed
	// narrowOnly has the collections that the user may watch only by name.
	narrowOnly map[collection]bool
}

// feed is one watch, and the waits that follow it.
type feed struct {
	where  collection
	filter filter
	ctx    context.Context
	end    context.CancelFunc
	// started is closed once the server has answered. isRunning is set before that, if it has accepted the watch.
	started     chan struct{}
	isRunning   bool
	subscribers map[trait]map[*subscriber]bool
}

// subscriber is one wait on a feed.
type subscriber struct {
	feed  *feed
	trait trait
	fits  func(metav1.Object) bool
	// isLate is true if the feed had started before the wait joined it.
	isLate bool
	unseen changes
	// changed is signalled when unseen grows.
	changed chan struct{}
}

// subscribe joins a wait to the feed that serves it, which it opens if need be.
func (c *Connection) subscribe(in interest) *subscriber {
	c.feeds.mu.Lock()
	defer c.feeds.mu.Unlock()
	f, isNew := c.feedFor(in.where, in.narrow)
	s := &subscriber{feed: f, fits: in.fits, unseen: changes{}, changed: make(chan struct{}, 1)}
	select {
	case <-f.started:
		s.isLate = !isNew // A new feed needs the lock to tell of anything.
	default:
	}
	// The trait that the fewest other waits have is likely to be that of the fewest objects.
	if len(in.traits) > 0 {
		s.trait = slices.MinFunc(in.traits, func(a, b trait) int { return cmp.Compare(len(f.subscribers[a]), len(f.subscribers[b])) })
	}
	if f.subscribers[s.trait] == nil {
		f.subscribers[s.trait] = map[*subscriber]bool{}
	}
	f.subscribers[s.trait][s] = true
	return s
}

// feedFor returns the feed that serves a filter, which it opens if there is none. It must be called with the lock held.
func (c *Connection) feedFor(where collection, narrow filter) (_ *feed, isNew bool) {
	if c.feeds.open[where] == nil {
		c.feeds.open[where] = map[filter]*feed{}
	}
	open := c.feeds.open[where]
	if f := cmp.Or(open[filter{}], open[narrow]); f != nil {
		return f, false
	}
	if len(open) >= mostNarrow && !c.feeds.narrowOnly[where] {
		narrow = filter{}
		for _, other := range open {
			c.drop(other) // Its waits look again, and join the new one.
		}
	}
	f := &feed{where: where, filter: narrow, started: make(chan struct{}), subscribers: map[trait]map[*subscriber]bool{}}
	f.ctx, f.end = context.WithTimeout(c.running, watchTime)
	open[narrow] = f
	go c.follow(f)
	return f, true
}

func (c *Connection) unsubscribe(s *subscriber) {
	c.feeds.mu.Lock()
	defer c.feeds.mu.Unlock()
	all := s.feed.subscribers
	delete(all[s.trait], s)
	if len(all[s.trait]) == 0 {
		delete(all, s.trait)
	}
	if len(all) == 0 {
		c.drop(s.feed)
	}
}

// drop ends a feed. It must be called with the lock held.
func (c *Connection) drop(f *feed) {
	f.end()
	if c.feeds.open[f.where][f.filter] == f {
		delete(c.feeds.open[f.where], f.filter)
	}
}

// follow runs a feed's watch to its end.
func (c *Connection) follow(f *feed) {
	defer func() {
		c.feeds.mu.Lock()
		defer c.feeds.mu.Unlock()
		c.drop(f)
	}()
	w := c.startWatch(f)
	f.isRunning = w != nil
	close(f.started)
	if w == nil {
		return
	}
	defer w.Stop()
	for {
		var event watch.Event
		select {
		case event = <-w.ResultChan():
		case <-f.ctx.Done():
		}
		obj, ok := event.Object.(*metav1.PartialObjectMetadata)
		if !ok {
			if f.ctx.Err() == nil {
				c.noteDown()
			}
			return
		}
		c.tell(f, obj, event.Type == watch.Deleted)
	}
}

// startWatch returns nil if the watch cannot be had. Its waits then poll, and their own requests report any error.
func (c *Connection) startWatch(f *feed) watch.Interface {
	if c.turn(f.ctx) != nil {
		return nil
	}
	// Version "0" starts from whatever the server has cached, so it misses no change and is never too old.
	// With no version, a server whose etcd reports no progress ends the watch after three seconds.
	w, err := c.metadata.Resource(f.where.resource).Namespace(f.where.namespace).Watch(f.ctx,
		metav1.ListOptions{ResourceVersion: "0", FieldSelector: f.filter.fields, LabelSelector: f.filter.labels})
	if err == nil {
		return w
	}
	if (apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)) && !c.restarting() {
		c.noteRefusal(f)
	}
	return nil
}

// noteRefusal keeps a watch like that of f from being asked for again. A user who may not watch a whole collection may still watch by name.
func (c *Connection) noteRefusal(f *feed) {
	c.feeds.mu.Lock()
	defer c.feeds.mu.Unlock()
	if f.filter == (filter{}) && !c.feeds.narrowOnly[f.where] {
		c.feeds.narrowOnly[f.where] = true
	} else {
		c.unwatchable.Store(f.where, true)
	}
}

// tell passes one event on to the waits that it may concern.
func (c *Connection) tell(f *feed, obj metav1.Object, deleted bool) {
	c.feeds.mu.Lock()
	defer c.feeds.mu.Unlock()
	for _, t := range traitsOf(obj) {
		for s := range f.subscribers[t] {
			s.unseen[keyOf(obj)] = ""
			if !deleted && s.fits(obj) {
				s.unseen[keyOf(obj)] = obj.GetResourceVersion()
			}
			select {
			case s.changed <- struct{}{}:
			default:
			}
		}
	}
}
