package engine

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

func tokenOf(t *standin.Thing) pulumi.StringOutput { return t.Token }

// installed keeps the token of an object that a controller makes for "app", whose ID stays the same when it is replaced.
func installed(epoch, suffix string, opts ...pulumi.ResourceOption) body {
	return func(ctx *pulumi.Context) {
		app := must(standin.NewThing(ctx, "app", &args{Name: str("app"), Epoch: str(epoch)}, pulumi.DeleteBeforeReplace(true)))
		token := read.Keep(ctx, standin.GetThing, "first", pulumi.Sprintf("%s%s", app.Name, suffix), tokenOf, opts...)
		must(standin.NewThing(ctx, "consumer", &args{Name: str("consumer"), Token: token}))
	}
}

func (w *world) consumed() string {
	o, _ := w.cloud.Peek("", "consumer")
	return o.Token
}

// keptWorld has deployed installed("1", "-first"), and the object has gone.
func keptWorld(t *testing.T, miss standin.Miss) *world {
	w := newWorld(t)
	w.cloud.Miss = miss
	first := w.cloud.Put(standin.Object{Name: "app-first", Token: secret})
	program := installed("1", "-first")
	w.up(program, inproc.Plan(w.preview(program, inproc.SavePlan()).Plan))
	w.clean(program)
	w.cloud.Remove(first)
	return w
}

func TestKeepOnEveryWayOfMissing(t *testing.T) {
	for _, miss := range []standin.Miss{standin.Nothing, standin.Empty, standin.Zero} {
		w, program := keptWorld(t, miss), installed("1", "-first", read.Wait(time.Hour))
		assert.Empty(t, w.preview(program).Changes())
		for range 2 {
			r := w.up(program)
			assert.Empty(t, r.Changes())
			assert.NotContains(t, r.Log()+string(w.State), secret)
			w.ok(w.Refresh())
		}
		assert.Equal(t, secret, w.consumed())

		w.cloud.Put(standin.Object{Name: "app-first", Token: "second"})
		w.up(program)
		assert.Equal(t, "second", w.consumed())
		w.ok(w.Destroy())
	}
}

func TestKeepSurvivesARefactoring(t *testing.T) {
	w := keptWorld(t, standin.Nothing)
	program := func(ctx *pulumi.Context) {
		app := must(standin.NewThing(ctx, "renamed", &args{Name: str("app"), Epoch: str("1")}, pulumi.Aliases([]pulumi.Alias{{Name: str("app")}})))
		token := read.Keep(ctx, standin.GetThing, "moved", pulumi.Sprintf("%s-first", app.Name), tokenOf, deps.On(thing(ctx, "more", nil)),
			pulumi.Parent(must(standin.NewGroup(ctx, "group"))), pulumi.Aliases([]pulumi.Alias{{Name: str("first"), NoParent: pulumi.Bool(true)}}))
		must(standin.NewThing(ctx, "consumer", &args{Name: str("consumer"), Token: token}))
	}
	w.up(program)
	w.clean(program)
	assert.Equal(t, secret, w.consumed())
}

func TestKeepUnderTarget(t *testing.T) {
	w := newWorld(t)
	w.up(installed("1", "-first"), inproc.Target("none"))
	assert.Empty(t, w.cloud.Names())

	w = keptWorld(t, standin.Nothing)
	program := func(ctx *pulumi.Context) { installed("1", "-first", deps.On(thing(ctx, "more", nil)))(ctx) }
	w.up(program, inproc.Target("app", "first", "first-kept-*"))
	w.up(program)
	assert.Equal(t, secret, w.consumed())
	w.ok(w.DestroyWith(body(program).run))
}

func TestKeepTakesNoFaultForAMiss(t *testing.T) {
	w := keptWorld(t, standin.Nothing)
	w.cloud.BeforeRead = func(string) error { return errors.New("access denied") }
	w.bothFail(installed("1", "-first"), "access denied")
}

func TestKeepRefusesWhatItWouldLose(t *testing.T) {
	w := keptWorld(t, standin.Nothing)
	w.State = regexp.MustCompile(`("version": ?)3\b`).ReplaceAll(w.State, []byte("${1}4"))
	w.bothFail(installed("1", "-first"), "has format 4", "upgrade readafter")

	w = newWorld(t)
	w.cloud.Put(standin.Object{Name: "there"})
	w.bothFail(func(ctx *pulumi.Context) {
		read.Keep(ctx, standin.GetThing, "binary", str("there"), func(*standin.Thing) pulumi.StringOutput { return str("\xff").ToStringOutput() })
	}, "would not come back from JSON")
}

// own returns the names of the resources that the Keeps have in the stack.
func (w *world) own() (names []string) {
	for name := range w.Resources() {
		if strings.Contains(name, "-kept-") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// quiet requires that neither a preview nor an up has a step of a Keep's own.
func (w *world) quiet(program body) {
	w.t.Helper()
	for _, r := range []*inproc.Result{w.preview(program), w.up(program)} {
		assert.Empty(w.t, r.StepsOf("-kept-"))
	}
}

func TestAKeepIsOneResourceWhateverItFollows(t *testing.T) {
	program := func(members int) body {
		return tracked(func(ctx *pulumi.Context) {
			group := must(standin.NewGroup(ctx, "group"))
			for i := range members {
				thing(ctx, fmt.Sprint("member", i), nil, pulumi.Parent(group))
			}
			for _, name := range []string{"a", "b", "c"} {
				ctx.Export(name, read.Keep(ctx, standin.GetThing, name, str("app-first"), tokenOf, deps.On(group)))
			}
		})
	}
	w := newWorld(t).deployAndLose(program(60))
	w.quiet(program(60))
	w.quiet(program(61))
	assert.Equal(t, []string{"a-kept-standin-index-thing", "b-kept-standin-index-thing", "c-kept-standin-index-thing"}, w.own())
}

// Assumption: the engine stores a component's outputs whatever the targets, and with no step.
func TestKeepStoresWhatItGivesUnderTarget(t *testing.T) {
	w, program := keptWorld(t, standin.Nothing), installed("1", "-first")
	for _, token := range []string{"second", "third"} {
		object := w.cloud.Put(standin.Object{Name: "app-first", Token: token})
		w.up(program, inproc.Target("consumer"))
		w.clean(program)
		w.cloud.Remove(object)
		w.up(program, inproc.Target("consumer"))
		assert.Equal(t, token, w.consumed())
		assert.Len(t, w.own(), 1)
	}
	w.ok(w.Refresh())
	w.quiet(program)
	assert.Equal(t, "third", w.consumed())
}

// Assumption: a read of a Stash stores what it is sent, whatever the targets.
func TestANewKeepStoresWhatItGivesUnderTarget(t *testing.T) {
	w, program := newWorld(t), installed("1", "-first")
	first := w.cloud.Put(standin.Object{Name: "app-first", Token: secret})
	w.up(program, inproc.Target("app", "consumer"))
	w.cloud.Remove(first)
	w.ok(w.Refresh())
	w.up(program, inproc.Target("consumer"))
	assert.NotContains(t, string(w.State), secret)
	w.stillGives(program)
	assert.Equal(t, []string{"first-kept-standin-index-thing"}, w.own())
}

func TestATargetedUpThatMakesTheUpstreamAgainStoresTheNewValue(t *testing.T) {
	for name, again := range map[string]func(*world) body{
		"replaced": func(*world) body { return installed("2", "-first") },
		"lost": func(w *world) body {
			w.cloud.Remove(standin.Object{Name: "app"})
			w.ok(w.Refresh())
			return installed("1", "-first")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := keptWorld(t, standin.Nothing)
			program := again(w)
			second := w.cloud.Put(standin.Object{Name: "app-first", Token: "second"})
			w.up(program, inproc.Target("app"))
			w.cloud.Remove(second)
			w.quiet(program)
			assert.Equal(t, "second", w.consumed())
		})
	}
}

func TestTheUpstreamCanBeTargetedJustAfterTheObjectHasGone(t *testing.T) {
	w, program := keptWorld(t, standin.Nothing), installed("1", "-first")
	w.preview(program, inproc.Target("app"))
	w.up(program, inproc.Target("app"))
	w.stillGives(program)
}

func TestKeepStoresWhatItReadsInAnyCommand(t *testing.T) {
	program := installed("1", "-first")
	for name, command := range map[string]func(*world) *inproc.Result{
		"refresh --run-program": func(w *world) *inproc.Result { return w.RefreshWith(program.run) },
		"up --refresh":          func(w *world) *inproc.Result { return w.Up(program.run, inproc.WithRefresh()) },
		"up --exclude":          func(w *world) *inproc.Result { return w.Up(program.run, inproc.Exclude("first-kept-*")) },
		"up --replace":          func(w *world) *inproc.Result { return w.Up(program.run, inproc.Replace("first-kept-*")) },
		"up --plan": func(w *world) *inproc.Result {
			return w.Up(program.run, inproc.Plan(w.preview(program, inproc.SavePlan()).Plan))
		},
		"up --target, with another read left out": func(w *world) *inproc.Result {
			w.t.Setenv("READAFTER_LEAVE_OUT", "other")
			defer w.t.Setenv("READAFTER_LEAVE_OUT", "")
			return w.Up(program.run, inproc.Target("consumer"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := keptWorld(t, standin.Nothing)
			second := w.cloud.Put(standin.Object{Name: "app-first", Token: "second"})
			w.ok(command(w))
			w.cloud.Remove(second)
			w.ok(command(w))
			w.up(program)
			assert.Equal(t, "second", w.consumed())
		})
	}
}

func TestAnUpdateThatSparesTheReadSparesTheStoredValue(t *testing.T) {
	program := func(label, value string, watches bool) body {
		return func(ctx *pulumi.Context) {
			app := must(standin.NewThing(ctx, "app", &args{Value: str(value), Labels: pulumi.StringMap{"team": str(label)}}))
			var follows pulumi.ResourceOption = deps.On(app)
			if watches {
				follows = read.ChangesWith(app, "token")
			}
			keepFirst(ctx, "first", follows)
		}
	}
	for _, miss := range []standin.Miss{standin.Nothing, standin.Empty, standin.Zero} {
		w := newWorld(t)
		w.cloud.Miss = miss
		w.deployAndLose(program("a", "info", false))
		assert.Equal(t, []string{"update app"}, w.preview(program("b", "info", false)).Changes())
		assert.Equal(t, []string{"update app"}, w.preview(program("a", "debug", true)).Changes())
		// This update may bring the object back.
		assert.Equal(t, []string{"update app", "update consumer"}, w.preview(program("a", "debug", false)).Changes())
	}
}

func TestAnAliasThatComesTooLateStillFindsTheValue(t *testing.T) {
	type option = pulumi.ResourceOption
	aliases := func(a pulumi.Alias) option { return pulumi.Aliases([]pulumi.Alias{a}) }
	under := func(token string, opts ...option) body {
		return func(ctx *pulumi.Context) {
			var parent pulumi.ResourceState
			must(0, ctx.RegisterComponentResource(token, "parent", &parent))
			keepFirst(ctx, "first", append(opts, pulumi.Parent(&parent))...)
		}
	}
	named := func(name string, opts ...option) body {
		return func(ctx *pulumi.Context) { keepFirst(ctx, name, append(opts, pulumi.Protect(true))...) }
	}
	const atRoot, inOld = "urn:pulumi:dev::app::standin:index:Thing::first", "urn:pulumi:dev::app::my:index:Old$standin:index:Thing::first"
	for name, c := range map[string]struct {
		before, without, with body
		offered               string
	}{
		"renamed":      {named("first"), named("new"), named("new", aliases(pulumi.Alias{Name: str("first")})), atRoot},
		"moved":        {func(ctx *pulumi.Context) { keepFirst(ctx, "first") }, under("my:index:New"), under("my:index:New", aliases(pulumi.Alias{NoParent: pulumi.Bool(true)})), atRoot},
		"moved across": {under("my:index:Old"), under("my:index:New"), under("my:index:New", aliases(pulumi.Alias{URN: pulumi.URN(inOld)})), inOld},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).deployAndLose(c.before)
			w.fails(w.Up(c.without.run), `the stack holds a value of this object under another name, "first"`, `pulumi.URN("`+c.offered+`")`)
			w.stillGives(c.with)
			w.stillGives(c.without)
			assert.Len(t, w.own(), 1)
		})
	}
}

// Assumption: a component keeps its outputs when an alias of its parent moves it.
func TestKeepMovesWithItsParent(t *testing.T) {
	program := func(token, name string, opts ...pulumi.ResourceOption) body {
		return func(ctx *pulumi.Context) {
			var parent pulumi.ResourceState
			must(0, ctx.RegisterComponentResource(token, name, &parent, opts...))
			keepFirst(ctx, name+"-first", pulumi.Parent(&parent))
		}
	}
	w := newWorld(t).deployAndLose(program("my:index:Old", "old"))
	w.stillGives(program("my:index:New", "new", pulumi.Aliases([]pulumi.Alias{{Type: str("my:index:Old"), Name: str("old")}})))
	assert.Equal(t, []string{"new-first-kept-standin-index-thing"}, w.own())
}

func TestKeepInACallbackIsRefused(t *testing.T) {
	keeps := func(ctx *pulumi.Context, _ string) (pulumi.StringOutput, error) {
		keepFirst(ctx, "first")
		return str("").ToStringOutput(), nil
	}
	inAfter := func(ctx *pulumi.Context) { read.After(ctx, thing(ctx, "app", nil).Name, keeps) }
	w := newWorld(t).deployAndLose(inAfter)
	for name, callback := range map[string]func(*pulumi.Context, pulumi.StringOutput){
		"ApplyT": func(ctx *pulumi.Context, in pulumi.StringOutput) {
			in.ApplyT(func(s string) (pulumi.StringOutput, error) { return keeps(ctx, s) })
		},
		"After in ApplyT": func(ctx *pulumi.Context, in pulumi.StringOutput) {
			in.ApplyT(func(string) pulumi.StringOutput { return read.After(ctx, in, keeps) })
		},
		"ApplyT in After": func(ctx *pulumi.Context, in pulumi.StringOutput) {
			read.After(ctx, in, func(ctx *pulumi.Context, _ string) (pulumi.StringOutput, error) {
				return in.ApplyT(func(s string) (pulumi.StringOutput, error) { return keeps(ctx, s) }).(pulumi.StringOutput), nil
			})
		},
		"Bind": func(ctx *pulumi.Context, in pulumi.StringOutput) {
			output.Bind(output.From[string](in), func(s string) pulumi.StringOutput { return must(keeps(ctx, s)) })
		},
		"pulumix": func(ctx *pulumi.Context, in pulumi.StringOutput) {
			ctx.Export("done", pulumix.Apply(in, func(s string) bool { return must(keeps(ctx, s)).OutputState != nil }))
		},
	} {
		t.Log(name)
		w.bothFail(func(ctx *pulumi.Context) { callback(ctx, thing(ctx, "app", nil).Name) }, "inside the callback of an ApplyT", "use read.After")
	}
	w.stillGives(inAfter)
}

func TestKeepIsNotLostWhenItOrItsInputFails(t *testing.T) {
	inProvider := inproc.Components("remote", func(ctx *pulumi.Context, token, name string, inputs provider.ConstructInputs, opt pulumi.ResourceOption,
	) (*provider.ConstructResult, error) {
		var in struct {
			After pulumi.StringInput `pulumi:"after"`
		}
		c := &remote{}
		if err := errors.Join(inputs.CopyTo(&in), ctx.RegisterComponentResource(token, name, c, opt)); err != nil {
			return nil, err
		}
		c.Result = read.Keep(ctx, standin.GetThing, "first", str("app-first"), tokenOf, pulumi.Parent(c), deps.On(in.After))
		return provider.NewConstructResult(c)
	})
	for name, keeps := range map[string]func(*pulumi.Context, pulumi.StringOutput){
		"After": func(ctx *pulumi.Context, in pulumi.StringOutput) {
			read.After(ctx, in, func(ctx *pulumi.Context, _ string) (pulumi.StringOutput, error) {
				keepFirst(ctx, "first")
				return in, nil
			})
		},
		"deps.On": func(ctx *pulumi.Context, in pulumi.StringOutput) { keepFirst(ctx, "first", deps.On(in)) },
		"a provider": func(ctx *pulumi.Context, in pulumi.StringOutput) {
			must(standin.NewThing(ctx, "consumer", &args{Name: str("consumer"), Token: newRemote(ctx, "Keeper", "keeper", pulumi.Map{"after": in}).Result}))
		},
	} {
		program := func(value string, more bool) body {
			return func(ctx *pulumi.Context) {
				in := thing(ctx, "app", str(value)).Value
				if more {
					in = pulumi.Sprintf("%s%s", in, thing(ctx, "more", nil).Value)
				}
				keeps(ctx, in)
			}
		}
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, inProvider).deployAndLose(program("1", false))
			w.cloud.BeforeWrite = func(standin.Object) error { return errors.New("quota exceeded") }
			w.fails(w.Up(program("2", false).run, inproc.ContinueOnError()), "quota exceeded")
			w.fails(w.Up(program("1", true).run, inproc.ContinueOnError()), "quota exceeded")
			w.cloud.BeforeWrite = nil
			w.cloud.BeforeRead = func(string) error { return errors.New("access denied") }
			w.fails(w.Up(program("1", false).run, inproc.ContinueOnError()), "access denied")
			w.cloud.BeforeRead = nil
			// The engine stores an edge from any remote component to what is excluded, and so breaks the state by itself.
			if name != "a provider" {
				w.fails(w.Up(program("1", true).run, inproc.Exclude("more")), "left")
			}
			require.NoError(t, w.Up(program("1", true).run, inproc.Target("app")).Broken)
			w.stillGives(program("2", true))
		})
	}
}

func TestKeepOutlastsATargetedUpThatSkipsItsCallback(t *testing.T) {
	program := func(more bool) body {
		return func(ctx *pulumi.Context) {
			group := must(standin.NewGroup(ctx, "group"))
			in := thing(ctx, "app", nil).Name
			if more {
				in = pulumi.Sprintf("%s%s", in, thing(ctx, "more", nil).Name)
			}
			ctx.Export("token", read.After(ctx, in, func(ctx *pulumi.Context, _ string) (pulumi.StringOutput, error) {
				return read.Keep(ctx, standin.GetThing, "first", str("app-first"), tokenOf, pulumi.Parent(group)), nil
			}))
		}
	}
	w := newWorld(t).deployAndLose(program(false))
	for range 2 {
		w.up(program(true), inproc.Target("group"), inproc.TargetDependents())
	}
	assert.Equal(t, secret, text(t, w.up(program(true)).Output("token")))
	assert.Len(t, w.own(), 1)
}

// These are the steps of "Taking the library out", in docs/migrating.md.
func TestTakingTheLibraryOut(t *testing.T) {
	program := func(isOut bool) body {
		return func(ctx *pulumi.Context) {
			api := thing(ctx, "api", secretly("a-password-of-the-api"))
			var live *standin.Thing
			var token pulumi.StringInput
			if isOut {
				live, token = stockGet(ctx, "live", str("there"), after(api)), secretly("kept")
			} else {
				live, token = get(ctx, "live", str("there"), after(api)), read.Keep(ctx, standin.GetThing, "first", str("first"), tokenOf)
			}
			must(standin.NewThing(ctx, "consumer", &args{Name: str("consumer"), Value: live.Value, Token: token}))
		}
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there", Value: "v"})
	w.cloud.Put(standin.Object{Name: "first", Token: "kept"})
	w.ok(w.Up(read.Tracked(program(false).run)))
	names := func() string { return strings.Join(slices.Sorted(maps.Keys(w.Resources())), " ") }
	assert.Contains(t, names(), "readafter-twin-live")
	urn, objects := w.Resources()["live"].URN, w.cloud.Names()

	assert.NotContains(t, strings.Join(w.up(program(true)).Changes(), " "), "consumer")
	assert.Equal(t, urn, w.Resources()["live"].URN)
	assert.Equal(t, objects, w.cloud.Names())
	assert.NotRegexp(t, "readafter|first", names())
	w.clean(program(true))
}
