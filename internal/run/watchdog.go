package run

import (
	"errors"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/idle"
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
}

// Waiting tells the run that a wait has begun. Call done when it has ended.
func (r *Run) Waiting(ctx *pulumi.Context) (done func()) {
	w := &r.watchdog
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting++; w.waiting == 1 {
		w.stop = make(chan struct{})
		go r.patrol(ctx, w.stop)
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.waiting--; w.waiting == 0 {
			close(w.stop)
		}
	}
}

func (r *Run) patrol(ctx *pulumi.Context, stop <-chan struct{}) {
	var (
		exports  []pulumi.Output
		returned bool
	)
	for idle.Pause(stop, round) {
		failed, err := sdk.HasFailed(ctx)
		if err != nil {
			_ = ctx.Log.Warn("a failure elsewhere in the program will not end this run's waits: "+err.Error(), nil)
			return
		}
		if failed {
			r.EndWaits(errElsewhere)
			return
		}
		// The SDK takes the exports in no order, so one that waits can hide one that has failed. They have no lock.
		if !returned && r.Idle.Sample().Returned {
			returned = true
			for _, in := range ctx.GetCurrentExportMap() {
				outputs, _ := value.Outputs(in)
				exports = append(exports, outputs...)
			}
		}
		if err := sdk.FirstError(exports); err != nil {
			r.EndWaits(err)
			return
		}
	}
}
