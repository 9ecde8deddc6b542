package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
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

func TestRequestsGrowWithTheReadsAndTheirUpstreams(t *testing.T) {
	const children = 8
	requests := func(components int) int {
		program := func(ctx *pulumi.Context) {
			// Each component follows the one before, so that most children are still to come when a read asks.
			var previous []pulumi.Resource
			for c := range components {
				var names pulumi.StringArray
				for i := range children {
					names = append(names, str(fmt.Sprintf("chart%d:object%d", c, i)))
				}
				maker := newRemote(ctx, "Maker", fmt.Sprint("chart", c), pulumi.Map{"names": names}, pulumi.DependsOn(previous))
				previous = []pulumi.Resource{get(ctx, fmt.Sprint("live", c), maker.Result, deps.On(maker))}
			}
		}
		w := remoteWorld(t)
		var loads atomic.Int32
		w.BeforeLoad = func() error {
			loads.Add(1)
			return nil
		}
		w.up(program)
		log := filepath.Join(t.TempDir(), "rpc.json")
		t.Setenv("PULUMI_DEBUG_GRPC", log)
		w.up(program)
		assert.EqualValues(t, 2, loads.Load(), "each up loads the stack once")
		return strings.Count(string(must(os.ReadFile(log))), `"/pulumirpc.ResourceMonitor/Invoke"`)
	}
	few, many := requests(3), requests(12)
	assert.Greater(t, few, 3*children)
	assert.LessOrEqual(t, many, 4*few)
}

func TestNoServerOfOursOutlivesItsRun(t *testing.T) {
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
}

// previewOf is the preview of a stack with many reads of one upstream, by our getter or the stock one.
func previewOf(b *testing.B, style string, reads int) bench.Side {
	program := func(ctx *pulumi.Context) {
		api := thing(ctx, "api", str("v1"))
		for i := range reads {
			if name := fmt.Sprint("live", i); style == "stock" {
				stockGet(ctx, name, api.Name)
			} else {
				get(ctx, name, api.Name)
			}
		}
	}
	w := newWorld(b)
	w.up(program)
	return bench.Of(fmt.Sprint(style, reads), func() {
		before := w.cloud.Reads("api-x")
		w.preview(program)
		require.Equal(b, reads, w.cloud.Reads("api-x")-before)
	})
}

func BenchmarkGet(b *testing.B) {
	bench.Compare(b, previewOf(b, "Get", 1000), previewOf(b, "stock", 1000))
}

func BenchmarkManyReads(b *testing.B) {
	for _, style := range []string{"Get", "stock"} {
		b.Run(style, func(b *testing.B) { bench.Compare(b, previewOf(b, style, 1000), previewOf(b, style, 100)) })
	}
}
