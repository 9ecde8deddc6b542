package hold

import (
	"errors"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// round is the time between two looks of the watchdog.
const round = 500 * time.Millisecond

var errElsewhere = errors.New("the program has failed elsewhere")

// watchdog looks for a failure that the SDK would report only after the waits have ended by themselves. It runs while any read waits.
type watchdog struct {
	mu      sync.Mutex // owns the rest
	waiting int
	stop    chan struct{}
	exports []pulumi.Output
}

// beginWait tells the watchdog that a wait has begun. Call end when it has ended.
func (p *program) beginWait() (end func()) {
	w := &p.watchdog
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting++
	if w.waiting == 1 {
		w.stop = make(chan struct{})
		go p.patrol(w.stop)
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

// watchExports has the waits end if one of the program's exports fails. The SDK takes them in no order, so one that
// waits can hide one that has failed. Call it on the body's goroutine once that has returned: the exports have no lock.
func (p *program) watchExports() {
	exports := value.OutputsSoFar(p.ctx.GetCurrentExportMap())
	p.watchdog.mu.Lock()
	defer p.watchdog.mu.Unlock()
	p.watchdog.exports = exports
}

// patrol looks for a failure until it finds one, or stop is closed.
func (p *program) patrol(stop <-chan struct{}) {
	for {
		select {
		case <-stop:
			return
		case <-time.After(round):
		}
		failed, err := sdk.HasFailed(p.ctx)
		if err != nil {
			_ = p.ctx.Log.Warn("a failure elsewhere in the program will not end this run's waits: "+err.Error(), nil)
			return
		}
		p.watchdog.mu.Lock()
		exports := p.watchdog.exports
		p.watchdog.mu.Unlock()
		cause := sdk.FirstError(exports)
		if cause == nil && failed {
			cause = errElsewhere
		}
		if cause != nil {
			p.endWaits(cause)
			return
		}
	}
}
