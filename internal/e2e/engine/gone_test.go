package engine

import (
	"errors"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

func TestGone(t *testing.T) {
	withAndWithoutTracked(t, func(t *testing.T, wrap func(body) body) {
		program := wrap(func(ctx *pulumi.Context) {
			on := pulumi.Composite(pulumi.Parent(must(standin.NewGroup(ctx, "group"))), pulumi.Provider(must(standin.NewProvider(ctx, "eu", str("eu")))))
			gone := read.Gone(ctx, standin.GetThing, "gone", str("old"), on, deps.On(thing(ctx, "cleaner", nil)))
			ctx.Export("gone", gone)
			thing(ctx, "successor", nil, on, deps.On(gone))
			ctx.Export("after", get(ctx, "after", str("there"), deps.On(gone)).Value)
		})
		w := newWorld(t)
		old := w.cloud.Put(standin.Object{Region: "eu", Name: "old"})
		w.cloud.Put(standin.Object{Name: "there", Value: "v"})
		w.cloud.BeforeRead = func(name string) error {
			if name == "old" && w.cloud.Reads("old") == 3 {
				assert.NotContains(t, w.cloud.Names(), "successor-x")
				w.cloud.Remove(old)
			}
			return nil
		}
		r := w.preview(program, inproc.SavePlan())
		assert.True(t, r.Output("gone").IsComputed())
		assert.True(t, r.Output("after").IsComputed())
		assert.True(t, w.up(program, inproc.Plan(r.Plan)).Output("gone").AsBool())
		assert.Equal(t, []string{"cleaner"}, w.Edges("successor"))
		w.cloud.BeforeRead = nil
		w.clean(program)
	})
}

func TestGoneNeedsACertainMiss(t *testing.T) {
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there"})
	gone := func(get read.Getter[*standin.Thing, *standin.ThingState], id string) body {
		return func(ctx *pulumi.Context) { read.Gone(ctx, get, "gone", str(id), read.Wait(200*time.Millisecond)) }
	}
	w.fails(w.Up(gone(standin.GetThing, "there").run), "waiting for it to be gone", "it is still there", "check what deletes it")
	w.bothFail(gone(read.WithState(standin.GetThing, &args{Value: str("v")}), "never"), "cannot confirm a miss")
	w.cloud.BeforeRead = func(string) error { return errors.New("403 forbidden: not found") }
	w.bothFail(gone(standin.GetThing, "never"), "forbidden")
}

func TestGoneOfANamesakeInAnotherRegion(t *testing.T) {
	w := newWorld(t)
	old := w.cloud.Put(standin.Object{Region: "eu", Name: "db"})
	declare := func(ctx *pulumi.Context) { must(standin.NewThing(ctx, "db", &args{Name: str("db")})) }
	w.up(declare)
	w.bothFail(func(ctx *pulumi.Context) { read.Gone(ctx, standin.GetThing, "gone", str("db")) }, "would never go")

	program := func(ctx *pulumi.Context) {
		declare(ctx)
		eu := pulumi.Provider(must(standin.NewProvider(ctx, "eu", str("eu"))))
		ctx.Export("gone", read.Gone(ctx, standin.GetThing, "gone", str("db"), eu, read.Wait(200*time.Millisecond)))
	}
	w.fails(w.Up(body(program).run), "timed out", `if it is the stack's "db"`)
	w.cloud.Remove(old)
	assert.True(t, w.up(program).Output("gone").AsBool())
}
