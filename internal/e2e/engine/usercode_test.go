package engine

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

func TestTransformationsRunOnlyInsideTheCall(t *testing.T) {
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there", Token: secret})
	for _, flags := range [][]inproc.Option{{inproc.Target("none")}, nil} {
		counts := map[string]int{} // It has no lock, as a user's would not.
		var afterBody map[string]int
		w.up(func(ctx *pulumi.Context) {
			require.NoError(t, ctx.RegisterStackTransformation(func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
				counts[args.Name]++
				return nil
			}))
			get(ctx, "got", thing(ctx, "api", nil).Name)
			read.Find(ctx, standin.GetThing, "found", str("there"))
			read.Keep(ctx, standin.GetThing, "kept", str("there"), tokenOf)
			afterBody = map[string]int{"api": counts["api"], "got": counts["got"], "found": counts["found"], "kept": counts["kept"]}
		}, flags...)
		assert.Equal(t, map[string]int{"api": 1, "got": 1, "found": 2, "kept": 2}, counts)
		assert.Equal(t, afterBody, counts)
	}
}

type explosive string

func (explosive) MarshalJSON() ([]byte, error) { panic(secret) }

func TestAKeptValueThatPanicsInJSON(t *testing.T) {
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there"})
	w.bothFail(func(ctx *pulumi.Context) {
		read.Keep(ctx, standin.GetThing, "kept", str("there"), func(*standin.Thing) output.Output[explosive] { return output.Known(explosive("")) })
	}, `read "kept"`, "panic", "MarshalJSON")
}
