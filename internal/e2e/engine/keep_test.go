package engine

import (
	"errors"
	"regexp"
	"strings"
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
	w.up(program, inproc.Target("app", "first", "first-kept-*"))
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
	w.State = regexp.MustCompile(`("version": ?)2\b`).ReplaceAll(w.State, []byte("${1}3"))
	w.bothFail(installed("1", "-first"), "has format 3", "upgrade readafter")

	w = newWorld(t)
	w.cloud.Put(standin.Object{Name: "there"})
	w.bothFail(func(ctx *pulumi.Context) {
		read.Keep(ctx, standin.GetThing, "binary", str("there"), func(*standin.Thing) pulumi.StringOutput { return str("\xff").ToStringOutput() })
	}, "would not come back from JSON")
}

// keeps is the program that deployed the stored states.
func keeps(ctx *pulumi.Context) {
	installed("1", "-first")(ctx)
	ctx.Export("labels", read.Keep(ctx, standin.GetThing, "labels", str("app-first"), func(t *standin.Thing) pulumi.StringMapOutput { return t.Labels }))
}

// storedWorld has a state that a release deployed with keeps, and the object has gone.
func storedWorld(t *testing.T, fixture string) *world {
	w := newWorld(t)
	first := w.cloud.Put(standin.Object{Name: "app-first", Token: secret, Labels: map[string]string{"a": "b"}})
	w.up(keeps)
	w.cloud.Remove(first)
	w.up(keeps)
	w.State = golden.Stack(t, fixture, w.State)
	return w
}

func (w *world) givesWhatWasStored(t *testing.T, r *inproc.Result) {
	t.Helper()
	assert.Equal(t, "b", text(t, r.Output("labels").AsMap().Get("a")))
	assert.False(t, r.Output("labels").HasSecrets())
	assert.Equal(t, secret, w.consumed())
}

func TestKeptFormat1IsMigrated(t *testing.T) {
	w := storedWorld(t, "keep-1")
	before := golden.Graph(w.Resources())
	preview := w.preview(keeps, inproc.SavePlan())
	w.givesWhatWasStored(t, preview)
	for _, change := range preview.Changes() {
		assert.Regexp(t, `^(update \w+-kept-thing|create first-kept-thing-life-\w+)$`, change)
	}
	w.givesWhatWasStored(t, w.up(keeps, inproc.Plan(preview.Plan)))
	w.givesWhatWasStored(t, w.clean(keeps))
	after := golden.Graph(w.Resources())
	for urn, edges := range before {
		if assert.Contains(t, after, urn); !strings.HasSuffix(urn, "-epoch") {
			assert.Equal(t, edges, after[urn], urn)
		}
	}
	assert.NotContains(t, string(w.State), "replaceWith")
}

func TestKeptFormat1IsVoidedInTheUpThatMigratesIt(t *testing.T) {
	program := installed("2", "-first")
	// The engine can delete the old anchor with its upstream only once something has loaded the built-in provider.
	w := storedWorld(t, "keep-1")
	w.staysVoid(w.withSlowProvider(program), "replaced")
	storedWorld(t, "keep-1").staysVoid(tracked(program), "replaced")
}

func TestKeptFormat2Opens(t *testing.T) {
	w := storedWorld(t, "keep-2")
	w.givesWhatWasStored(t, w.clean(keeps))
	assert.Empty(t, w.up(keeps).Summary())
}
