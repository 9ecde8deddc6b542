package engine

import (
	"errors"
	"testing"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

func basic(ctx *pulumi.Context) {
	ctx.Export("value", get(ctx, "live", thing(ctx, "api", str("v1")).Name).Value)
}

// Assumption: the unknown marker is the engine's, and registers a read.
func TestUnknownIDIsTheEngines(t *testing.T) {
	require.Equal(t, plugin.UnknownStringValue, engine.UnknownID)
}

func TestReadFollowsItsID(t *testing.T) {
	w := newWorld(t)
	r := w.preview(basic)
	assert.True(t, r.Output("value").IsComputed())
	assert.Zero(t, w.cloud.Reads("api-x"))
	golden.Message(t, "deferred", r.Log())

	assert.Equal(t, "v1", text(t, w.up(basic).Output("value")))
	assert.Equal(t, []string{"api"}, w.Edges("live"))
	assert.Equal(t, "v1", text(t, w.clean(basic).Output("value")))

	w.ok(w.Refresh())
	w.clean(basic)
	w.ok(w.Destroy())
	assert.Empty(t, w.cloud.Names())
	assert.Empty(t, w.Resources())
}

// Assumption: the stock getter drops its ID's dependencies.
func TestStockGetterFailsTheFirstPreview(t *testing.T) {
	w := newWorld(t)
	w.fails(w.Preview(body(func(ctx *pulumi.Context) {
		stockGet(ctx, "live", thing(ctx, "api", nil).Name)
	}).run), "'api-x' does not exist")
}

// The README says this of an explicit DependsOn.
// Assumption: DependsOn defers behind a creation and not an update.
func TestStockDependsOnDefersBehindCreationOnly(t *testing.T) {
	program := func(value string) body {
		return func(ctx *pulumi.Context) {
			api := thing(ctx, "api", str(value))
			ctx.Export("value", stockGet(ctx, "live", api.Name, pulumi.DependsOn([]pulumi.Resource{api})).Value)
		}
	}
	w := newWorld(t)
	assert.True(t, w.preview(program("old")).Output("value").IsComputed())
	w.up(program("old"))
	assert.Equal(t, "old", text(t, w.preview(program("new")).Output("value")))
}

// Assumption: the unknown marker is the engine's, and registers a read.
func TestUnknownIDStillRegistersTheRead(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		live := get(ctx, "live", thing(ctx, "api", str("v1")).ID())
		thing(ctx, "consumer", live.Value)
	}
	w := newWorld(t)
	assert.Equal(t, []string{"create api", "create consumer"}, w.preview(program).Changes())
	w.up(program)
	assert.Equal(t, []string{"live"}, w.Edges("consumer"))
	w.clean(program)
}

func TestEveryFormOfID(t *testing.T) {
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there", Value: "v"})
	ids := map[string]pulumi.Input{
		"string": str("there"), "id": pulumi.ID("there"), "pointer": pulumi.StringPtr("there"),
		"any": pulumi.Any("there"), "ours": output.Known("there"), "ours-id-pointer": output.Known(new(pulumi.ID("there"))),
	}
	r := w.preview(func(ctx *pulumi.Context) {
		for name, id := range ids {
			ctx.Export(name, get(ctx, name, id).Value)
		}
	})
	for name := range ids {
		assert.Equal(t, "v", text(t, r.Output(name)), name)
	}
}

func TestReadInsideAfterInheritsTheEdge(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		outer, inner := thing(ctx, "outer", nil), thing(ctx, "inner", str("v1"))
		ctx.Export("value", read.After(ctx, outer.Name, func(ctx *pulumi.Context, _ string) (pulumi.StringOutput, error) {
			return read.After(ctx, inner.Name, func(ctx *pulumi.Context, name string) (pulumi.StringOutput, error) {
				return get(ctx, "live", str(name)).Value, nil
			}), nil
		}))
	}
	w := newWorld(t)
	assert.True(t, w.preview(program).Output("value").IsComputed())
	assert.Equal(t, "v1", text(t, w.up(program).Output("value")))
	assert.Equal(t, []string{"inner", "outer"}, w.Edges("live"))
	w.clean(program)
}

func TestChainBehindAReplacement(t *testing.T) {
	for _, name := range []pulumi.StringInput{nil, str("fixed")} {
		program := func(epoch string) body {
			return func(ctx *pulumi.Context) {
				api := must(standin.NewThing(ctx, "api", &args{Name: name, Epoch: str(epoch), Value: str("v" + epoch)}))
				thing(ctx, "consumer", get(ctx, "second", get(ctx, "first", api.Name).Name).Value)
			}
		}
		w := newWorld(t)
		w.up(program("1"))
		r := w.preview(program("2"))
		assert.Equal(t, []string{"replace api", "update consumer"}, r.Changes())
		assert.Contains(t, r.Log(), `it follows "api" (standin:index:Thing), which is being created or replaced; the same goes for "second"`)
		w.up(program("2"))
		consumer, _ := w.cloud.Peek("", "consumer-x")
		assert.Equal(t, "v2", consumer.Value)
		w.clean(program("2"))
	}
}

func TestSwappingTheGetterChangesNothing(t *testing.T) {
	program := func(stock bool) body {
		return func(ctx *pulumi.Context) {
			group := must(standin.NewGroup(ctx, "group"))
			opts := pulumi.Composite(pulumi.Parent(group), pulumi.Provider(must(standin.NewProvider(ctx, "eu", str("eu")))))
			var live *standin.Thing
			if stock {
				live = stockGet(ctx, "live", str("there"), opts)
			} else {
				live = get(ctx, "live", str("there"), opts)
			}
			thing(ctx, "consumer", live.Value)
		}
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Region: "eu", Name: "there", Value: "v"})
	w.up(program(true))
	before := w.Resources()["live"]
	w.clean(program(false))
	w.up(program(false))
	after := w.Resources()["live"]
	assert.Equal(t, []any{before.URN, before.ID, before.Parent, before.Provider, before.Inputs, before.Outputs},
		[]any{after.URN, after.ID, after.Parent, after.Provider, after.Inputs, after.Outputs})
}

func TestSavedPlanStillApplies(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		group := must(standin.NewGroup(ctx, "group"))
		api := thing(ctx, "api", str("v1"), pulumi.Parent(group))
		thing(ctx, "consumer", get(ctx, "live", api.Name, deps.On(group)).Value)
	}
	w := newWorld(t)
	w.up(program, inproc.Plan(w.preview(program, inproc.SavePlan()).Plan))
	w.up(program, inproc.Plan(w.preview(program, inproc.SavePlan()).Plan))
	w.clean(program)
}

func TestOnlyOnUp(t *testing.T) {
	program := func(ctx *pulumi.Context) { ctx.Export("value", get(ctx, "live", str("there"), read.OnlyOnUp()).Value) }
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there", Value: "v"})
	assert.Equal(t, "v", text(t, w.up(program).Output("value")))
	byTheUp := w.cloud.Reads("there")
	assert.True(t, w.preview(program).Output("value").IsComputed())
	assert.Equal(t, byTheUp, w.cloud.Reads("there"))
}

func TestStateIsSentAndIsAnUpstream(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		state := &standin.ThingState{Value: thing(ctx, "api", str("v1")).Value}
		must(read.Get(ctx, read.WithState(standin.GetThing, state), "live", str("api-x")))
	}
	w := newWorld(t)
	w.preview(program)
	w.up(program)
	assert.Equal(t, []string{"api"}, w.Edges("live"))
	assert.Equal(t, "v1", w.Resources()["live"].Inputs["value"])
}

func TestBadIDs(t *testing.T) {
	for name, id := range map[string]pulumi.Input{
		"id-secret":      pulumi.ToSecret(str(secret)),
		"id-nil":         nil,
		"id-nil-pointer": output.Known[*string](nil),
		"id-empty":       str(""),
		"id-int":         pulumi.Int(7),
		"id-any-map":     pulumi.ToSecret(pulumi.Any(map[string]string{"a": secret})),
		"id-zero-output": pulumi.StringOutput{},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.cloud.Put(standin.Object{Name: secret})
			golden.Message(t, name, ours(w.bothFail(func(ctx *pulumi.Context) { get(ctx, "live", id) }, `read "live"`)))
			assert.Zero(t, w.cloud.Reads(secret))
		})
	}
}

func TestSecretIDIsRefusedWhileUnknownAndInsideAfter(t *testing.T) {
	w := newWorld(t)
	w.bothFail(func(ctx *pulumi.Context) { get(ctx, "live", pulumi.ToSecret(thing(ctx, "api", nil).ID())) }, "pulumi.Unsecret")
	w.bothFail(func(ctx *pulumi.Context) {
		read.After(ctx, output.Secret(secret), func(ctx *pulumi.Context, s string) (pulumi.StringOutput, error) {
			return get(ctx, "live", str(s)).Value, nil
		})
	}, "pulumi.Unsecret")
	w.bothFail(func(ctx *pulumi.Context) {
		read.After(ctx, output.Secret(secret), func(_ *pulumi.Context, s string) (pulumi.StringOutput, error) {
			return pulumi.StringOutput{}, errors.New("cannot use " + s)
		})
	}, "cannot use [secret]")
}

func TestMissingObject(t *testing.T) {
	newWorld(t).bothFail(func(ctx *pulumi.Context) { get(ctx, "live", str("absent")) }, "'absent' does not exist")
}

func TestFailedReadDeletesNothing(t *testing.T) {
	w := newWorld(t)
	w.up(basic)
	for _, id := range []pulumi.Input{nil, str("absent"), output.Unknown[string](), output.Failed[string](errors.New("no"))} {
		w.fails(w.Up(body(func(ctx *pulumi.Context) { get(ctx, "unused", id) }).run))
		assert.Equal(t, []string{"api-x"}, w.cloud.Names())
	}
	w.clean(basic)
}
