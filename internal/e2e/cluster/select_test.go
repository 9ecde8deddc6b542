package cluster

import (
	"testing"
	"time"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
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

func (w *world) putWith(name string, metadata object) {
	w.t.Helper()
	metadata["name"] = name
	w.apply(configMaps, metadata, object{"data": object{"value": name}})
}

func (w *world) selecting(id pulumi.Input, opts ...pulumi.ResourceOption) cli.Program {
	return inline(func(ctx *pulumi.Context) { ctx.Export("value", valueOf(getConfigMap(ctx, "live", id, opts...))) })
}

func TestMatching(t *testing.T) {
	w := parallel(t)
	proxy := w.proxy(w.as(kubernetes.Admin), nil)
	id, labelled := kube.Matching(str(w.ns), str("app=db")), object{"app": "db"}
	w.putWith("other", object{"labels": object{"app": "web"}})
	w.putWith("leaving", object{"labels": labelled, "finalizers": []any{"example.com/hold"}})
	require.NoError(t, w.remove(configMaps, "leaving"))
	w.fails(w.tryPreview(w.selecting(id)), `nothing matches "app=db"`, "add read.Wait")
	assert.Equal(t, false, w.up(inline(func(ctx *pulumi.Context) {
		ctx.Export("found", output.Apply(read.Find(ctx, corev1.GetConfigMap, "old", id), func(m *corev1.ConfigMap) (bool, error) { return m != nil, nil }))
	})).Outputs()["found"])

	program := w.selecting(id, read.Wait(time.Hour))
	assert.Contains(t, w.preview(program).Text, "the up will wait for it")
	up := w.waiting(program)
	w.eventually("a watch opened", func() bool { return proxy.Watches.Load() == 1 })
	w.putWith("first", object{"labels": labelled})
	assert.Equal(t, "first", w.ok(up.Wait()).Outputs()["value"])
	assert.EqualValues(t, w.id("first"), w.Resources()["live"].ID)
	w.clean(program)

	w.putWith("second", object{"labels": labelled})
	w.fails(w.tryUp(w.selecting(id)), "more than one object", w.ns+"/first", w.ns+"/second")
	require.NoError(t, w.remove(configMaps, "first"))
	assert.Equal(t, "second", w.up(program).Outputs()["value"])
}

func TestMatchingThatCannotWork(t *testing.T) {
	w := parallel(t)
	w.fails(w.tryPreview(inline(func(ctx *pulumi.Context) {
		getConfigMap(ctx, "live", kube.Matching(kube.Namespace(newConfigMap(ctx, "new", str(""))), str("app in db")))
	})), "kube.Matching: the selector", "is malformed")

	program := w.selecting(kube.Matching(str(w.ns), str("app")), read.Wait(time.Hour))
	w.use(w.as(kubernetes.Tenant))
	w.grant("get")
	w.fails(w.tryUp(program), `the verb "list" on "configmaps" in the namespace "`+w.ns+`"`)
	w.grant("get", "list")
	up := w.waiting(program)
	w.putWith("polled", object{"labels": object{"app": "db"}})
	assert.Equal(t, "polled", w.ok(up.Wait()).Outputs()["value"])
}

func TestOwnedByUnderAComponentWithItsOwnProvider(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	program := inline(func(ctx *pulumi.Context) {
		cluster := must(k8s.NewProvider(ctx, "cluster", &k8s.ProviderArgs{Kubeconfig: str(w.kubeconfig)}))
		under := pulumi.Parent(newGroup(ctx, "group", pulumi.Providers(cluster)))
		id := kube.OwnedBy(newCustom(ctx, widgets, "db", object{"size": "small"}))
		ctx.Export("value", read.Keep(ctx, corev1.GetConfigMap, "live", id, valueOf, under, read.Wait(time.Hour)))
	})
	assert.Contains(t, w.preview(program).Text, `it follows "db"`)
	up := w.waiting(program)
	w.sees("nothing is owned by Widget")
	owner := object{"apiVersion": widgets.apiVersion, "kind": "Widget", "name": "db", "uid": string(w.list(widgets)[0].GetUID())}
	w.putWith("other", object{})
	w.putWith("db-x7k2", object{"ownerReferences": []any{owner}})
	assert.Equal(t, "db-x7k2", w.ok(up.Wait()).Outputs()["value"])
	assert.Empty(t, w.Edges("live"), "the read of a Keep has no edges")
	w.clean(program)
	require.NoError(t, w.remove(configMaps, "db-x7k2"))
	assert.Equal(t, "db-x7k2", w.upByPlan(program).Outputs()["value"])
	w.clean(program)
}
