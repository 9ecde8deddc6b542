package engine

import (
	"context"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/read"
)

// withAndWithoutTracked runs test twice. It gives each program to wrap.
func withAndWithoutTracked(t *testing.T, test func(t *testing.T, wrap func(body) body)) {
	t.Run("tracked", func(t *testing.T) { test(t, tracked) })
	t.Run("untracked", func(t *testing.T) { test(t, func(b body) body { return b }) })
}

// foreseen runs a preview, and an up that is held to its plan and must make all of its changes. It returns the preview.
func (w *world) foreseen(b body, changes ...string) *inproc.Result {
	w.t.Helper()
	preview := w.preview(b, inproc.SavePlan())
	require.ElementsMatch(w.t, changes, preview.Changes(), preview.Log())
	require.ElementsMatch(w.t, changes, w.up(b, inproc.Plan(preview.Plan)).Changes())
	w.clean(b)
	return preview
}

// api is a thing's inputs, in plain text.
type api struct{ value, token, team string }

func (a api) declare(ctx *pulumi.Context, opts ...pulumi.ResourceOption) *standin.Thing {
	return must(standin.NewThing(ctx, "api", &args{
		Value: str(a.value), Token: pulumi.ToSecret(str(a.token)).(pulumi.StringOutput), Labels: pulumi.StringMap{"team": str(a.team)},
	}, opts...))
}

// copyingWorld has a controller that copies the value of "api" to the object "copy".
func copyingWorld(t *testing.T) *world {
	w := newWorld(t)
	w.cloud.AfterWrite = func(o standin.Object) {
		if o.Name == "api-x" {
			w.cloud.Put(standin.Object{Name: "copy", Value: o.Value})
		}
	}
	return w
}

// readsOfTheCopy declares one read of each kind, and a user of each.
func readsOfTheCopy(ctx *pulumi.Context, opts ...pulumi.ResourceOption) {
	thing(ctx, "user-get", get(ctx, "get", str("copy"), opts...).Value)
	thing(ctx, "user-find", valueOr(read.Find(ctx, standin.GetThing, "find", str("copy"), opts...), "absent"))
	thing(ctx, "user-keep", read.Keep(ctx, standin.GetThing, "keep", str("copy"), func(t *standin.Thing) pulumi.StringOutput { return t.Value }, opts...))
	thing(ctx, "user-lookup", read.Lookup(ctx, standin.LookupThingOutput, "lookup", standin.LookupArgs{Name: str("copy")}, opts...).MapIndex(str("value")))
}

// Assumption: the reply to an unchanged resource is its stored outputs, and that to an updated one has the change.
func TestAnUpdateOfTheObjectHidesOnlyWhatChanges(t *testing.T) {
	withAndWithoutTracked(t, func(t *testing.T, wrap func(body) body) {
		program := func(a api) body {
			return wrap(func(ctx *pulumi.Context) {
				live := get(ctx, "live", a.declare(ctx).Name)
				thing(ctx, "of-value", live.Value)
				thing(ctx, "of-team", live.Labels.MapIndex(str("team")))
				thing(ctx, "of-a-read-behind", get(ctx, "behind", live.Name).Value)
			})
		}
		w := newWorld(t)
		w.up(program(api{"v1", secret, "red"}))
		w.foreseen(program(api{"v2", secret, "red"}), "update api", "update of-value", "update of-a-read-behind")
		w.foreseen(program(api{"v2", secret, "blue"}), "update api", "update of-team")
		assert.Empty(t, w.foreseen(program(api{"v2", "rotated", "blue"}), "update api").Messages())
	})
}

func TestReadsBehindAnUpdateOfSomethingElse(t *testing.T) {
	withAndWithoutTracked(t, func(t *testing.T, wrap func(body) body) {
		program := func(a api) body {
			return wrap(func(ctx *pulumi.Context) { readsOfTheCopy(ctx, deps.On(a.declare(ctx))) })
		}
		w := copyingWorld(t)
		w.up(program(api{"v1", secret, "red"}))
		assert.Empty(t, w.foreseen(program(api{"v1", secret, "blue"}), "update api").Messages())

		r := w.preview(program(api{"new-value", "new-token", "blue"}))
		assert.Subset(t, r.Changes(), []string{"update user-get", "update user-find", "update user-keep", "update user-lookup"})
		golden.Message(t, "deferred-behind-an-update", ours(r))
		assert.NotContains(t, r.Log(), "new-")
	})
}

func TestChangesWith(t *testing.T) {
	withAndWithoutTracked(t, func(t *testing.T, wrap func(body) body) {
		program := func(a api, paths ...string) body {
			return wrap(func(ctx *pulumi.Context) {
				watch := read.ChangesWith(a.declare(ctx), paths...)
				readsOfTheCopy(ctx, watch)
				ctx.Export("func", read.Func(ctx, func(_ context.Context, s string) (string, error) { return s, nil }, "func", str("known"), watch))
			})
		}
		w := copyingWorld(t)
		w.up(program(api{"v1", secret, "red"}, "value"))
		assert.Equal(t, []string{"api"}, w.Edges("get"))
		assert.Equal(t, "known", text(t, w.foreseen(program(api{"v1", "rotated", "blue"}, "value", "labels.gone"), "update api").Output("func")))

		for _, touched := range []body{program(api{"v2", "rotated", "blue"}, "value"), program(api{"v1", "rotated", "red"}, "labels.*")} {
			r := w.preview(touched)
			assert.Contains(t, r.Changes(), "update user-get")
			assert.True(t, r.Output("func").IsComputed())
		}
		assert.Equal(t, []string{"update api"}, w.preview(program(api{"v2", "rotated", "blue"})).Changes())
		w.bothFail(program(api{"v1", "rotated", "blue"}, "valu"), `"api" has no property "valu"`, `"value"`)
	})
}

func TestWhatALabelDoesNotSpare(t *testing.T) {
	withAndWithoutTracked(t, func(t *testing.T, wrap func(body) body) {
		program := func(team string) body {
			return wrap(func(ctx *pulumi.Context) {
				on := deps.On(api{team: team}.declare(ctx))
				ctx.Export("func", read.Func(ctx, func(_ context.Context, s string) (string, error) { return s, nil }, "func", str("known"), on))
				ctx.Export("mention", read.Lookup(ctx, standin.LookupThingOutput, "mention", standin.LookupArgs{Name: str("team")}, on))
				ctx.Export("get", get(ctx, "get", str(team), on).Value)
				ctx.Export("find", valueOr(read.Find(ctx, standin.GetThing, "find", str(team), on), "absent"))
			})
		}
		w := newWorld(t)
		w.cloud.Put(standin.Object{Name: "team"})
		w.cloud.AfterWrite = func(o standin.Object) { w.cloud.Put(standin.Object{Name: o.Labels["team"], Value: "made"}) }
		w.up(program("red"))
		r := w.preview(program("blue"))
		for _, name := range []string{"func", "mention", "get", "find"} {
			assert.True(t, r.Output(name).IsComputed(), name)
		}
		assert.Equal(t, "made", text(t, w.up(program("blue")).Output("find")))
	})
}

func TestSettledIgnoresAnUpdate(t *testing.T) {
	withAndWithoutTracked(t, func(t *testing.T, wrap func(body) body) {
		program := func(value string) body {
			return wrap(func(ctx *pulumi.Context) {
				made := api{value: value}.declare(ctx)
				ctx.Export("own", read.Settled(ctx, made.Value))
				ctx.Export("read", read.Settled(ctx, get(ctx, "live", made.Name).Name))
			})
		}
		w := newWorld(t)
		w.up(program("v1"))
		r := w.preview(program("v2"))
		assert.Equal(t, "v2", text(t, r.Output("own")))
		assert.Equal(t, "api-x", text(t, r.Output("read")))
	})
}

func TestAnUpdateIsSeenThroughAnAlias(t *testing.T) {
	withAndWithoutTracked(t, func(t *testing.T, wrap func(body) body) {
		program := func(value string, moved bool) body {
			return wrap(func(ctx *pulumi.Context) {
				var opts []pulumi.ResourceOption
				if moved {
					opts = append(opts, pulumi.Parent(must(standin.NewGroup(ctx, "group"))), pulumi.Aliases([]pulumi.Alias{{NoParent: pulumi.Bool(true)}}))
				}
				thing(ctx, "user", get(ctx, "live", str("copy"), deps.On(api{value: value}.declare(ctx, opts...))).Value)
			})
		}
		w := copyingWorld(t)
		w.up(program("v1", false))
		assert.NotContains(t, w.preview(program("v1", true)).Changes(), "update user")
		assert.Contains(t, w.preview(program("v2", true)).Changes(), "update user")
	})
}
