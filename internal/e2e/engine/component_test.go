package engine

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

type remote struct {
	pulumi.ResourceState
	Result pulumi.StringOutput `pulumi:"result"`
}

// construct serves three components. A Maker makes the things that its input names. A Reader reads one, and uses that in a child.
// A Copier gives the value of the thing that its input names, with a suffix, through a read that is not its child.
func construct(ctx *pulumi.Context, token, name string, inputs provider.ConstructInputs, opt pulumi.ResourceOption,
) (*provider.ConstructResult, error) {
	var in struct {
		Names []string           `pulumi:"names"`
		Value string             `pulumi:"value"`
		ID    pulumi.StringInput `pulumi:"objectId"`
	}
	c := &remote{}
	if err := inputs.CopyTo(&in); err != nil {
		return nil, err
	}
	if err := ctx.RegisterComponentResource(token, name, c, opt); err != nil {
		return nil, err
	}
	switch token {
	case "remote:index:Maker":
		c.Result = str("").ToStringOutput()
		for i, child := range in.Names {
			if made := thing(ctx, child, str(cmp.Or(in.Value, "made")), pulumi.Parent(c)); i == 0 {
				c.Result = made.Name
			}
		}
	case "remote:index:Reader":
		c.Result = thing(ctx, "sibling", get(ctx, "inner", in.ID, pulumi.Parent(c)).Value, pulumi.Parent(c)).Value
	case "remote:index:Copier":
		c.Result = get(ctx, name+"-inner", pulumi.Sprintf("%s%s", in.ID, in.Value), opt).Name
		thing(ctx, name+"-user", get(ctx, name+"-value", c.Result, opt).Value, pulumi.Parent(c))
	default:
		_, err := read.TrackUpdates(ctx)
		return nil, err
	}
	return provider.NewConstructResult(c)
}

func newRemote(ctx *pulumi.Context, kind, name string, inputs pulumi.Map, opts ...pulumi.ResourceOption) *remote {
	var c remote
	return must(&c, ctx.RegisterRemoteComponentResource("remote:index:"+kind, name, inputs, &c, opts...))
}

func remoteWorld(t *testing.T) *world { return newWorld(t, inproc.Components("remote", construct)) }

func TestIDThatDependsOnAnAncestor(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		outer := must(standin.NewGroup(ctx, "outer"))
		inner := must(standin.NewGroup(ctx, "inner", pulumi.Parent(outer)))
		api := thing(ctx, "api", str("v1"), pulumi.Parent(inner))
		id := output.From[string](api.Name).DependOn(deps.Of(outer, inner))
		thing(ctx, "sibling", get(ctx, "live", id, pulumi.Parent(inner)).Value, pulumi.Parent(inner))
	}
	program = tracked(program)
	w := newWorld(t)
	w.preview(program)
	w.up(program)
	assert.Equal(t, []string{"api"}, w.Edges("live"))
	w.clean(program)
}

func TestAnUntrackedReadDropsTheAncestorsThatItsIDDependsOn(t *testing.T) {
	w := newWorld(t)
	w.up(func(ctx *pulumi.Context) {
		outer := must(standin.NewGroup(ctx, "outer"))
		thing(ctx, "cousin", nil, pulumi.Parent(outer))
		inner := must(standin.NewGroup(ctx, "inner", pulumi.Parent(outer)))
		api := thing(ctx, "api", str("v1"), pulumi.Parent(inner))
		get(ctx, "live", output.From[string](api.Name).DependOn(deps.Of(outer, inner)), pulumi.Parent(inner))
	})
	assert.Equal(t, []string{"api"}, w.Edges("live"))
}

func TestDependsOnAnAncestorByName(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		outer := must(standin.NewGroup(ctx, "outer"))
		inner := must(standin.NewGroup(ctx, "inner", pulumi.Parent(outer)))
		api := thing(ctx, "api", str("v1"), pulumi.Parent(inner))
		thing(ctx, "sibling", get(ctx, "live", api.Name, pulumi.Parent(inner), deps.On(inner)).Value, pulumi.Parent(inner))
	}
	w := newWorld(t)
	w.preview(program)
	w.up(program)
	w.clean(program)
}

func TestReadBehindALocalComponent(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		group := must(standin.NewGroup(ctx, "group"))
		thing(ctx, "child", str("v1"), pulumi.Parent(must(standin.NewGroup(ctx, "nested", pulumi.Parent(group)))))
		ctx.Export("value", get(ctx, "live", str("child-x"), deps.On(group)).Value)
	}
	w := newWorld(t)
	assert.Contains(t, w.preview(program).Log(), `it follows "child"`)
	w.up(program)
	assert.Equal(t, []string{"child"}, w.Edges("live"))
	w.clean(program)
}

// The SDK makes a read its parent's child only once it has the ID, and a wait holds the ID back.
func TestDependsOnAComponentDoesNotCoverAReadThatStillWaits(t *testing.T) {
	w := newWorld(t)
	w.cloud.AfterWrite = func(o standin.Object) {
		if o.Name == "early-x" {
			w.cloud.Put(standin.Object{Name: "late"})
		}
	}
	w.up(func(ctx *pulumi.Context) {
		g := must(standin.NewGroup(ctx, "group"))
		gate := get(ctx, "gate", str("late"), pulumi.Parent(g), read.Wait(time.Minute))
		thing(ctx, "early", str(""), pulumi.DependsOn([]pulumi.Resource{g}))
		thing(ctx, "held", str(""), deps.On(g, gate))
	})
	assert.Empty(t, w.Edges("early"))
	assert.Equal(t, []string{"gate"}, w.Edges("held"))
}

func TestReadBehindARemoteComponentThatGainsAChild(t *testing.T) {
	program := func(names ...string) body {
		return func(ctx *pulumi.Context) {
			maker := newRemote(ctx, "Maker", "maker", pulumi.Map{"names": pulumi.ToStringArray(names)})
			ctx.Export("value", get(ctx, "live", str(names[len(names)-1]+"-x"), deps.On(maker)).Value)
		}
	}
	w := remoteWorld(t)
	for _, p := range []body{program("a"), program("a", "b")} {
		r := w.preview(p)
		assert.True(t, r.Output("value").IsComputed())
		assert.Contains(t, r.Log(), `it follows "maker" (remote:index:Maker), which has resources that are being created`)
		assert.Equal(t, "made", text(t, w.up(p).Output("value")))
		assert.Contains(t, w.Edges("live"), "maker")
		w.clean(p)
	}
}

func TestIDFromARemoteComponent(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		maker := newRemote(ctx, "Maker", "maker", pulumi.Map{"names": pulumi.StringArray{str("a")}})
		ctx.Export("value", get(ctx, "live", maker.Result, pulumi.Parent(maker)).Value)
	}
	w := remoteWorld(t)
	assert.True(t, w.preview(program).Output("value").IsComputed())
	w.up(program)
	assert.Equal(t, []string{"a"}, w.Edges("live"))
	w.clean(program)
}

func TestReadInsideConstructGetsTheCallersEdge(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		ctx.Export("value", newRemote(ctx, "Reader", "reader", pulumi.Map{"objectId": thing(ctx, "api", str("v1")).Name}).Result)
	}
	w := remoteWorld(t)
	r := w.preview(program)
	assert.True(t, r.Output("value").IsComputed())
	assert.Contains(t, r.Log(), `is deferred: it follows "api"`)
	assert.Equal(t, "v1", text(t, w.up(program).Output("value")))
	assert.Equal(t, []string{"api"}, w.Edges("inner"))
	w.clean(program)
	w.ok(w.Destroy())
	assert.Empty(t, w.cloud.Names())
}

func TestTheConstructCallsOfARunShareItsReads(t *testing.T) {
	program := func(value string) body {
		return func(ctx *pulumi.Context) {
			first := newRemote(ctx, "Copier", "first", pulumi.Map{"objectId": thing(ctx, "api", str(value)).Name})
			for i := range 5 {
				newRemote(ctx, "Copier", fmt.Sprint("second", i), pulumi.Map{"objectId": first.Result, "value": str("-copy")})
			}
		}
	}
	w := remoteWorld(t)
	w.cloud.AfterWrite = func(o standin.Object) { w.cloud.Put(standin.Object{Name: o.Name + "-copy", Value: o.Value}) }
	w.up(program("old"))
	var loads atomic.Int32
	w.BeforeLoad = func() error {
		loads.Add(1)
		return nil
	}
	preview := w.preview(program("new"))
	assert.EqualValues(t, 1, loads.Load())
	assert.Contains(t, preview.Changes(), "update second0-user")
	assert.Equal(t, w.up(program("new")).Changes(), preview.Changes())
	w.clean(program("new"))
}

func TestAReadBesideItsComponentSurvivesATargetThatLeavesThatOut(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		thing(ctx, "other", nil)
		newRemote(ctx, "Copier", "new", pulumi.Map{"objectId": str("there")}, pulumi.Providers(must(standin.NewProvider(ctx, "eu", str("eu")))))
	}
	w := remoteWorld(t)
	w.cloud.Put(standin.Object{Region: "eu", Name: "there", Value: "in eu"})
	w.up(program, inproc.Target("other", "eu"))
	assert.NotContains(t, w.Resources(), "new")
	w.up(program)
	user, _ := w.cloud.Peek("eu", "new-user-x")
	assert.Equal(t, "in eu", user.Value)
	w.clean(program)
}

func TestAResourceOnAnUnknownProviderIsNotCalledARead(t *testing.T) {
	program := func(epoch string) body {
		return func(ctx *pulumi.Context) {
			region := must(standin.NewThing(ctx, "cluster", &args{Epoch: str(epoch)})).Metadata.ApplyT(func(map[string]string) string { return "" })
			late := must(standin.NewProvider(ctx, "late", region.(pulumi.StringOutput)))
			get(ctx, "live", str("api-x"), deps.On(thing(ctx, "api", nil, pulumi.Provider(late))))
		}
	}
	w := newWorld(t)
	w.up(program("1"))
	assert.Contains(t, w.preview(program("2")).Log(), `it follows "api" (standin:index:Thing), whose provider's configuration is not known yet`)
}

func TestTrackUpdatesInsideAProvider(t *testing.T) {
	remoteWorld(t).bothFail(func(ctx *pulumi.Context) { newRemote(ctx, "Tracker", "t", nil) }, "not inside a provider")
}

func TestNewProviderWithKnownConfigurationDoesNotDefer(t *testing.T) {
	w := newWorld(t)
	w.cloud.Put(standin.Object{Region: "eu", Name: "there", Value: "in eu"})
	w.cloud.Put(standin.Object{Name: "there", Value: "decoy"})
	r := w.preview(func(ctx *pulumi.Context) {
		eu := must(standin.NewProvider(ctx, "eu", str("eu")))
		group := must(standin.NewGroup(ctx, "group", pulumi.Providers(eu)))
		ctx.Export("direct", get(ctx, "direct", str("there"), pulumi.Provider(eu)).Value)
		ctx.Export("inherited", get(ctx, "inherited", str("there"), pulumi.Parent(group)).Value)
		ctx.Export("found", valueOr(read.Find(ctx, standin.GetThing, "found", str("there"), pulumi.Parent(group)), "absent"))
	})
	for _, name := range []string{"direct", "inherited", "found"} {
		assert.Equal(t, "in eu", text(t, r.Output(name)), name)
	}
}

func TestUnknownProviderConfiguration(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		late := must(standin.NewProvider(ctx, "late", thing(ctx, "cluster", nil).ID().ToStringOutput()))
		first := get(ctx, "first", str("there"), pulumi.Provider(late))
		ctx.Export("value", first.Value)
		ctx.Export("second", get(ctx, "second", str("plain"), deps.On(first)).Value)
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Region: "cluster-x", Name: "there", Value: "v"})
	w.cloud.Put(standin.Object{Name: "plain", Value: "w"})
	r := w.preview(program)
	assert.True(t, r.Output("value").IsComputed())
	assert.True(t, r.Output("second").IsComputed())
	assert.Contains(t, r.Log(), "the configuration of its provider is not known yet")
	assert.Equal(t, "v", text(t, w.up(program).Output("value")))
	w.clean(program)
}
