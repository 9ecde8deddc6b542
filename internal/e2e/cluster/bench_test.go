package cluster

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/bench"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

type getter func(ctx *pulumi.Context, name string, id pulumi.String) *corev1.ConfigMap

func stockGetter(ctx *pulumi.Context, name string, id pulumi.String) *corev1.ConfigMap {
	return must(corev1.GetConfigMap(ctx, name, pulumi.ID(id), nil))
}

func BenchmarkPreviewOf100Reads(b *testing.B) {
	const reads = 100
	w := newWorld(b)
	for i := range reads {
		w.put(fmt.Sprint("map", i), "v")
	}
	program := func(get getter) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			for i := range reads {
				name := fmt.Sprint("map", i)
				ctx.Export(name, valueOf(get(ctx, name, w.id(name))))
			}
		})
	}
	w.up(program(stockGetter))
	preview := func(name string, get getter) bench.Side {
		return bench.Side{Name: name, Go: func() bench.Cost {
			start := time.Now()
			require.Len(b, w.clean(program(get)).Outputs(), reads)
			return bench.Cost{Time: time.Since(start)}
		}}
	}
	bench.Compare(b, preview("readafter", func(ctx *pulumi.Context, name string, id pulumi.String) *corev1.ConfigMap {
		return getConfigMap(ctx, name, id)
	}), preview("stock", stockGetter))
}

func BenchmarkReadyToValue(b *testing.B) {
	const expr = "jsonpath={.data.value}=ready"
	w := newWorld(b)
	var watching atomic.Bool
	w.proxy(w.as(kubernetes.Admin), func(_ http.ResponseWriter, r *http.Request) bool {
		if kubernetes.IsWatch(r) && strings.Contains(r.URL.RawQuery, "late") {
			watching.Store(true)
		}
		return false
	})
	w.put("other", "v")
	latency := func(name string, get getter) bench.Side {
		return bench.Side{Name: name, Go: func() bench.Cost {
			w.put("late", "starting")
			watching.Store(false)
			var started, got atomic.Pointer[time.Time]
			up := w.startUp(inline(func(ctx *pulumi.Context) {
				valueOf(stockGetter(ctx, "other", w.id("other"))).ApplyT(func(string) bool { return started.Swap(new(time.Now())) == nil })
				valueOf(get(ctx, "late", w.id("late"))).ApplyT(func(string) bool { return got.Swap(new(time.Now())) == nil })
			}))
			w.eventually("the provider started and a watch opened", func() bool { return started.Load() != nil && watching.Load() })
			time.Sleep(500 * time.Millisecond) // Every process goes idle.
			ready := time.Now()
			w.put("late", "ready")
			w.ok(up.Wait())
			return bench.Cost{Time: got.Load().Sub(ready)}
		}}
	}
	bench.Compare(b, latency("readafter", func(ctx *pulumi.Context, name string, id pulumi.String) *corev1.ConfigMap {
		return getConfigMap(ctx, name, id, kube.Until(expr))
	}), latency("kubectl", func(ctx *pulumi.Context, name string, id pulumi.String) *corev1.ConfigMap {
		must(w.kubectlWait(b.Context(), "configmap/late", expr, "1m").Output())
		return stockGetter(ctx, name, id)
	}))
}

// BenchmarkCrowdOfWaits counts the requests that reach the API server, the provider's included.
func BenchmarkCrowdOfWaits(b *testing.B) {
	const settle, window = 15 * time.Second, 60 * time.Second
	for _, way := range []struct {
		name  string
		verbs []any
		opt   pulumi.ResourceOption
	}{
		{"watching", []any{"get", "watch"}, kube.Until("create")},
		{"polling", []any{"get"}, kube.Until("create")},
		{"provider", []any{"get"}, read.Wait(time.Hour)},
	} {
		b.Run(way.name, func(b *testing.B) {
			for b.Loop() {
				w := newWorld(b)
				w.grant(way.verbs...)
				var requests atomic.Int64
				w.proxy(w.as(kubernetes.Tenant), func(http.ResponseWriter, *http.Request) bool {
					requests.Add(1)
					return false
				})
				up := w.waiting(inline(func(ctx *pulumi.Context) { w.crowd(ctx, way.opt) }))
				time.Sleep(settle)
				requests.Store(0)
				time.Sleep(window)
				rate := float64(requests.Load()) / window.Seconds()
				w.put("late", "v")
				w.ok(up.Wait())
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(rate, "requests/s")
				b.ReportMetric(rate/crowdSize, "requests/s/wait")
			}
		})
	}
}
