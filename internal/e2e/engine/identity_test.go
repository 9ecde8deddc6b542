package engine

import (
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
)

// byIdentity are the ways to use a read through its ID or its URN alone.
var byIdentity = map[string]func(*pulumi.Context, *standin.Thing){
	"ID": func(ctx *pulumi.Context, live *standin.Thing) { thing(ctx, "consumer", live.ID().ToStringOutput()) },
	"dependsOn": func(ctx *pulumi.Context, live *standin.Thing) {
		thing(ctx, "consumer", nil, pulumi.DependsOn([]pulumi.Resource{live}))
	},
	"parent": func(ctx *pulumi.Context, live *standin.Thing) { thing(ctx, "consumer", nil, pulumi.Parent(live)) },
}

func TestTheIdentityOfAMissReachesNoProvider(t *testing.T) {
	for name, use := range byIdentity {
		t.Run(name, func(t *testing.T) {
			for range 10 {
				w := newWorld(t)
				w.cloud.Miss = standin.Empty
				w.fails(w.Up(body(func(ctx *pulumi.Context) { use(ctx, get(ctx, "live", str("never"))) }).run), "it does not exist")
				assert.Empty(t, w.cloud.Names())
			}
		})
	}
}

func TestTheIdentityOfAReadThatIsLeftOut(t *testing.T) {
	for name, use := range byIdentity {
		t.Run(name, func(t *testing.T) {
			var callbacks atomic.Int32
			program := func(ctx *pulumi.Context) {
				thing(ctx, "other", nil)
				live := get(ctx, "live", thing(ctx, "api", nil).Name)
				live.ID().ApplyT(func(pulumi.ID) int32 { return callbacks.Add(1) })
				use(ctx, live)
			}
			w := newWorld(t)
			w.up(program, inproc.Target("other"))
			w.fails(w.Up(body(program).run, inproc.Target("consumer")), "not specified in --target", "is left out")
			assert.Equal(t, []string{"other-x"}, w.cloud.Names())
			assert.Zero(t, callbacks.Load(), "the ID is unknown")
			w.up(program)
			w.clean(program)
		})
	}
}

func TestTheIdentityOfAReadIsTheStockGetters(t *testing.T) {
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there"})
	r := w.up(func(ctx *pulumi.Context) {
		live := get(ctx, "live", str("there"))
		ctx.Export("urn", live.URN())
		ctx.Export("id", pulumix.Apply(live.ID(), func(id pulumi.ID) string { return string(id) }))
		byIdentity["ID"](ctx, live)
	})
	assert.Equal(t, string(w.Resources()["live"].URN), text(t, r.Output("urn")))
	assert.Equal(t, "there", text(t, r.Output("id")))
	assert.Equal(t, []string{"live"}, w.Edges("consumer"))
}
