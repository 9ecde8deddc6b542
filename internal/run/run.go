// Package run holds what all the reads of one Pulumi run share.
package run

import (
	"context"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/kept"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/wait"
)

// Run is the state of one preview or up in this process. There is one for each resource monitor, so all the Construct calls of a provider share it.
type Run struct {
	// Waits ends with the run, or at its first failure, which is then the cause.
	Waits    context.Context
	endWaits context.CancelCauseFunc

	// Engine has the snapshot and the settings of each provider, and Dialects has the connection of each.
	Engine   *engine.Engine
	Dialects *dialect.Session
	// Reads are our own so far, and Ledger has what is known of any upstream.
	Reads  upstream.Reads
	Ledger *upstream.Ledger
	Kept   *kept.Store

	Deferrals Deferrals
	// Crowd has the budget of the run's waits.
	Crowd wait.Crowd
}

// key names a run. A program has its monitor to itself, and is known by ctx.Log, the one value that all copies of
// its context share. Each Construct call has a context of its own, so a provider's run is known by the monitor's address.
type key struct {
	program pulumi.Log
	monitor string
}

var (
	mu   sync.Mutex // owns runs
	runs = map[key]*Run{}
)

// Of returns the run that ctx belongs to.
//
// That of a program ends with its base context. Under pulumi.Run that is never, but there the process ends.
// That of a provider outlasts each call, and ends when the engine closes its monitor.
func Of(ctx *pulumi.Context) *Run {
	monitor := sdk.MonitorOf(ctx)
	k := key{program: ctx.Log}
	isShared := !monitor.IsProgram && monitor.Address != ""
	if isShared {
		k = key{monitor: monitor.Address}
	}
	mu.Lock()
	defer mu.Unlock()
	if r, ok := runs[k]; ok {
		return r
	}

	base := ctx.Context()
	if isShared {
		base = context.Background()
	}
	running, end := context.WithCancel(base)
	r := newRun(engine.New(running, monitor))
	runs[k] = r
	context.AfterFunc(running, func() {
		defer end()
		mu.Lock()
		defer mu.Unlock()
		delete(runs, k)
	})
	if isShared {
		go func() {
			r.Engine.AwaitEnd()
			end()
		}()
	}
	return r
}

func newRun(e *engine.Engine) *Run {
	r := &Run{Engine: e, Dialects: dialect.NewSession(e)}
	r.Kept = &kept.Store{Engine: e, Dialects: r.Dialects}
	r.Ledger = upstream.NewLedger(r.Dialects, &r.Reads)
	r.Waits, r.endWaits = context.WithCancelCause(e.Context())
	return r
}

// EndWaits stops the run's waits, present and future, because of err. Only the first call counts.
func (r *Run) EndWaits(err error) { r.endWaits(err) }
