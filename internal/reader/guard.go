package reader

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// guards run beside one wait. An object that is ready is read whatever they would say,
// so they start only once a step has said "not yet", or has blocked for a while.
type guards struct {
	search  search
	unready chan struct{}
	armed   sync.Once
	running sync.WaitGroup
	// unseen has a note for each guard that saw no producer, or an old failure, at its latest try, by its index.
	unseen sync.Map
}

func (g *guards) arm() { g.armed.Do(func() { close(g.unready) }) }

// start has the first guard that fails call stop.
func (g *guards) start(ctx context.Context, stop context.CancelCauseFunc) {
	for i, guard := range g.search.settings.Guards {
		g.running.Go(func() {
			select {
			case <-g.unready:
			case <-time.After(min(userTime, g.search.limit.timeout/2)):
			case <-ctx.Done():
			}
			stop(mask(g.watch(ctx, i, guard), g.search.secrets))
		})
	}
}

func (g *guards) watch(ctx context.Context, i int, guard option.Check) error {
	q, warned := g.search, false
	return wait.Loop{Crowd: &q.run.Crowd}.Run(ctx, func(ctx context.Context) error {
		err := guard.Run(ctx, q.target, false)
		seen, final := wait.Observe(err)
		if final != nil || ctx.Err() != nil {
			return err
		}
		if seen.Sighting == rule.Unready {
			g.unseen.Delete(i)
			return guard.Run(ctx, q.target, true)
		}
		note := fmt.Sprintf("%s: %s", guard.What, q.line(seen.Reason))
		if seen.Sighting == rule.Lagging {
			note = q.line(seen.Reason)
		}
		g.unseen.Store(i, note)
		if seen.Sighting == rule.Missing && !warned {
			warned = true
			q.world.warn(fmt.Sprintf("%s: %s", q, note), q.row)
		}
		return err
	})
}

// notes returns those in unseen, for the message of a timeout.
func (g *guards) notes() (notes []string) {
	for _, note := range g.unseen.Range {
		notes = append(notes, note.(string))
	}
	slices.Sort(notes)
	return notes
}
