package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/output/ref"
	"github.com/readafter/readafter/read"
)

func TestUntilIsAskedAfterALookThatOutlastsTheTimeout(t *testing.T) {
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there"})
	w.cloud.BeforeRead = func(string) error {
		time.Sleep(100 * time.Millisecond)
		return nil
	}
	var asked atomic.Int32
	program := func(answer error) body {
		return func(ctx *pulumi.Context) {
			get(ctx, "live", str("there"), read.Wait(time.Millisecond), read.Until(func(context.Context, read.Target) error {
				asked.Add(1)
				return answer
			}))
		}
	}
	w.up(program(nil))
	assert.Positive(t, asked.Load())
	w.fails(w.Up(program(read.NotYet("still warming up")).run), "still warming up")
}

func TestTheLookAtTheDeadlineHasTheLastWord(t *testing.T) {
	w := newWorld(t)
	w.up(func(ctx *pulumi.Context) {
		var asked atomic.Int32
		// The first try is cut off by the deadline.
		read.Func(ctx, func(ctx context.Context, _ string) (string, error) {
			if asked.Add(1) == 1 {
				<-ctx.Done()
				return "", ctx.Err()
			}
			return "ready", nil
		}, "slow", str(""), read.Wait(200*time.Millisecond))
	})
}

func TestWaitOutlastsAFaultThatPasses(t *testing.T) {
	for _, fault := range []string{"StatusCode: 429", "googleapi: Error 503: backend unavailable"} {
		w := newWorld(t)
		w.cloud.Put(standin.Object{Name: "there"})
		var faults atomic.Int32
		w.cloud.BeforeRead = func(string) error {
			if faults.Add(-1) >= 0 {
				return errors.New(fault)
			}
			return nil
		}
		program := func(ctx *pulumi.Context) { get(ctx, "live", str("there"), read.Wait(time.Hour)) }
		faults.Store(4)
		w.up(program)
		faults.Store(1)
		w.clean(program)
		faults.Store(100)
		w.fails(w.Preview(body(program).run), "cannot tell whether the object exists", fault)
	}
}

// Each run here would hang for an hour if its wait went on.
func TestAFailureThatTheSDKHoldsBackEndsTheWaits(t *testing.T) {
	for want, failure := range map[string]body{
		"was given to a constructor": func(ctx *pulumi.Context) { thing(ctx, "api", nil, read.OnlyOnUp()) },
		"nowhere":                    func(ctx *pulumi.Context) { thing(ctx, "api", ref.Expand("$(ref.nowhere)", ref.Scope{})) },
		"exported":                   func(ctx *pulumi.Context) { ctx.Export("bad", output.Failed[string](errors.New("exported"))) },
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			w.fails(w.Up(read.Program(body(func(ctx *pulumi.Context) {
				value := get(ctx, "polling", str("never"), read.Wait(time.Hour)).Value
				for i := range 20 {
					ctx.Export(fmt.Sprint(i), value)
				}
				failure(ctx)
			}).run)), want)
		})
	}
}

func TestTheFirstLookEndsWithTheRunOrTheCap(t *testing.T) {
	stuck := func(ctx *pulumi.Context) {
		read.Func(ctx, func(ctx context.Context, _ string) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		}, "stuck", str(""), read.Wait(time.Hour))
	}
	w := newWorld(t)
	w.fails(w.Preview(body(func(ctx *pulumi.Context) {
		stuck(ctx)
		get(ctx, "bad", str(""))
	}).run), "nil or empty")

	t.Setenv("READAFTER_MAX_WAIT", "1s")
	answer := make(chan struct{})
	w.cloud.BeforeRead = func(string) error {
		<-answer
		return nil
	}
	r := w.fails(w.Preview(body(func(ctx *pulumi.Context) {
		found := read.Find(ctx, standin.GetThing, "old", str("there"))
		go func() {
			_, _ = found.Await(ctx.Context())
			close(answer)
		}()
	}).run), "no answer in 5s")
	assert.Contains(t, r.Log(), "the provider has not answered")
}
