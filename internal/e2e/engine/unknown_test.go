package engine

import (
	"maps"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/output/ref"
	"github.com/readafter/readafter/read"
)

func TestMergeHidesOnlyTheUnknownKey(t *testing.T) {
	base := pulumi.StringMap{"team": str("web"), "tier": str("front")}
	program := func(merge func(extra pulumi.StringMap) pulumi.StringMapInput) body {
		return func(ctx *pulumi.Context) {
			extra := pulumi.StringMap{"dns": thing(ctx, "dns", nil).ID().ToStringOutput(), "key": thing(ctx, "key", nil).Token}
			must(standin.NewThing(ctx, "api", &args{Labels: merge(extra)}))
		}
	}
	merged := program(func(extra pulumi.StringMap) pulumi.StringMapInput { return output.Merge(base, extra) })
	w := newWorld(t)
	labels := w.preview(merged).Inputs("api").Get("labels")
	require.True(t, labels.IsMap())
	assert.False(t, labels.Secret())
	assert.Equal(t, "web", text(t, labels.AsMap().Get("team")))
	assert.True(t, labels.AsMap().Get("dns").IsComputed())
	assert.True(t, labels.AsMap().Get("key").Secret())

	control := w.preview(program(func(extra pulumi.StringMap) pulumi.StringMapInput {
		return extra.ToStringMapOutput().ApplyT(func(m map[string]string) map[string]string {
			m["team"], m["tier"] = "web", "front"
			return m
		}).(pulumi.StringMapOutput)
	}))
	assert.True(t, control.Inputs("api").Get("labels").IsComputed())

	w.up(merged)
	api, _ := w.cloud.Peek("", "api-x")
	assert.Equal(t, []string{"dns", "key", "team", "tier"}, slices.Sorted(maps.Keys(api.Labels)))
	assert.Equal(t, []string{"dns", "key"}, w.Edges("api"))
	w.clean(merged)
}

func TestFieldHasItsOwnFlags(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		api := must(standin.NewThing(ctx, "api", &args{
			Labels: pulumi.StringMap{"a.b/c": str("plain"), "key": pulumi.ToSecret(str(secret)).(pulumi.StringOutput)},
		}))
		ctx.Export("stock", api.Metadata.MapIndex(str("name")))
		for _, path := range []string{"metadata.name", "metadata.uid", `labels["a.b/c"]`, "labels.key"} {
			ctx.Export(path, output.Field[string](api, path))
		}
		ctx.Export("port", output.Field[int](api, "spec.ports[0].port"))
	}
	w := newWorld(t)
	r := w.preview(program)
	assert.True(t, r.Output("stock").IsComputed())
	assert.True(t, r.Output("metadata.uid").IsComputed())
	assert.Equal(t, "api-x", text(t, r.Output("metadata.name")))
	assert.Equal(t, "plain", text(t, r.Output(`labels["a.b/c"]`)))
	assert.False(t, r.Output(`labels["a.b/c"]`).Secret())
	assert.True(t, r.Output("labels.key").Secret())
	assert.InDelta(t, 443, r.Output("port").AsNumber(), 0)
	assert.Equal(t, "uid-1", text(t, w.up(program).Output("metadata.uid")))
	assert.NotContains(t, string(w.State), secret)

	w.bothFail(func(ctx *pulumi.Context) {
		ctx.Export("typo", output.Field[string](thing(ctx, "api", nil), "metadata.nam"))
	}, `there is no "nam"; there is "name", "uid"`)
}

func TestSettledHidesAGuess(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		api := thing(ctx, "api", str("guess"))
		ctx.Export("guess", api.Value)
		ctx.Export("settled", read.Settled(ctx, api.Value))
		ctx.Export("token", read.Settled(ctx, api.Token))
		thing(ctx, "consumer", read.Settled(ctx, api.Value))
	}
	w := newWorld(t)
	r := w.preview(program)
	assert.Equal(t, "guess", text(t, r.Output("guess")))
	assert.True(t, r.Output("settled").IsComputed())
	assert.True(t, w.up(program).Output("token").Secret())
	assert.Equal(t, []string{"api"}, w.Edges("consumer"))
	assert.Equal(t, "guess", text(t, w.clean(program).Output("settled")))
}

func TestReferencesCarryEdges(t *testing.T) {
	program := func(text string) body {
		return func(ctx *pulumi.Context) {
			cluster := must(standin.NewGroup(ctx, "cluster"))
			cluster.Endpoint = thing(ctx, "master", nil, pulumi.Parent(cluster)).Metadata.MapIndex(str("uid"))
			scope := ref.Scope{"cluster": cluster, "svc": thing(ctx, "svc", nil, deps.On(cluster)), "unused": thing(ctx, "unused", nil, deps.On(cluster))}
			thing(ctx, "consumer", ref.Expand(text, scope))
		}
	}
	good := program("https://$(ref.cluster.endpoint):$(ref.svc.spec.ports[0].port)")
	w := newWorld(t)
	w.fails(w.Preview(program("$(ref.clutser.endpoint)").run), `there is "cluster", "svc", "unused"`)
	w.fails(w.Preview(program("$(ref.cluster.endpiont)").run), `there is "endpoint"`)
	w.fails(w.Preview(program("$(ref.svc.sepc)").run), `"spec"`)
	assert.True(t, w.preview(good).Inputs("consumer").Get("value").IsComputed())
	assert.Equal(t, "https://uid-1:443", text(t, w.up(good).Inputs("consumer").Get("value")))
	assert.Equal(t, []string{"master", "svc"}, w.Edges("consumer"))
	w.clean(good)
}

func TestReferenceToARemoteComponent(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		maker := newRemote(ctx, "Maker", "maker", pulumi.Map{"names": pulumi.StringArray{str("a")}})
		thing(ctx, "consumer", ref.Expand("<$(ref.m.result)>", ref.Scope{"m": maker}))
	}
	w := remoteWorld(t)
	w.preview(program)
	assert.Equal(t, "<a-x>", text(t, w.up(program).Inputs("consumer").Get("value")))
	assert.Contains(t, w.Edges("consumer"), "a")
}

func TestTreeHidesOnlyTheUnknownLeaf(t *testing.T) {
	r := newWorld(t).preview(func(ctx *pulumi.Context) {
		ctx.Export("tree", ref.Tree(map[string]any{
			"uid": "$(ref.api.metadata.uid)", "name": "$(ref.api.metadata.name)", "token": "$(ref.api.token)",
			"ports": []any{"$(ref.api.spec.ports[0].port)"},
		}, ref.Scope{"api": thing(ctx, "api", nil)}))
	})
	tree := r.Output("tree").AsMap()
	assert.True(t, tree.Get("uid").IsComputed())
	assert.True(t, tree.Get("token").Secret())
	assert.False(t, r.Output("tree").Secret())
	assert.Equal(t, "api-x", text(t, tree.Get("name")))
	assert.InDelta(t, 443, tree.Get("ports").AsArray().Get(0).AsNumber(), 0)
}

func TestDependsOnKeepsTheEdgesOfAnUnknown(t *testing.T) {
	w := newWorld(t)
	w.up(func(ctx *pulumi.Context) {
		a, b, c := thing(ctx, "a", nil), thing(ctx, "b", nil), thing(ctx, "c", nil)
		thing(ctx, "consumer", nil, deps.On(output.Unknown[int]().DependOn(deps.Of(a)), output.Known(b), []any{c.Name}))
	})
	assert.Equal(t, []string{"a", "b", "c"}, w.Edges("consumer"))
}
