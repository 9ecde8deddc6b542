package hold

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
)

// program is one execution of a program's body, or one Construct call of a provider. Several of those may share a run.
type program struct {
	ctx *pulumi.Context
	run *run.Run
	// waits ends with ctx, or at the run's first failure, which is then its cause.
	waits context.Context

	// declared is empty unless the program is tracked.
	declared upstream.Declarations
	// tracker is the program's one tracker, and tracksAll holds it too if it serves every read.
	tracker   memo.Value[*upstream.Tracker]
	tracksAll atomic.Pointer[upstream.Tracker]

	watchdog watchdog
}

// programs is keyed by ctx.Log, the one value that all copies of a context share.
// An entry goes when the base context ends. Under pulumi.Run that is never, but there the process ends.
var (
	programsMu sync.Mutex // owns programs
	programs   = map[pulumi.Log]*program{}
)

// programOf returns the program that ctx belongs to.
func programOf(ctx *pulumi.Context) *program {
	programsMu.Lock()
	defer programsMu.Unlock()
	key := ctx.Log
	if p, ok := programs[key]; ok {
		return p
	}
	p := &program{ctx: ctx, run: run.Of(ctx)}
	waits, endWaits := context.WithCancelCause(p.run.Waits)
	p.waits, programs[key] = waits, p
	context.AfterFunc(ctx.Context(), func() {
		endWaits(context.Cause(ctx.Context()))
		programsMu.Lock()
		defer programsMu.Unlock()
		delete(programs, key)
	})
	return p
}

// begin counts a read as undecided, and keeps the program from ending, until done is called.
func (p *program) begin() (done func()) {
	release := sdk.KeepAlive(p.ctx)
	p.run.Deferrals.Begin()
	return func() {
		defer release()
		for _, line := range p.run.Deferrals.End() {
			worldOf(p.ctx, p).info(line.Text, line.Row)
		}
	}
}

// failure marks an error that has failed the run already, in the program that it names.
type failure struct {
	error
	in *program
}

func (f failure) Unwrap() error { return f.error }

// ErrFailedElsewhere is for the Construct calls beside one that has failed. The engine prints the error of each.
var ErrFailedElsewhere = errors.New("it was stopped, because another read has failed")

// fail ends the run's waits and makes the program end in err, which happened to what, whether
// or not anything consumes the failed output. Call it while that output is still pending.
//
// The SDK reports only the first error that reaches it. So an err that is itself
// an earlier failure is passed on as it is, and the report is the same whichever wins.
func (p *program) fail(what string, err error) error {
	switch earlier, isEcho := errors.AsType[failure](err); {
	case !isEcho:
		err = failure{fmt.Errorf("%s: %w", what, err), p}
	case earlier.in.run == p.run && earlier.in != p:
		err = failure{fmt.Errorf("%s: %w", what, ErrFailedElsewhere), p}
	}
	p.run.EndWaits(err)
	sdk.FailRun(p.ctx, err)
	return err
}

// endWaits stops the run's waits, present and future, because of an error that the SDK will report by itself.
func (p *program) endWaits(err error) { p.run.EndWaits(failure{err, p}) }

// Program is read.Program.
func Program(ctx *pulumi.Context, body pulumi.RunFunc) error {
	if body == nil {
		return fmt.Errorf("read.Program: %w", ErrNilFunc)
	}
	if err := sdk.CheckContext(ctx); err != nil {
		return fmt.Errorf("read.Program: %w", err)
	}
	p := programOf(ctx)
	w := worldOf(ctx, p)
	_, err := isOffline(ctx, w)
	if err == nil {
		err = redact.Usable(body(ctx))
	}
	if err != nil {
		p.endWaits(err)
		return err
	}
	p.watchExports()
	return p.spareExports(w)
}
