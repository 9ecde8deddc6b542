package run

import (
	"errors"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

const round = 500 * time.Millisecond

var errElsewhere = errors.New("the program has failed elsewhere")

// watchdog looks for a failure that the SDK would report only after the waits have ended by themselves.
type watchdog struct {
	mu      sync.Mutex // owns the rest
	waiting int
	stop    chan struct{}
	exports []pulumi.Output
}

// Waiting tells the run that a wait has begun. Call done when it has ended.
func (r *Run) Waiting(ctx *pulumi.Context) (done func()) {
	w := &r.watchdog
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting++
	if w.waiting == 1 {
		w.stop = make(chan struct{})
		go r.patrol(ctx, w.stop)
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.waiting--
		if w.waiting == 0 {
			close(w.stop)
		}
	}
}

// WatchExports has the waits end if one of the program's exports fails. The SDK takes them in no order, so one that
// waits can hide one that has failed. Call it on the body's goroutine once that has returned: the exports have no lock.
func (r *Run) WatchExports(ctx *pulumi.Context) {
	exports := value.OutputsSoFar(ctx.GetCurrentExportMap())
	r.watchdog.mu.Lock()
	defer r.watchdog.mu.Unlock()
	r.watchdog.exports = exports
}

// patrol looks for a failure until it finds one, or stop is closed.
func (r *Run) patrol(ctx *pulumi.Context, stop <-chan struct{}) {
	for {
		select {
		case <-stop:
			return
		case <-time.After(round):
		}
		failed, err := sdk.HasFailed(ctx)
		if err != nil {
			_ = ctx.Log.Warn("a failure elsewhere in the program will not end this run's waits: "+err.Error(), nil)
			return
		}
		r.watchdog.mu.Lock()
		exports := r.watchdog.exports
		r.watchdog.mu.Unlock()
		cause := sdk.FirstError(exports)
		if cause == nil && failed {
			cause = errElsewhere
		}
		if cause != nil {
			r.EndWaits(cause)
			return
		}
	}
}
