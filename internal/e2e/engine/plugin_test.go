package engine

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy/deploytest"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/output"
)

// These programs use the plugin as one in another language does, through the engine.

// component has the outputs of the plugin's components that the tests use.
type component struct {
	pulumi.ResourceState
	Values  pulumi.StringMapOutput `pulumi:"values"`
	Outputs pulumi.MapOutput       `pulumi:"outputs"`
	Found   pulumi.BoolOutput      `pulumi:"found"`
	Kept    pulumi.StringOutput    `pulumi:"value"`
	Gone    pulumi.BoolOutput      `pulumi:"gone"`
}

func (c *component) value() pulumi.StringOutput { return c.Values.MapIndex(str("value")) }

// viaPlugin declares a component that reads the value of a thing. more adds inputs, or takes one out with nil.
func viaPlugin(ctx *pulumi.Context, kind, name string, id pulumi.Input, more pulumi.Map, opts ...pulumi.ResourceOption) *component {
	inputs := pulumi.Map{"type": str(standin.ThingType), "resourceId": id, "fields": pulumi.StringMap{"value": str("value")}}
	switch kind {
	case "Keep":
		inputs["fields"], inputs["path"] = nil, str("value")
	case "Gone":
		inputs["fields"] = nil
	case "Lookup":
		inputs = pulumi.Map{"function": str("standin:index:lookupThing"), "arguments": pulumi.Map{"name": id}, "fields": inputs["fields"]}
	}
	maps.Copy(inputs, more)
	var c component
	return must(&c, ctx.RegisterRemoteComponentResource("readafter:index:"+kind, name, inputs, &c, opts...))
}

func pluginWorld(t *testing.T) *world {
	t.Parallel()
	return newPluginWorld(t)
}

func newPluginWorld(t *testing.T) *world {
	return newWorld(t, inproc.Plugin(), inproc.Components("kubernetes", constructGroup), inproc.Components("remote", construct))
}

// constructGroup makes a ConfigGroup as the Kubernetes provider does: it names its members after itself, and registers no outputs.
func constructGroup(ctx *pulumi.Context, token, name string, inputs provider.ConstructInputs, opt pulumi.ResourceOption) (*provider.ConstructResult, error) {
	var in struct {
		Things map[string]string `pulumi:"things"`
	}
	c := &remote{}
	if err := errors.Join(inputs.CopyTo(&in), ctx.RegisterComponentResource(token, name, c, opt)); err != nil {
		return nil, err
	}
	for member, value := range in.Things {
		c.Result = must(standin.NewThing(ctx, name+":"+member, &args{Name: str(member), Value: str(value)}, pulumi.Parent(c))).Name
	}
	return provider.NewConstructResult(c)
}

func newConfigGroup(ctx *pulumi.Context, name string, things map[string]string) pulumi.Resource {
	var c remote
	return must(&c, ctx.RegisterRemoteComponentResource("kubernetes:yaml/v2:ConfigGroup", name, pulumi.Map{"things": pulumi.ToStringMap(things)}, &c))
}

// copyThings plays a controller that gives each thing a copy.
func (w *world) copyThings() {
	w.cloud.AfterWrite = func(o standin.Object) { w.cloud.Put(standin.Object{Name: o.Name + "-copy", Value: o.Value}) }
}

func after(r ...pulumi.Resource) pulumi.ResourceOption { return pulumi.DependsOn(r) }

func TestPluginDefersEachKindOfReadAndThenMakesIt(t *testing.T) {
	program := func(value string) body {
		return func(ctx *pulumi.Context) {
			id := pulumi.Sprintf("%s-copy", thing(ctx, "api", str(value)).Name)
			for _, kind := range []string{"Get", "Find", "Lookup"} {
				ctx.Export(kind, thing(ctx, kind+"-user", viaPlugin(ctx, kind, kind, id, nil).value()).Value)
			}
			ctx.Export("Keep", viaPlugin(ctx, "Keep", "Keep", id, nil).Kept)
		}
	}
	w := pluginWorld(t)
	w.copyThings()
	for _, value := range []string{"old", "new"} {
		preview := w.preview(program(value), inproc.SavePlan())
		assert.Contains(t, preview.Log(), `is deferred: it follows "api"`)
		up := w.up(program(value), inproc.Plan(preview.Plan))
		for _, kind := range []string{"Get", "Find", "Lookup", "Keep"} {
			assert.True(t, preview.Output(kind).IsComputed(), kind)
			assert.Equal(t, value, text(t, up.Output(kind)), kind)
		}
		w.clean(program(value))
	}
	assert.Equal(t, []string{"api"}, w.Edges("Get"))
	assert.Contains(t, w.Edges("Lookup-user"), "api")
	w.ok(w.Destroy())
	assert.Empty(t, w.Resources())
}

func TestPluginTellsAMissFromAnObject(t *testing.T) {
	w := pluginWorld(t)
	for _, miss := range []standin.Miss{standin.Nothing, standin.Empty} {
		w.cloud.Miss = miss
		program := func(ctx *pulumi.Context) {
			find := viaPlugin(ctx, "Find", "find", str("never"), nil)
			lookup := viaPlugin(ctx, "Lookup", "lookup", str("never"), pulumi.Map{"optional": pulumi.Bool(true), "absentIf": str("no matching thing")})
			ctx.Export("all", pulumi.Sprintf("%t %v %t %v %t", find.Found, find.Values, lookup.Found, lookup.Outputs, viaPlugin(ctx, "Gone", "gone", str("never"), nil).Gone))
		}
		assert.Equal(t, "false map[] false map[] true", text(t, w.up(program).Output("all")))
		w.clean(program)
		w.bothFail(func(ctx *pulumi.Context) { viaPlugin(ctx, "Get", "live", str("never"), nil) },
			"it does not exist", "check the type and what names the object; if it appears later, add `wait`; if this program makes it, name what does in `dependsOn`")
	}
	w.bothFail(func(ctx *pulumi.Context) {
		viaPlugin(ctx, "Lookup", "lookup", str("never"), pulumi.Map{"optional": pulumi.Bool(true)})
	}, "`absentIf`")
}

func TestPluginGivesEachFieldItsOwnFlags(t *testing.T) {
	program := func(value pulumi.StringInput) body {
		return func(ctx *pulumi.Context) {
			fields := pulumi.ToStringMap(map[string]string{"value": "value", "port": "spec.ports[0].port", "ports": "spec.ports", "id": "id"})
			live := viaPlugin(ctx, "Get", "live", thing(ctx, "api", value).Name, pulumi.Map{"fields": fields})
			// The Go SDK would make the whole map unknown, so this looks at what the engine sent.
			raw := must(sdk.RawOutputs(ctx.Context(), live))
			ctx.Export("values", str(fmt.Sprint(raw["values"].ObjectValue()["port"].V, raw["values"].ObjectValue()["value"].IsComputed(), raw["values"].ContainsSecrets())))
			ctx.Export("ports", live.Values.MapIndex(str("ports")))
			ctx.Export("outputs", live.Outputs)
		}
	}
	w := pluginWorld(t)
	up := w.up(program(str("old")))
	assert.Equal(t, `[{"port":443}]`, text(t, up.Output("ports")))
	assert.True(t, up.Output("outputs").HasSecrets())
	assert.Equal(t, "443false false", text(t, up.Output("values")))
	unknown := output.To[pulumi.StringOutput](output.Unknown[string]())
	assert.Equal(t, "443true false", text(t, w.preview(program(unknown)).Output("values")))
}

func TestAnotherPathVoidsWhatThePluginHasKept(t *testing.T) {
	keeping := func(path string) body {
		return func(ctx *pulumi.Context) {
			ctx.Export("kept", viaPlugin(ctx, "Keep", "first", str("first"), pulumi.Map{"path": str(path)}).Kept)
		}
	}
	w := pluginWorld(t)
	first := w.cloud.Put(standin.Object{Name: "first", Value: "v", Token: "t"})
	w.up(keeping("value"))
	w.cloud.Remove(first)
	w.bothFail(keeping("token"), "it is of the path value")
	assert.Equal(t, "v", text(t, w.up(keeping(`["value"]`)).Output("kept")))
}

func TestMovingFromAStockGetterToThePluginChangesNothing(t *testing.T) {
	program := func(stock bool) body {
		return func(ctx *pulumi.Context) {
			under := pulumi.Parent(must(standin.NewGroup(ctx, "group")))
			for name, opts := range map[string][]pulumi.ResourceOption{"top": nil, "inner": {under}} {
				if stock {
					thing(ctx, name+"-user", stockGet(ctx, name, str("there"), opts...).Value)
				} else {
					thing(ctx, name+"-user", viaPlugin(ctx, "Get", name, str("there"), nil, opts...).value())
				}
			}
		}
	}
	w := pluginWorld(t)
	w.cloud.Put(standin.Object{Name: "there", Value: "v"})
	w.up(program(true))
	before := w.Resources()
	w.clean(program(false))
	w.up(program(false))
	for _, name := range []string{"top", "inner"} {
		assert.Equal(t, before[name].URN, w.Resources()[name].URN)
		assert.Equal(t, []string{name}, w.Edges(name+"-user"))
	}
}

// detached is a parent that passes on no provider, as in the SDK for Node.
func detached(ctx *pulumi.Context, parent pulumi.Resource) pulumi.ResourceOption {
	return pulumi.Parent(sdk.ByURN(must(sdk.URN(ctx.Context(), parent))))
}

func TestPluginUsesTheProviderOfACustomParent(t *testing.T) {
	w := pluginWorld(t)
	w.cloud.Put(standin.Object{Region: "eu", Name: "there", Value: "in eu"})
	w.cloud.Put(standin.Object{Name: "there", Value: "decoy"})
	program := func(ctx *pulumi.Context) {
		eu := must(standin.NewProvider(ctx, "eu", str("eu")))
		for way, opt := range map[string]pulumi.ResourceOption{
			"given":     pulumi.Providers(eu),
			"component": detached(ctx, must(standin.NewGroup(ctx, "group", pulumi.Providers(eu)))),
			"custom":    detached(ctx, thing(ctx, "parent", nil, pulumi.Provider(eu))),
		} {
			for _, kind := range []string{"Get", "Find", "Lookup"} {
				ctx.Export(way+kind, viaPlugin(ctx, kind, way+kind, str("there"), nil, opt).value())
			}
		}
	}
	w.preview(program)
	for name, got := range w.up(program).Outputs().All {
		assert.Equal(t, "in eu", text(t, got), name)
	}
	w.clean(program)

	w.bothFail(func(ctx *pulumi.Context) {
		parent := thing(ctx, "parent", nil, pulumi.Provider(must(standin.NewProvider(ctx, "eu", str("eu")))))
		viaPlugin(ctx, "Get", "live", str("there"), nil, detached(ctx, must(standin.NewGroup(ctx, "between", detached(ctx, parent)))))
	}, `its parent "between" may pass on a provider for standin`, "give the read a `provider`")
}

func TestPluginRefusesAProviderThatAResourceOfAnotherPackageHides(t *testing.T) {
	t.Parallel()
	other := deploytest.NewProviderLoader("other", semver.Version{Major: 1}, func() (plugin.Provider, error) { return &deploytest.Provider{}, nil })
	program := func(isMiddleCustom, reads bool) body {
		return func(ctx *pulumi.Context) {
			local := func(name string, opt pulumi.ResourceOption) pulumi.Resource {
				var c pulumi.ResourceState
				return must(&c, ctx.RegisterComponentResource("my:index:Site", name, &c, opt))
			}
			top := local("top", pulumi.Providers(must(standin.NewProvider(ctx, "eu", str("eu")))))
			middle := local("middle", detached(ctx, top))
			if isMiddleCustom {
				middle = &pulumi.CustomResourceState{}
				must(middle, ctx.RegisterResource("other:index:Box", "box", nil, middle, detached(ctx, top)))
			}
			near := local("near", detached(ctx, middle))
			if reads {
				ctx.Export("value", viaPlugin(ctx, "Get", "live", str("there"), nil, detached(ctx, near)).value())
			}
		}
	}
	w := newWorld(t, inproc.Plugin(), other)
	w.cloud.Put(standin.Object{Region: "eu", Name: "there", Value: "in eu"})
	w.cloud.Put(standin.Object{Name: "there", Value: "decoy"})
	assert.Equal(t, "in eu", text(t, w.up(program(false, true)).Output("value")))
	w.up(program(true, false))
	w.bothFail(program(true, true), `its parent "near" may pass on a provider for standin`)
}

// An SDK's transformation that gives every resource a provider does not reach a read of the plugin.
func TestPluginRefusesADefaultProviderThatNothingElseUses(t *testing.T) {
	program := func(opts func(ctx *pulumi.Context, eu pulumi.ProviderResource) pulumi.ResourceOption) body {
		return func(ctx *pulumi.Context) {
			eu := must(standin.NewProvider(ctx, "eu", str("eu")))
			api := must(standin.NewThing(ctx, "api", &args{Name: str("api"), Value: str("in eu")}, pulumi.Provider(eu)))
			ctx.Export("value", viaPlugin(ctx, "Get", "live", api.Name, nil, opts(ctx, eu)).value())
		}
	}
	none := program(func(*pulumi.Context, pulumi.ProviderResource) pulumi.ResourceOption { return after() })
	given := program(func(_ *pulumi.Context, eu pulumi.ProviderResource) pulumi.ResourceOption { return pulumi.Providers(eu) })
	byDefault := program(func(ctx *pulumi.Context, _ pulumi.ProviderResource) pulumi.ResourceOption {
		return after(thing(ctx, "local", nil))
	})

	w := pluginWorld(t)
	w.cloud.Put(standin.Object{Name: "api", Value: "by default"})
	w.bothFail(none, `it follows "api", which uses the provider "eu"`, "give the read a `provider`")
	assert.Equal(t, "in eu", text(t, w.up(given).Output("value")))
	w.bothFail(none, "give the read a `provider`")
	assert.Equal(t, "by default", text(t, w.up(byDefault).Output("value")))
	assert.Equal(t, "by default", text(t, w.up(none).Output("value")))
}

func TestATargetMayLeaveOutAnyNewReadOfThePlugin(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		thing(ctx, "other", nil)
		api := thing(ctx, "api", str("v1"))
		for _, kind := range []string{"Get", "Find", "Keep", "Lookup"} {
			viaPlugin(ctx, kind, "free"+kind, str("there"), nil)
			behind := viaPlugin(ctx, kind, "behind"+kind, api.Name, nil)
			viaPlugin(ctx, "Get", "second"+kind, str("there"), nil, after(behind))
			thing(ctx, "user"+kind, nil, after(behind))
		}
	}
	w := pluginWorld(t)
	w.cloud.Put(standin.Object{Name: "there", Value: "v"})
	w.preview(program, inproc.Target("other"))
	assert.Contains(t, w.up(program, inproc.Target("other")).Log(), "is left out")
	assert.NotContains(t, w.Resources(), "secondFind")
	for _, user := range []string{"userGet", "userLookup"} {
		w.fails(w.Up(body(program).run, inproc.Target(user)), "not specified in --target")
	}
	w.up(program)
	w.clean(program)
}

func TestAReadOfThePluginBehindAnotherDoesNotPreviewTheOldValue(t *testing.T) {
	program := func(value string) body {
		return func(ctx *pulumi.Context) {
			api := thing(ctx, "api", str(value))
			for _, kind := range []string{"Get", "Find", "Lookup"} {
				// This one is made in the preview, since it reads the updated object itself, or is told that no update matters.
				inputs := pulumi.Map{"fields": pulumi.StringMap{"value": str("name")}}
				if kind == "Lookup" {
					inputs["changesWith"] = pulumi.Array{pulumi.Map{"resource": pulumi.NewResourceInput(api)}}
				}
				first := viaPlugin(ctx, kind, kind, api.Name, inputs)
				ctx.Export(kind+" by ID", viaPlugin(ctx, "Get", kind+"-by-id", pulumi.Sprintf("%s-copy", first.value()), nil).value())
				ctx.Export(kind+" by dependsOn", viaPlugin(ctx, "Get", kind+"-named", str("api-x-copy"), nil, after(first)).value())
			}
		}
	}
	w := pluginWorld(t)
	w.copyThings()
	w.up(program("old"))
	var loads atomic.Int32
	w.BeforeLoad = func() error {
		loads.Add(1)
		return nil
	}
	preview := w.preview(program("new"))
	assert.EqualValues(t, 1, loads.Load())
	require.Equal(t, 6, preview.Outputs().Len())
	for name, got := range preview.Outputs().All {
		assert.True(t, got.IsComputed(), name)
	}
	for name, got := range w.up(program("new")).Outputs().All {
		assert.Equal(t, "new", text(t, got), name)
	}
}

func TestPluginDefersWhatDependsOnAnUnfinishedGone(t *testing.T) {
	w := pluginWorld(t)
	w.cloud.Put(standin.Object{Name: "old", Value: "v"})
	r := w.preview(func(ctx *pulumi.Context) {
		ctx.Export("value", viaPlugin(ctx, "Get", "live", str("old"), nil, after(viaPlugin(ctx, "Gone", "gone", str("old"), nil))).value())
	})
	assert.True(t, r.Output("value").IsComputed())
}

func TestPluginsChangesWith(t *testing.T) {
	program := func(value, path string) body {
		return func(ctx *pulumi.Context) {
			watch := pulumi.Map{"resource": pulumi.NewResourceInput(thing(ctx, "api", str(value))), "paths": pulumi.StringArray{str(path)}}
			ctx.Export("value", viaPlugin(ctx, "Get", "live", str("api-x-copy"), pulumi.Map{"changesWith": pulumi.Array{watch}}).value())
		}
	}
	w := pluginWorld(t)
	w.copyThings()
	w.preview(program("old", "labels"))
	w.up(program("old", "labels"))
	assert.Equal(t, []string{"api"}, w.Edges("live"))
	assert.Equal(t, "old", text(t, w.preview(program("new", "labels.team")).Output("value")))
	deferred := w.preview(program("new", "value"))
	assert.True(t, deferred.Output("value").IsComputed())
	w.bothFail(program("new", "valeu"), "`changesWith[0].paths[0]` starts with \"valeu\", and \"api\" has no such property", `"value"`)
}

func TestPluginSeesTheMembersOfAGroup(t *testing.T) {
	program := func(things map[string]string) body {
		return func(ctx *pulumi.Context) {
			group := newConfigGroup(ctx, "app", things)
			newConfigGroup(ctx, "apple", map[string]string{"stranger": fmt.Sprint(len(things))})
			ctx.Export("beside", viaPlugin(ctx, "Get", "beside", str("a-copy"), nil, after(group)).value())
			// The engine would never say whether a group is complete to a call that is under it.
			ctx.Export("under", viaPlugin(ctx, "Get", "under", str("a-copy"), nil, after(group), pulumi.Parent(group)).value())
		}
	}
	w := pluginWorld(t)
	w.copyThings()
	w.up(program(map[string]string{"a": "old"}))
	assert.Equal(t, []string{"app:a"}, w.Edges("under"))
	w.clean(program(map[string]string{"a": "old"}))
	for name, got := range w.preview(program(map[string]string{"a": "new"})).Outputs().All {
		assert.True(t, got.IsComputed(), name)
	}
}

func TestPluginTakesAGroupAsAProducerOnlyIfItCanSeeAllOfIt(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		producer := pulumi.NewResourceInput(newConfigGroup(ctx, "app", map[string]string{"a": "v"}))
		ctx.Export("value", viaPlugin(ctx, "Lookup", "live", str("a-copy"), pulumi.Map{"producedBy": producer}).value())
	}
	w := pluginWorld(t)
	w.copyThings()
	preview := w.preview(program, inproc.SavePlan())
	assert.True(t, preview.Output("value").IsComputed())
	assert.Equal(t, "v", text(t, w.up(program, inproc.Plan(preview.Plan)).Output("value")))
	w.clean(program)
	w.ok(w.Refresh())
	w.ok(w.RefreshWith(body(program).run))

	w.SkipCheckpoints = true
	w.fails(w.Up(body(program).run), "`producedBy` is \"app\", and the stack's backend does not show", "give its `resources` instead")
	w.ok(w.DestroyWith(body(program).run))

	w.bothFail(func(ctx *pulumi.Context) {
		viaPlugin(ctx, "Lookup", "live", str("a"), pulumi.Map{"producedBy": pulumi.NewResourceInput(must(standin.NewGroup(ctx, "local")))})
	}, "`producedBy` is the component \"local\"")
}

func TestPluginReportsATimeoutOnceAndInTheUsersWords(t *testing.T) {
	w := pluginWorld(t)
	r := w.fails(w.Up(body(func(ctx *pulumi.Context) {
		viaPlugin(ctx, "Get", "hasty", str("never"), pulumi.Map{"wait": str("1s")})
		for i, kind := range []string{"Get", "Find", "Keep", "Get", "Get", "Get"} {
			viaPlugin(ctx, kind, fmt.Sprint("patient", i), str("never"), pulumi.Map{"wait": str("1h")})
		}
	}).run), "timed out after 1s", "check what makes it, or raise `wait`")
	said := strings.Join(r.Messages(), "\n")
	assert.Equal(t, 1, strings.Count(said, "timed out"), said)
	assert.NotContains(t, said, "patient")
}

func TestAFailureElsewhereEndsThePluginsWaits(t *testing.T) {
	w := pluginWorld(t)
	w.cloud.BeforeWrite = func(standin.Object) error {
		for w.cloud.Reads("never") == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		return errors.New("quota exceeded")
	}
	w.fails(w.Up(body(func(ctx *pulumi.Context) {
		viaPlugin(ctx, "Get", "patient", str("never"), pulumi.Map{"wait": str("1h")})
		thing(ctx, "doomed", nil)
	}).run), "quota exceeded")
}

func TestPluginsErrorsThatNeedTheEngine(t *testing.T) {
	w := pluginWorld(t)
	w.cloud.Put(standin.Object{Name: "there", Value: "v"})
	for want, inputs := range map[string]pulumi.Map{
		"`fields[\"port\"]` is \"spec.port\", but there is no \"port\"; there is \"ports\"": {"fields": pulumi.StringMap{"port": str("spec.port")}},
		"`resourceId` or `matching` is secret":                                              {"resourceId": secretly(secret)},
		"`resourceId` is empty":                                                             {"resourceId": str("")},
		"`ready`: what is read is not a Kubernetes API object: drop the input":              {"ready": pulumi.Bool(true)},
		"`until`: ":                      {"until": pulumi.StringArray{str("ready")}},
		"`producedBy` holds no resource": {"producedBy": pulumi.Array{}},
	} {
		r := w.bothFail(func(ctx *pulumi.Context) { viaPlugin(ctx, "Get", "live", str("there"), inputs) }, want)
		assert.NotRegexp(t, `\b(read|kube|pulumi)\.[A-Z]`, r.Log())
	}
}

// It sets a variable of the process, so it runs alone.
func TestPluginUsesTheDefaultProviderOfTheStacksOwnResources(t *testing.T) {
	t.Setenv("PULUMI_AUTOMATION_API", "true")
	version := pulumi.Version("1.0.0")
	for name, programs := range map[string][]body{
		"that of an upstream": {func(ctx *pulumi.Context) {
			api := thing(ctx, "api", nil, version)
			for _, kind := range []string{"Get", "Find", "Keep", "Lookup"} {
				viaPlugin(ctx, kind, kind, api.Name, pulumi.Map{"wait": str("1m")})
			}
		}},
		"that of the last up": {func(ctx *pulumi.Context) { thing(ctx, "api", nil, version) }, func(ctx *pulumi.Context) {
			thing(ctx, "api", viaPlugin(ctx, "Get", "live", str("there"), nil).value(), version)
		}},
	} {
		w := newPluginWorld(t)
		w.cloud.Put(standin.Object{Name: "there", Value: "v"})
		for _, program := range programs {
			w.preview(program)
			w.up(program)
			w.clean(program)
		}
		assert.Equal(t, 1, strings.Count(string(w.State), `"type": "pulumi:providers:standin"`), name)
	}
}

func TestPluginKeepsAValueThroughARename(t *testing.T) {
	program := func(name string, opts ...pulumi.ResourceOption) body {
		return func(ctx *pulumi.Context) {
			ctx.Export("value", viaPlugin(ctx, "Keep", name, str("first"), pulumi.Map{"path": str("token")}, opts...).Kept)
		}
	}
	w := pluginWorld(t)
	first := w.cloud.Put(standin.Object{Name: "first", Token: secret})
	w.up(program("a"))
	w.cloud.Remove(first)
	for _, p := range []body{
		program("a"),
		program("b", pulumi.Aliases([]pulumi.Alias{{Name: str("a")}})),
		program("c", pulumi.Aliases([]pulumi.Alias{{URN: pulumi.URN("urn:pulumi:dev::app::readafter:index:Keep::b")}})),
	} {
		assert.Equal(t, property.New(secret).WithSecret(true), w.up(p).Output("value"))
		assert.NotContains(t, string(w.State), secret)
		w.clean(p)
	}
}

func TestPluginsKeepers(t *testing.T) {
	program := func(keepers pulumi.Input) body {
		return func(ctx *pulumi.Context) {
			ctx.Export("value", viaPlugin(ctx, "Keep", "kept", str("first"), pulumi.Map{"keepers": keepers}, after(thing(ctx, "app", nil))).Kept)
		}
	}
	w := pluginWorld(t)
	w.cloud.HidesUIDs = true
	first := w.cloud.Put(standin.Object{Name: "first", Value: "v"})
	w.fails(w.Up(program(nil).run), "add `keepers` to the Keep")
	w.up(program(pulumi.Map{"life": pulumi.Int(1)}))
	w.cloud.Remove(first)
	assert.Equal(t, "v", text(t, w.up(program(pulumi.Map{"life": pulumi.Int(1)})).Output("value")))
	w.fails(w.Up(program(pulumi.Map{"life": pulumi.Int(2)}).run), "does not count")
}

func TestPluginKeepsAnUpstreamsSecretOutOfTheState(t *testing.T) {
	program := func(suffix string, inputs pulumi.Map) body {
		return func(ctx *pulumi.Context) {
			id := pulumi.Sprintf("%s%s", thing(ctx, "api", secretly(secret)).Name, suffix)
			ctx.Export("read", viaPlugin(ctx, "Get", "live"+suffix, id, inputs).value())
			ctx.Export("looked up", viaPlugin(ctx, "Lookup", "lookup", id, nil).value())
		}
	}
	w := pluginWorld(t)
	w.copyThings()
	// The upstream is the object itself, though that shows only once it has an ID.
	w.preview(program("", nil))
	w.fails(w.Up(program("-copy", nil).run), "an upstream has a secret", "`secretOutputs`")
	w.bothFail(program("-copy", nil), "an upstream has a secret")
	for _, p := range []body{program("", nil), program("-copy", pulumi.Map{"secretOutputs": pulumi.StringArray{str("value")}})} {
		up := w.up(p)
		for name, got := range up.Outputs().All {
			assert.Equal(t, property.New(secret).WithSecret(true), got, name)
		}
		assert.NotContains(t, string(w.State)+printed(up)+printed(w.clean(p)), secret)
	}
}

func TestPluginTakesNoRequestForSecrecyInSilence(t *testing.T) {
	w := pluginWorld(t)
	w.cloud.Put(standin.Object{Name: "there", Value: secret})
	program := func(name string, opts ...pulumi.ResourceOption) body {
		return func(ctx *pulumi.Context) {
			ctx.Export("value", viaPlugin(ctx, "Get", "live", str("there"), pulumi.Map{"secretOutputs": pulumi.StringArray{str(name)}}, opts...).value())
		}
	}
	for _, name := range []string{"value", "Value"} {
		up := w.up(program(name))
		assert.NotContains(t, printed(up)+string(w.State), secret, name)
		assert.NotContains(t, up.Log(), "no such output", name)
	}
	assert.Contains(t, w.preview(program("valeu")).Log(), "`secretOutputs[0]` is \"valeu\", and the object has no such output")
	w.bothFail(program("value", pulumi.AdditionalSecretOutputs([]string{"value"})), "the option additionalSecretOutputs", "`secretOutputs`")
}
