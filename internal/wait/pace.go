package wait

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

// A pause doubles from firstDelay up to a limit, and jitter adds up to half.
const (
	firstDelay  = 50 * time.Millisecond
	steadyDelay = time.Second
	// crowdRate is the most tries a second that a crowd makes in the steady state.
	crowdRate = 100
	// slowestPause bounds the pauses of a loop that slows down.
	slowestPause = 30 * time.Second
	// budgetRate is in tries a second. A try often takes two requests, and Route 53 allows an account five a second.
	budgetRate = 2
)

// Crowd is the loops of one run. The zero value is ready.
type Crowd struct {
	size atomic.Int64

	once sync.Once
	// turn is full from one metered try until the next may start. A rate.Limiter would do, but
	// then a program that the analyzer has just rewritten would lack a module that the SDK does not need.
	turn chan struct{}
}

// Pace says how often a loop tries. The zero value is for a server that is the user's own.
type Pace struct {
	// Every is the least time between two tries.
	Every time.Duration
	// Slows makes the pauses grow to nearly a tenth of the time that the loop has waited.
	Slows bool
	// Metered makes each repeated try wait for its turn in a budget that the crowd shares.
	Metered bool
}

// pause returns the time until the next try, and the delay from which to work out the pause after that.
func (l Loop) pause(delay time.Duration) (pause, next time.Duration) {
	limit := steadyDelay
	if l.Slows {
		// With its jitter, a pause is at most 0.9 of the time in which the loop should see a change.
		limit = min(max(time.Since(l.Since)/10, steadyDelay), slowestPause) * 6 / 10
	}
	limit = max(limit, time.Duration(l.Crowd.size.Load())*time.Second/crowdRate)
	jitter := rand.N(delay / 2) //nolint:gosec // Jitter needs no secrecy.
	return max(delay+jitter, l.Every), min(2*delay, limit)
}

// awaitTurn sleeps until the budget allows one more try, or ctx ends. Those who wait are served in order.
func (c *Crowd) awaitTurn(ctx context.Context) {
	c.once.Do(func() { c.turn = make(chan struct{}, 1) })
	select {
	case c.turn <- struct{}{}:
		time.AfterFunc(time.Second/budgetRate, func() { <-c.turn })
	case <-ctx.Done():
	}
}
