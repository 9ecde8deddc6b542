package cluster

import (
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/internal/e2e/providers"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// hideCluster leaves the cluster to a KUBECONFIG that only the provider's process has, so that the library cannot ask it.
func (w *world) hideCluster() *world {
	w.Env = append(w.Env, "KUBECONFIG="+w.kubeconfig)
	return w
}

var ambient = map[string]string{"kubernetes:kubeconfig": ""}

// eachSight runs a test where the library can ask the cluster, and where only the provider can.
func eachSight(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	t.Run("own connection", func(t *testing.T) { test(t, parallel(t)) })
	t.Run("provider alone", func(t *testing.T) { test(t, parallel(t, ambient).hideCluster()) })
}

// Assumption: the Kubernetes provider takes any 404, and a failed discovery, for a miss.
func TestStray404KeepsThePassword(t *testing.T) {
	eachSight(t, func(t *testing.T, w *world) {
		var faults atomic.Int32
		w.proxy(w.as(kubernetes.Admin), func(rw http.ResponseWriter, r *http.Request) bool {
			spoil := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/secrets/db") && faults.Add(-1) >= 0
			if spoil {
				http.NotFound(rw, r)
			}
			return spoil
		})
		program := func(fresh string) cli.Program {
			return inline(func(ctx *pulumi.Context) {
				ctx.Export("password", must(manual.KeepPassword(ctx, w.id("db"), output.To[pulumi.StringOutput](output.Secret(fresh)))))
			})
		}
		w.up(program(secret))
		faults.Store(1000)
		assert.Regexp(t, "cannot tell whether|the stack holds it", w.fails(w.tryUp(program("another")), `read "old"`).Text)
		faults.Store(1)
		w.up(program("another"))
		assert.Equal(t, secret, w.reveal("password"))
	})
}

func findWidget(k kind, id pulumi.Input) cli.Program {
	return inline(func(ctx *pulumi.Context) {
		ctx.Export("found", output.Apply(read.Find(ctx, read.WithState(apiextensions.GetCustomResource, k.state()), "old", id),
			func(r *apiextensions.CustomResource) (bool, error) { return r != nil, nil }))
	})
}

// Assumption: the Kubernetes provider takes any 404, and a failed discovery, for a miss.
func TestFailingDiscoveryIsNoMiss(t *testing.T) {
	eachSight(t, func(t *testing.T, w *world) {
		w.serve(widgets)
		w.apply(widgets, object{"name": "there"}, nil)
		var failing atomic.Bool
		w.proxy(w.as(kubernetes.Admin), func(rw http.ResponseWriter, r *http.Request) bool {
			r.Header.Set("Accept", regexp.MustCompile(`[^,]*apidiscovery[^,]*,`).ReplaceAllString(r.Header.Get("Accept"), "")) // One request for each group.
			spoil := failing.Load() && r.URL.Path == "/apis/"+widgets.apiVersion
			if spoil {
				rw.WriteHeader(http.StatusServiceUnavailable)
			}
			return spoil
		})
		assert.Equal(t, false, w.preview(findWidget(widgets, w.id("absent"))).Outputs()["found"])
		assert.Equal(t, false, w.preview(findWidget(kind{"never.example.com/v1", "Gadget", false}, w.id("absent"))).Outputs()["found"])
		failing.Store(true)
		w.fails(w.tryUp(findWidget(widgets, w.id("there"))), "cannot tell whether the object exists")
	})
}

func TestFindWarnsOfWhatHasGone(t *testing.T) {
	w := parallel(t)
	w.put("there", "v")
	program := inline(func(ctx *pulumi.Context) { read.Find(ctx, corev1.GetConfigMap, "old", w.id("there")) })
	w.up(program)
	require.NoError(t, w.remove(configMaps, "there"))
	assert.Contains(t, w.up(program).Text, "the last up found the object, and now it is gone")
}

func TestIDsThatTheKindCannotHave(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	w.put("there", "v")
	w.apply(roles, object{"name": "system:Odd name"}, nil)
	w.fails(w.tryUp(inline(func(ctx *pulumi.Context) { read.Find(ctx, corev1.GetConfigMap, "old", w.id("there\n")) })), `"there\n"`)
	w.fails(w.tryUp(inline(func(ctx *pulumi.Context) { getConfigMap(ctx, "old", " "+w.id("there"), kube.Until("create")) })), `" `+w.ns+`"`)
	w.fails(w.tryUp(findWidget(widgets, w.id("There"))), `no Widget can be named "There"`)
	assert.Equal(t, object{"system:Odd name": true, "system:Other": false}, w.preview(inline(func(ctx *pulumi.Context) {
		for _, name := range []string{"system:Odd name", "system:Other"} {
			ctx.Export(name, output.Apply(read.Find(ctx, rbacv1.GetRole, strings.ReplaceAll(name, ":", "-"), w.id(name)),
				func(r *rbacv1.Role) (bool, error) { return r != nil, nil }))
		}
	})).Outputs())
}

func TestSiblingOfANamespaceIsInsideIt(t *testing.T) {
	w := parallel(t)
	assert.Equal(t, w.ns+"-made", w.up(inline(func(ctx *pulumi.Context) {
		made := must(corev1.NewNamespace(ctx, "made", &corev1.NamespaceArgs{Metadata: metav1.ObjectMetaArgs{Name: str(w.ns + "-made")}}))
		ctx.Export("in", must(read.Get(ctx, corev1.GetServiceAccount, "account", kube.Sibling(made, "default"), kube.Until("create"))).Metadata.Namespace())
	})).Outputs()["in"])
}

func TestFindWaitsForASlowAPIServer(t *testing.T) {
	w := parallel(t)
	w.put("there", "v")
	w.proxy(w.as(kubernetes.Admin), func(_ http.ResponseWriter, r *http.Request) bool {
		if kubernetes.IsOurs(r) && strings.HasSuffix(r.URL.Path, "/there") {
			time.Sleep(11 * time.Second)
		}
		return false
	})
	assert.Equal(t, object{"found": "v"}, w.preview(inline(func(ctx *pulumi.Context) {
		ctx.Export("found", providers.ReaderOf(corev1.GetConfigMap, valueOf).Find(ctx, w.id("there")))
	})).Outputs())
}
