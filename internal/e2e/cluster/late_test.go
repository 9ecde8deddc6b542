package cluster

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// youngCluster is a way to the API server that answers every request with code, unless that is 0.
type youngCluster struct {
	kubeconfig string
	code       atomic.Int32
	// turnedAway is set once it has refused a provider the schema, without which that gives up.
	turnedAway atomic.Bool
}

func (w *world) newYoungCluster() *youngCluster {
	c, config := &youngCluster{}, w.as(kubernetes.Admin)
	c.code.Store(http.StatusBadGateway)
	w.proxy(config, func(rw http.ResponseWriter, r *http.Request) bool {
		code := int(c.code.Load())
		if code != 0 {
			c.turnedAway.CompareAndSwap(false, strings.HasPrefix(r.URL.Path, "/openapi"))
			rw.WriteHeader(code)
		}
		return code != 0
	})
	w.use(w.as(kubernetes.Admin))
	c.kubeconfig = string(must(clientcmd.Write(*config)))
	return c
}

// Assumption: the Kubernetes provider tries its cluster once, and then fails every read in the same words.
func TestAProviderThatStartedBeforeItsCluster(t *testing.T) {
	w := parallel(t)
	w.put("there", "v")
	young := w.newYoungCluster()
	program := func(opts ...pulumi.ResourceOption) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			getConfigMap(ctx, "live", w.id("there"), append(opts, newProvider(ctx, "cluster", k8s.ProviderArgs{Kubeconfig: str(young.kubeconfig)}))...)
		})
	}
	up := w.waiting(program(kube.Ready()))
	w.eventually("the provider gave up", young.turnedAway.Load)
	young.code.Store(0)
	assert.NotContains(t, w.fails(up.Wait(), "kube.Reachable").Text, "remove this resource from Pulumi state")
	young.code.Store(http.StatusBadGateway)
	w.fails(w.tryUp(program()), "kube.Reachable")
}

func TestANewCluster(t *testing.T) {
	w := parallel(t)
	w.put("there", "v")
	young := w.newYoungCluster()
	program := func(version string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			made := must(corev1.NewSecret(ctx, "made", &corev1.SecretArgs{
				Metadata:   metav1.ObjectMetaArgs{Annotations: pulumi.StringMap{"version": str(version)}},
				StringData: pulumi.StringMap{"kubeconfig": str(young.kubeconfig)},
			}))
			cluster := must(manual.NewCluster(ctx, kube.SecretValue(made.Data, "kubeconfig")))
			ctx.Export("value", valueOf(getConfigMap(ctx, "live", w.id("there"), pulumi.Provider(cluster))))
		})
	}
	assert.Equal(t, cli.Unknown, w.preview(program("1")).Outputs()["value"])
	up := w.waiting(program("1"))
	w.sees("the API server is not ready")
	young.code.Store(http.StatusUnauthorized)
	w.sees("the API server refuses the kubeconfig's user")
	young.code.Store(0)
	assert.Equal(t, "v", w.ok(up.Wait()).Outputs()["value"])
	assert.Equal(t, []string{"made"}, w.Edges("cluster"))
	assert.NotContains(t, w.State(), server.Token(kubernetes.Admin))

	upgrade := w.preview(program("2"))
	assert.Equal(t, []string{"update made"}, upgrade.Changes())
	assert.Equal(t, "v", upgrade.Outputs()["value"])
}

// guardWith puts a webhook before the new objects of a kind in a namespace. It fails every call unless isUp says otherwise.
func (w *world) guardWith(namespace string, k kind, isUp func() bool) {
	hook := httptest.NewTLSServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		var review object
		if json.NewDecoder(r.Body).Decode(&review) != nil || !isUp() {
			rw.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		review["response"] = object{"uid": review["request"].(object)["uid"], "allowed": true}
		rw.Header().Set("Content-Type", "application/json")
		assert.NoError(w.t, json.NewEncoder(rw).Encode(review))
	}))
	w.t.Cleanup(hook.Close)
	w.apply(webhooks, object{"name": namespace + "-guard"}, object{"webhooks": []any{object{
		"name": "guard.example.com", "sideEffects": "None", "admissionReviewVersions": []any{"v1"},
		"clientConfig":      object{"url": hook.URL, "caBundle": base64.StdEncoding.EncodeToString(kubernetes.CA(hook))},
		"namespaceSelector": object{"matchLabels": object{"kubernetes.io/metadata.name": namespace}},
		"rules": []any{object{
			"operations": []any{"CREATE"}, "apiGroups": []any{k.resource().Group}, "apiVersions": []any{"*"}, "resources": []any{k.resource().Resource},
		}},
	}}})
}

func trialOf(k kind) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object{"apiVersion": k.apiVersion, "kind": k.name, "metadata": object{"generateName": "trial-"}}}
}

func TestAWebhookThatStartsLate(t *testing.T) {
	w := parallel(t)
	var isUp atomic.Bool
	w.guardWith(w.ns, secrets, isUp.Load)
	program := inline(func(ctx *pulumi.Context) {
		admits := manual.Webhook(ctx, newConfigMap(ctx, "operator", str("v")), str(w.ns), secrets.resource(), trialOf(secrets))
		must(corev1.NewSecret(ctx, "guarded", &corev1.SecretArgs{Metadata: metav1.ObjectMetaArgs{Name: str("guarded")}}, deps.On(admits)))
	})
	up := w.waiting(program)
	w.sees("failed calling webhook")
	isUp.Store(true)
	w.ok(up.Wait())
	assert.Equal(t, []string{"guarded"}, w.names(secrets))
	w.clean(program)
}

// annotatedWidget declares the Widget "db" with one annotation.
func annotatedWidget(ctx *pulumi.Context, key, value string) pulumi.Resource {
	return must(apiextensions.NewCustomResource(ctx, "db", &apiextensions.CustomResourceArgs{
		ApiVersion: str(widgets.apiVersion), Kind: str(widgets.name), OtherFields: k8s.UntypedArgs{"spec": object{"size": "small"}},
		Metadata: metav1.ObjectMetaArgs{Name: str("db"), Annotations: pulumi.StringMap{key: str(value)}},
	}))
}

// Assumption: a change to an annotation leaves the generation alone, and moves its writer's date in managedFields.
func TestARotationThatAnAnnotationAsksFor(t *testing.T) {
	ready := func(refreshed string) object {
		return object{"refreshed": refreshed, "conditions": []any{object{"type": "Ready", "status": "True"}}}
	}
	for name, c := range map[string]struct {
		declare func(ctx *pulumi.Context, request string) pulumi.Resource
		// reports is true if the operator changes the status when it rotates.
		reports bool
	}{
		"by an update": {func(ctx *pulumi.Context, request string) pulumi.Resource {
			return annotatedWidget(ctx, "force-sync", request)
		}, true},
		"by a patch, in unknown words": {func(ctx *pulumi.Context, request string) pulumi.Resource {
			return must(apiextensions.NewCustomResourcePatch(ctx, "poke", &apiextensions.CustomResourcePatchArgs{
				ApiVersion: str(widgets.apiVersion), Kind: str(widgets.name),
				Metadata: metav1.ObjectMetaArgs{Name: str("db"), Annotations: pulumi.StringMap{"example.com/poke": str(request)}},
			}, pulumi.DependsOn([]pulumi.Resource{newCustom(ctx, widgets, "db", object{"size": "small"})})))
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			w.serve(widgets)
			program := func(request string, timeout time.Duration) cli.Program {
				return inline(func(ctx *pulumi.Context) {
					ctx.Export("value", valueOf(getConfigMap(ctx, "live", w.id("login"), kube.ProducedBy(c.declare(ctx, request)), read.Wait(timeout))))
				})
			}
			up := w.waiting(program("1", time.Minute))
			w.put("login", "old")
			w.setStatus(widgets, "db", ready("first"))
			assert.Equal(t, "old", w.ok(up.Wait()).Outputs()["value"])

			time.Sleep(time.Second) // Dates have whole seconds.
			w.fails(w.tryUp(program("2", time.Second)), "timed out", "has not looked at the annotation")
			assert.EqualValues(t, 1, w.get(widgets, "db").GetGeneration())
			up = w.waiting(program("2", time.Minute))
			w.put("login", "new")
			if c.reports {
				w.setStatus(widgets, "db", ready("second"))
			}
			assert.Equal(t, "new", w.ok(up.Wait()).Outputs()["value"])
			w.clean(program("2", time.Minute))
		})
	}
}

func TestAControllerThatEchoesARequest(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	program := func(request string) cli.Program {
		return cli.Inline(func(ctx *pulumi.Context) error {
			return manual.Echoed(ctx, annotatedWidget(ctx, "reconcile.fluxcd.io/requestedAt", request), read.WithState(apiextensions.GetCustomResource, widgets.state()))
		})
	}
	report := func(echo, message string) {
		status := condition("Ready", "True", message, 1)
		status["lastHandledReconcileAt"] = echo
		w.setStatus(widgets, "db", status)
	}
	for _, request := range []string{"first", "second"} {
		assert.Contains(t, w.preview(program(request)).Text, "deferred")
		up := w.waiting(program(request))
		report("none", "it is newer than the request "+request)
		w.sees("has not handled the request")
		w.apply(secrets, object{"name": "db-app"}, object{"stringData": object{"password": request}})
		report(request, "done")
		w.ok(up.Wait())
		assert.Equal(t, request, w.reveal("password"))
	}
}
