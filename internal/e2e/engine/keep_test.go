package engine

import (
	"errors"
	"regexp"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/read"
)

func tokenOf(t *standin.Thing) pulumi.StringOutput { return t.Token }

// installed keeps the token of an object that a controller makes for "app", whose ID stays the same when it is replaced.
func installed(epoch, suffix string, opts ...pulumi.ResourceOption) body {
	return func(ctx *pulumi.Context) {
		app := must(standin.NewThing(ctx, "app", &args{Name: str("app"), Epoch: str(epoch)}, pulumi.DeleteBeforeReplace(true)))
		token := read.Keep(ctx, standin.GetThing, "first", pulumi.Sprintf("%s%s", app.Name, suffix), tokenOf, opts...)
		must(standin.NewThing(ctx, "consumer", &args{Name: str("consumer"), Token: token}))
	}
}

func (w *world) consumed() string {
	o, _ := w.cloud.Peek("", "consumer")
	return o.Token
}

// keptWorld has deployed installed("1", "-first"), and the object has gone.
func keptWorld(t *testing.T, miss standin.Miss) *world {
	w := newWorld(t)
	w.cloud.Miss = miss
	first := w.cloud.Put(standin.Object{Name: "app-first", Token: secret})
	program := installed("1", "-first")
	w.up(program, inproc.Plan(w.preview(program, inproc.SavePlan()).Plan))
	w.clean(program)
	w.cloud.Remove(first)
	return w
}

func TestKeepOnEveryWayOfMissing(t *testing.T) {
	for _, miss := range []standin.Miss{standin.Nothing, standin.Empty, standin.Zero} {
		w, program := keptWorld(t, miss), installed("1", "-first", read.Wait(time.Hour))
		assert.Empty(t, w.preview(program).Changes())
		for range 2 {
			r := w.up(program)
			assert.Empty(t, r.Changes())
			assert.NotContains(t, r.Log()+string(w.State), secret)
			w.ok(w.Refresh())
		}
		assert.Equal(t, secret, w.consumed())

		w.cloud.Put(standin.Object{Name: "app-first", Token: "second"})
		w.up(program)
		assert.Equal(t, "second", w.consumed())
		w.ok(w.Destroy())
	}
}

// Assumption: ReplaceWith replaces a Stash, and the stack gives its stored input.
func TestKeepIsVoided(t *testing.T) {
	const void = "the value that read.Keep has stored does not count"
	t.Run("by a new ID, until that is rolled back", func(t *testing.T) {
		w := keptWorld(t, standin.Nothing)
		w.bothFail(installed("1", "-other"), void)
		w.up(installed("1", "-first"))
		assert.Equal(t, secret, w.consumed())
	})
	t.Run("by a replacement, even in an up that fails", func(t *testing.T) {
		w := keptWorld(t, standin.Nothing)
		for range 2 {
			w.fails(w.Up(installed("2", "-first").run), void)
		}
	})
	t.Run("by an upstream that is made again after a refresh", func(t *testing.T) {
		w := keptWorld(t, standin.Nothing)
		w.cloud.Remove(standin.Object{Name: "app"})
		w.ok(w.Refresh())
		for range 2 {
			w.fails(w.Up(installed("1", "-first").run), void)
		}
	})
	t.Run("by another provider", func(t *testing.T) {
		w := keptWorld(t, standin.Nothing)
		w.fails(w.Up(func(ctx *pulumi.Context) error {
			return installed("1", "-first", pulumi.Provider(must(standin.NewProvider(ctx, "eu", str("eu"))))).run(ctx)
		}), void)
	})
}

func TestKeepSurvivesARefactoring(t *testing.T) {
	w := keptWorld(t, standin.Nothing)
	program := func(ctx *pulumi.Context) {
		app := must(standin.NewThing(ctx, "renamed", &args{Name: str("app"), Epoch: str("1")}, pulumi.Aliases([]pulumi.Alias{{Name: str("app")}})))
		token := read.Keep(ctx, standin.GetThing, "moved", pulumi.Sprintf("%s-first", app.Name), tokenOf, deps.On(thing(ctx, "more", nil)),
			pulumi.Parent(must(standin.NewGroup(ctx, "group"))), pulumi.Aliases([]pulumi.Alias{{Name: str("first"), NoParent: pulumi.Bool(true)}}))
		must(standin.NewThing(ctx, "consumer", &args{Name: str("consumer"), Token: token}))
	}
	w.up(program)
	w.clean(program)
	assert.Equal(t, secret, w.consumed())
}

func TestKeepUnderTarget(t *testing.T) {
	w := newWorld(t)
	w.up(installed("1", "-first"), inproc.Target("none"))
	assert.Empty(t, w.cloud.Names())

	w = keptWorld(t, standin.Nothing)
	program := func(ctx *pulumi.Context) { installed("1", "-first", deps.On(thing(ctx, "more", nil)))(ctx) }
	w.up(program, inproc.Target("app", "first", "first-kept-thing", "first-kept-thing-epoch"))
	w.up(program)
	assert.Equal(t, secret, w.consumed())
	w.ok(w.DestroyWith(body(program).run))
}

func TestKeepTakesNoFaultForAMiss(t *testing.T) {
	w := keptWorld(t, standin.Nothing)
	w.cloud.BeforeRead = func(string) error { return errors.New("access denied") }
	w.bothFail(installed("1", "-first"), "access denied")
}

func TestKeepRefusesWhatItWouldLose(t *testing.T) {
	w := keptWorld(t, standin.Nothing)
	w.State = regexp.MustCompile(`("version": ?)1\b`).ReplaceAll(w.State, []byte("${1}2"))
	w.bothFail(installed("1", "-first"), "has format 2", "upgrade readafter")

	w = newWorld(t)
	w.cloud.Put(standin.Object{Name: "there"})
	w.bothFail(func(ctx *pulumi.Context) {
		read.Keep(ctx, standin.GetThing, "binary", str("there"), func(*standin.Thing) pulumi.StringOutput { return str("\xff").ToStringOutput() })
	}, "would not come back from JSON")
}

// keeps is the program that deployed the stored state of format 1.
func keeps(ctx *pulumi.Context) {
	installed("1", "-first")(ctx)
	ctx.Export("labels", read.Keep(ctx, standin.GetThing, "labels", str("app-first"), func(t *standin.Thing) pulumi.StringMapOutput { return t.Labels }))
}

// Assumption: ReplaceWith replaces a Stash, and the stack gives its stored input.
func TestKeptFormat1Opens(t *testing.T) {
	w := newWorld(t)
	first := w.cloud.Put(standin.Object{Name: "app-first", Token: secret, Labels: map[string]string{"a": "b"}})
	w.up(keeps)
	w.cloud.Remove(first)
	w.up(keeps)
	w.State = golden.Stack(t, "keep-1", w.State)
	labels := w.clean(keeps).Outputs().Get("labels")
	assert.Equal(t, "b", text(t, labels.AsMap().Get("a")))
	assert.False(t, labels.Secret())
	assert.Empty(t, w.up(keeps).Summary())
}
