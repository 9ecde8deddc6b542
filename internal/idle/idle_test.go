// The test stands outside the package, whose own goroutines never count as at work.
package idle_test

import (
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/idle"
	"github.com/readafter/readafter/internal/mocks"
)

// Assumption: a goroutine dump names the SDK's functions that wait.
func TestSampleTellsARunAtWorkFromAStalledOne(t *testing.T) {
	var w idle.Watch
	eventually := func(want idle.Sample) {
		assert.Eventually(t, func() bool { return w.Sample() == want }, time.Minute, 10*time.Millisecond, "%+v", want)
	}
	returning, settle, ended := make(chan struct{}), make(chan func(any), 1), make(chan error)
	go func() {
		ended <- mocks.Run(func(ctx *pulumi.Context) {
			w.Note()
			o, resolve, _ := ctx.NewOutput()
			mocks.New(ctx, "stuck", pulumi.Map{"value": o})
			settle <- resolve
			<-returning
		})
	}()
	resolve := <-settle
	eventually(idle.Sample{})
	close(returning)
	eventually(idle.Sample{Stalled: true, Returned: true})
	resolve(true)
	require.NoError(t, <-ended)
}
