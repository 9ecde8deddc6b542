package cluster

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func (w *world) kubectlWait(ctx context.Context, object, expr, timeout string) *exec.Cmd {
	return exec.CommandContext(ctx, "kubectl", "--kubeconfig", w.kubeconfig, "--cache-dir", w.Dir+"/kubectl",
		"wait", object, "--for", expr, "--timeout", timeout)
}

// Assumption: expressions mean what they do to kubectl.
func TestUntilAgreesWithKubectlWait(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	for _, size := range []string{"small", "large"} {
		w.apply(widgets, object{"name": "w"}, object{"spec": object{"size": size}})
	}
	time.Sleep(time.Second) // Dates have whole seconds.
	w.setStatus(widgets, "w", object{
		"observedGeneration": int64(1), "phase": "Running", "replicas": int64(3), "on": true, "empty": "", "list": []any{},
		"a.b": "dotted", "conditions": []any{
			object{"type": "Ready", "status": "True", "observedGeneration": int64(2)},
			object{"type": "Synced", "status": "False", "observedGeneration": int64(2)},
			object{"type": "Old", "status": "True", "observedGeneration": int64(1)},
			object{"type": "Plain", "status": "True"},
		},
	})
	exprs := []string{
		"create", "condition=Ready", "condition=ready=TRUE", "condition=Ready=False", "condition=Synced", "condition=Synced=false",
		"condition=Old", "condition=Plain", "condition=Absent", "condition=Absent=False",
		"jsonpath={.status.phase}", "jsonpath={.status.phase}=Running", "jsonpath={.status.phase}=running",
		"jsonpath=.status.phase=Running", "jsonpath={status.phase}='Running'", "jsonpath={.status.replicas}=3",
		"jsonpath={.status.on}=true", "jsonpath={.status.list[0]}",
		"jsonpath={.status.absent}", "jsonpath={.status.absent}=x", `jsonpath={.status.a\.b}=dotted`, "jsonpath={.spec}",
		`jsonpath={.status.conditions[?(@.type=="Synced")].status}=False`,
	}
	got := w.preview(inline(func(ctx *pulumi.Context) {
		for i, expr := range exprs {
			ctx.Export(expr, output.Field[string](getCustom(ctx, widgets, fmt.Sprint("read", i), w.id("w"), kube.Until(expr)), "spec.size"))
		}
	})).Outputs()
	for _, expr := range exprs {
		// With a timeout of 0 kubectl checks once, but it cannot do that for "create".
		timeout := map[bool]string{true: "1m", false: "0"}[expr == "create"]
		said, err := w.kubectlWait(t.Context(), "widget/w", expr, timeout).CombinedOutput()
		assert.Equal(t, map[bool]string{true: "large", false: cli.Unknown}[err == nil], got[expr], "%s: kubectl says %s", expr, said)
	}
}

func TestMalformedUntilFailsThePreviewOfADeferredRead(t *testing.T) {
	w := parallel(t)
	w.fails(w.tryPreview(inline(func(ctx *pulumi.Context) {
		getConfigMap(ctx, "live", kube.ID(newConfigMap(ctx, "source", str(""))), kube.Until("jsonpath={.data"))
	})), "is malformed")
}

// It runs alone, so that no other ConfigMap brings the API server's cache up to date.
// Assumption: a watch from version 0 lasts, and may start from an old state.
func TestUntilWatches(t *testing.T) {
	w := newWorld(t)
	proxy := w.proxy(w.as(kubernetes.Admin), nil)
	up := w.waiting(w.await(kube.Until("jsonpath={.data.value}=ready")))
	w.eventually("a watch opened", func() bool { return proxy.Watches.Load() == 1 })
	requests := proxy.Requests.Load()
	time.Sleep(4 * time.Second) // The API server drops a watch after 3 s, if it must start from a cache that lags.
	w.put("late", "starting")
	w.sees("{.data.value} is starting")
	assert.Equal(t, requests+1, proxy.Requests.Load(), "the watch tells of the change, and one request gets the object")
	w.put("late", "ready")
	assert.Equal(t, "ready", w.ok(up.Wait()).Outputs()["value"])
}

// Assumption: a watch from version 0 lasts, and may start from an old state.
func TestUntilSurvivesClosedExpiredAndStaleWatches(t *testing.T) {
	w := parallel(t)
	var watches atomic.Int32
	proxy := w.proxy(w.as(kubernetes.Admin), func(rw http.ResponseWriter, r *http.Request) bool {
		if !kubernetes.IsOurs(r) || !kubernetes.IsWatch(r) {
			return false
		}
		rw.Header().Set("Content-Type", "application/json")
		switch watches.Add(1) {
		case 1:
		case 2:
			_, _ = fmt.Fprintln(rw, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`)
		case 3:
			rw.WriteHeader(http.StatusGone)
		case 4:
			_, _ = fmt.Fprintln(rw, `{"type":"ADDED","object":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"late"}}}`)
		default:
			return false
		}
		return true
	})
	up := w.waiting(w.await(kube.Until("create")))
	w.eventually("a real watch opened", func() bool { return proxy.Watches.Load() == 1 || strings.Contains(w.Screen(), "error") })
	require.NotContains(t, w.Screen(), "error")
	proxy.CloseClientConnections()
	w.eventually("it opened again", func() bool { return watches.Load() > 5 })
	w.put("late", "v")
	assert.Equal(t, "v", w.ok(up.Wait()).Outputs()["value"])
}

func TestUntilWaitsForACRD(t *testing.T) {
	w := parallel(t)
	gadgets := kind{w.ns + ".example.com/v1", "Gadget", false}
	program := inline(func(ctx *pulumi.Context) {
		ctx.Export("size", output.Field[string](getCustom(ctx, gadgets, "live", w.id("g"), kube.Until("condition=Ready")), "spec.size"))
	})
	assert.Contains(t, w.preview(program).Text, "does not serve")
	up := w.waiting(program)
	w.serve(gadgets)
	w.apply(gadgets, object{"name": "g"}, object{"spec": object{"size": "large"}})
	w.setStatus(gadgets, "g", condition("Ready", "True", "", 1))
	assert.Equal(t, "large", w.ok(up.Wait()).Outputs()["size"])
}

func TestPermissions(t *testing.T) {
	w := parallel(t)
	proxy := w.proxy(w.as(kubernetes.Tenant), nil)
	w.grant("list")
	w.fails(w.tryUp(w.await(kube.Until("create"))), `the verb "get" on "configmaps" in the namespace "`+w.ns+`"`)
	w.fails(w.tryUp(w.await(read.Wait(time.Hour))), `cannot get resource "configmaps"`)
	w.fails(w.tryUp(inline(func(ctx *pulumi.Context) { read.Find(ctx, corev1.GetConfigMap, "old", w.id("late")) })), "forbidden")

	w.grant("get")
	requests := proxy.Requests.Load()
	up := w.waiting(w.await(kube.Until("create")))
	w.eventually("it polled", func() bool { return proxy.Requests.Load() > requests+6 })
	w.put("late", "v")
	assert.Equal(t, "v", w.ok(up.Wait()).Outputs()["value"])
}

func TestUnreachableIsNeverNotFound(t *testing.T) {
	for name, config := range map[string]map[string]string{"plain": nil, "deleteUnreachable": {"kubernetes:deleteUnreachable": "true"}} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t, config)
			w.proxy(w.as(kubernetes.Admin), nil).Close()
			for _, r := range []*cli.Result{
				w.tryPreview(w.await(kube.Until("create"))),
				w.tryUp(w.await(kube.Until("create"), read.Wait(time.Second))),
				w.tryUp(w.await(read.Wait(time.Hour))),
				w.tryUp(inline(func(ctx *pulumi.Context) { read.Find(ctx, corev1.GetConfigMap, "old", w.id("late")) })),
			} {
				assert.NotContains(t, w.fails(r, "unreachable").Text, "not found")
			}
		})
	}
}
