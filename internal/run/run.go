// Package run holds what all the reads of one Pulumi run share.
package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/kept"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/wait"
)

// Run is the state of one execution of a program, or of one Construct call.
type Run struct {
	// Waits ends at the run's first failure, with that failure as its cause.
	Waits  context.Context
	cancel context.CancelCauseFunc

	Engine    *engine.Engine
	Ledger    *upstream.Ledger
	Reads     upstream.Reads
	Declared  upstream.Declarations
	Dialects  *dialect.Session
	Kept      *kept.Store
	Deferrals Deferrals
	Crowd     wait.Crowd
	// Tracker is the run's one tracker, and TracksAll holds it too if it serves every read.
	Tracker   memo.Value[*upstream.Tracker]
	TracksAll atomic.Pointer[upstream.Tracker]

	watchdog watchdog
}

// runs is keyed by ctx.Log, the one value that all copies of a run's context share.
// An entry goes when the run's base context ends. Under pulumi.Run that is never,
// but there the process ends.
var (
	mu   sync.Mutex // owns runs
	runs = map[pulumi.Log]*Run{}
)

// Of returns the run that ctx belongs to.
func Of(ctx *pulumi.Context) *Run {
	mu.Lock()
	defer mu.Unlock()
	key := ctx.Log
	if r, ok := runs[key]; ok {
		return r
	}
	r := &Run{Engine: engine.New(ctx)}
	r.Ledger, r.Dialects = upstream.NewLedger(ctx, r.Engine, &r.Reads), dialect.NewSession(ctx, r.Engine)
	r.Kept = &kept.Store{Ctx: ctx, Engine: r.Engine}
	r.Waits, r.cancel = context.WithCancelCause(ctx.Context())
	runs[key] = r
	context.AfterFunc(ctx.Context(), func() {
		mu.Lock()
		defer mu.Unlock()
		delete(runs, key)
	})
	return r
}

// failure marks an error that has failed the run already.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// EndWaits stops the run's waits, present and future, because of err.
func (r *Run) EndWaits(err error) { r.cancel(failure{err}) }

// Fail ends the waits and makes the run end in err, which happened to what, whether
// or not anything consumes the failed output. Call it while that output is still pending.
//
// The SDK reports only the first error that reaches it. So an err that is itself
// an earlier failure is passed on as it is, and the report is the same whichever wins.
func Fail(ctx *pulumi.Context, what string, err error) error {
	if !errors.As(err, &failure{}) {
		err = failure{fmt.Errorf("%s: %w", what, err)}
	}
	if sdk.CheckContext(ctx) == nil {
		Of(ctx).cancel(err)
		sdk.FailRun(ctx, err)
	}
	return err
}
