package engine

import (
	"errors"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/read"
)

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
				r := w.fails(w.Up(body(both).run, option), `read "live"`, `"api"`, flag)
				assert.Zero(t, w.cloud.Reads("api-x"))
				if name == "id" {
					golden.Message(t, "uncreated", ours(r))
				}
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
