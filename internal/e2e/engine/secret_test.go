package engine

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

func TestSecretInTheErrorOfAReturnedOutput(t *testing.T) {
	type login struct{ password string }
	for name, held := range map[string]any{"text": secret, "bytes": []byte(secret), "field": login{secret}, "key": map[string]bool{secret: true}} {
		t.Run(name, func(t *testing.T) {
			leak := func(v any) output.Output[string] { return output.Failed[string](fmt.Errorf("cannot use %s", v)) }
			w := newWorld(t)
			w.bothFail(func(ctx *pulumi.Context) {
				read.After(ctx, output.Secret(held), func(_ *pulumi.Context, v any) (output.Output[string], error) { return leak(v), nil })
			}, "[secret]")
			w.bothFail(func(ctx *pulumi.Context) { ctx.Export("value", output.Bind(output.Secret(held), leak)) }, "[secret]")
		})
	}
}

func secretly(text string) pulumi.StringOutput {
	return pulumi.ToSecret(str(text)).(pulumi.StringOutput)
}

func TestReadingBackAManagedSecretEncryptsIt(t *testing.T) {
	withAndWithoutTracked(t, func(t *testing.T, wrap func(body) body) {
		program := func(value pulumi.StringInput) body {
			return wrap(func(ctx *pulumi.Context) {
				group := must(standin.NewGroup(ctx, "group"))
				on := pulumi.Composite(pulumi.Parent(group), pulumi.Provider(must(standin.NewProvider(ctx, "eu", str("eu")))))
				id := pulumi.Sprintf("%s", thing(ctx, "api", value, on).Name)
				live := get(ctx, "live", id, on)
				ctx.Export("value", live.Value)
				ctx.Export("name", live.Name)
				ctx.Export("id", live.ID())
				ctx.Export("found", valueOr(read.Find(ctx, standin.GetThing, "found", id, on), "absent"))
				thing(ctx, "user", get(ctx, "behind", live.Name, on).Value)
			})
		}
		w := newWorld(t)
		w.up(program(str("plain")))
		w.foreseen(program(secretly(secret)), "update api", "update user")
		r := w.up(program(secretly(secret)))
		assert.NotContains(t, string(w.State), secret)
		assert.Empty(t, r.Messages())
		assert.True(t, r.Output("value").Secret())
		assert.Equal(t, secret, text(t, r.Output("found")))
		assert.False(t, r.Output("name").Secret())
		assert.Equal(t, "api-x", text(t, r.Output("id")))
		assert.Equal(t, []string{"api"}, w.Edges("live"))
		assert.Equal(t, []string{"behind"}, w.Edges("user"))
	})
}

func TestAResultThatHoldsAnUpstreamsSecretIsSecret(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		made := thing(ctx, "api", secretly(secret))
		lookup := func(name string, of pulumi.StringInput, opts ...pulumi.ResourceOption) {
			ctx.Export(name, read.Lookup(ctx, standin.LookupThingOutput, name, standin.LookupArgs{Name: of}, opts...))
		}
		lookup("direct", made.Name)
		lookup("behind a read", str("api-x"), deps.On(get(ctx, "between", str("other"), deps.On(made))))
		lookup("other", str("other"), deps.On(made))
		ctx.Export("func", read.Func(ctx, func(_ context.Context, _ string) (string, error) { return "login:" + secret, nil }, "func", made.Name))
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "other", Value: "public"})
	for _, r := range []*inproc.Result{w.up(program), w.clean(program)} {
		for name, want := range map[string]bool{"direct": true, "behind a read": true, "func": true, "other": false} {
			assert.Equal(t, want, r.Output(name).Secret(), name)
		}
	}
	assert.NotContains(t, string(w.State), secret)
}

// printed is all that the CLI would show of a run with --diff.
func printed(r *inproc.Result) string {
	var screen strings.Builder
	r.Print(&screen, true)
	return screen.String()
}

// Assumption: the engine's reply does not tell an output that the provider made secret from one that the read asked for.
func TestASecretInAnObjectThatNoUpstreamManages(t *testing.T) {
	program := func(password string) body {
		return func(ctx *pulumi.Context) {
			made := thing(ctx, "api", secretly(password))
			live := get(ctx, "live", pulumi.Sprintf("%s-copy", made.Name))
			ctx.Export("value", live.Value)
			ctx.Export("token", live.Token)
			ctx.Export("labels", live.Labels)
			ctx.Export("behind", get(ctx, "behind", live.Labels.MapIndex(str("next"))).Value)
		}
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "other", Value: "a public value of some length"})
	w.cloud.AfterWrite = func(o standin.Object) {
		w.cloud.Put(standin.Object{Name: o.Name + "-copy", Value: "login:" + o.Value, Token: "the-providers-own", Labels: map[string]string{"next": "other"}})
	}
	for _, password := range []string{secret, secret + "-rotated"} {
		preview := w.preview(program(password), inproc.SavePlan())
		for _, r := range []*inproc.Result{w.up(program(password), inproc.Plan(preview.Plan)), w.clean(program(password))} {
			assert.Equal(t, "login:"+password, text(t, r.Output("value")))
			for name, want := range map[string]bool{"value": true, "token": true, "labels": false, "behind": false} {
				assert.Equal(t, want, r.Output(name).HasSecrets(), name)
			}
			assert.NotContains(t, printed(r)+printed(preview)+string(w.State), secret)
			assert.NotContains(t, printed(r)+string(w.State), "the-providers-own")
		}
	}
	w.ok(w.Refresh())
	assert.NotContains(t, string(w.State), secret)
	w.ok(w.Destroy())
}

func TestWhatTheProgramMakesSecretStaysSoBehindASecret(t *testing.T) {
	hide := pulumi.AdditionalSecretOutputs([]string{"value"})
	transform := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: append(args.Opts, hide)}
	}
	wrapped := func(ctx *pulumi.Context, name string, id pulumi.IDInput, state *standin.ThingState, opts ...pulumi.ResourceOption) (*standin.Thing, error) {
		return standin.GetThing(ctx, name, id, state, append(opts, hide)...)
	}
	for way, readBehind := range map[string]func(*pulumi.Context, pulumi.ResourceOption) *standin.Thing{
		"an option": func(ctx *pulumi.Context, upstream pulumi.ResourceOption) *standin.Thing {
			return get(ctx, "live", str("there"), upstream, hide)
		},
		"a transformation": func(ctx *pulumi.Context, upstream pulumi.ResourceOption) *standin.Thing {
			parent := must(standin.NewGroup(ctx, "group", pulumi.Transformations([]pulumi.ResourceTransformation{transform})))
			return get(ctx, "live", str("there"), upstream, pulumi.Parent(parent))
		},
		"the getter": func(ctx *pulumi.Context, upstream pulumi.ResourceOption) *standin.Thing {
			return must(read.Get(ctx, wrapped, "live", str("there"), upstream))
		},
	} {
		plain := func(ctx *pulumi.Context) {
			live := readBehind(ctx, deps.On(thing(ctx, "api", secretly("s0mething-e1se"))))
			ctx.Export("value", live.Value)
			ctx.Export("name", live.Name)
		}
		for _, program := range []body{plain, tracked(plain)} {
			w := newWorld(t)
			w.cloud.Put(standin.Object{Name: "there", Value: secret})
			for _, r := range []*inproc.Result{w.up(program), w.clean(program)} {
				assert.True(t, r.Output("value").Secret(), way)
				assert.False(t, r.Output("name").Secret(), way)
				assert.False(t, strings.Contains(printed(r)+string(w.State), secret), way)
			}
		}
	}
}

func TestASecretOfACustomParentStaysSecretAndAddsNoEdge(t *testing.T) {
	for _, id := range []string{"api", "api-copy"} {
		w := newPluginWorld(t)
		w.copyThings()
		owner := func(ctx *pulumi.Context) pulumi.Resource {
			return must(standin.NewThing(ctx, "api", &args{Name: str("api"), Value: secretly(secret)}))
		}
		program := func(ctx *pulumi.Context) {
			parent := pulumi.Parent(owner(ctx))
			ctx.Export("read", get(ctx, "live", str(id), parent).Value)
			ctx.Export("looked up", read.Lookup(ctx, standin.LookupThingOutput, "lookup", standin.LookupArgs{Name: str(id)}, parent))
			ctx.Export("plugin", viaPlugin(ctx, "Get", "other", str("api"), nil, parent).value())
		}
		w.up(func(ctx *pulumi.Context) { owner(ctx) })
		up := w.up(program, inproc.Plan(w.preview(program, inproc.SavePlan()).Plan))
		assert.Equal(t, secret, text(t, up.Output("read")), id)
		assert.False(t, strings.Contains(printed(up)+printed(w.clean(program))+string(w.State), secret), id)
		assert.Empty(t, w.Edges("live"), id)
	}
}

func TestATargetBehindTheProviderOfADroppedTwinNeedsTheTwinToo(t *testing.T) {
	program := func(isBehindSecret bool) body {
		return func(ctx *pulumi.Context) {
			region := must(standin.NewThing(ctx, "region", &args{Name: str("eu")}))
			eu := pulumi.Provider(must(standin.NewProvider(ctx, "eu", region.Name)))
			api := thing(ctx, "api", secretly(secret), eu)
			opts := []pulumi.ResourceOption{eu}
			if isBehindSecret {
				opts = append(opts, deps.On(api))
			}
			get(ctx, "live", str("there"), opts...)
		}
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Region: "eu", Name: "there", Value: "v"})
	w.up(program(true))
	w.fails(w.Up(program(false).run, inproc.Target("region")), "readafter-twin-live-", "not specified in --target")
	w.up(program(false), inproc.Target("region", "readafter-twin-live-*"))
	w.clean(program(false))
}

func TestAPreviewDoesNotPrintASecretThatThePlanNoLongerShows(t *testing.T) {
	program := func(labels func(*pulumi.Context) pulumi.StringMap) body {
		return func(ctx *pulumi.Context) {
			live := get(ctx, "live", must(standin.NewThing(ctx, "api", &args{Labels: labels(ctx)})).Name)
			ctx.Export("labels", live.Labels)
		}
	}
	for name, labels := range map[string]func(*pulumi.Context) pulumi.StringMap{
		"it is dropped": func(*pulumi.Context) pulumi.StringMap { return pulumi.StringMap{"team": str("a")} },
		"an unknown comes beside it": func(ctx *pulumi.Context) pulumi.StringMap {
			return pulumi.StringMap{"password": secretly(secret), "new": thing(ctx, "new", nil).ID().ToStringOutput()}
		},
	} {
		w := newWorld(t)
		w.up(program(func(*pulumi.Context) pulumi.StringMap { return pulumi.StringMap{"password": secretly(secret)} }))
		assert.NotContains(t, printed(w.preview(program(labels))), secret, name)
	}
}

// behindLaggingController deploys reads of an object that keeps the first secret of their upstream, and returns the program for another value.
func behindLaggingController(w *world, wrap func(body) body) func(pulumi.StringInput) body {
	program := func(value pulumi.StringInput) body {
		return wrap(func(ctx *pulumi.Context) {
			made := deps.On(thing(ctx, "api", value))
			ctx.Export("read", get(ctx, "live", str("lagging"), made).Value)
			ctx.Export("looked up", read.Lookup(ctx, standin.LookupThingOutput, "lookup", standin.LookupArgs{Name: str("lagging")}, made))
		})
	}
	w.cloud.Put(standin.Object{Name: "lagging", Value: "login:" + secret})
	w.up(program(secretly(secret)))
	return program
}

// The backend shows an up its own writes, so only a stack that was loaded before them has the old secret.
func TestUnderTrackedAnUpHidesTheSecretThatItReplaces(t *testing.T) {
	w := newWorld(t)
	program := behindLaggingController(w, tracked)(secretly("s0mething-e1se"))
	preview := w.preview(program, inproc.SavePlan())
	up := w.up(program, inproc.Plan(preview.Plan))
	assert.NotContains(t, printed(preview)+printed(up)+string(w.State), secret)
}

func TestUnderTrackedAnUpRefusesTheLastSecretOfAnUpstreamThatHasLostIt(t *testing.T) {
	w := newWorld(t)
	program := behindLaggingController(w, tracked)(str("public"))
	w.fails(w.Up(program.run), "it has a secret of an upstream in", "pulumi.AdditionalSecretOutputs")
}

func TestASecretThatTheProgramMakesPlainIsSoAtOnceAndByPlan(t *testing.T) {
	for name, wrap := range map[string]func(body) body{"tracked": tracked, "no wrapper": func(b body) body { return b }} {
		w := newWorld(t)
		program := behindLaggingController(w, wrap)(str("login:" + secret))
		up := w.up(program, inproc.Plan(w.preview(program, inproc.SavePlan()).Plan))
		assert.False(t, up.Output("read").Secret(), name)
		w.clean(program)
	}
}

func TestACommonWordInAnUpstreamsSecretMakesNoIDSecret(t *testing.T) {
	program := func(upstreamSecret string) body {
		return func(ctx *pulumi.Context) {
			made := thing(ctx, "login", secretly(upstreamSecret))
			id := read.Func(ctx, func(context.Context, string) (string, error) { return "ns/db-postgresql", nil }, "id", made.Name)
			ctx.Export("value", get(ctx, "live", id).Value)
		}
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "ns/db-postgresql", Value: "public"})
	for _, word := range []string{"postgres", "db", "ns"} {
		assert.False(t, w.up(program(word)).Output("value").Secret(), word)
	}
	w.fails(w.Up(program("db-postgresql").run), "the ID is secret", `it follows "login" (standin:index:Thing), and a result that holds a secret`)
}

func TestASecretInAnOutputThatTheTypeDoesNotDeclareIsRefused(t *testing.T) {
	type bare struct{ pulumi.CustomResourceState }
	getBare := func(ctx *pulumi.Context, name string, id pulumi.IDInput, _ any, opts ...pulumi.ResourceOption) (*bare, error) {
		var r bare
		return &r, ctx.ReadResource(standin.ThingType, name, id, nil, &r, opts...)
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "copy", Value: secret})
	w.up(func(ctx *pulumi.Context) { thing(ctx, "api", secretly(secret)) })
	program := func(opts ...pulumi.ResourceOption) body {
		return func(ctx *pulumi.Context) {
			_, _ = read.Get(ctx, getBare, "live", str("copy"), append(opts, deps.On(thing(ctx, "api", secretly(secret))))...)
		}
	}
	w.fails(w.Preview(program().run), `a secret of an upstream in "value"`, "pulumi.AdditionalSecretOutputs")
	w.up(program(pulumi.AdditionalSecretOutputs([]string{"value"})))
	assert.NotContains(t, string(w.State), secret)
}
