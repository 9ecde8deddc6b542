package cluster

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	yamlv2 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/yaml/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/internal/e2e/providers"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// elsewhere returns a world, and the kubeconfig of a cluster in which that world's namespace goes by the name of w's.
func (w *world) elsewhere() (*world, string) {
	other := newWorld(w.t)
	other.proxy(w.as(kubernetes.Admin), func(_ http.ResponseWriter, r *http.Request) bool {
		r.URL.Path = strings.Replace(r.URL.Path, w.ns, other.ns, 1)
		return false
	})
	return other, other.kubeconfig
}

func TestConditionThatHeldOnAnotherCluster(t *testing.T) {
	w, other := astray(t)
	w.put("late", "no")
	other.put("late", "yes")
	w.fails(w.tryUp(w.await(kube.Until("jsonpath={.data.value}=yes"))), "the provider read another object than the one that was watched")
}

func TestObjectThatChangesBeforeItIsRead(t *testing.T) {
	w := parallel(t)
	w.put("late", "yes")
	w.fails(w.tryUp(w.await(kube.Until("jsonpath={.data.value}=yes"), read.Until(func(context.Context, read.Target) error {
		w.put("late", "no")
		return nil
	}))), "changed before it was read: {.data.value} is no")
}

func TestFindUsesTheProviderThatATransformationAdds(t *testing.T) {
	w := parallel(t)
	other, kubeconfig := w.elsewhere()
	other.put("there", "v")
	assert.Equal(t, object{"found": "v"}, w.up(inline(func(ctx *pulumi.Context) {
		on := newProvider(ctx, "other", k8s.ProviderArgs{Kubeconfig: str(kubeconfig)})
		assert.NoError(t, ctx.RegisterStackTransformation(func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
			return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: append(slices.Clip(args.Opts), on)}
		}))
		ctx.Export("found", providers.ReaderOf(corev1.GetConfigMap, valueOf).Find(ctx, w.id("there")))
	})).Outputs())
}

func TestFailIfWatchesTheProducersOwnCluster(t *testing.T) {
	for name, declare := range map[string]func(*pulumi.Context) pulumi.Resource{
		"plain": func(ctx *pulumi.Context) pulumi.Resource { return newConfigMap(ctx, "producer", str("failed")) },
		"in a group": func(ctx *pulumi.Context) pulumi.Resource {
			group := must(yamlv2.NewConfigGroup(ctx, "group", &yamlv2.ConfigGroupArgs{Yaml: str(configMapText("producer", "failed"))}))
			return must(kube.Child[*corev1.ConfigMap](group, "", "producer").Await(ctx.Context())).Value
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			_, kubeconfig := w.elsewhere()
			w.fails(w.tryUp(inline(func(ctx *pulumi.Context) {
				getConfigMap(ctx, "late", w.id("late"), newProvider(ctx, "other", k8s.ProviderArgs{Kubeconfig: str(kubeconfig)}),
					read.Wait(30*time.Second), kube.FailIf(declare(ctx), "jsonpath={.data.value}=failed"))
			})), "has failed")
		})
	}
}

func TestFailIfOnAPatch(t *testing.T) {
	for name, declare := range map[string]func(*pulumi.Context, *metav1.ObjectMetaPatchArgs) pulumi.Resource{
		"ConfigMapPatch": func(ctx *pulumi.Context, m *metav1.ObjectMetaPatchArgs) pulumi.Resource {
			return must(corev1.NewConfigMapPatch(ctx, "patch", &corev1.ConfigMapPatchArgs{Metadata: m}))
		},
		"CustomResourcePatch": func(ctx *pulumi.Context, m *metav1.ObjectMetaPatchArgs) pulumi.Resource {
			return must(apiextensions.NewCustomResourcePatch(ctx, "patch", &apiextensions.CustomResourcePatchArgs{
				ApiVersion: str(widgets.apiVersion), Kind: str(widgets.name), Metadata: metav1.ObjectMetaArgs{Name: m.Name, Labels: m.Labels},
			}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			w.serve(widgets)
			w.put("producer", "")
			w.apply(widgets, object{"name": "producer"}, nil)
			w.fails(w.tryUp(inline(func(ctx *pulumi.Context) {
				patch := declare(ctx, &metav1.ObjectMetaPatchArgs{Name: str("producer"), Labels: pulumi.StringMap{"state": str("failed")}})
				getConfigMap(ctx, "late", w.id("late"), read.Wait(30*time.Second), kube.FailIf(patch, "jsonpath={.metadata.labels.state}=failed"))
			})), "has failed")
		})
	}
}

func TestATimeoutSaysThatTheProducerIsMissing(t *testing.T) {
	w := parallel(t)
	program := inline(func(ctx *pulumi.Context) {
		getConfigMap(ctx, "late", w.id("late"), read.Wait(2*time.Second), kube.FailIf(newConfigMap(ctx, "producer", str("")), "condition=Failed"))
	})
	w.put("late", "v")
	w.up(program)
	for _, name := range w.names(configMaps) {
		require.NoError(t, w.remove(configMaps, name))
	}
	assert.Regexp(t, `timed out .*\n.*\n\s*its producer, ConfigMap ".*", is not found`, w.fails(w.tryUp(program)).Text)
}

// astray returns a world whose provider has one cluster, while this process's KUBECONFIG names another.
func astray(t *testing.T) (w, other *world) {
	w = newWorld(t, ambient).hideCluster()
	other, kubeconfig := w.elsewhere()
	t.Setenv("KUBECONFIG", kubeconfig)
	return w, other
}

func findLabelled(w *world) cli.Program {
	return inline(func(ctx *pulumi.Context) {
		ctx.Export("found", providers.ReaderOf(corev1.GetConfigMap, valueOf).Find(ctx, kube.Matching(str(w.ns), str("app=db"))))
	})
}

func TestNoAnswerCountsFromAnotherCluster(t *testing.T) {
	const refusal = "reaches another cluster than the provider's"
	w, _ := astray(t)
	w.putWith("db", object{"labels": object{"app": "db"}})
	w.fails(w.tryPreview(findLabelled(w)), refusal)
	w.fails(w.tryUp(findLabelled(w)), refusal)
	w.fails(w.tryUp(inline(func(ctx *pulumi.Context) { manual.NodeAddresses(ctx, str("pool")) })), refusal)
	w.fails(w.tryUp(inline(func(ctx *pulumi.Context) {
		getConfigMap(ctx, "late", w.id("late"), deps.On(newConfigMap(ctx, "made", str(""))), kube.Until("create"))
	})), refusal)
}

func TestAnAmbientKubeconfigServesAUserOfOneNamespace(t *testing.T) {
	w := newWorld(t, ambient).hideCluster()
	w.use(w.as(kubernetes.Tenant))
	t.Setenv("KUBECONFIG", w.kubeconfig)
	w.grant("get", "list")
	w.put("bystander", secret)
	assert.Equal(t, object{"found": "absent"}, w.upByPlan(findLabelled(w)).Outputs())
	assert.NotContains(t, w.State(), secret)
	w.clean(findLabelled(w))
}

func TestAProgramThatTheCLIStartsNeedsNoWitness(t *testing.T) {
	w := parallel(t, ambient).hideCluster()
	up := w.waiting(example(t, "loadbalancer"))
	w.setStatus(services, w.names(services)[0], object{"loadBalancer": object{"ingress": []any{object{"ip": "192.0.2.7"}}}})
	w.ok(up.Wait())
	assert.NotContains(t, w.State(), "readafter-cluster")
}

func TestProviderThatRendersYAML(t *testing.T) {
	w := parallel(t).hideCluster()
	w.put("late", "v")
	program := func(opts ...pulumi.ResourceOption) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			on := newProvider(ctx, "files", k8s.ProviderArgs{Kubeconfig: kube.Ambient(), RenderYamlToDirectory: str(t.TempDir())})
			getConfigMap(ctx, "late", w.id("late"), append(opts, on)...)
		})
	}
	w.fails(w.tryPreview(program()), "nothing was read: its provider has renderYamlToDirectory")
	w.fails(w.tryPreview(program(kube.Until("create"))), "has no cluster to watch")
}
