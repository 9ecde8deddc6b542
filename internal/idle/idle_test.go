package idle

import (
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/mocks"
)

// This pins the form of the runtime's dump, and the names of the SDK's functions in it.
// Assumption: a goroutine dump names the SDK's functions that wait.
func TestSampleTellsARunAtWorkFromAStalledOne(t *testing.T) {
	var w Watch
	eventually := func(want Sample) {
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
	eventually(Sample{})
	close(returning)
	eventually(Sample{Stalled: true, Returned: true})
	resolve(true)
	require.NoError(t, <-ended)
}

func FuzzParse(f *testing.F) {
	f.Add(dump(true))
	f.Add("goroutine 1 [sleep]:\nmain.f()\ncreated by main.g in goroutine 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		all := parse(text)
		for id, g := range all {
			g.busy()
			if body := all.bodyOf(id); body != 0 {
				require.True(t, all[body].in(bodies))
			}
		}
	})
}
