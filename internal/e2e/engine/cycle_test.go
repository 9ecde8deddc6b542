package engine

import (
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

// dependingOn is id with a dependency on r too, as the output of a remote component has.
func dependingOn(id pulumi.StringInput, r pulumi.Resource) pulumi.Input {
	return output.From[string](id).DependOn(deps.Of(r))
}

// afterTheBody holds an ID back until the body has declared what uses the read, which it would otherwise race with.
func afterTheBody(ctx *pulumi.Context, id pulumi.Input) (held pulumi.Input, release func()) {
	gate, resolve, _ := ctx.NewOutput()
	return gate.ApplyT(func(any) pulumi.StringOutput { return output.To[pulumi.StringOutput](output.From[string](id)) }), func() { resolve(true) }
}

func TestConsumerUnderTheComponentThatItsIDCameFrom(t *testing.T) {
	for name, declare := range map[string]func(*pulumi.Context) (pulumi.Resource, pulumi.Input){
		"local": func(ctx *pulumi.Context) (pulumi.Resource, pulumi.Input) {
			group := must(standin.NewGroup(ctx, "source"))
			return group, dependingOn(thing(ctx, "a", str("made"), pulumi.Parent(group)).Name, group)
		},
		"remote": func(ctx *pulumi.Context) (pulumi.Resource, pulumi.Input) {
			maker := newRemote(ctx, "Maker", "source", pulumi.Map{"names": pulumi.StringArray{str("a")}})
			return maker, dependingOn(maker.Result, maker)
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := func(ctx *pulumi.Context) {
				source, id := declare(ctx)
				id, release := afterTheBody(ctx, id)
				ctx.Export("value", thing(ctx, "consumer", get(ctx, "live", id).Value, pulumi.Parent(source)).Value)
				time.AfterFunc(50*time.Millisecond, release)
			}
			w := remoteWorld(t)
			assert.True(t, w.preview(program).Output("value").IsComputed())
			assert.Equal(t, "made", text(t, w.up(program).Output("value")))
			assert.Equal(t, []string{"a", "source"}, w.Edges("live"))
			w.clean(program)
		})
	}
}

func TestCycleThroughANamedComponentIsReported(t *testing.T) {
	w := newWorld(t)
	w.fails(w.Preview(body(func(ctx *pulumi.Context) {
		group := must(standin.NewGroup(ctx, "group"))
		id, release := afterTheBody(ctx, str("there"))
		thing(ctx, "consumer", get(ctx, "live", id, deps.On(group)).Value, pulumi.Parent(group))
		time.AfterFunc(50*time.Millisecond, release)
	}).run), `read "live"`, `there is a cycle: it depends on "group"`)
}

func TestSlowMemberIsNoCycle(t *testing.T) {
	w := newWorld(t)
	w.cloud.BeforeWrite = func(standin.Object) error {
		time.Sleep(time.Second)
		return nil
	}
	w.up(func(ctx *pulumi.Context) {
		group := must(standin.NewGroup(ctx, "group"))
		thing(ctx, "slow", str("v"), pulumi.Parent(group))
		get(ctx, "live", dependingOn(str("slow-x"), group))
	})
	assert.Equal(t, []string{"slow"}, w.Edges("live"))
}

func TestIDFromAnotherComponentOfAnAncestorsType(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		a, b := must(standin.NewGroup(ctx, "a")), must(standin.NewGroup(ctx, "b"))
		thing(ctx, "api", str("v"), pulumi.Parent(must(standin.NewGroup(ctx, "a-inner", pulumi.Parent(a)))))
		inner := pulumi.Parent(must(standin.NewGroup(ctx, "b-inner", pulumi.Parent(b))))
		thing(ctx, "sibling", get(ctx, "live", dependingOn(str("api-x"), a), inner).Value, inner)
	}
	w := newWorld(t)
	w.preview(program)
	w.up(program)
	assert.Equal(t, []string{"api"}, w.Edges("live"))
	w.clean(program)
}

// Assumption: the SDK's marshalling can be told from other callers, so Merge keeps flags by key.
func TestMergeDoesNotHoldUpTheBody(t *testing.T) {
	w := newWorld(t)
	w.cloud.AfterWrite = func(standin.Object) { w.cloud.Put(standin.Object{Name: "late", Labels: map[string]string{"a": "b"}}) }
	program := func(extra string) body {
		return func(ctx *pulumi.Context) {
			labels := get(ctx, "live", str("late"), read.Wait(10*time.Second)).Labels
			merged := output.Merge(labels, pulumi.StringMap{"id": thing(ctx, extra, nil, deps.On(labels)).ID().ToStringOutput()})
			must(standin.NewThing(ctx, "consumer", &args{Labels: merged}))
			thing(ctx, "further-down", nil)
		}
	}
	w.up(program("one"))
	labels := w.preview(program("two")).Inputs("consumer").Get("labels").AsMap()
	assert.Equal(t, "b", text(t, labels.Get("a")))
	assert.True(t, labels.Get("id").IsComputed())
}
