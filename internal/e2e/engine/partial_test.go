package engine

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

// Assumption: a skipped or failed upstream can be told from a settled one.
func TestUpstreamLeftUncreated(t *testing.T) {
	programs := map[string]body{
		"id":        func(ctx *pulumi.Context) { get(ctx, "live", thing(ctx, "api", nil).Name) },
		"dependsOn": func(ctx *pulumi.Context) { get(ctx, "live", str("api-x"), deps.On(thing(ctx, "api", nil))) },
		"wait":      func(ctx *pulumi.Context) { get(ctx, "live", thing(ctx, "api", nil).Name, read.Wait(time.Hour)) },
		"find":      func(ctx *pulumi.Context) { read.Find(ctx, standin.GetThing, "live", thing(ctx, "api", nil).Name) },
		"component": func(ctx *pulumi.Context) {
			group := must(standin.NewGroup(ctx, "other"))
			thing(ctx, "api", nil, pulumi.Parent(group))
			get(ctx, "live", str("api-x"), deps.On(group))
		},
		"custom parent": func(ctx *pulumi.Context) { get(ctx, "live", str("there"), pulumi.Parent(thing(ctx, "api", nil))) },
	}
	for flag, option := range map[string]inproc.Option{"--target": inproc.Target("other"), "--exclude": inproc.Exclude("api")} {
		for name, program := range programs {
			t.Run(flag+" "+name, func(t *testing.T) {
				w := newWorld(t)
				w.cloud.Put(standin.Object{Name: "there"})
				w.up(func(ctx *pulumi.Context) { thing(ctx, "kept", nil) })
				both := func(ctx *pulumi.Context) {
					thing(ctx, "kept", nil)
					if name != "component" {
						thing(ctx, "other", nil)
					}
					program(ctx)
				}
				w.preview(both, option)
				reads := w.cloud.Reads("api-x")
				// Under --exclude the engine would let a resource that uses the read go ahead with no value.
				if flag == "--target" {
					assert.Regexp(t, `read "live" .* is left out: it follows "api"`, w.up(both, option).Log())
				} else if r := w.fails(w.Up(body(both).run, option), `read "live"`, `"api"`, flag); name == "id" {
					golden.Message(t, "uncreated", strings.Split(ours(r), "\nread ")[0])
				}
				assert.Equal(t, reads, w.cloud.Reads("api-x"))
				assert.NotContains(t, w.Resources(), "live")
				w.up(both)
				w.clean(both)
			})
		}
	}
}

func TestUntargetedUpstreamThatExistsIsRead(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		basic(ctx)
		thing(ctx, "other", nil)
	}
	w := newWorld(t)
	w.up(basic)
	w.preview(program, inproc.Target("other"))
	w.up(program, inproc.Target("other"))
	assert.Equal(t, []string{"api"}, w.Edges("live"))
	w.clean(program)
}

// Assumption: a skipped or failed upstream can be told from a settled one.
func TestFailedUpstreamUnderContinueOnError(t *testing.T) {
	for name, change := range map[string]args{
		"create": {}, "update": {Epoch: str("1"), Value: str("new")}, "replace": {Epoch: str("2")},
	} {
		t.Run(name, func(t *testing.T) {
			program := func(a args) body {
				return func(ctx *pulumi.Context) {
					api := must(standin.NewThing(ctx, "api", &a))
					thing(ctx, "consumer", get(ctx, "live", api.Name, read.Wait(time.Hour)).Value)
					read.After(ctx, api.Name, func(ctx *pulumi.Context, _ string) (pulumi.StringOutput, error) {
						return thing(ctx, "inside", nil).Name, nil
					})
				}
			}
			w := newWorld(t)
			if name != "create" {
				w.up(program(args{Epoch: str("1"), Value: str("old")}))
			}
			before, reads := w.cloud.Names(), w.cloud.Reads("api-x1")
			w.cloud.BeforeWrite = func(standin.Object) error { return errors.New("quota exceeded") }
			w.fails(w.Up(program(change).run, inproc.ContinueOnError()), "quota exceeded", `it follows "api"`, "--continue-on-error")
			assert.Equal(t, before, w.cloud.Names())
			assert.Equal(t, reads, w.cloud.Reads("api-x1"))
			w.cloud.BeforeWrite = nil
			w.up(program(change))
			w.clean(program(change))
		})
	}
}

// The docs state this limit. The SDK drops the engine's word that a component was skipped, so no getter can know.
func TestReadUnderAnUncreatedComponentBreaksTheSnapshotWithAnyGetter(t *testing.T) {
	for _, getter := range []func(*pulumi.Context, pulumi.ResourceOption){
		func(ctx *pulumi.Context, parent pulumi.ResourceOption) { stockGet(ctx, "live", str("there"), parent) },
		func(ctx *pulumi.Context, parent pulumi.ResourceOption) { get(ctx, "live", str("there"), parent) },
	} {
		w := newWorld(t)
		w.cloud.Put(standin.Object{Name: "there"})
		r := w.Up(body(func(ctx *pulumi.Context) {
			getter(ctx, pulumi.Parent(must(standin.NewGroup(ctx, "group"))))
		}).run, inproc.Exclude("group"))
		assert.ErrorContains(t, r.Broken, "missing parent")
	}
}

// The docs state this limit. A preview that skips a callback sees what it declared as deleted.
func TestTargetedPreviewRefusesToSkipAnyCallback(t *testing.T) {
	for _, callback := range []func(*pulumi.Context, *standin.Thing){
		func(ctx *pulumi.Context, api *standin.Thing) {
			api.ID().ApplyT(func(id string) bool { return stockGet(ctx, "live", str(id), deps.On(api)) != nil })
		},
		func(ctx *pulumi.Context, api *standin.Thing) {
			read.After(ctx, api.ID(), func(ctx *pulumi.Context, id string) (pulumi.StringOutput, error) {
				return get(ctx, "live", str(id)).Value, nil
			})
		},
	} {
		program := func(epoch string) body {
			return func(ctx *pulumi.Context) {
				callback(ctx, must(standin.NewThing(ctx, "api", &args{Epoch: str(epoch)})))
			}
		}
		w := newWorld(t)
		w.up(program("1"))
		w.fails(w.Preview(program("2").run, inproc.Target("api")), "will be destroyed but was not specified in --target")
		w.preview(program("2"), inproc.Target("api", "live"))
	}
}

func TestTargetedUserOfAReadThatIsLeftOutFails(t *testing.T) {
	for name, use := range map[string]func(*pulumi.Context, pulumi.StringOutput) pulumi.StringOutput{
		"Get": func(ctx *pulumi.Context, id pulumi.StringOutput) pulumi.StringOutput {
			return get(ctx, "live", id).Value
		},
		"chain": func(ctx *pulumi.Context, id pulumi.StringOutput) pulumi.StringOutput {
			return get(ctx, "second", get(ctx, "live", id).Name).Value
		},
		"Field": func(ctx *pulumi.Context, id pulumi.StringOutput) pulumi.StringOutput {
			return output.To[pulumi.StringOutput](output.Field[string](get(ctx, "live", id), "value"))
		},
		"Find": func(ctx *pulumi.Context, id pulumi.StringOutput) pulumi.StringOutput {
			return valueOr(read.Find(ctx, standin.GetThing, "live", id), "absent")
		},
		"Lookup": func(ctx *pulumi.Context, id pulumi.StringOutput) pulumi.StringOutput {
			return read.Lookup(ctx, standin.LookupThingOutput, "live", standin.LookupArgs{Name: id}).MapIndex(str("value"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := func(ctx *pulumi.Context) {
				thing(ctx, "other", nil)
				thing(ctx, "consumer", use(ctx, thing(ctx, "api", str("v")).Name))
			}
			w := newWorld(t)
			w.up(func(ctx *pulumi.Context) { thing(ctx, "consumer", str("old")) })
			w.fails(w.Up(body(program).run, inproc.Target("consumer")), "api", "not specified in --target")
			w.up(program, inproc.Target("other"))
			consumer, _ := w.cloud.Peek("", "consumer-x")
			assert.Equal(t, "old", consumer.Value)

			// A saved plan holds although the preview deferred the read.
			w.up(program, inproc.Plan(w.preview(program, inproc.SavePlan()).Plan))
			w.clean(program)
			w.up(program, inproc.Plan(w.preview(program, inproc.SavePlan()).Plan))
		})
	}
}

func TestEmptyRemoteComponentThatIsLeftOut(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		thing(ctx, "other", nil)
		get(ctx, "live", dependingOn(str("there"), newRemote(ctx, "Maker", "empty", pulumi.Map{"names": pulumi.StringArray{}})))
	}
	w := remoteWorld(t)
	w.cloud.Put(standin.Object{Name: "there"})
	w.up(program, inproc.Target("other"))
	w.up(program)
	assert.Equal(t, []string{"empty"}, w.Edges("live"))
}

// The read does not follow its own parent, and the engine does not hold a component's missing child against its users.
func TestIDFromTheReadsParentWhenThatLacksAChild(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		maker := newRemote(ctx, "Maker", "maker", pulumi.Map{"names": pulumi.StringArray{str("child"), str("other")}})
		thing(ctx, "consumer", get(ctx, "live", read.Settled(ctx, maker.Result), pulumi.Parent(maker)).Value)
	}
	w := remoteWorld(t)
	assert.Contains(t, w.up(program, inproc.Target("maker", "child")).Log(), "is left out")
	w.fails(w.Up(body(program).run, inproc.Target("maker", "child", "consumer")), "readafter-left-out", "not specified in --target")
	assert.Equal(t, []string{"child-x"}, w.cloud.Names())
	w.up(program)
	w.clean(program)
}

func TestDroppedEdgeUnderTargetFailsWithNoGetterAtAll(t *testing.T) {
	w := newWorld(t)
	w.up(func(ctx *pulumi.Context) { thing(ctx, "user", thing(ctx, "api", nil).Name) })
	w.fails(w.Up(body(func(ctx *pulumi.Context) {
		thing(ctx, "user", nil).URN().ApplyT(func(pulumi.URN) bool { return thing(ctx, "api", nil) != nil })
	}).run, inproc.Target("api")), "Duplicate resource URN")
}

func TestSavedPlanHoldsWhenAComponentsFirstMemberRacesWithTheRead(t *testing.T) {
	program := func(memberFirst bool) body {
		return func(ctx *pulumi.Context) {
			group := must(standin.NewGroup(ctx, "group"))
			member := func(string) bool { return thing(ctx, "member", nil, pulumi.Parent(group)) != nil }
			if memberFirst {
				member("")
			}
			if live := get(ctx, "live", dependingOn(str("there"), group)); !memberFirst {
				live.Name.ApplyT(member)
			}
		}
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there"})
	w.up(program(true))
	w.up(program(true), inproc.Plan(w.preview(program(false), inproc.SavePlan()).Plan))
}

func TestSavedPlanHoldsForAFindInACallbackThatThePreviewSkips(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		read.After(ctx, thing(ctx, "api", nil).ID(), func(ctx *pulumi.Context, id string) (pulumi.StringOutput, error) {
			return valueOr(read.Find(ctx, standin.GetThing, "found", str(id)), "absent"), nil
		})
	}
	w := newWorld(t)
	w.up(program, inproc.Plan(w.preview(program, inproc.SavePlan()).Plan))
}

func TestTheBuiltInProviderIsNoChange(t *testing.T) {
	w := newWorld(t)
	w.up(func(ctx *pulumi.Context) { thing(ctx, "api", nil) })
	w.clean(func(ctx *pulumi.Context) { read.Settled(ctx, thing(ctx, "api", nil).Name) })
}

func TestFailedMemberUnderContinueOnError(t *testing.T) {
	for name, declare := range map[string]func(*pulumi.Context, string) pulumi.Resource{
		"local": func(ctx *pulumi.Context, value string) pulumi.Resource {
			group := must(standin.NewGroup(ctx, "group"))
			thing(ctx, "child", str(value), pulumi.Parent(group))
			return group
		},
		"remote": func(ctx *pulumi.Context, value string) pulumi.Resource {
			return newRemote(ctx, "Maker", "group", pulumi.Map{"names": pulumi.StringArray{str("child")}, "value": str(value)})
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := func(value string) body {
				return func(ctx *pulumi.Context) {
					group := deps.On(declare(ctx, value))
					thing(ctx, "consumer", pulumi.Sprintf("%s %s", value, get(ctx, "live", str("child-x"), group).Value))
				}
			}
			w := remoteWorld(t)
			w.up(program("old"))
			w.cloud.BeforeWrite = func(o standin.Object) error { return map[string]error{"child-x": errors.New("quota exceeded")}[o.Name] }
			w.fails(w.Up(program("new").run, inproc.ContinueOnError()), "quota exceeded")
			consumer, _ := w.cloud.Peek("", "consumer-x")
			assert.Equal(t, "old old", consumer.Value)
			w.cloud.BeforeWrite = nil
			w.up(program("new"))
			w.clean(program("new"))
		})
	}
}

func TestRefreshAndDestroyThatRunTheProgram(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		basic(ctx)
		thing(ctx, "consumer", get(ctx, "late", pulumi.Sprintf("%s-tls", thing(ctx, "new", nil).Name), read.Wait(time.Hour)).Value)
	}
	w := newWorld(t)
	w.up(basic)
	w.ok(w.RefreshWith(body(program).run))
	w.clean(basic)
	w.ok(w.DestroyWith(body(program).run))
	assert.Empty(t, w.cloud.Names())
}

func TestManagedResourceThatBecomesADeferredRead(t *testing.T) {
	for name, change := range map[string]args{"created": {Epoch: str("2")}, "updated": {Epoch: str("1"), Value: str("new")}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.up(func(ctx *pulumi.Context) {
				must(standin.NewThing(ctx, "api", &args{Epoch: str("1")}))
				thing(ctx, "kept", str("v"))
			})
			program := func(ctx *pulumi.Context) {
				track := must(read.TrackUpdates(ctx))
				ctx.Export("value", get(ctx, "kept", str("kept-x"), deps.On(must(standin.NewThing(ctx, "api", &change))), track).Value)
			}
			r := w.preview(program)
			assert.True(t, r.Output("value").IsComputed())
			assert.Equal(t, w.up(program).Summary(), r.Summary())
			assert.Contains(t, w.cloud.Names(), "kept-x")
		})
	}
}

func TestIDFromAStockReadThatWasSkipped(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		ctx.Export("value", get(ctx, "live", stockGet(ctx, "stock", thing(ctx, "api", str("v")).ID().ToStringOutput()).Name).Value)
	}
	w := newWorld(t)
	assert.True(t, w.preview(program).Output("value").IsComputed())
	assert.Equal(t, "v", text(t, w.up(program).Output("value")))
}

// Assumption: the SDK drops the outputs of a resource that is skipped because a dependency has failed, and the engine keeps no record of it.
func TestAnUpdateThatWasSkippedIsNotSettled(t *testing.T) {
	for name, newResource := range map[string]func() pulumi.Resource{
		"with declared outputs": func() pulumi.Resource { return &standin.Thing{} },
		"with none":             func() pulumi.Resource { return &pulumi.CustomResourceState{} },
	} {
		t.Run(name, func(t *testing.T) {
			var seen atomic.Value
			program := func(value string) body {
				return func(ctx *pulumi.Context) {
					api := newResource()
					must(0, ctx.RegisterResource(standin.ThingType, "api", &args{Value: str(value)}, api, deps.On(thing(ctx, "doomed", str(value)))))
					live := read.Lookup(ctx, standin.LookupThingOutput, "live", standin.LookupArgs{Name: str("api-x")}, deps.On(api))
					live.ApplyT(func(result map[string]string) any { return seen.Swap(result["value"]) })
				}
			}
			w := newWorld(t)
			w.up(program("old"))
			seen.Store("nothing")
			w.cloud.BeforeWrite = func(standin.Object) error { return errors.New("quota exceeded") }
			w.fails(w.Up(program("new").run, inproc.ContinueOnError()), `it follows "api"`, "--continue-on-error")
			assert.Equal(t, "nothing", seen.Load())
			w.cloud.BeforeWrite = nil
			w.up(program("new"))
			assert.Equal(t, "new", seen.Load())
		})
	}
}
