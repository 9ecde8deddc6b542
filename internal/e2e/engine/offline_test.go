package engine

import (
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

func TestOfflineAsksNoProvider(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		get(ctx, "got", str("there"), read.Wait(time.Hour))
		read.Find(ctx, standin.GetThing, "found", str("there"))
		read.Keep(ctx, standin.GetThing, "kept", str("there"), tokenOf)
		read.Lookup(ctx, standin.LookupThingOutput, "looked", standin.LookupArgs{Name: str("there")})
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "there"})
	w.up(program)
	reads := w.cloud.Reads("there")

	t.Setenv("READAFTER_OFFLINE", "1")
	assert.Contains(t, w.preview(program).Log(), `is deferred: READAFTER_OFFLINE is set; the same goes for "got", "kept", "looked"`)
	w.fails(w.Up(body(program).run), "only a preview can do without its reads")
	w.fails(w.Up(read.Program(body(func(ctx *pulumi.Context) { thing(ctx, "new", nil) }).run)), "READAFTER_OFFLINE is set")
	assert.Equal(t, reads, w.cloud.Reads("there"))
	assert.Equal(t, []string{"there"}, w.cloud.Names())

	t.Setenv("READAFTER_OFFLINE", "yes please")
	w.bothFail(program, "set it to 1, or unset it")
	t.Setenv("READAFTER_OFFLINE", "0")
	w.clean(program)
}
