package engine

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

// failLoads makes the backend refuse its next n loads.
func (w *world) failLoads(n int32) {
	var loads atomic.Int32
	w.BeforeLoad = func() error {
		if loads.Add(1) <= n {
			return errors.New("503 from the backend")
		}
		return nil
	}
}

func TestAStackThatCannotBeLoadedIsNotTakenForEmpty(t *testing.T) {
	w := keptWorld(t, standin.Nothing)
	w.failLoads(2)
	w.up(installed("1", "-first"))
	assert.Equal(t, secret, w.consumed())

	w.failLoads(100)
	w.fails(w.Up(installed("1", "-first").run), "cannot load the stack", "503 from the backend")
	w.BeforeLoad = nil
	w.up(installed("1", "-first"))
	assert.Equal(t, secret, w.consumed())

	w = newWorld(t)
	w.cloud.GuessesIDs = true
	w.failLoads(100)
	w.fails(w.Preview(body(func(ctx *pulumi.Context) {
		read.Find(ctx, standin.GetThing, "found", thing(ctx, "api", nil).Name)
	}).run), "503 from the backend")
}

func TestAnEdgeToANewComponentNeedsNoCheckpoint(t *testing.T) {
	w := remoteWorld(t)
	w.SkipCheckpoints = true
	w.up(func(ctx *pulumi.Context) {
		get(ctx, "live", str("a-x"), deps.On(newRemote(ctx, "Maker", "maker", pulumi.Map{"names": pulumi.StringArray{str("a")}})))
	})
	assert.Equal(t, []string{"maker"}, w.Edges("live"))
}

func TestAnExportedResourceDoesNotBreakLaterRuns(t *testing.T) {
	program := func(export bool) body {
		return func(ctx *pulumi.Context) {
			ctx.Export("value", valueOr(read.Find(ctx, standin.GetThing, "found", str("there")), "absent"))
			if export {
				// It is registered after the Find has loaded the stack, in which it is an output.
				ctx.Export("id", get(ctx, "live", str("there")).Name.ApplyT(func(string) any { return thing(ctx, "api", nil) }))
			}
		}
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there", Value: "v"})
	for _, export := range []bool{true, true, false} {
		assert.Equal(t, "v", text(t, w.up(program(export)).Output("value")))
	}

	w.up(func(ctx *pulumi.Context) { ctx.Export("id", pulumi.NewResourceOutput(thing(ctx, "api", nil))) })
	assert.Equal(t, "v", text(t, w.up(program(false)).Output("value")))
}

func TestUnderTrackedAStackThatCannotBeLoadedFailsOnlyAnUpThatNeedsIt(t *testing.T) {
	w := newWorld(t)
	w.failLoads(100)
	w.up(tracked(func(ctx *pulumi.Context) { thing(ctx, "api", nil) }))
	w.fails(w.Up(tracked(func(ctx *pulumi.Context) { get(ctx, "live", thing(ctx, "api", nil).Name) }).run), "cannot load the stack")
}
