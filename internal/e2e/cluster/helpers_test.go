package cluster

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	helmv4 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v4"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func TestPatchOfADeferredReadWhoseObjectIsMissing(t *testing.T) {
	w := parallel(t)
	assert.Contains(t, w.preview(inline(func(ctx *pulumi.Context) {
		live := must(read.Get(ctx, appsv1.GetDeployment, "live", kube.In(str(w.ns), str("late")), read.Wait(time.Hour)))
		must(appsv1.NewDeploymentPatch(ctx, "scale", &appsv1.DeploymentPatchArgs{
			Metadata: metav1.ObjectMetaPatchArgs{Name: kube.Name(live), Namespace: kube.Namespace(live)},
			Spec:     appsv1.DeploymentSpecPatchArgs{Replicas: pulumi.Int(2)},
		}))
	})).Changes(), "create scale")
}

func TestAddresses(t *testing.T) {
	w := parallel(t)
	gateways := kind{w.ns + ".example.com/v1", "Gateway", false}
	w.serve(gateways)
	w.apply(gateways, object{"name": "edge"}, nil)
	program := inline(func(ctx *pulumi.Context) {
		ctx.Export("service", kube.Address(newService(ctx, "api")))
		ctx.Export("gateway", kube.Address(getCustom(ctx, gateways, "edge", w.id("edge"))))
	})
	w.fails(w.tryPreview(program), `kube.Address of "edge": it has no address yet`, "kube.Ready")
	w.setStatus(gateways, "edge", object{"addresses": []any{object{"value": "edge.example.com"}}})
	assert.Equal(t, object{"service": cli.Unknown, "gateway": "edge.example.com"}, w.preview(program).Outputs())
	assert.Regexp(t, `^10\.`, w.up(program).Outputs()["service"])
}

func TestFuncListsTheNodesAddresses(t *testing.T) {
	w := parallel(t)
	w.apply(nodes, object{"name": w.ns, "labels": object{"pool": w.ns}}, nil)
	w.setStatus(nodes, w.ns, object{"addresses": []any{object{"type": "InternalIP", "address": "192.0.2.1"}}})
	program := inline(func(ctx *pulumi.Context) {
		late := newConfigMap(ctx, "source", str(w.kubeconfig))
		path := late.ID().ApplyT(func(pulumi.ID) string { return w.kubeconfig }).(pulumi.StringOutput)
		ctx.Export("default", manual.NodeAddresses(ctx, str("pool="+w.ns)))
		ctx.Export("explicit", manual.NodeAddresses(ctx, str("pool="+w.ns), newProvider(ctx, "cluster", k8s.ProviderArgs{Kubeconfig: path})))
	})
	want := []any{"192.0.2.1"}
	assert.Equal(t, object{"default": want, "explicit": cli.Unknown}, w.preview(program).Outputs())
	assert.Equal(t, object{"default": want, "explicit": want}, w.up(program).Outputs())
	w.clean(program)
}

func TestErrorsThatPointOn(t *testing.T) {
	w := parallel(t)
	w.fails(w.tryPreview(inline(func(ctx *pulumi.Context) {
		getConfigMap(ctx, "live", kube.Sibling(must(helmv4.NewChart(ctx, "chart", &helmv4.ChartArgs{Chart: str(chart)})), "%s-auth"))
	})), `kube.Sibling of "chart"`, "kube.Child")
	w.fails(w.tryPreview(inline(func(ctx *pulumi.Context) {
		_, _ = read.Get(ctx, apiextensions.GetCustomResource, "live", w.id("db"))
	})), "read.WithState")
}

// It sets a variable of the process, so it runs alone.
func TestOfflinePreviewNeedsNoCluster(t *testing.T) {
	w := newWorld(t)
	var asked atomic.Int64
	w.proxy(w.as(kubernetes.Admin), func(rw http.ResponseWriter, r *http.Request) bool {
		if kubernetes.IsOurs(r) || strings.Contains(r.URL.Path, "configmaps") {
			asked.Add(1)
		}
		rw.WriteHeader(http.StatusBadGateway)
		return true
	})
	t.Setenv("READAFTER_OFFLINE", "1")
	program := inline(func(ctx *pulumi.Context) {
		getConfigMap(ctx, "plain", w.id("a"))
		getConfigMap(ctx, "ready", kube.Matching(str(w.ns), str("app")), kube.Ready())
		manual.NodeAddresses(ctx, str("pool"))
	})
	assert.Contains(t, w.preview(program).Text, "is deferred: READAFTER_OFFLINE is set")
	w.fails(w.tryUp(program), "unset it")
	assert.Zero(t, asked.Load())
}
