package engine

import (
	"context"
	"errors"
	"regexp"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

// These tests are about when a value that Keep has stored counts, and that it is never lost.

const void = "the value that read.Keep has stored does not count"

// keepFirst keeps the token of "app-first", and gives it to the consumer.
func keepFirst(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) {
	token := read.Keep(ctx, standin.GetThing, name, str("app-first"), tokenOf, opts...)
	must(standin.NewThing(ctx, "consumer", &args{Name: str("consumer"), Token: token}))
}

// deployAndLose deploys a program that keeps the token of "app-first", and removes that object.
func (w *world) deployAndLose(program body) *world {
	w.t.Helper()
	first := w.cloud.Put(standin.Object{Name: "app-first", Token: secret})
	w.up(program)
	w.cloud.Remove(first)
	return w
}

// stillGives requires that the stored value counts, in this up and the next.
func (w *world) stillGives(program body) {
	w.t.Helper()
	w.preview(program)
	w.up(program)
	w.clean(program)
	assert.Equal(w.t, secret, w.consumed())
}

// staysVoid requires that no number of ups makes the stored value count again.
func (w *world) staysVoid(program body, cause string, flags ...inproc.Option) *inproc.Result {
	w.t.Helper()
	w.fails(w.Up(program.run, flags...), void, cause)
	return w.fails(w.Up(program.run), void, cause)
}

func withEngineTransform(b body) body {
	return func(ctx *pulumi.Context) {
		must(0, ctx.RegisterResourceTransform(func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
			return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
		}))
		b(ctx)
	}
}

// withSlowProvider holds back the resources of each run until that has loaded the stack. A real provider must first
// be started and asked, but the stand-in can make or replace an upstream before the program has got to its Keep.
func (w *world) withSlowProvider(b body) body {
	return func(ctx *pulumi.Context) {
		loaded := make(chan struct{})
		w.AfterLoad = sync.OnceFunc(func() { close(loaded) })
		must(0, ctx.RegisterResourceTransform(func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
			if args.Type == "standin:index:Thing" {
				<-loaded
			}
			return nil
		}))
		b(ctx)
	}
}

// Assumption: what is DeletedWith a resource is replaced when that is deleted before its replacement.
func TestKeepIsVoidedByANewLifeOfItsUpstream(t *testing.T) {
	const cause = `"app" (standin:index:Thing) has been replaced, or made again`
	program := installed("1", "-first")
	t.Run("a change that replaces it", func(t *testing.T) {
		keptWorld(t, standin.Nothing).staysVoid(installed("2", "-first"), cause)
	})
	t.Run("--replace, under a transform", func(t *testing.T) {
		keptWorld(t, standin.Nothing).staysVoid(withEngineTransform(program), cause, inproc.Replace("app"))
	})
	t.Run("a refresh that finds it gone", func(t *testing.T) {
		w := keptWorld(t, standin.Nothing)
		w.cloud.Remove(standin.Object{Name: "app"})
		w.ok(w.Refresh())
		w.staysVoid(w.withSlowProvider(program), cause)
	})
	t.Run("up --refresh, under Tracked", func(t *testing.T) {
		w := keptWorld(t, standin.Nothing)
		w.cloud.Remove(standin.Object{Name: "app"})
		w.staysVoid(tracked(program), cause, inproc.WithRefresh())
	})
	t.Run("a refresh, with the Keep in a callback, under Tracked", func(t *testing.T) {
		inside := func(ctx *pulumi.Context) {
			app := must(standin.NewThing(ctx, "app", &args{Name: str("app")}))
			read.After(ctx, app.Name, func(ctx *pulumi.Context, _ string) (pulumi.StringOutput, error) {
				keepFirst(ctx, "first")
				return app.Name, nil
			})
		}
		w := newWorld(t).deployAndLose(inside)
		w.cloud.Remove(standin.Object{Name: "app"})
		w.ok(w.Refresh())
		w.staysVoid(tracked(inside), cause)
	})
}

func TestKeepIsVoidedByANewIDUntilThatIsRolledBack(t *testing.T) {
	w := keptWorld(t, standin.Nothing)
	w.bothFail(installed("1", "-other"), void)
	w.stillGives(installed("1", "-first"))
}

func inRegion(region string) body {
	return func(ctx *pulumi.Context) {
		keepFirst(ctx, "first", pulumi.Provider(must(standin.NewProvider(ctx, "explicit", str(region)))))
	}
}

func TestKeepIsVoidedByAnotherPlace(t *testing.T) {
	const cause = `the provider's setting "region" has changed`
	byDefault := func(ctx *pulumi.Context) { keepFirst(ctx, "first") }
	w := newWorld(t).deployAndLose(byDefault)
	w.staysVoid(inRegion("eu"), cause)
	w.stillGives(inRegion(""))
	w.staysVoid(inRegion("eu"), cause)

	w.stillGives(byDefault)
	w.Config[config.MustMakeKey("standin", "defaultTags")] = config.NewValue(`{"team":"a"}`)
	w.stillGives(byDefault)
	w.Config[config.MustMakeKey("standin", "region")] = config.NewValue("eu")
	w.staysVoid(byDefault, cause)
}

func TestAUserCanSayOnceThatAValueStillCounts(t *testing.T) {
	w := newWorld(t).deployAndLose(inRegion(""))
	remedy := regexp.MustCompile(`(READAFTER_STILL_COUNTS)=(\w+)`).FindStringSubmatch(w.staysVoid(inRegion("eu"), "region").Log())
	require.NotNil(t, remedy)
	t.Setenv(remedy[1], remedy[2])
	w.stillGives(inRegion("eu"))
	w.staysVoid(inRegion("us"), "region")
	t.Setenv(remedy[1], "")
	w.stillGives(inRegion("eu"))
}

// Assumption: a read of a Stash stores what it is sent, whatever the targets.
func TestKeepStoresWhatItGivesUnderTarget(t *testing.T) {
	w, program := keptWorld(t, standin.Nothing), installed("1", "-first")
	for _, token := range []string{"second", "third"} {
		object := w.cloud.Put(standin.Object{Name: "app-first", Token: token})
		w.up(program, inproc.Target("consumer"))
		w.cloud.Remove(object)
		w.up(program, inproc.Target("consumer"))
		assert.Equal(t, token, w.consumed())
	}
	w.ok(w.Refresh())
	for range 2 {
		w.up(program)
		assert.Equal(t, "third", w.consumed())
	}
	w.clean(program)
	assert.NotContains(t, string(w.State), "-latest-")
}

func TestKeepInACallbackSurvivesAFailedUpdate(t *testing.T) {
	for name, callback := range map[string]func(*pulumi.Context, *standin.Thing){
		"ApplyT": func(ctx *pulumi.Context, app *standin.Thing) {
			app.Value.ApplyT(func(string) int {
				keepFirst(ctx, "first")
				return 0
			})
		},
		"After": func(ctx *pulumi.Context, app *standin.Thing) {
			read.After(ctx, app.Value, func(ctx *pulumi.Context, _ string) (pulumi.StringOutput, error) {
				keepFirst(ctx, "first")
				return app.Name, nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := func(value string) body {
				return tracked(func(ctx *pulumi.Context) { callback(ctx, thing(ctx, "app", str(value))) })
			}
			w := newWorld(t).deployAndLose(program("1"))
			w.cloud.BeforeWrite = func(standin.Object) error { return errors.New("quota exceeded") }
			w.fails(w.Up(program("2").run, inproc.ContinueOnError()), "quota exceeded")
			w.cloud.BeforeWrite = nil
			w.up(program("2"))
			assert.Equal(t, secret, w.consumed())
		})
	}
}

func TestProtectKeepsTheValue(t *testing.T) {
	program := func(protect bool) body {
		return func(ctx *pulumi.Context) { keepFirst(ctx, "first", pulumi.Protect(protect)) }
	}
	w := newWorld(t).deployAndLose(program(true))
	w.fails(w.Up(func(*pulumi.Context) error { return nil }), "protect")
	w.fails(w.Destroy(), "protect")
	w.stillGives(program(false))
	w.ok(w.Destroy())
}

func TestKeepUnderAProtectedComponentLetsItsUpstreamBeReplaced(t *testing.T) {
	program := func(epoch string) body {
		return func(ctx *pulumi.Context) {
			installed(epoch, "-first", pulumi.Parent(must(standin.NewGroup(ctx, "group", pulumi.Protect(true)))))(ctx)
		}
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "app-first", Token: secret})
	w.up(program("1"))
	w.preview(program("2"))
	w.up(program("2"))
	w.clean(program("2"))
}

func getOther(ctx *pulumi.Context, name string, id pulumi.IDInput, _ *args, opts ...pulumi.ResourceOption) (*standin.Thing, error) {
	var t standin.Thing
	return &t, ctx.ReadResource("standin:other:Thing", name, id, nil, &t, opts...)
}

func TestKeepTakesAnyName(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		keepFirst(ctx, "eu,us")
		ctx.Export("other", read.Keep(ctx, getOther, "eu,us", str("other"), func(t *standin.Thing) pulumi.StringOutput { return t.Value }))
	}
	w := newWorld(t)
	other := w.cloud.Put(standin.Object{Name: "other", Value: "v"})
	w.deployAndLose(program).cloud.Remove(other)
	w.stillGives(program)
	assert.Equal(t, "v", text(t, w.up(program).Output("other")))
}

func TestKeepIsNotVoidedForNoReason(t *testing.T) {
	members := func(names ...string) body {
		return func(ctx *pulumi.Context) {
			group := must(standin.NewGroup(ctx, "group"))
			var last *standin.Thing
			for _, name := range names {
				last = thing(ctx, name, nil, pulumi.Parent(group))
			}
			keepFirst(ctx, "first", deps.On(output.From[string](last.Name).DependOn(deps.Of(group))))
		}
	}
	behindFind := func(ctx *pulumi.Context) {
		keepFirst(ctx, "first", deps.On(valueOr(read.Find(ctx, standin.GetThing, "found", thing(ctx, "config", nil).Name), "")))
	}
	for name, versions := range map[string][2]body{
		"behind a Find":         {behindFind, behindFind},
		"a member for a member": {members("dropped", "stays"), members("gained", "stays")},
		"an alias by URN": {func(ctx *pulumi.Context) { keepFirst(ctx, "first") }, func(ctx *pulumi.Context) {
			keepFirst(ctx, "renamed", pulumi.Aliases([]pulumi.Alias{{URN: pulumi.URN("urn:pulumi:dev::app::standin:index:Thing::first")}}))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).deployAndLose(versions[0])
			w.stillGives(versions[1])
			w.stillGives(versions[1])
		})
	}
}

func TestKeepWithStateOnAProviderThatGivesNoID(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		token := read.Keep(ctx, read.WithState(standin.GetThing, &args{Value: str("state")}), "first", str("app-first"), tokenOf)
		must(standin.NewThing(ctx, "consumer", &args{Name: str("consumer"), Token: token}))
	}
	newWorld(t).deployAndLose(program).stillGives(program)
}
