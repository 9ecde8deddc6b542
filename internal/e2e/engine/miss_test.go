package engine

import (
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

func TestAMissGetsOurAdviceBeforeTheEngineEndsTheRun(t *testing.T) {
	program := func(id string) body {
		return func(ctx *pulumi.Context) {
			database := must(standin.NewGroup(ctx, "database"))
			thing(ctx, "db", nil, pulumi.Parent(database))
			get(ctx, "live", str(id), pulumi.Parent(must(standin.NewGroup(ctx, "app", deps.On(database)))))
		}
	}
	w := newWorld(t)
	advice := []string{`): it does not exist`, "deps.On", "read.Tracked"}
	w.fails(w.Preview(program("db-x").run), advice...)
	w.preview(tracked(program("db-x")))
	w.up(program("db-x"))

	before := w.cloud.Reads("db-x")
	w.clean(program("db-x"))
	assert.Equal(t, before+1, w.cloud.Reads("db-x"), "a read that the last up made costs no more than a stock one")
	w.bothFail(program("typo"), advice...)
}

func TestASavedPlanHoldsForAGetInAnApplyThatThePreviewSkips(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		thing(ctx, "api", nil).ID().ApplyT(func(id string) bool { return get(ctx, "live", str(id)) != nil })
	}
	w := newWorld(t)
	w.up(program, inproc.Plan(w.preview(program, inproc.SavePlan()).Plan))
	assert.Contains(t, w.Resources(), "live")
}

func TestATargetedUpCanDoWithoutAReadThatCannotSucceed(t *testing.T) {
	program := func(value string) body {
		return func(ctx *pulumi.Context) {
			thing(ctx, "unrelated", str(value))
			thing(ctx, "record", get(ctx, "address", str("balancer"), read.Wait(200*time.Millisecond)).Value)
		}
	}
	valueOf := func(w *world, name string) string {
		o, _ := w.cloud.Peek("", name)
		return o.Value
	}
	w := newWorld(t)
	balancer := w.cloud.Put(standin.Object{Name: "balancer", Value: "10.0.0.1"})
	w.up(program("1"))
	w.cloud.Remove(balancer)
	w.fails(w.Up(program("2").run, inproc.Target("unrelated")), "timed out", "set READAFTER_LEAVE_OUT=address")

	t.Setenv("READAFTER_LEAVE_OUT", "address")
	w.preview(program("3"), inproc.Target("unrelated"))
	assert.Contains(t, w.up(program("3"), inproc.Target("unrelated")).Log(), "is left out: READAFTER_LEAVE_OUT names it")
	assert.Equal(t, "3", valueOf(w, "unrelated-x"))
	w.fails(w.Up(program("3").run, inproc.Target("record")), "not specified in --target")
	w.fails(w.Up(program("3").run), "only an up with --target can do without a read")
	assert.Equal(t, "10.0.0.1", valueOf(w, "record-x"))

	t.Setenv("READAFTER_LEAVE_OUT", "")
	w.cloud.Put(balancer)
	w.up(program("3"))
	w.clean(program("3"))
}

func TestAnUpThatLeavesAReadOutKeepsItsExports(t *testing.T) {
	program := func(value string) pulumi.RunFunc {
		return read.Tracked(func(ctx *pulumi.Context) error {
			ctx.Export("unrelated", thing(ctx, "unrelated", str(value)).Value)
			live := get(ctx, "address", str("balancer"))
			ctx.Export("address", live.Value)
			ctx.Export("login", pulumi.Map{"user": str("admin"), "token": pulumi.ToSecret(live.Token)})
			return nil
		})
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "balancer", Value: "10.0.0.1", Token: secret})
	w.ok(w.Up(program("1")))
	t.Setenv("READAFTER_LEAVE_OUT", "address")
	r := w.ok(w.Up(program("2"), inproc.Target("unrelated")))
	assert.Equal(t, "2", text(t, r.Output("unrelated")))
	assert.Equal(t, "10.0.0.1", text(t, r.Output("address")))
	assert.Equal(t, secret, text(t, r.Output("login").AsMap().Get("token")))
	assert.NotContains(t, string(w.State), secret)
}

func TestAMissDoesNotAdviseTrackedToAProgramThatHasIt(t *testing.T) {
	w := newWorld(t)
	program := body(func(ctx *pulumi.Context) { read.Keep(ctx, standin.GetThing, "first", str("never"), tokenOf) })
	w.fails(w.Up(program.run), "add read.Tracked")
	assert.NotContains(t, w.fails(w.Up(read.Tracked(program.run)), "deps.On").Log(), "read.Tracked")
}
