package cluster

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coreapi "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// These tests are about objects and providers that could be taken for one another.

// It sets a variable of the process, so it runs alone.
func TestEachProviderHasOneWitness(t *testing.T) {
	w := newWorld(t, ambient).withHelm()
	t.Setenv("KUBECONFIG", w.kubeconfig)
	w.eventually("the namespace had its account", func() bool { return w.get(accounts, "default") != nil })
	program := func(homes ...string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			release := must(helmv3.NewRelease(ctx, "db", &helmv3.ReleaseArgs{Chart: str(chart), Namespace: str(w.ns)}))
			ctx.Export("kept", read.Keep(ctx, corev1.GetConfigMap, "kept", kube.Sibling(release, "%s-bare"), valueOf))
			for _, name := range homes {
				home := &group{}
				assert.NoError(t, ctx.RegisterComponentResource("test:index:"+name, name, home))
				cluster := must(k8s.NewProvider(ctx, "cluster", &k8s.ProviderArgs{Kubeconfig: kube.Ambient()}, pulumi.Parent(home)))
				kube.List[object](ctx, "v1", "ConfigMap", name, kube.Matching(str(w.ns), str("app")), pulumi.Provider(cluster))
			}
		})
	}
	// These URNs are in stored stacks.
	const witness = "urn:pulumi:dev::app::kubernetes:core/v1:ServiceAccount::readafter-cluster"
	assert.Equal(t, "bare", w.up(program("One")).Outputs()["kept"])
	assert.ElementsMatch(t, []string{witness, witness + "-cluster"}, w.witnesses())
	w.upByPlan(program("One", "Two"))
	assert.ElementsMatch(t, []string{witness, witness + "-cluster", witness + "-cluster-2"}, w.witnesses())
	w.clean(program("One", "Two"))
}

// It sets a variable of the process, so it runs alone.
func TestEachProcessHasAWitnessOfItsOwn(t *testing.T) {
	w := newWorld(t, ambient).withReadafter("go")
	t.Setenv("KUBECONFIG", w.kubeconfig)
	w.eventually("the namespace had its account", func() bool { return w.get(accounts, "default") != nil })
	list := func(ctx *pulumi.Context, name string, through pulumi.ResourceOption) {
		kube.List[object](ctx, "v1", "ConfigMap", name, kube.Matching(str(w.ns), str("app")), through)
	}
	inputs := pulumi.ToMap(object{"apiVersion": "v1", "kind": "ConfigMap", "matching": object{"namespace": w.ns, "labels": "app"}})
	var providerLists atomic.Bool
	w.withComponents("team", func(ctx *pulumi.Context, name string, opts pulumi.ResourceOption) {
		if providerLists.Load() {
			list(ctx, name, opts)
		}
	})
	program := func(inProgram, inProvider, inPlugin bool) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			cluster := must(k8s.NewProvider(ctx, "cluster", &k8s.ProviderArgs{Kubeconfig: kube.Ambient()}))
			if inProgram {
				list(ctx, "inProgram", pulumi.Provider(cluster))
			}
			providerLists.Store(inProvider)
			assert.NoError(t, ctx.RegisterRemoteComponentResource("team:index:List", "inProvider", nil, &group{}, pulumi.Providers(cluster)))
			if inPlugin {
				assert.NoError(t, ctx.RegisterRemoteComponentResource("readafter:index:List", "inPlugin", inputs, &group{}, pulumi.Providers(cluster)))
			}
		})
	}
	const plain = "urn:pulumi:dev::app::kubernetes:core/v1:ServiceAccount::readafter-cluster-cluster"

	// A stored stack may have the witness of a component provider under the name that a program's has.
	w.up(program(true, false, false))
	assert.Equal(t, []string{plain}, w.witnesses())
	assert.Equal(t, map[apitype.OpType]int{apitype.OpReadDiscard: 1}, w.preview(program(false, true, false), "--expect-no-changes").Summary())
	w.upByPlan(program(false, true, false))
	ofProvider := w.witnesses()
	require.Len(t, ofProvider, 1)
	assert.Regexp(t, "^"+plain+"-[0-9a-f]{8}$", ofProvider[0])

	w.upByPlan(program(true, true, true))
	assert.ElementsMatch(t, []string{plain, ofProvider[0], plain + "-a84e2c8c"}, w.witnesses())
	w.clean(program(true, true, true))
}

// It sets a variable of the process, so it runs alone.
func TestAPreviewThatDefersAReadKeepsItsWitness(t *testing.T) {
	for name, use := range map[string]func(*pulumi.Context, *world, pulumi.ResourceOption){
		"Keep": func(ctx *pulumi.Context, w *world, behind pulumi.ResourceOption) {
			read.Keep(ctx, corev1.GetConfigMap, "kept", w.id("there"), valueOf, behind)
		},
		"List": func(ctx *pulumi.Context, w *world, behind pulumi.ResourceOption) {
			kube.List[object](ctx, "v1", "ConfigMap", "list", kube.Matching(str(w.ns), str("app")), behind)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, ambient)
			t.Setenv("KUBECONFIG", w.kubeconfig)
			w.put("there", "v")
			w.eventually("the namespace had its account", func() bool { return w.get(accounts, "default") != nil })
			program := func(value string) cli.Program {
				return inline(func(ctx *pulumi.Context) {
					// An object of the read's own provider would make the witness needless for a list.
					other := newProvider(ctx, "other", k8s.ProviderArgs{Kubeconfig: str(w.kubeconfig), Namespace: str(w.ns)})
					use(ctx, w, deps.On(newConfigMap(ctx, "upstream", str(value), other)))
				})
			}
			w.up(program("old"))
			before := w.witnesses()
			require.Len(t, before, 1)
			assert.Contains(t, w.preview(program("new")).Text, "is deferred")
			w.upByPlan(program("new"))
			assert.Equal(t, before, w.witnesses())
		})
	}
}

// witnesses returns the URNs of those in the stack.
func (w *world) witnesses() (urns []string) {
	for name, r := range w.Resources() {
		if strings.HasPrefix(name, "readafter-cluster") {
			urns = append(urns, string(r.URN))
		}
	}
	return urns
}

// It sets a variable of the process, so it runs alone.
func TestOneReadProvesAnAmbientKubeconfigForAllWaits(t *testing.T) {
	const waits = 40
	w := newWorld(t, ambient)
	t.Setenv("KUBECONFIG", w.kubeconfig)
	var asked atomic.Int64
	w.proxy(w.as(kubernetes.Admin), func(_ http.ResponseWriter, r *http.Request) bool {
		if !kubernetes.IsOurs(r) && strings.Contains(r.URL.Path, "/configmaps/") {
			asked.Add(1)
		}
		return false
	})
	for i := range waits {
		w.put(fmt.Sprint("map", i), "v")
	}
	w.preview(inline(func(ctx *pulumi.Context) {
		for i := range waits {
			getConfigMap(ctx, fmt.Sprint("map", i), w.id(fmt.Sprint("map", i)), read.Wait(time.Minute))
		}
	}))
	// A read takes the provider two requests, and so does a check for existence.
	assert.Less(t, asked.Load(), int64(3*waits))
}

func ownerReference(owner *unstructured.Unstructured) []any {
	return []any{object{"apiVersion": owner.GetAPIVersion(), "kind": owner.GetKind(), "name": owner.GetName(), "uid": string(owner.GetUID())}}
}

// Assumption: Pulumi names an object after its resource and eight hexadecimal digits, and deletes the old one only after an up has succeeded.
func TestASelectorBehindAReplacedUpstream(t *testing.T) {
	w := parallel(t).withHelm()
	w.serve(widgets)
	program := func(version string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			settings := must(corev1.NewConfigMap(ctx, "settings", &corev1.ConfigMapArgs{
				Metadata: metav1.ObjectMetaArgs{Labels: pulumi.StringMap{"role": str("settings")}}, Data: pulumi.StringMap{"value": str(version)},
			}))
			ctx.Export("itself", valueOf(getConfigMap(ctx, "itself", kube.Matching(kube.Namespace(settings), str("role=settings")))))

			db := must(apiextensions.NewCustomResource(ctx, "db", &apiextensions.CustomResourceArgs{ApiVersion: str(widgets.apiVersion), Kind: str(widgets.name)}))
			ctx.Export("owned", valueOf(getConfigMap(ctx, "owned", kube.Matching(kube.Namespace(db), str("role=login")), read.Wait(time.Minute))))

			release := must(helmv3.NewRelease(ctx, "app", &helmv3.ReleaseArgs{Chart: str(chart), Namespace: str(w.ns)}))
			auth := must(read.Get(ctx, corev1.GetSecret, "installed", kube.Matching(str(w.ns), str("app.kubernetes.io/managed-by=Helm")), deps.On(release)))
			ctx.Export("installed", output.Apply2(output.From[string](kube.ID(auth)), output.From[string](kube.Sibling(release, "%s-auth")),
				func(found, wanted string) (bool, error) { return found == wanted, nil }))
		})
	}
	// operate makes an object for the Widget that has none, by way of another.
	served := map[string]bool{}
	operate := func(version string) {
		for _, db := range w.list(widgets) {
			if !served[db.GetName()] {
				served[db.GetName()] = true
				w.putWith("between-"+version, object{"ownerReferences": ownerReference(&db)})
				w.putWith(version, object{"labels": object{"role": "login"}, "ownerReferences": ownerReference(w.get(configMaps, "between-"+version))})
			}
		}
	}
	up := w.waiting(program("old"))
	operate("old")
	w.ok(up.Wait())

	up = w.startUp(program("new"), "--replace", string(w.Resources()["db"].URN), "--replace", string(w.Resources()["app"].URN))
	w.sees("which an upstream has replaced")
	operate("new")
	assert.Equal(t, object{"itself": "new", "owned": "new", "installed": true}, w.ok(up.Wait()).Outputs())
}

func TestASelectorInAllNamespaces(t *testing.T) {
	w := parallel(t)
	other := w.ns + "-other"
	w.apply(namespaces, object{"name": other, "labels": object{"site": w.ns}}, nil)
	w.putWith("here", object{"labels": object{"site": w.ns}})
	w.applyIn(other, configMaps, object{"name": "there", "labels": object{"site": w.ns, "far": w.ns}}, nil)
	site := str("site=" + w.ns)
	names := func(list output.Output[[]coreapi.ConfigMap]) pulumi.Input {
		return output.Apply(list, func(all []coreapi.ConfigMap) (names string, _ error) {
			for _, m := range all {
				names += m.Name + " "
			}
			return names, nil
		})
	}
	assert.Equal(t, object{"all": "here there ", "unlabelled": "here ", "one": other + "/there", "clusterWide": other}, w.up(inline(func(ctx *pulumi.Context) {
		ctx.Export("all", names(kube.List[coreapi.ConfigMap](ctx, "v1", "ConfigMap", "all", kube.Matching(kube.AllNamespaces, site))))
		ctx.Export("unlabelled", names(kube.List[coreapi.ConfigMap](ctx, "v1", "ConfigMap", "unlabelled", kube.Matching(str(w.ns), str("")))))
		ctx.Export("one", kube.ID(getConfigMap(ctx, "one", kube.Matching(kube.AllNamespaces, str("far="+w.ns)))))
		ctx.Export("clusterWide", kube.ID(must(read.Get(ctx, corev1.GetNamespace, "clusterWide", kube.Matching(str(""), site)))))
	})).Outputs())
	for _, body := range []func(*pulumi.Context){
		func(ctx *pulumi.Context) {
			kube.List[object](ctx, "v1", "ConfigMap", "list", kube.Matching(str(""), site))
		},
		func(ctx *pulumi.Context) { read.Gone(ctx, corev1.GetConfigMap, "gone", kube.Matching(str(""), site)) },
	} {
		w.fails(w.tryPreview(inline(body)), "the namespace is empty", "kube.AllNamespaces")
	}
}

// Assumption: given a group and no version, the Kubernetes provider looks for a kind in any version.
func TestAVersionThatIsNotServedIsNoMiss(t *testing.T) {
	eachSight(t, func(t *testing.T, w *world) {
		w.serve(widgets)
		retired := kind{"autoscaling/v2beta2", "HorizontalPodAutoscaler", false}
		for _, k := range []kind{retired, {"extensions/v1beta1", "Ingress", false}, {"example.com/v1beta1", "Widget", false}} {
			w.fails(w.tryPreview(findWidget(k, w.id("web"))), "and not in "+k.apiVersion)
		}
		w.fails(w.tryPreview(inline(func(ctx *pulumi.Context) {
			read.Gone(ctx, read.WithState(apiextensions.GetCustomResource, retired.state()), "gone", w.id("web"))
		})), "and not in autoscaling/v2beta2")
		assert.Equal(t, false, w.preview(findWidget(kind{"policy/v1beta1", "PodSecurityPolicy", true}, str("web"))).Outputs()["found"])
	})
}

func TestAMisspeltKindIsNoMiss(t *testing.T) {
	w := parallel(t)
	w.put("there", "v")
	w.serve(widgets)
	for k, text := range map[kind]string{
		{"v1", "Configmap", false}:                "the kind is spelt ConfigMap",
		{"v1", "ConfigMaps", false}:               "the kind is spelt ConfigMap",
		{"apps/v1", "ConfigMap", false}:           "correct the kind or its group",
		{"app/v1", "Deployment", false}:           "correct the kind or its group",
		{"networking.k8s.io/v1", "Ingres", false}: "correct the kind or its group",
		{widgets.apiVersion, "Widgets", false}:    "the kind is spelt Widget",
	} {
		w.fails(w.tryPreview(findWidget(k, w.id("there"))), text)
	}
	w.fails(w.tryPreview(inline(func(ctx *pulumi.Context) {
		read.Gone(ctx, read.WithState(apiextensions.GetCustomResource, kind{"v1", "Configmap", false}.state()), "gone", w.id("there"))
	})), "the kind is spelt ConfigMap")
	// Its CRD may not be installed, or its version may be switched off.
	for _, k := range []kind{{widgets.apiVersion, "Sprocket", false}, {"internal.apiserver.k8s.io/v1alpha1", "StorageVersion", true}} {
		assert.Equal(t, false, w.preview(findWidget(k, str("there"))).Outputs()["found"])
	}
}

// It sets a variable of the process, so it runs alone.
func TestAMisspeltKindIsNoMissOnAClusterThatIsNotProved(t *testing.T) {
	w := newWorld(t, ambient)
	t.Setenv("KUBECONFIG", w.kubeconfig)
	w.fails(w.tryPreview(findWidget(kind{"v1", "Configmap", false}, w.id("there"))), "the kind is spelt ConfigMap")
	w.fails(w.tryUp(inline(func(ctx *pulumi.Context) {
		get := read.WithState(apiextensions.GetCustomResource, kind{"v1", "Configmap", false}.state())
		must(read.Get(ctx, get, "live", w.id("there"), read.Wait(time.Second)))
	})), "the kind is spelt ConfigMap")

	slip := kind{"app/v1", "Deployment", false}
	for _, w := range []*world{w, newWorld(t, ambient).hideCluster()} {
		w.fails(w.tryPreview(findWidget(slip, w.id("there"))), "correct the kind or its group")
		w.fails(w.tryPreview(inline(func(ctx *pulumi.Context) {
			read.Gone(ctx, read.WithState(apiextensions.GetCustomResource, slip.state()), "gone", w.id("there"))
		})), "correct the kind or its group")
	}
}

func TestAWaitOutlastsAVersionThatIsNotServedYet(t *testing.T) {
	w := parallel(t)
	old, fresh := kind{w.ns + ".example.com/v1beta1", "Gadget", false}, kind{w.ns + ".example.com/v1", "Gadget", false}
	w.serve(old)
	w.apply(old, object{"name": "first", "labels": object{"app": "web"}}, nil)
	up := w.waiting(inline(func(ctx *pulumi.Context) {
		kube.List[object](ctx, fresh.apiVersion, fresh.name, "list", kube.Matching(str(w.ns), str("app")), kube.AtLeast(1))
	}))
	w.sees("and not in " + fresh.apiVersion)
	crd := w.get(crds, old.resource().GroupResource().String())
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	added := object{"name": "v1", "served": true, "storage": false, "schema": versions[0].(object)["schema"]}
	require.NoError(t, unstructured.SetNestedSlice(crd.Object, append(versions, added), "spec", "versions"))
	must(crds.in("").Update(t.Context(), crd, apimeta.UpdateOptions{}))
	w.ok(up.Wait())
}

// The proxy has the provider write as it does from version 4.29 on, under a field manager that every stack shares.
func TestGoneSeesWhatANewerProviderHasCreated(t *testing.T) {
	w := parallel(t)
	const shared = "pulumi-kubernetes"
	w.proxy(w.as(kubernetes.Admin), func(_ http.ResponseWriter, r *http.Request) bool {
		if query := r.URL.Query(); query.Has("fieldManager") {
			query.Set("fieldManager", shared)
			r.URL.RawQuery = query.Encode()
		}
		return false
	})
	theirs := object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": "theirs"}, "data": object{"value": "v"}}
	must(configMaps.in(w.ns).Create(t.Context(), &unstructured.Unstructured{Object: theirs}, apimeta.CreateOptions{FieldManager: shared}))
	w.up(inline(func(ctx *pulumi.Context) {
		must(corev1.NewConfigMap(ctx, "ours", &corev1.ConfigMapArgs{Metadata: metav1.ObjectMetaArgs{Name: str("ours")}, Data: pulumi.StringMap{"value": str("v")}}))
		getConfigMap(ctx, "theirs", w.id("theirs"))
	}))
	gone := func(name string) cli.Program {
		return inline(func(ctx *pulumi.Context) { read.Gone(ctx, corev1.GetConfigMap, "gone", w.id(name)) })
	}
	w.fails(w.tryPreview(gone("ours")), "would never go")
	assert.Contains(t, w.preview(gone("theirs")).Text, "the up will wait for it")
}

// Only the default provider can see its cluster, so the stack is all that the library has to go by.
func TestANamesakeOnAnotherCluster(t *testing.T) {
	w := parallel(t, ambient)
	other, kubeconfig := w.elsewhere()
	w.Env = append(w.Env, "KUBECONFIG="+kubeconfig)
	other.put("leaving", "v")
	declare := func(ctx *pulumi.Context) {
		on := newProvider(ctx, "first", k8s.ProviderArgs{Kubeconfig: str(w.kubeconfig)})
		for _, name := range []string{"absent", "leaving"} {
			must(corev1.NewConfigMap(ctx, name, &corev1.ConfigMapArgs{Metadata: metav1.ObjectMetaArgs{Name: str(name)}, Data: pulumi.StringMap{"value": str("v")}}, on))
		}
	}
	w.up(inline(declare))
	up := w.waiting(inline(func(ctx *pulumi.Context) {
		declare(ctx)
		exportFound(ctx, "found", read.Find(ctx, corev1.GetConfigMap, "find", w.id("absent")))
		ctx.Export("gone", read.Gone(ctx, corev1.GetConfigMap, "gone", w.id("leaving")))
	}))
	w.sees(`if it is the stack's "leaving"`)
	require.NoError(t, other.remove(configMaps, "leaving"))
	assert.Equal(t, object{"found": false, "gone": true}, w.ok(up.Wait()).Outputs())
}

func TestAReasonShowsWhatAControllerWroteButForAnUpstreamsSecret(t *testing.T) {
	w := parallel(t)
	w.put("late", "v")
	w.apply(kind{"v1", "Event", false}, object{"name": "event"}, object{
		"type": "Warning", "reason": "Login", "message": "tried " + secret + " and held-by-no-upstream",
		"involvedObject": object{"namespace": w.ns, "uid": string(w.get(configMaps, "late").GetUID())},
	})
	w.fails(w.tryUp(inline(func(ctx *pulumi.Context) {
		login := must(corev1.NewSecret(ctx, "login", &corev1.SecretArgs{StringData: pulumi.StringMap{"password": str(secret)}}))
		getConfigMap(ctx, "late", w.id("late"), deps.On(login), kube.Until("condition=Ready"), read.Wait(time.Second))
	})), "tried [secret] and held-by-no-upstream")
}
