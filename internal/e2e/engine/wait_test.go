package engine

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

// appears makes an object exist from its nth read on.
func (w *world) appears(o standin.Object, n int) {
	w.cloud.BeforeRead = func(name string) error {
		if name == o.Name && w.cloud.Reads(name) == n {
			w.cloud.Put(o)
		}
		return nil
	}
}

func TestWaitForWhatAppearsLater(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		id := pulumi.Sprintf("%s-tls", thing(ctx, "sealed", nil).Name)
		ctx.Export("token", get(ctx, "tls", id, read.Wait(time.Hour)).Token)
	}
	w := newWorld(t)
	w.appears(standin.Object{Name: "sealed-x-tls", Token: secret}, 3)
	assert.True(t, w.preview(program).Output("token").IsComputed())
	r := w.up(program)
	assert.Equal(t, secret, text(t, r.Output("token")))
	assert.True(t, r.Output("token").Secret())
	assert.NotContains(t, string(w.State), secret)
	assert.Empty(t, r.Messages())
	require.NotEmpty(t, r.Statuses())
	assert.Regexp(t, `^read "tls" \(standin:index:Thing "sealed-x-tls"\): waiting, \d+s of 1h0m0s: not found$`, r.Statuses()[0])
	w.clean(program)
}

func TestPreviewChecksOnce(t *testing.T) {
	w := newWorld(t)
	r := w.preview(func(ctx *pulumi.Context) { get(ctx, "tls", str("absent"), read.Wait(time.Hour)) })
	golden.Message(t, "deferred-wait", r.Log())
	assert.Equal(t, 1, w.cloud.Reads("absent"))
}

func TestUntilIsAskedOnceTheObjectExists(t *testing.T) {
	var asked atomic.Int32
	w := newWorld(t)
	w.appears(standin.Object{Region: "eu", Name: "db", Value: "v"}, 2)
	w.up(func(ctx *pulumi.Context) {
		eu := must(standin.NewProvider(ctx, "eu", str("eu")))
		get(ctx, "live", str("db"), pulumi.Provider(eu), read.Until(func(_ context.Context, target read.Target) error {
			assert.Equal(t, read.Target{Type: standin.ThingType, ID: "db", Provider: eu, Pulumi: ctx}, target)
			assert.Equal(t, []string{"db"}, w.cloud.Names())
			if asked.Add(1) < 3 {
				return read.NotYet("starting")
			}
			return nil
		}))
	})
	assert.EqualValues(t, 3, asked.Load())
}

func TestTimeoutDeletesNothing(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		id := pulumi.Sprintf("%s-tls", thing(ctx, "sealed", nil).Name)
		get(ctx, "tls", id, read.Wait(200*time.Millisecond)).Value.ApplyT(func(string) bool {
			return thing(ctx, "inside", nil) != nil
		})
	}
	w := newWorld(t)
	tls := w.cloud.Put(standin.Object{Name: "sealed-x-tls"})
	w.up(program)
	w.cloud.Remove(tls)
	golden.Message(t, "timeout", ours(w.fails(w.Up(body(program).run))))
	assert.Equal(t, []string{"inside-x", "sealed-x"}, w.cloud.Names())
	assert.Contains(t, w.Resources(), "inside")
}

func TestMaxWait(t *testing.T) {
	program := func(ctx *pulumi.Context) { get(ctx, "tls", str("absent"), read.Wait(time.Hour)) }
	w := newWorld(t)
	t.Setenv("READAFTER_MAX_WAIT", "100ms")
	w.fails(w.Up(body(program).run), "timed out after 100ms", "raise READAFTER_MAX_WAIT")
	t.Setenv("READAFTER_MAX_WAIT", "30")
	w.bothFail(program, `READAFTER_MAX_WAIT is "30": set it to a duration`)
}

// Each run here would hang for an hour if its wait went on.
func TestOneFailureEndsTheOtherWaits(t *testing.T) {
	blocked := read.Until(func(ctx context.Context, _ read.Target) error {
		<-ctx.Done()
		return ctx.Err()
	})
	for want, failure := range map[string]pulumi.RunFunc{
		"timed out":      body(func(ctx *pulumi.Context) { get(ctx, "short", str("absent"), read.Wait(50*time.Millisecond)) }).run,
		"does not exist": body(func(ctx *pulumi.Context) { get(ctx, "missing", str("absent")) }).run,
		"quota exceeded": body(func(ctx *pulumi.Context) { thing(ctx, "doomed", nil) }).run,
		"bad settings":   func(*pulumi.Context) error { return errors.New("bad settings") },
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			w.cloud.Put(standin.Object{Name: "there"})
			w.cloud.BeforeWrite = func(standin.Object) error { return errors.New("quota exceeded") }
			w.fails(w.Up(read.Program(func(ctx *pulumi.Context) error {
				get(ctx, "polling", str("never"), read.Wait(time.Hour))
				get(ctx, "watching", str("there"), read.Wait(time.Hour), blocked)
				return failure(ctx)
			})), want)
		})
	}
}

func TestErrorsAreFinalUnlessRetryIfNamesThem(t *testing.T) {
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there"})
	w.cloud.BeforeRead = func(name string) error {
		if w.cloud.Reads(name) <= 4 {
			return errors.New("throttled")
		}
		return nil
	}
	w.bothFail(func(ctx *pulumi.Context) { get(ctx, "live", str("there"), read.Wait(time.Hour)) }, `read "live"`, "throttled")
	w.up(func(ctx *pulumi.Context) {
		get(ctx, "live", str("there"), read.RetryIf(func(err error) bool { return strings.Contains(err.Error(), "throttled") }))
	})
}

func TestOurOptionsAreNeverIgnored(t *testing.T) {
	for name, option := range map[string]pulumi.ResourceOption{
		"read.Wait":     read.Wait(time.Minute),
		"read.OnlyOnUp": pulumi.Composite(pulumi.Protect(false), read.OnlyOnUp()),
		"read.Until":    read.Until(func(context.Context, read.Target) error { return nil }),
		"read.RetryIf":  read.RetryIf(func(error) bool { return false }),
	} {
		w := newWorld(t)
		w.cloud.Put(standin.Object{Name: "there"})
		w.bothFail(func(ctx *pulumi.Context) { thing(ctx, "api", nil, option) }, name+" was given to a constructor")
		w.bothFail(func(ctx *pulumi.Context) { stockGet(ctx, "live", str("there"), option) }, name)
		w.bothFail(func(ctx *pulumi.Context) { must(standin.NewGroup(ctx, "group", option)) }, name)
		assert.Equal(t, []string{"there"}, w.cloud.Names())
	}
}

func valueOr(found output.Output[*standin.Thing], fallback string) pulumi.StringOutput {
	return output.Bind(found, func(t *standin.Thing) pulumi.StringOutput {
		if t == nil {
			return str(fallback).ToStringOutput()
		}
		return t.Value
	})
}

func TestFindReusesOrFallsBack(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		ctx.Export("password", valueOr(read.Find(ctx, standin.GetThing, "old", str("legacy")), "fresh"))
	}
	w := newWorld(t)
	assert.Equal(t, "fresh", text(t, w.preview(program).Output("password")))
	assert.Equal(t, "fresh", text(t, w.up(program).Output("password")))
	assert.NotContains(t, w.Resources(), "old")

	w.cloud.Put(standin.Object{Name: "legacy", Value: "reused"})
	assert.Equal(t, "reused", text(t, w.up(program).Output("password")))
	w.clean(program)

	w.cloud.BeforeRead = func(string) error { return errors.New("forbidden") }
	w.bothFail(program, `read "old"`, "forbidden")
}

func TestFindBehindACreationIsUnknown(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		ctx.Export("value", valueOr(read.Find(ctx, standin.GetThing, "live", thing(ctx, "api", str("v1")).Name), "absent"))
	}
	w := newWorld(t)
	assert.True(t, w.preview(program).Output("value").IsComputed())
	assert.Equal(t, "v1", text(t, w.up(program).Output("value")))
	assert.Equal(t, []string{"api"}, w.Edges("live"))
	w.clean(program)
}

// The docs warn of this.
func TestCreateIfAbsentDeletesOnTheSecondUp(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		output.Apply(read.Find(ctx, standin.GetThing, "old", str("db-x")), func(found *standin.Thing) (bool, error) {
			return found == nil && thing(ctx, "db", nil) != nil, nil
		})
	}
	w := newWorld(t)
	assert.Equal(t, []string{"create db"}, w.up(program).Changes())
	assert.Equal(t, []string{"delete db"}, w.up(program).Changes())
}

func TestDependsOnAMissFailsTheRun(t *testing.T) {
	w := newWorld(t)
	w.bothFail(func(ctx *pulumi.Context) {
		thing(ctx, "api", nil, deps.On(read.Find(ctx, standin.GetThing, "old", str("absent"))))
	}, "deps.On", "nil")
	assert.Empty(t, w.cloud.Names())
}

func TestLookupAndFuncRetry(t *testing.T) {
	for name, lookup := range map[string]func(*world, *pulumi.Context, pulumi.StringOutput) pulumi.StringOutput{
		"Lookup": func(_ *world, ctx *pulumi.Context, name pulumi.StringOutput) pulumi.StringOutput {
			return read.Lookup(ctx, standin.LookupThingOutput, "index", standin.LookupArgs{Name: name},
				read.Wait(time.Hour)).MapIndex(str("value"))
		},
		"Func": func(_ *world, ctx *pulumi.Context, name pulumi.StringOutput) pulumi.StringOutput {
			return output.To[pulumi.StringOutput](read.Func(ctx, func(_ context.Context, name string) (string, error) {
				var result struct {
					Value string `pulumi:"value"`
				}
				if err := ctx.Invoke("standin:index:lookupThing", map[string]string{"name": name}, &result); err != nil {
					return "", read.NotYet(err.Error())
				}
				return result.Value, nil
			}, "index", name))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			program := func(ctx *pulumi.Context) {
				thing(ctx, "consumer", lookup(w, ctx, pulumi.Sprintf("%s-index", thing(ctx, "api", nil).Name)))
			}
			w.appears(standin.Object{Name: "api-x-index", Value: "v"}, 3)
			r := w.preview(program)
			assert.True(t, r.Inputs("consumer").Get("value").IsComputed())
			assert.Contains(t, r.Log(), `read "index" is deferred: it follows "api"`)
			assert.Zero(t, w.cloud.Reads("api-x-index"))

			assert.Equal(t, "v", text(t, w.up(program).Inputs("consumer").Get("value")))
			assert.Equal(t, 3, w.cloud.Reads("api-x-index"))
			assert.Equal(t, []string{"api"}, w.Edges("consumer"))
			w.clean(program)
		})
	}
}

func TestLookupFailures(t *testing.T) {
	lookup := func(name pulumi.StringInput, opts ...pulumi.ResourceOption) body {
		return func(ctx *pulumi.Context) {
			read.Lookup(ctx, standin.LookupThingOutput, "index", standin.LookupArgs{Name: name}, opts...)
		}
	}
	w := newWorld(t)
	w.bothFail(lookup(str("absent")), `read "index"`, "no matching thing")
	w.bothFail(lookup(pulumi.ToSecret(str(secret)).(pulumi.StringOutput)), "no matching thing named [secret]")
	w.cloud.BeforeRead = func(string) error { return errors.New("forbidden") }
	w.bothFail(lookup(str("absent"), read.Wait(time.Hour)), "forbidden")
}
