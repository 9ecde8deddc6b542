package engine

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

type result = map[string]string

func tryLookup(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) {
	found := read.TryLookup[result](ctx, standin.LookupThingOutput, name, standin.LookupArgs{Name: str(name)}, append(opts, read.AbsentIf(standin.IsMiss))...)
	ctx.Export(name, output.Apply(found, func(r *result) (string, error) {
		if r == nil {
			return "absent", nil
		}
		return (*r)["value"], nil
	}))
}

func TestTryLookupGivesNilOnlyForAMiss(t *testing.T) {
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there", Value: "v"})
	program := func(ctx *pulumi.Context) {
		tryLookup(ctx, "there")
		tryLookup(ctx, "no", deps.On(thing(ctx, "api", nil)))
		tryLookup(ctx, "retried", read.RetryIf(func(error) bool { return false }))
	}
	assert.True(t, w.preview(program).Output("no").IsComputed())
	for _, r := range []*inproc.Result{w.up(program), w.clean(program)} {
		assert.Equal(t, []string{"v", "absent", "absent"}, []string{text(t, r.Output("there")), text(t, r.Output("no")), text(t, r.Output("retried"))})
	}
	w.fails(w.Up(body(func(ctx *pulumi.Context) { tryLookup(ctx, "no", read.Wait(200*time.Millisecond)) }).run), "timed out")
	for _, failure := range []string{"access denied: it does not exist", "503 Service Unavailable", "something else"} {
		w.cloud.BeforeRead = func(string) error { return errors.New(failure) }
		w.bothFail(func(ctx *pulumi.Context) { tryLookup(ctx, "no") }, failure)
	}
	w.bothFail(func(ctx *pulumi.Context) {
		read.TryLookup[int](ctx, standin.LookupThingOutput, "typed", standin.LookupArgs{Name: str("there")})
	}, "write read.TryLookup[map[string]string]")
}

func TestWhen(t *testing.T) {
	isIssued := read.When(func(r result) error {
		switch r["value"] {
		case "ISSUED":
			return nil
		case "FAILED":
			return errors.New("its domain was not found")
		}
		return read.NotYet("it is " + r["value"])
	})
	program := func(ctx *pulumi.Context) { tryLookup(ctx, "site", isIssued, read.Wait(time.Minute)) }
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "site", Value: "PENDING"})
	assert.Contains(t, w.preview(program).Log(), "the up will wait for it (it is PENDING)")
	w.cloud.BeforeRead = func(string) error {
		if w.cloud.Reads("site") > 3 {
			w.cloud.Put(standin.Object{Name: "site", Value: "ISSUED"})
		}
		return nil
	}
	assert.Equal(t, "ISSUED", text(t, w.up(program).Output("site")))

	w.cloud.BeforeRead = nil
	w.cloud.Put(standin.Object{Name: "site", Value: "FAILED"})
	assert.NotContains(t, w.bothFail(program, "its domain was not found").Log(), "timed out")
	w.cloud.Put(standin.Object{Name: "site", Value: secret})
	w.fails(w.Up(body(func(ctx *pulumi.Context) {
		tryLookup(ctx, "site", isIssued, read.Wait(200*time.Millisecond), deps.On(thing(ctx, "api", secretly(secret))))
	}).run), "it is [secret]")
}

func TestOptionsThatDoNotFit(t *testing.T) {
	w, when := newWorld(t), read.When(func(int) error { return nil })
	w.bothFail(func(ctx *pulumi.Context) { tryLookup(ctx, "site", when) }, "write func(result map[string]string) error")
	w.bothFail(func(ctx *pulumi.Context) { get(ctx, "site", str("site"), when) }, "use read.Until, or kube.When")
	w.bothFail(func(ctx *pulumi.Context) { get(ctx, "site", str("site"), read.Every(time.Second)) }, "add read.Wait")
	w.bothFail(func(ctx *pulumi.Context) { tryLookup(ctx, "site", read.Every(time.Second)) }, "add read.Wait")
}

func TestRetryIfDoesNotMakeFindWaitForItsObject(t *testing.T) {
	w := newWorld(t)
	w.cloud.BeforeRead = func(name string) error {
		if w.cloud.Reads(name) < 3 {
			return errors.New("busy")
		}
		return nil
	}
	isBusy := read.RetryIf(func(err error) bool { return strings.Contains(err.Error(), "busy") })
	assert.Equal(t, "absent", text(t, w.up(func(ctx *pulumi.Context) {
		ctx.Export("value", valueOr(read.Find(ctx, standin.GetThing, "found", str("never"), isBusy), "absent"))
	}).Output("value")))
}

func TestASlowProviderDoesNotCountAgainstAShortWait(t *testing.T) {
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there", Value: "v"})
	w.cloud.BeforeRead = func(string) error {
		time.Sleep(1200 * time.Millisecond)
		return nil
	}
	program := func(ctx *pulumi.Context) { tryLookup(ctx, "there", read.Wait(50*time.Millisecond)) }
	assert.Equal(t, "v", text(t, w.preview(program).Output("there")))
	assert.Equal(t, "v", text(t, w.up(program).Output("there")))
}
