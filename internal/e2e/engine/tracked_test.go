package engine

import (
	"context"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

func tracked(b body) body {
	return func(ctx *pulumi.Context) { must(0, read.Tracked(b.run)(ctx)) }
}

// Assumption: a BeforeUpdate hook runs in previews.
func TestTrackUpdates(t *testing.T) {
	program := func(value string) body {
		return func(ctx *pulumi.Context) {
			track := must(read.TrackUpdates(ctx))
			api := thing(ctx, "api", str(value), pulumi.Parent(must(standin.NewGroup(ctx, "group"))))
			thing(ctx, "consumer", get(ctx, "live", api.Name, track).Value)
		}
	}
	w := newWorld(t)
	w.preview(program("old"))
	w.up(program("old"))
	w.clean(program("old"))
	r := w.preview(program("new"))
	assert.Equal(t, []string{"update api", "update consumer"}, r.Changes())
	w.up(program("new"))
	w.clean(program("new"))
	assert.NotContains(t, string(w.State), "readafter-")
	assert.Empty(t, w.Resources()["api"].ResourceHooks)
	w.ok(w.Destroy())
	assert.Empty(t, w.cloud.Names())
}

func TestTrackedSeesThroughTransformationsAndKeepsTheirOptions(t *testing.T) {
	ignored := []string{"labels"}
	transformation := func(a *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		return &pulumi.ResourceTransformationResult{Props: a.Props, Opts: append(a.Opts, pulumi.IgnoreChanges(ignored))}
	}
	// It starts from no options, so it drops any hook that came before it.
	transform := func(_ context.Context, a *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
		return &pulumi.ResourceTransformResult{Props: a.Props, Opts: pulumi.ResourceOptions{Parent: a.Opts.Parent, IgnoreChanges: ignored}}
	}
	onResource := pulumi.Transformations([]pulumi.ResourceTransformation{transformation})
	for name, add := range map[string]func(*pulumi.Context) pulumi.ResourceOption{
		"transformation": func(*pulumi.Context) pulumi.ResourceOption { return onResource },
		"parent's transformation": func(ctx *pulumi.Context) pulumi.ResourceOption {
			return pulumi.Parent(must(standin.NewGroup(ctx, "group", onResource)))
		},
		"stack transformation": func(ctx *pulumi.Context) pulumi.ResourceOption {
			return must(pulumi.Composite(), ctx.RegisterStackTransformation(transformation))
		},
		"transform": func(*pulumi.Context) pulumi.ResourceOption {
			return pulumi.Transforms([]pulumi.ResourceTransform{transform})
		},
		"stack transform": func(ctx *pulumi.Context) pulumi.ResourceOption {
			return must(pulumi.Composite(), ctx.RegisterResourceTransform(transform))
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := func(value, label string) body {
				return tracked(func(ctx *pulumi.Context) {
					api := must(standin.NewThing(ctx, "api", &args{Value: str(value), Labels: pulumi.StringMap{"a": str(label)}}, add(ctx)))
					thing(ctx, "consumer", get(ctx, "live", api.Name).Value)
				})
			}
			w := newWorld(t)
			w.up(program("old", "a"))
			w.clean(program("old", "ignored"))
			assert.Equal(t, []string{"update api", "update consumer"}, w.preview(program("new", "a")).Changes())
		})
	}
}

// Assumption: a transform that answers with the options that it was sent changes nothing. One made with the SDK would lose the trigger.
func TestTrackedKeepsEveryOptionAndTheUsersHooks(t *testing.T) {
	ran := make(chan string, 9)
	program := func(value string) body {
		return tracked(func(ctx *pulumi.Context) {
			hook := must(ctx.RegisterResourceHook("own", func(a *pulumi.ResourceHookArgs) error {
				ran <- a.Name
				return nil
			}, &pulumi.ResourceHookOptions{OnDryRun: true}))
			thing(ctx, "hooked", str(value), pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeUpdate: []*pulumi.ResourceHook{hook}}))
			thing(ctx, "triggered", str("same"), pulumi.ReplacementTrigger(str(value)))
		})
	}
	w := newWorld(t)
	w.up(program("old"))
	assert.Equal(t, []string{"replace triggered", "update hooked"}, w.preview(program("new")).Changes())
	assert.Len(t, ran, 1)
}

// Assumption: a stack's transforms run on the children of a remote component.
func TestTrackedSeesIntoARemoteComponent(t *testing.T) {
	program := func(value string) body {
		return tracked(func(ctx *pulumi.Context) {
			maker := newRemote(ctx, "Maker", "maker", pulumi.Map{"names": pulumi.StringArray{str("a")}, "value": str(value)})
			other := newRemote(ctx, "Maker", "other", pulumi.Map{"names": pulumi.StringArray{str("b")}})
			ctx.Export("child", get(ctx, "child", maker.Result).Value)
			ctx.Export("whole", get(ctx, "whole", str("a-x"), deps.On(maker)).Value)
			ctx.Export("unchanged", get(ctx, "unchanged", str("b-x"), deps.On(other)).Value)
		})
	}
	w := remoteWorld(t)
	w.up(program("old"))
	w.clean(program("old"))
	r := w.preview(program("new"), inproc.SavePlan())
	assert.Equal(t, "new", text(t, r.Output("child")))
	assert.Equal(t, "new", text(t, r.Output("whole")))
	assert.Equal(t, "made", text(t, r.Output("unchanged")))
	assert.Equal(t, "new", text(t, w.up(program("new"), inproc.Plan(r.Plan)).Output("whole")))
	assert.NotContains(t, string(w.State), "readafter-")
}

func TestTrackedWarnsOnceOfStockReads(t *testing.T) {
	program := tracked(func(ctx *pulumi.Context) {
		for _, name := range []string{"a", "b"} {
			ctx.Export(name, get(ctx, name, stockGet(ctx, "stock-"+name, str("there")).Name).Value)
		}
	})
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there", Value: "v"})
	assert.Empty(t, w.up(program).Messages())
	r := w.preview(program)
	assert.Equal(t, 1, strings.Count(r.Log(), "cannot see updates"), r.Log())
	assert.Equal(t, "v", text(t, r.Output("b")))
}

func TestTrackedDefersAMissWhileWhatAnAncestorDependsOnIsCreated(t *testing.T) {
	reads := func(ctx *pulumi.Context) {
		outer := must(standin.NewGroup(ctx, "outer", deps.On(thing(ctx, "api", str("v1")))))
		under := pulumi.Parent(must(standin.NewGroup(ctx, "inner", pulumi.Parent(outer))))
		ctx.Export("get", get(ctx, "get", str("api-x"), under).Value)
		found := valueOr(read.Find(ctx, standin.GetThing, "find", str("api-x"), under), "absent")
		ctx.Export("find", thing(ctx, "consumer", found).Value)
		ctx.Export("lookup", read.Lookup(ctx, standin.LookupThingOutput, "lookup", standin.LookupArgs{Name: str("api-x")}, under).MapIndex(str("value")))
		there := get(ctx, "there", str("there"), under)
		ctx.Export("there", there.Value)
		ctx.Export("below", get(ctx, "below", str("api-x"), pulumi.Parent(there)).Value)
	}
	for name, miss := range map[string]standin.Miss{"nothing": standin.Nothing, "empty": standin.Empty, "zero": standin.Zero} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.cloud.Miss = miss
			w.cloud.Put(standin.Object{Name: "there", Value: "v"})
			w.fails(w.Preview(body(reads).run))
			r := w.preview(tracked(reads), inproc.SavePlan())
			assert.Contains(t, r.Log(), `is deferred: it is not there yet, and its parent follows "api" (standin:index:Thing), which is being created`)
			assert.Equal(t, "v", text(t, r.Output("there")))
			up := w.up(tracked(reads), inproc.Plan(r.Plan))
			for _, name := range []string{"get", "find", "lookup", "below"} {
				assert.True(t, r.Output(name).IsComputed(), name)
				assert.Equal(t, "v1", text(t, up.Output(name)), name)
			}
			assert.Empty(t, w.Edges("get"))
			w.clean(tracked(reads))

			w.fails(w.Preview(tracked(func(ctx *pulumi.Context) {
				get(ctx, "typo", str("typo"), pulumi.Parent(must(standin.NewGroup(ctx, "outer", deps.On(thing(ctx, "api", str("v2")))))))
			}).run), "typo")
		})
	}
}

func TestTrackedDefersAMissUnderWhatDependsOnARemoteComponent(t *testing.T) {
	program := func(names ...string) body {
		return tracked(func(ctx *pulumi.Context) {
			maker := newRemote(ctx, "Maker", "maker", pulumi.Map{"names": pulumi.ToStringArray(names)})
			app := must(standin.NewGroup(ctx, "app", deps.On(maker)))
			ctx.Export("value", get(ctx, "live", str(names[len(names)-1]+"-x"), pulumi.Parent(app)).Value)
		})
	}
	w := remoteWorld(t)
	for _, p := range []body{program("a"), program("a", "b")} {
		require.True(t, w.preview(p).Output("value").IsComputed())
		assert.Equal(t, "made", text(t, w.up(p).Output("value")))
		w.clean(p)
	}
}

func TestTrackedChangesNothingInADeployedStack(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		under := pulumi.Parent(must(standin.NewGroup(ctx, "group")))
		thing(ctx, "consumer", get(ctx, "live", thing(ctx, "api", str("v1"), under).Name, under).Value)
	}
	w := newWorld(t)
	w.up(program)
	w.clean(tracked(func(ctx *pulumi.Context) {
		must(read.TrackUpdates(ctx))
		program(ctx)
	}))
	w.fails(w.Preview(read.Tracked(nil)), "read.Tracked")
}
