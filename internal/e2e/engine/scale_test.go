package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/bench"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

func TestReadsAskAboutASharedUpstreamOnce(t *testing.T) {
	program := func(reads int) body {
		return func(ctx *pulumi.Context) {
			g := must(standin.NewGroup(ctx, "group"))
			thing(ctx, "child", str(""), pulumi.Parent(g))
			maker := newRemote(ctx, "Maker", "maker", pulumi.Map{"names": pulumi.ToStringArray([]string{"made"})})
			api := thing(ctx, "api", str("v1"))
			for i := range reads {
				get(ctx, fmt.Sprint("live", i), api.Name, pulumi.DependsOn([]pulumi.Resource{g, maker}))
			}
		}
	}
	w := remoteWorld(t)
	w.up(program(0))
	questions := func(reads int) int {
		log := filepath.Join(t.TempDir(), "rpc.json")
		t.Setenv("PULUMI_DEBUG_GRPC", log)
		w.preview(program(reads))
		return strings.Count(string(must(os.ReadFile(log))), "pulumi:pulumi:getResource")
	}
	one := questions(1)
	assert.Positive(t, one)
	assert.Equal(t, one, questions(30))
}

// Assumption: the SDK never stops the server of its hooks, which is one reason why tracking has its own.
func TestOnlyTheSDKsHooksLeaveAServerRunning(t *testing.T) {
	const runs = 20
	servers := func() int {
		var stacks strings.Builder
		require.NoError(t, pprof.Lookup("goroutine").WriteTo(&stacks, 2))
		return strings.Count(stacks.String(), "grpc.(*Server).Serve(")
	}
	leftByEach := func(program body) int {
		w, before := newWorld(t), servers()
		for range runs {
			w.preview(program)
		}
		return (servers() - before + runs/2) / runs // Rounded: those of the last run may still be stopping.
	}
	assert.Zero(t, leftByEach(func(ctx *pulumi.Context) { get(ctx, "live", thing(ctx, "api", str("v1")).Name) }))
	assert.Zero(t, leftByEach(func(ctx *pulumi.Context) {
		must(read.TrackUpdates(ctx))
		thing(ctx, "api", str("v1"))
		thing(ctx, "db", str("v1"))
	}))
	assert.Equal(t, 1, leftByEach(func(ctx *pulumi.Context) {
		hook := must(ctx.RegisterResourceHook("stock", func(*pulumi.ResourceHookArgs) error { return nil }, nil))
		thing(ctx, "api", str("v1"), pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeUpdate: []*pulumi.ResourceHook{hook}}))
	}))
}

func BenchmarkManyReads(b *testing.B) {
	for _, style := range []struct {
		name string
		get  func(*pulumi.Context, string, *standin.Thing)
	}{
		{"readafter", func(ctx *pulumi.Context, name string, api *standin.Thing) { get(ctx, name, api.Name) }},
		{"stock", func(ctx *pulumi.Context, name string, api *standin.Thing) { stockGet(ctx, name, api.Name) }},
	} {
		b.Run(style.name, func(b *testing.B) {
			preview := func(reads int) bench.Side {
				program := func(ctx *pulumi.Context) {
					api := thing(ctx, "api", str("v1"))
					for i := range reads {
						style.get(ctx, fmt.Sprint("live", i), api)
					}
				}
				w := newWorld(b)
				w.up(program)
				return bench.Of(fmt.Sprint(reads), func() {
					before := w.cloud.Reads("api-x")
					w.preview(program)
					require.Equal(b, reads, w.cloud.Reads("api-x")-before)
				})
			}
			bench.Compare(b, preview(1000), preview(100))
		})
	}
}
