package engine

import (
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/output/ref"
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

func TestConsumerUnderTheRemoteComponentThatItsIDCameFrom(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		source := newRemote(ctx, "Maker", "source", pulumi.Map{"names": pulumi.StringArray{str("a")}})
		id, release := afterTheBody(ctx, dependingOn(source.Result, source))
		ctx.Export("value", thing(ctx, "consumer", pulumi.Sprintf("%s", get(ctx, "live", id).Value), pulumi.Parent(source)).Value)
		time.AfterFunc(50*time.Millisecond, release)
	}
	w := remoteWorld(t)
	assert.True(t, w.preview(program).Output("value").IsComputed())
	assert.Equal(t, "made", text(t, w.up(program).Output("value")))
	assert.Equal(t, []string{"a", "source"}, w.Edges("live"))
	w.clean(program)
}

func TestALaterMemberOfATrackedComponentMayUseTheReadInAnyWay(t *testing.T) {
	type use = func(ctx *pulumi.Context, id pulumi.Input, under pulumi.ResourceOption)
	consume := func(from func(*pulumi.Context, pulumi.Input) pulumi.StringInput) use {
		return func(ctx *pulumi.Context, id pulumi.Input, under pulumi.ResourceOption) {
			thing(ctx, "consumer", from(ctx, id), under)
		}
	}
	for name, use := range map[string]use{
		"an output": consume(func(ctx *pulumi.Context, id pulumi.Input) pulumi.StringInput { return get(ctx, "live", id).Value }),
		"its ID": consume(func(ctx *pulumi.Context, id pulumi.Input) pulumi.StringInput {
			return get(ctx, "live", id).ID().ToStringOutput()
		}),
		"ApplyT": consume(func(ctx *pulumi.Context, id pulumi.Input) pulumi.StringInput {
			return get(ctx, "live", id).Value.ApplyT(strings.ToUpper).(pulumi.StringOutput)
		}),
		"MapIndex, Index, Sprintf, ToSecret and JSONMarshal": consume(func(ctx *pulumi.Context, id pulumi.Input) pulumi.StringInput {
			name := pulumi.ToStringArrayOutput([]pulumi.StringOutput{get(ctx, "live", id).Metadata.MapIndex(str("name"))}).Index(pulumi.Int(0))
			return pulumi.JSONMarshal(pulumi.ToSecret(pulumi.Sprintf("%s", name)))
		}),
		"a reference": consume(func(ctx *pulumi.Context, id pulumi.Input) pulumi.StringInput {
			return ref.Expand("$(ref.live.value)/$(ref.other.name)", ref.Scope{"live": get(ctx, "live", id), "other": thing(ctx, "other", nil)})
		}),
		"Find": consume(func(ctx *pulumi.Context, id pulumi.Input) pulumi.StringInput {
			return valueOr(read.Find(ctx, standin.GetThing, "live", id), "absent")
		}),
		"a resource outside": consume(func(ctx *pulumi.Context, id pulumi.Input) pulumi.StringInput {
			return thing(ctx, "between", get(ctx, "live", id).Value).Value
		}),
		"a second read": consume(func(ctx *pulumi.Context, id pulumi.Input) pulumi.StringInput {
			return get(ctx, "second", get(ctx, "live", id).Name).Value
		}),
		"After": consume(func(ctx *pulumi.Context, id pulumi.Input) pulumi.StringInput {
			return read.After(ctx, str(""), func(ctx *pulumi.Context, _ string) (pulumi.StringOutput, error) {
				return get(ctx, "live", id).Value, nil
			})
		}),
		"dependsOn": func(ctx *pulumi.Context, id pulumi.Input, under pulumi.ResourceOption) {
			thing(ctx, "consumer", nil, under, deps.On(get(ctx, "live", id).Value))
		},
		"its parent": func(ctx *pulumi.Context, id pulumi.Input, under pulumi.ResourceOption) {
			thing(ctx, "consumer", nil, pulumi.Parent(must(standin.NewGroup(ctx, "users", under, deps.On(get(ctx, "live", id))))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := tracked(func(ctx *pulumi.Context) {
				source := must(standin.NewGroup(ctx, "source"))
				a := thing(ctx, "a", str("made"), pulumi.Parent(source))
				thing(ctx, "b", later(ctx, 100*time.Millisecond, "slow"), pulumi.Parent(source))
				id, release := afterTheBody(ctx, dependingOn(a.Name, source))
				use(ctx, id, pulumi.Parent(source))
				release()
			})
			w := newWorld(t)
			w.Patience = 8 * time.Second
			w.preview(program)
			w.up(program)
			assert.Equal(t, []string{"a", "b"}, w.Edges("live"))
			w.clean(program)
		})
	}
}

func TestAReadInAnAfterFollowsTheMembersThatItsCallbackHasDeclared(t *testing.T) {
	w := newWorld(t)
	w.Patience = 8 * time.Second
	w.up(tracked(func(ctx *pulumi.Context) {
		group := must(standin.NewGroup(ctx, "group"))
		under := pulumi.Parent(group)
		value := read.After(ctx, thing(ctx, "before", nil, under).Name, func(ctx *pulumi.Context, _ string) (pulumi.StringOutput, error) {
			thing(ctx, "inside", later(ctx, 100*time.Millisecond, "slow"), under)
			return get(ctx, "live", str("inside-x"), deps.On(group)).Value, nil
		})
		thing(ctx, "consumer", value, under)
	}))
	assert.Equal(t, []string{"before", "inside"}, w.Edges("live"))
}

func TestTrackedConsumerIsNotHeldUpByAWaitForItsOwnObject(t *testing.T) {
	w := newWorld(t)
	r := w.up(tracked(func(ctx *pulumi.Context) {
		source := must(standin.NewGroup(ctx, "source"))
		a := thing(ctx, "a", str("made"), pulumi.Parent(source))
		ctx.Export("value", get(ctx, "result", str("consumer-x"), read.Wait(5*time.Second), pulumi.Parent(source)).Value)
		thing(ctx, "consumer", get(ctx, "live", dependingOn(a.Name, source)).Value, pulumi.Parent(source))
	}))
	assert.Equal(t, "made", text(t, r.Output("value")))
}

// later is an output that code of the program's own settles, as it would after an HTTP call.
func later(ctx *pulumi.Context, after time.Duration, value string) pulumi.StringOutput {
	o, settle := output.New[string](ctx)
	time.AfterFunc(after, func() { settle(output.Result[string]{Value: value, Known: true}, nil) })
	return output.To[pulumi.StringOutput](o)
}

func TestAReadDoesNotOvertakeAMemberWithASlowInput(t *testing.T) {
	program := func(value string, delay time.Duration) body {
		return func(ctx *pulumi.Context) {
			group := must(standin.NewGroup(ctx, "group"))
			thing(ctx, "member", later(ctx, delay, value), pulumi.Parent(group))
			ctx.Export("value", get(ctx, "live", dependingOn(str("member-x"), group)).Value)
		}
	}
	w := newWorld(t)
	w.up(program("old", 0))
	assert.Equal(t, "new", text(t, w.up(program("new", 2*time.Second)).Output("value")))
	assert.Equal(t, "newer", text(t, w.up(tracked(program("newer", 2*time.Second))).Output("value")))
}

func TestASlowMemberOfANamedComponentGetsALineAndNoError(t *testing.T) {
	r := newWorld(t).up(func(ctx *pulumi.Context) {
		group := must(standin.NewGroup(ctx, "group"))
		thing(ctx, "member", later(ctx, 12*time.Second, "slow"), pulumi.Parent(group))
		ctx.Export("value", get(ctx, "live", str("member-x"), deps.On(group)).Value)
	})
	assert.Equal(t, "slow", text(t, r.Output("value")))
	golden.Message(t, "slow-component", ours(r))
}

func TestACycleEndsWhenTheRunFails(t *testing.T) {
	w := newWorld(t)
	w.fails(w.Preview(body(func(ctx *pulumi.Context) {
		group := must(standin.NewGroup(ctx, "group"))
		id, release := afterTheBody(ctx, str("there"))
		thing(ctx, "consumer", get(ctx, "live", id, deps.On(group)).Value, pulumi.Parent(group))
		time.AfterFunc(50*time.Millisecond, release)
		get(ctx, "bad", later(ctx, 300*time.Millisecond, ""))
	}).run), "nil or empty")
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
