package engine

import (
	"errors"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/e2e/standin"
)

// After a failed step, the engine closes its events and does not wait for the program. This test needs -race to fail.
func TestAProgramMayLogUntilItsProcessEnds(t *testing.T) {
	for range 10 {
		w := newWorld(t)
		w.cloud.BeforeWrite = func(standin.Object) error { return errors.New("quota exceeded") }
		w.fails(w.Up(func(ctx *pulumi.Context) error {
			thing(ctx, "doomed", nil)
			var loggers sync.WaitGroup
			for range 16 {
				loggers.Go(func() {
					var err error
					for err == nil {
						err = ctx.Log.Info("still here", nil)
					}
				})
			}
			loggers.Wait()
			return nil
		}), "quota exceeded")
	}
}
