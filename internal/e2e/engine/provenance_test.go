package engine

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/golden"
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

// lives are the ways in which the upstream "app" gets a new life. Each runs the up that makes it, and returns the program for later ups.
var lives = map[string]func(w *world, program func(epoch string) body) (next body, made *inproc.Result){
	"a change that replaces it": func(w *world, program func(string) body) (body, *inproc.Result) {
		return program("2"), w.Up(program("2").run)
	},
	"--replace, under a transform": func(w *world, program func(string) body) (body, *inproc.Result) {
		next := withEngineTransform(program("1"))
		w.up(next)
		return next, w.Up(next.run, inproc.Replace("app"))
	},
	"up --refresh": func(w *world, program func(string) body) (body, *inproc.Result) {
		w.cloud.Remove(standin.Object{Name: "app"})
		return program("1"), w.Up(program("1").run, inproc.WithRefresh())
	},
	"--target": func(w *world, program func(string) body) (body, *inproc.Result) {
		w.cloud.Remove(standin.Object{Name: "app"})
		w.ok(w.Refresh())
		return program("1"), w.Up(program("1").run, inproc.Target("app"))
	},
	"an up that fails before the Keep": func(w *world, program func(string) body) (body, *inproc.Result) {
		w.cloud.Remove(standin.Object{Name: "app"})
		w.ok(w.Refresh())
		return program("1"), w.Up(func(ctx *pulumi.Context) error {
			app := must(standin.NewThing(ctx, "app", &args{Name: str("app"), Epoch: str("1")}))
			ctx.Export("fails", app.Name.ApplyT(func(string) (string, error) { return "", errors.New("too early") }))
			return nil
		})
	},
	"the first up after state rename": func(w *world, _ func(string) body) (body, *inproc.Result) {
		w.State = bytes.ReplaceAll(w.State, []byte(`Thing::app"`), []byte(`Thing::renamed"`))
		next := func(ctx *pulumi.Context) {
			keepFirst(ctx, "first", deps.On(must(standin.NewThing(ctx, "renamed", &args{Name: str("app"), Epoch: str("2")}))))
		}
		return next, w.Up(body(next).run)
	},
}

func TestKeepIsVoidedByANewLifeOfItsUpstream(t *testing.T) {
	for name, live := range lives {
		t.Run(name, func(t *testing.T) {
			w := keptWorld(t, standin.Nothing)
			next, made := live(w, func(epoch string) body { return installed(epoch, "-first") })
			w.fails(made)
			w.staysVoid(next, `"app" (standin:index:Thing) has been replaced, or made again`)
		})
	}
}

func TestKeepIsRefusedBehindAnUpstreamThatShowsNoLife(t *testing.T) {
	for name, upstream := range map[string]func(*pulumi.Context) any{
		"a resource": func(ctx *pulumi.Context) any { return thing(ctx, "app", nil) },
		"a read":     func(ctx *pulumi.Context) any { return get(ctx, "app", str("other")) },
		"a member": func(ctx *pulumi.Context) any {
			group := must(standin.NewGroup(ctx, "group"))
			thing(ctx, "app", nil, pulumi.Parent(group))
			return group
		},
		"a child": func(ctx *pulumi.Context) any {
			return newRemote(ctx, "Maker", "app", pulumi.Map{"names": pulumi.ToStringArray([]string{"child"})})
		},
		"a component that names no child": func(ctx *pulumi.Context) any { return newRemote(ctx, "Maker", "app", nil) },
	} {
		t.Run(name, func(t *testing.T) {
			program := func(opts ...pulumi.ResourceOption) body {
				return tracked(func(ctx *pulumi.Context) { keepFirst(ctx, "first", append(opts, deps.On(upstream(ctx)))...) })
			}
			w := remoteWorld(t)
			w.cloud.HidesUIDs = true
			w.cloud.Put(standin.Object{Name: "other", Value: "v"})
			w.cloud.Put(standin.Object{Name: "app-first", Token: secret})
			w.fails(w.Up(program().run), `cannot tell one life of "app"`, "add read.Keepers")
			assert.Empty(t, w.consumed())

			vouched := program(read.Keepers(str("1")))
			w.deployAndLose(vouched).stillGives(vouched)
			w.bothFail(program(), "add read.Keepers")
			w.staysVoid(program(read.Keepers(str("2"))), "its read.Keepers have changed")
			w.stillGives(vouched)
		})
	}
}

func TestKeepNeedsNoUIDOfTheObjectsOwnManager(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		keepFirst(ctx, "first", deps.On(must(standin.NewThing(ctx, "job", &args{Name: str("app-first"), Token: pulumi.ToSecret(str(secret)).(pulumi.StringOutput)}))))
	}
	w := newWorld(t)
	w.cloud.HidesUIDs = true
	w.up(program)
	w.cloud.Remove(standin.Object{Name: "app-first"})
	w.stillGives(program)
}

func TestKeepers(t *testing.T) {
	with := func(values ...pulumi.Input) body {
		return func(ctx *pulumi.Context) { keepFirst(ctx, "first", read.Keepers(values...)) }
	}
	none := func(ctx *pulumi.Context) { keepFirst(ctx, "first") }
	derived := func(value string) body {
		return func(ctx *pulumi.Context) { with(thing(ctx, "config", str(value)).Value, pulumi.Int(1))(ctx) }
	}
	w := newWorld(t).deployAndLose(none)
	w.stillGives(derived("hunter3"))
	w.stillGives(with(pulumi.ToSecret(str("hunter3")), pulumi.Int(1)))
	w.stillGives(none)
	w.staysVoid(with(str("hunter3"), pulumi.Int(2)), "its read.Keepers have changed")
	w.staysVoid(derived("other"), "its read.Keepers have changed")

	w.bothFail(with(), "read.Keepers: it has no value")
	w.bothFail(with(nil), "read.Keepers: it has no value, or a nil one")
	w.bothFail(with(pulumi.NewStringAsset("text")), "an asset, an archive or a resource cannot be compared")
	w.bothFail(func(ctx *pulumi.Context) { get(ctx, "live", str("consumer"), read.Keepers(str("1"))) }, "only read.Keep stores a value")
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

// confirm sets the variable as the error of a run says.
func (w *world) confirm(r *inproc.Result) {
	w.t.Helper()
	remedy := regexp.MustCompile(`(READAFTER_STILL_COUNTS)=([\w,]+)`).FindStringSubmatch(r.Log())
	require.NotNil(w.t, remedy, r.Log())
	w.t.Setenv(remedy[1], remedy[2])
}

func TestAUserCanSayOnceThatAValueStillCounts(t *testing.T) {
	w := newWorld(t).deployAndLose(inRegion(""))
	w.confirm(w.staysVoid(inRegion("eu"), "region"))
	w.stillGives(inRegion("eu"))
	w.staysVoid(inRegion("us"), "region")

	// The variable is still set when the same change comes again.
	w.deployAndLose(inRegion("")).staysVoid(inRegion("eu"), "region")
}

func TestOneLineConfirmsAllThatOneChangeHasVoided(t *testing.T) {
	program := func(epoch, region string) body {
		return func(ctx *pulumi.Context) {
			app := must(standin.NewThing(ctx, "app", &args{Name: str("app"), Epoch: str(epoch)}))
			// Each follows the one before, so none can be looked at until that has its value.
			var last any = app
			for _, name := range []string{"a", "b", "c"} {
				on := pulumi.Provider(must(standin.NewProvider(ctx, name, str(region))))
				value := read.Keep(ctx, standin.GetThing, name, str("app-first"), tokenOf, deps.On(last), on)
				ctx.Export(name, value)
				last = value
			}
		}
	}
	w := newWorld(t).deployAndLose(program("1", ""))
	for _, changed := range []body{program("2", ""), program("2", "eu"), program("3", "us")} {
		w.confirm(w.fails(w.Up(changed.run), void))
		w.up(changed)
		t.Setenv("READAFTER_STILL_COUNTS", "")
		assert.Equal(t, secret, text(t, w.up(changed).Output("c")))
	}
}

func TestConfirmationsOfSeveralChangesAddUp(t *testing.T) {
	program := func(keeper string) body {
		return func(ctx *pulumi.Context) {
			for _, name := range []string{"a", "b", "c"} {
				read.Keep(ctx, standin.GetThing, name, str("app-first"), tokenOf, read.Keepers(str(name+keeper)))
			}
		}
	}
	w := newWorld(t).deployAndLose(program("1"))
	for range 3 {
		if r := w.Up(program("2").run); r.Err != nil {
			w.confirm(r)
		}
	}
	w.up(program("2"))
}

func TestProtectKeepsTheValue(t *testing.T) {
	program := func(protect bool) body {
		return func(ctx *pulumi.Context) { keepFirst(ctx, "first", pulumi.Protect(protect)) }
	}
	w := newWorld(t).deployAndLose(program(true))
	w.fails(w.Up(func(*pulumi.Context) error { return nil }), "protect")
	w.fails(w.Destroy(), "protect")
	w.fails(w.DestroyWith(program(true).run), "protect")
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

func TestWhatKeepSays(t *testing.T) {
	w := keptWorld(t, standin.Nothing)
	said := []string{
		ours(w.fails(w.Up(body(func(ctx *pulumi.Context) { keepFirst(ctx, "renamed") }).run))),
		ours(w.fails(w.Up(installed("2", "-first").run))),
	}
	w.cloud.HidesUIDs = true
	said = append(said, ours(w.fails(w.Up(installed("3", "-first").run))))
	golden.Message(t, "keep", regexp.MustCompile(`=[0-9a-f]{12}`).ReplaceAllString(strings.Join(said, "\n\n"), "=CODE"))
}
