package cluster

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/output/ref"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func annotated(ctx *pulumi.Context, annotations pulumi.StringMapInput) *corev1.ConfigMap {
	return must(corev1.NewConfigMap(ctx, "app", &corev1.ConfigMapArgs{
		Metadata: metav1.ObjectMetaArgs{Name: str("app"), Annotations: annotations},
	}))
}

func TestMergeShowsOneAnnotationAdded(t *testing.T) {
	w := parallel(t)
	base := map[string]string{"team": "web", "tier": "front"}
	extra := func(ctx *pulumi.Context) pulumi.StringMap {
		return pulumi.StringMap{"source": newConfigMap(ctx, "source", str("")).ID().ToStringOutput()}
	}
	w.up(inline(func(ctx *pulumi.Context) { annotated(ctx, pulumi.ToStringMap(base)) }))

	control := w.preview(inline(func(ctx *pulumi.Context) {
		annotated(ctx, extra(ctx).ToStringMapOutput().ApplyT(func(m map[string]string) map[string]string {
			maps.Copy(m, base)
			return m
		}).(pulumi.StringMapOutput))
	}), "--diff")
	assert.Regexp(t, `- +team: "web"`, control.Text)

	program := inline(func(ctx *pulumi.Context) { annotated(ctx, output.Merge(pulumi.ToStringMap(base), extra(ctx))) })
	r := w.preview(program, "--diff")
	assert.Equal(t, map[string]string{"metadata.annotations.source": "add"}, r.Diff("app"))
	assert.NotContains(t, r.Text, "team")
	w.up(program)
	w.clean(program)
}

func TestFieldIsKnownBesideAnUnknownSibling(t *testing.T) {
	w := parallel(t)
	assert.Equal(t, object{"stock": cli.Unknown, "field": "app", "sibling": cli.Unknown}, w.preview(inline(func(ctx *pulumi.Context) {
		app := annotated(ctx, pulumi.StringMap{"a.b/c": newConfigMap(ctx, "source", str("")).ID().ToStringOutput()})
		ctx.Export("stock", app.Metadata.Name())
		ctx.Export("field", output.Field[string](app, "metadata.name"))
		ctx.Export("sibling", output.Field[string](app, `metadata.annotations["a.b/c"]`))
	})).Outputs())
}

// mutate serves an admission webhook that sets the annotation "owner" of ConfigMaps, except in a dry run.
func (w *world) mutate() {
	hook := httptest.NewTLSServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		var review struct {
			Request struct {
				UID    string
				DryRun bool
			}
		}
		assert.NoError(w.t, json.NewDecoder(r.Body).Decode(&review))
		response := object{"uid": review.Request.UID, "allowed": true}
		if !review.Request.DryRun {
			response["patchType"] = "JSONPatch"
			response["patch"] = []byte(`[{"op": "add", "path": "/metadata/annotations/owner", "value": "webhook"}]`)
		}
		assert.NoError(w.t, json.NewEncoder(rw).Encode(object{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}))
	}))
	w.t.Cleanup(hook.Close)
	w.apply(webhooks, object{"name": w.ns}, object{"webhooks": []any{object{
		"name": "owner.example.com", "admissionReviewVersions": []any{"v1"}, "sideEffects": "NoneOnDryRun",
		"clientConfig":      object{"url": hook.URL, "caBundle": kubernetes.CA(hook)},
		"namespaceSelector": object{"matchLabels": object{"kubernetes.io/metadata.name": w.ns}},
		"rules": []any{object{
			"operations": []any{"CREATE"}, "apiGroups": []any{""}, "apiVersions": []any{"v1"}, "resources": []any{"configmaps"},
		}},
	}}})
}

func TestSettledHasTheWebhooksValue(t *testing.T) {
	w := parallel(t)
	w.mutate()
	program := inline(func(ctx *pulumi.Context) {
		owner := annotated(ctx, pulumi.StringMap{"team": str("web")}).Metadata.Annotations().MapIndex(str("owner"))
		ctx.Export("guess", owner)
		ctx.Export("settled", read.Settled(ctx, owner))
	})
	assert.Equal(t, object{"guess": "", "settled": cli.Unknown}, w.preview(program).Outputs())
	assert.Equal(t, "webhook", w.up(program).Outputs()["settled"])
	assert.Equal(t, "webhook", w.clean(program).Outputs()["settled"])
}

func TestCoreTrackUpdates(t *testing.T) {
	w := parallel(t)
	program := func(team string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			track := must(read.TrackUpdates(ctx))
			live := getConfigMap(ctx, "live", kube.ID(annotated(ctx, pulumi.StringMap{"team": str(team)})), track)
			newConfigMap(ctx, "consumer", live.Metadata.Annotations().MapIndex(str("team")))
		})
	}
	w.up(program("old"))
	w.clean(program("old"))
	assert.Equal(t, []string{"replace consumer", "update app"}, w.preview(program("new")).Changes())
	w.up(program("new"))
	assert.Equal(t, "new", w.data("consumer", "value"))
	w.clean(program("new"))
	assert.NotContains(t, w.State(), "resourceHooks")
	w.destroy()
}

func TestReferencesToAComponentAndAService(t *testing.T) {
	w := parallel(t)
	program := inline(func(ctx *pulumi.Context) {
		cluster := newGroup(ctx, "cluster")
		cluster.Endpoint = valueOf(newConfigMap(ctx, "master", str("k8s.example.com"), pulumi.Parent(cluster)))
		newConfigMap(ctx, "consumer", ref.Expand("https://$(ref.cluster.endpoint):$(ref.svc.spec.ports[0].port)",
			ref.Scope{"cluster": cluster, "svc": newService(ctx, "svc")}))
	})
	w.preview(program)
	w.up(program)
	assert.Equal(t, "https://k8s.example.com:80", w.data("consumer", "value"))
	assert.Equal(t, []string{"master", "svc"}, w.Edges("consumer"))
	w.clean(program)
}
