package cluster

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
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
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

type getter func(ctx *pulumi.Context, name string, id pulumi.String) *corev1.ConfigMap

func stockGetter(ctx *pulumi.Context, name string, id pulumi.String) *corev1.ConfigMap {
	return must(corev1.GetConfigMap(ctx, name, pulumi.ID(id), nil))
}

// way is one form of read. It gives the value of the ConfigMap that has the name.
type way func(w *world, ctx *pulumi.Context, name string) pulumi.StringOutput

var ways = map[string]way{
	"stock": func(w *world, ctx *pulumi.Context, name string) pulumi.StringOutput {
		return valueOf(stockGetter(ctx, name, w.id(name)))
	},
	"Get": func(w *world, ctx *pulumi.Context, name string) pulumi.StringOutput {
		return valueOf(getConfigMap(ctx, name, w.id(name)))
	},
	"Wait": func(w *world, ctx *pulumi.Context, name string) pulumi.StringOutput {
		return valueOf(getConfigMap(ctx, name, w.id(name), read.Wait(time.Minute)))
	},
	"Find": func(w *world, ctx *pulumi.Context, name string) pulumi.StringOutput {
		return output.Bind(read.Find(ctx, corev1.GetConfigMap, name, w.id(name)), valueOf)
	},
	"Keep": func(w *world, ctx *pulumi.Context, name string) pulumi.StringOutput {
		return read.Keep(ctx, corev1.GetConfigMap, name, w.id(name), valueOf)
	},
	"Matching": func(w *world, ctx *pulumi.Context, name string) pulumi.StringOutput {
		return valueOf(getConfigMap(ctx, name, kube.Matching(str(w.ns), str("name="+name))))
	},
	"OwnedBy": func(w *world, ctx *pulumi.Context, name string) pulumi.StringOutput {
		return valueOf(getConfigMap(ctx, name, kube.OwnedBy(getConfigMap(ctx, name+"-owner", w.id(name+"-owner")))))
	},
}

// side is a stack of its own, which reads n ConfigMaps in one way. A round is one command.
// The stack is deployed once before, unless the form ends in "New".
func side(b *testing.B, form string, n int, round func(*world, cli.Program, ...string) *cli.Result, floors floors) bench.Side {
	config := map[string]string{}
	if floors == eased {
		config["kubernetes:kubeClientSettings"] = `{"qps": 5000, "burst": 5000}`
	}
	name, isNew := strings.CutSuffix(form, "New")
	name, isAmbient := strings.CutSuffix(name, "Ambient")
	if isAmbient {
		config["kubernetes:kubeconfig"] = ""
	}
	w := newWorld(b, config)
	if isAmbient {
		b.Setenv("KUBECONFIG", w.kubeconfig)
	}
	way := ways[name]
	for i := range n {
		name := fmt.Sprint("map", i)
		metadata := object{"labels": object{"name": name}}
		if form == "OwnedBy" {
			metadata["ownerReferences"] = w.newOwner(name + "-owner")
		}
		w.putWith(name, metadata)
	}
	program := inline(func(ctx *pulumi.Context) {
		for i := range n {
			name := fmt.Sprint("map", i)
			ctx.Export(name, way(w, ctx, name))
		}
	})
	if form == "WaitWithoutKube" {
		// This process has imported read/kube, so the program is one of its own.
		binary := filepath.Join(b.TempDir(), "nokube")
		command(b, "", nil, "go", "build", "-ldflags=-s -w", "-o", binary, "./testdata/nokube")
		program, w.Env = cli.Binary(binary), append(w.Env, "NAMESPACE="+w.ns)
	}
	own := w.Env
	w.Env = append(slices.Clip(own), "PULUMI_SKIP_CHECKPOINTS=true")
	if !isNew {
		w.up(program)
	}
	if floors != eased {
		w.Env = own
	}
	return bench.Of(fmt.Sprint(form, n), func() {
		outputs := round(w, program).Outputs()
		require.Len(b, outputs, n)
		require.Equal(b, "map0", outputs["map0"])
	})
}

// floors are what no program can lift: the provider's limit on its own requests, and the
// file backend's snapshot of the whole stack at each step, which it makes in previews too.
type floors bool

const usual, eased floors = false, true

func BenchmarkPreviewOf100(b *testing.B) {
	b.Run("eased", func(b *testing.B) {
		bench.Compare(b, side(b, "Get", 100, (*world).preview, eased), side(b, "stock", 100, (*world).preview, eased))
	})
	for _, form := range []string{"Get", "Wait", "WaitAmbient", "WaitWithoutKube", "Find"} {
		b.Run(form, func(b *testing.B) {
			bench.Compare(b, side(b, form, 100, (*world).preview, usual), side(b, "stock", 100, (*world).preview, usual))
		})
	}
	b.Run("WaitAmbientNew", func(b *testing.B) {
		bench.Compare(b, side(b, "WaitAmbientNew", 100, (*world).preview, usual), side(b, "stockNew", 100, (*world).preview, usual))
	})
}

func BenchmarkUpOf100(b *testing.B) {
	bench.Compare(b, side(b, "Get", 100, (*world).up, usual), side(b, "stock", 100, (*world).up, usual))
}

// One read costs little more than the start of the CLI and the provider.
func BenchmarkPreviewOfOne(b *testing.B) {
	bench.Compare(b, side(b, "Get", 1, (*world).preview, usual), side(b, "Get", 100, (*world).preview, usual))
}

func BenchmarkTenTimes(b *testing.B) {
	for _, c := range []struct {
		form string
		n    int
	}{{"Wait", 150}, {"Matching", 50}, {"OwnedBy", 50}, {"Keep", 50}} {
		b.Run(c.form, func(b *testing.B) {
			bench.Compare(b, side(b, c.form, 10*c.n, (*world).preview, eased), side(b, c.form, c.n, (*world).preview, eased))
		})
	}
}

// BenchmarkLargeStack is ten times the job with nothing eased.
func BenchmarkLargeStack(b *testing.B) {
	for _, form := range []string{"Wait", "stock"} {
		b.Run(form, func(b *testing.B) {
			bench.Compare(b, side(b, form, 1500, (*world).preview, usual), side(b, form, 150, (*world).preview, usual))
		})
	}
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
	for _, c := range []struct {
		name  string
		verbs []any
		opt   pulumi.ResourceOption
	}{
		{"watching", []any{"get", "watch"}, kube.Until("create")},
		{"polling", []any{"get"}, kube.Until("create")},
		{"Wait", []any{"get"}, read.Wait(time.Hour)},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				w := newWorld(b)
				w.grant(c.verbs...)
				var requests atomic.Int64
				w.proxy(w.as(kubernetes.Tenant), func(http.ResponseWriter, *http.Request) bool {
					requests.Add(1)
					return false
				})
				up := w.waiting(inline(func(ctx *pulumi.Context) { w.crowd(ctx, c.opt) }))
				time.Sleep(settle)
				requests.Store(0)
				time.Sleep(window)
				rate := float64(requests.Load()) / window.Seconds()
				w.serveCrowd()
				w.ok(up.Wait())
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(rate, "requests/s")
				b.ReportMetric(rate/crowdSize, "requests/s/wait")
			}
		})
	}
}

// BenchmarkPreviewOfReadsBehindUpstreams has 100 reads, each behind an unchanged upstream of its own, in a stack of 300 resources.
func BenchmarkPreviewOfReadsBehindUpstreams(b *testing.B) {
	side := func(name string, get func(ctx *pulumi.Context, name string, upstream *corev1.ConfigMap)) bench.Side {
		w := newWorld(b)
		program := inline(func(ctx *pulumi.Context) {
			for i := range 100 {
				get(ctx, fmt.Sprint("read", i), newConfigMap(ctx, fmt.Sprint("upstream", i), str("v")))
				newConfigMap(ctx, fmt.Sprint("other", i), str("v"))
			}
		})
		own := w.Env
		w.Env = append(slices.Clip(own), "PULUMI_SKIP_CHECKPOINTS=true")
		w.up(program)
		w.Env = own
		return bench.Of(name, func() { w.clean(program) })
	}
	bench.Compare(b, side("Get", func(ctx *pulumi.Context, name string, upstream *corev1.ConfigMap) {
		getConfigMap(ctx, name, kube.ID(upstream))
	}),
		side("stock", func(ctx *pulumi.Context, name string, upstream *corev1.ConfigMap) {
			must(corev1.GetConfigMap(ctx, name, upstream.ID(), nil, pulumi.DependsOn([]pulumi.Resource{upstream})))
		}))
}
