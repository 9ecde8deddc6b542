package engine

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/internal/sdk"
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

// inEveryWay runs test for each way of planning, with and without Tracked.
func inEveryWay(t *testing.T, test func(t *testing.T, w *world, wrap func(body) body)) {
	for name, planning := range map[string]standin.Planning{"exact": standin.Exact, "native": standin.Native, "static bridge": standin.StaticBridge} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutTracked(t, func(t *testing.T, wrap func(body) body) {
				w := copyingWorld(t)
				w.cloud.Planning = planning
				test(t, w, wrap)
			})
		})
	}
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
func TestAReadOfTheUpdatedObjectHasItsPlannedValues(t *testing.T) {
	inEveryWay(t, func(t *testing.T, w *world, wrap func(body) body) {
		program := func(a api) body {
			return wrap(func(ctx *pulumi.Context) {
				live := get(ctx, "live", a.declare(ctx).Name)
				thing(ctx, "of-value", live.Value)
				thing(ctx, "of-team", live.Labels.MapIndex(str("team")))
				thing(ctx, "of-a-read-behind", get(ctx, "behind", live.Name).Value)
				ctx.Export("value", live.Value)
				ctx.Export("token", live.Token)
				ctx.Export("spec", live.Spec)
			})
		}
		w.up(program(api{"v1", secret, "red"}))
		r := w.foreseen(program(api{"v2", secret, "red"}), "update api", "update of-value", "update of-a-read-behind")
		assert.Equal(t, "v2", text(t, r.Output("value")))
		assert.Equal(t, w.cloud.Planning == standin.Native, r.Output("spec").IsComputed(), "only what the plan does not know is unknown")
		r = w.foreseen(program(api{"v2", secret, "blue"}), "update api", "update of-team")
		assert.False(t, r.Output("spec").IsComputed(), "a label leaves the rest alone")
		r = w.foreseen(program(api{"v2", "rotated", "blue"}), "update api")
		assert.Empty(t, r.Messages())
		assert.True(t, r.Output("token").HasSecrets())
	})
}

func TestReadsBehindAnUpdateOfSomethingElse(t *testing.T) {
	inEveryWay(t, func(t *testing.T, w *world, wrap func(body) body) {
		program := func(a api) body {
			return wrap(func(ctx *pulumi.Context) { readsOfTheCopy(ctx, deps.On(a.declare(ctx))) })
		}
		w.up(program(api{"v1", secret, "red"}))
		assert.Empty(t, w.foreseen(program(api{"v1", secret, "blue"}), "update api").Messages())

		r := w.preview(program(api{"new-value", "new-token", "blue"}))
		assert.Subset(t, r.Changes(), []string{"update user-get", "update user-find", "update user-keep", "update user-lookup"})
		golden.Message(t, "deferred-behind-an-update", ours(r))
		assert.NotContains(t, r.Log(), "new-")
	})
}

func TestChangesWith(t *testing.T) {
	inEveryWay(t, func(t *testing.T, w *world, wrap func(body) body) {
		program := func(a api, paths ...string) body {
			return wrap(func(ctx *pulumi.Context) {
				watch := read.ChangesWith(a.declare(ctx), paths...)
				readsOfTheCopy(ctx, watch)
				ctx.Export("func", read.Func(ctx, func(_ context.Context, s string) (string, error) { return s, nil }, "func", str("known"), watch))
			})
		}
		w.up(program(api{"v1", secret, "red"}, "value"))
		assert.Equal(t, []string{"api"}, w.Edges("get"))
		spared := w.foreseen(program(api{"v1", "rotated", "blue"}, "value", "labels.gone"), "update api")
		assert.Equal(t, "known", text(t, spared.Output("func")))
		require.Len(t, spared.Messages(), 1)
		assert.Contains(t, spared.Log(), `read.ChangesWith: "api" has no labels.gone, before or after its update`)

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

func TestChangesWithDoesNotConcealThePlanOfTheObject(t *testing.T) {
	program := func(value string) body {
		return func(ctx *pulumi.Context) {
			made := api{value: value}.declare(ctx)
			thing(ctx, "user", get(ctx, "live", made.Name, read.ChangesWith(made, "labels")).Value)
		}
	}
	w := newWorld(t)
	w.up(program("v1"))
	w.foreseen(program("v2"), "update api", "update user")
}

// A native plan has unknown outputs in any case. One that is a new input is not among them, and a hook is told so.
func TestANewUnknownInputBesideATag(t *testing.T) {
	program := func(team string, hasValue bool) body {
		return tracked(func(ctx *pulumi.Context) {
			given := &args{Labels: pulumi.StringMap{"team": str(team)}}
			if hasValue {
				given.Value = thing(ctx, "new", nil).Metadata.MapIndex(str("uid"))
			}
			thing(ctx, "user", get(ctx, "live", str("copy"), deps.On(must(standin.NewThing(ctx, "api", given)))).Value)
		})
	}
	w := copyingWorld(t)
	w.cloud.Planning = standin.Native
	w.up(program("red", false))
	w.foreseen(program("blue", true), "create new", "update api", "update user")
}

func TestAnEtagThatMovesInAStockReadIsNoUpdate(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		thing(ctx, "user", get(ctx, "live", str("other"), deps.On(stockGet(ctx, "stock", str("outside")))).Value)
	}
	w := newWorld(t)
	w.cloud.Planning = standin.Native
	w.cloud.Put(standin.Object{Name: "outside"})
	w.cloud.Put(standin.Object{Name: "other", Value: "v"})
	w.up(program)
	w.cloud.Put(standin.Object{Name: "outside", Revision: 2})
	w.clean(program)
}

func TestAComponentGoesByTheMemberThatIsTheObject(t *testing.T) {
	for name, guesses := range map[string]bool{"no guessed IDs": false, "guessed IDs": true} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutTracked(t, func(t *testing.T, wrap func(body) body) {
				program := func(own, epoch string, others ...string) body {
					return wrap(func(ctx *pulumi.Context) {
						group := must(standin.NewGroup(ctx, "group"))
						members := []pulumi.Resource{must(standin.NewThing(ctx, "own", &args{Name: str("own"), Value: str(own), Epoch: str(epoch)}, pulumi.Parent(group)))}
						for i, value := range others {
							members = append(members, thing(ctx, fmt.Sprint("other", i), str(value), pulumi.Parent(group)))
						}
						id := str("own")
						// The SDK adds a member to its component in the background.
						for _, member := range members {
							must(sdk.URN(ctx.Context(), member))
						}
						thing(ctx, "user", get(ctx, "live", id, deps.On(group)).Value)
						thing(ctx, "finder", valueOr(read.Find(ctx, standin.GetThing, "found", id, deps.On(group)), "absent"))
					})
				}
				w := newWorld(t)
				w.cloud.GuessesIDs = guesses
				w.up(program("v1", "1", "a"))
				w.up(program("v1", "1", "a")) // From now on the user of the Find depends on it.
				assert.Empty(t, w.foreseen(program("v1", "1", "b", "new"), "update other0", "create other1").Messages())
				w.foreseen(program("v2", "1", "c", "new"), "update other0", "update own", "update user", "update finder")
				assert.Subset(t, w.preview(program("v3", "2", "c", "new")).Changes(), []string{"replace own", "update user", "update finder"})
			})
		})
	}
}

func TestChangesWithOfAComponent(t *testing.T) {
	program := func(epoch, id string) body {
		return tracked(func(ctx *pulumi.Context) {
			group := must(standin.NewGroup(ctx, "group"))
			must(standin.NewThing(ctx, "member", &args{Name: str("member"), Epoch: str(epoch), Value: str(epoch)}, pulumi.Parent(group)))
			ctx.Export("value", get(ctx, "live", str(id), read.ChangesWith(group)).Value)
		})
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "made", Value: "v"})
	w.up(program("1", "made"))
	assert.Equal(t, "v", text(t, w.preview(program("2", "made")).Output("value")))
	assert.True(t, w.preview(program("2", "missing")).Output("value").IsComputed(), "a miss still defers")
	assert.True(t, w.preview(program("2", "member")).Output("value").IsComputed(), "the object itself is replaced")
	w.foreseen(program("2", "made"), "replace member")
}

func TestTheLinesOfAPreviewThatAProtectedUserStops(t *testing.T) {
	program := func(value string) body {
		return func(ctx *pulumi.Context) {
			on := deps.On(api{value: value}.declare(ctx), thing(ctx, strings.Repeat("long-", 30), str(value)))
			for i := range 30 {
				get(ctx, fmt.Sprint("one-of-many-", i), str("copy"), on)
			}
			must(standin.NewThing(ctx, "precious", &args{Epoch: get(ctx, "live", str("copy"), on).Name}, pulumi.Protect(true)))
		}
	}
	w := copyingWorld(t)
	w.up(program("v1"))
	r := w.fails(w.Preview(program("v2").run), "protect")
	assert.Equal(t, 1, strings.Count(r.Log(), "run pulumi up --skip-preview"))
	for _, line := range r.Messages() {
		if strings.Contains(line, "deferred") {
			assert.Less(t, len(line), 200, line)
		}
	}
	assert.Len(t, w.up(program("v2")).Changes(), 2, "the advice holds")
}
