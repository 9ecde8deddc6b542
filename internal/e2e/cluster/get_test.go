package cluster

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// The tests named TestCore also run on the oldest supported CLI.

func TestCoreService(t *testing.T) {
	w := parallel(t)
	w.fails(w.tryPreview(inline(func(ctx *pulumi.Context) {
		svc := newService(ctx, "api")
		must(corev1.GetService(ctx, "live", toID(pulumi.Sprintf("%s/%s", svc.Metadata.Namespace().Elem(), svc.Metadata.Name().Elem())), nil))
	})), "does not exist")

	program := example(t, "service")
	r := w.preview(program)
	assert.Contains(t, r.Text, `is deferred: it follows "api" (kubernetes:core/v1:Service), which is being created or replaced`)
	assert.Equal(t, cli.Unknown, r.Outputs()["ip"])
	ip := w.up(program).Outputs()["ip"]
	assert.Regexp(t, `^10\.96\.`, ip)
	assert.Equal(t, []string{"api"}, w.Edges("live"))
	assert.Equal(t, ip, w.clean(program).Outputs()["ip"])
	w.ok(w.refresh())
	w.clean(program)
	w.destroy()
	assert.Empty(t, w.names(services))
}

func TestCoreCustomResourceInsideAfter(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	program := inline(func(ctx *pulumi.Context) {
		widget := newCustom(ctx, widgets, "widget", object{"size": "large"})
		ctx.Export("size", read.After(ctx, widget.Metadata, func(ctx *pulumi.Context, m *metav1.ObjectMeta) (output.Output[string], error) {
			return output.Field[string](getCustom(ctx, widgets, "live", str(*m.Namespace+"/"+*m.Name)), "spec.size"), nil
		}))
	})
	assert.Equal(t, cli.Unknown, w.preview(program).Outputs()["size"])
	assert.Equal(t, "large", w.up(program).Outputs()["size"])
	assert.Equal(t, []string{"widget"}, w.Edges("live"))
	w.clean(program)
}

// Assumption: the provider takes a custom resource's namespace from its state.
func TestCoreCustomResourceComesFromItsNamespace(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	w.apply(widgets, object{"name": w.ns}, object{"spec": object{"size": "real"}})
	w.applyIn("default", widgets, object{"name": w.ns}, object{"spec": object{"size": "decoy"}})
	program := inline(func(ctx *pulumi.Context) {
		ctx.Export("ours", output.Field[string](getCustom(ctx, widgets, "ours", w.id(w.ns)), "spec.size"))
		ctx.Export("stock", output.Field[string](must(apiextensions.GetCustomResource(ctx, "stock", toID(w.id(w.ns)), widgets.state())), "spec.size"))
		ctx.Export("bare", output.Field[string](getCustom(ctx, widgets, "bare", str(w.ns), kube.Until("jsonpath={.spec.size}=decoy")), "spec.size"))
	})
	want := object{"ours": "real", "stock": "decoy", "bare": "decoy"}
	assert.Equal(t, want, w.preview(program).Outputs())
	assert.Equal(t, want, w.up(program).Outputs())
	w.ok(w.refresh())
	assert.Equal(t, object{"size": "real"}, w.Resources()["ours"].Outputs["spec"])
}

func TestCoreChainBehindAReplacement(t *testing.T) {
	w := parallel(t)
	program := func(value string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			first := getConfigMap(ctx, "first", kube.ID(newConfigMap(ctx, "source", str(value))))
			newConfigMap(ctx, "consumer", valueOf(getConfigMap(ctx, "second", kube.ID(first))))
		})
	}
	w.up(program("old"))
	assert.Equal(t, []string{"replace consumer", "replace source"}, w.preview(program("new")).Changes())
	w.up(program("new"))
	assert.Equal(t, "new", w.data("consumer", "value"))
	w.clean(program("new"))
}

// Assumption: hints change nothing that users see.
func TestCoreSwappingTheGetterChangesNothing(t *testing.T) {
	w := parallel(t)
	w.put("there", "v")
	labels := object{"app": "web"}
	w.apply(deployments, object{"name": "unready"}, object{"spec": object{
		"selector": object{"matchLabels": labels},
		"template": object{"metadata": object{"labels": labels}, "spec": object{"containers": []any{object{"name": "c", "image": "none"}}}},
	}})
	w.apply(secrets, object{"name": "key"}, object{"stringData": object{"key": secret}})
	export := func(ctx *pulumi.Context, m *corev1.ConfigMap, n *corev1.Namespace, s *corev1.Secret, d *appsv1.Deployment) {
		newConfigMap(ctx, "consumer", valueOf(m))
		ctx.Export("all", pulumi.Array{m.Metadata, m.Data, n.Metadata, n.Spec, n.Status, s.Metadata, s.Data, d.Metadata, d.Spec, d.Status})
	}
	stock := inline(func(ctx *pulumi.Context) {
		export(ctx, must(corev1.GetConfigMap(ctx, "map", toID(w.id("there")), nil)),
			must(corev1.GetNamespace(ctx, "namespace", pulumi.ID(w.ns), nil)),
			must(corev1.GetSecret(ctx, "secret", toID(w.id("key")), nil)),
			must(appsv1.GetDeployment(ctx, "deployment", toID(w.id("unready")), nil)))
	})
	ours := inline(func(ctx *pulumi.Context) {
		export(ctx, getConfigMap(ctx, "map", w.id("there")),
			must(read.Get(ctx, corev1.GetNamespace, "namespace", str(w.ns))),
			must(read.Get(ctx, corev1.GetSecret, "secret", w.id("key"))),
			must(read.Get(ctx, appsv1.GetDeployment, "deployment", w.id("unready"))))
	})
	// The second up moves the reads to the versioned default provider that the first one made.
	w.up(stock)
	seen := w.up(stock).Outputs()
	before := w.records()
	assert.Equal(t, seen, w.clean(ours).Outputs())
	assert.Equal(t, seen, w.up(ours).Outputs())
	after := w.records()
	// Loading the stack registers the engine's own provider, which holds nothing.
	assert.Contains(t, after["default"], `"type":"pulumi:providers:pulumi"`)
	delete(after, "default")
	assert.Equal(t, before, after)
	assert.NotRegexp(t, `(?m)^\s*[-+~] `, w.preview(ours, "--diff").Text)
	assert.NotContains(t, w.State(), secret)
	w.ok(w.refresh())
	w.clean(ours)
}

// records is the state, without what differs between any two ups, and without what a read is sent and stores as secret.
func (w *world) records() map[string]string {
	all := map[string]string{}
	for name, r := range w.Resources() {
		r.Created, r.Modified, r.SourcePosition, r.StackTrace = nil, nil, "", nil
		if r.External {
			r.Inputs, r.AdditionalSecretOutputs = nil, nil
			maps.DeleteFunc(r.Outputs, func(key string, _ any) bool {
				return strings.HasPrefix(key, "__") || name == "secret" && key == "metadata"
			})
		}
		all[name] = regexp.MustCompile(`"ciphertext":"[^"]*"`).ReplaceAllString(string(must(json.Marshal(r))), "")
	}
	return all
}

func TestCoreKubeconfigThatIsStillUnknown(t *testing.T) {
	w := parallel(t)
	w.put("there", "v")
	program := inline(func(ctx *pulumi.Context) {
		kubeconfig := newConfigMap(ctx, "cluster", str("")).ID().ApplyT(func(pulumi.ID) string { return w.kubeconfig }).(pulumi.StringOutput)
		late := must(k8s.NewProvider(ctx, "late", &k8s.ProviderArgs{Kubeconfig: kubeconfig}))
		g := newGroup(ctx, "group", pulumi.Providers(late))
		made := newConfigMap(ctx, "made", str("w"), pulumi.Parent(g))
		id := output.From[string](kube.ID(made)).DependOn(deps.Of(g))
		newConfigMap(ctx, "sibling", valueOf(getConfigMap(ctx, "child", id, pulumi.Parent(g))), pulumi.Parent(g))
		ctx.Export("late", valueOf(getConfigMap(ctx, "plain", w.id("there"), pulumi.Provider(late), kube.Until("create"))))
		known := newProvider(ctx, "known", k8s.ProviderArgs{Kubeconfig: str(w.kubeconfig)})
		ctx.Export("known", valueOf(getConfigMap(ctx, "now", w.id("there"), known)))
	})
	assert.Equal(t, object{"late": cli.Unknown, "known": "v"}, w.preview(program).Outputs())
	assert.Equal(t, object{"late": "v", "known": "v"}, w.up(program).Outputs())
	assert.Equal(t, "w", w.data("sibling", "value"))
	w.clean(program)
}

func TestCoreComponentProvider(t *testing.T) {
	w := parallel(t)
	build(t, "provider", "pulumi-resource-endpoints")
	program := inline(func(ctx *pulumi.Context) {
		var endpoint struct {
			pulumi.ResourceState
			URL pulumi.StringOutput `pulumi:"url"`
		}
		assert.NoError(t, ctx.RegisterRemoteComponentResource("endpoints:index:Endpoint", "web",
			pulumi.Map{"serviceId": kube.ID(newService(ctx, "api"))}, &endpoint))
		ctx.Export("url", endpoint.URL)
	})
	r := w.preview(program)
	assert.Regexp(t, `read "web-service" .* is deferred: it follows "api"`, r.Text)
	assert.Equal(t, cli.Unknown, r.Outputs()["url"])
	url := w.up(program).Outputs()["url"]
	assert.Regexp(t, `^http://10\.96\.\d+\.\d+:80$`, url)
	assert.Equal(t, url, w.data("web-url", "url"))
	assert.Equal(t, []string{"api"}, w.Edges("web-service"))
	w.clean(program)
	w.destroy()
	assert.Empty(t, w.names(configMaps))
}

func TestCoreUpstreamLeftOutOrFailed(t *testing.T) {
	w := parallel(t)
	program := func(key string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			newConfigMap(ctx, "other", str("v"))
			source := must(corev1.NewConfigMap(ctx, "source", &corev1.ConfigMapArgs{Data: pulumi.StringMap{key: str("v")}}))
			getConfigMap(ctx, "live", kube.ID(source), kube.Until("create"))
		})
	}
	w.preview(program("value"), "--target", "**::other")
	if r := w.tryUp(program("value"), "--target", "**::other"); modernCLI || r.Err == nil {
		assert.Contains(t, w.ok(r).Text, `is left out: it follows "source"`)
	}
	w.preview(program("value"), "--exclude", "**::source")
	w.fails(w.tryUp(program("value"), "--exclude", "**::source"), `it follows "source"`, "--exclude")
	w.fails(w.tryUp(program("not a valid key"), "--continue-on-error"), `it follows "source"`, "--continue-on-error")
	w.up(program("value"))
	w.clean(program("value"))
}

func TestCoreBadIDs(t *testing.T) {
	w := parallel(t)
	w.put(secret, "v")
	for want, id := range map[string]pulumi.Input{
		"pulumi.Unsecret": pulumi.ToSecret(w.id(secret)), "nil or empty": nil, "has type int": pulumi.Int(1),
		"does not exist": w.id("absent"), `not "namespace/name"`: w.id("a/b"),
	} {
		w.fails(w.tryUp(inline(func(ctx *pulumi.Context) { getConfigMap(ctx, "live", id) })), want, "live")
	}
}

func TestCoreWaitAndFindNameTheCLIThatTheyNeed(t *testing.T) {
	w := parallel(t)
	w.put("late", "v")
	for _, program := range []cli.Program{
		w.await(read.Wait(time.Hour)),
		inline(func(ctx *pulumi.Context) { read.Find(ctx, corev1.GetConfigMap, "old", w.id("absent")) }),
	} {
		if r := w.tryPreview(program); modernCLI {
			w.ok(r)
		} else {
			w.fails(r, "need Pulumi CLI 3.274 or later")
		}
	}
}

func TestSavedPlanApplies(t *testing.T) {
	w := parallel(t)
	w.Env = append(w.Env, "PULUMI_EXPERIMENTAL=true")
	program := inline(func(ctx *pulumi.Context) {
		g := newGroup(ctx, "group")
		ctx.Export("value", valueOf(getConfigMap(ctx, "live", kube.ID(newConfigMap(ctx, "source", str("v"), pulumi.Parent(g))), deps.On(g))))
	})
	plan := filepath.Join(w.Dir, "plan.json")
	w.preview(program, "--save-plan", plan)
	assert.Equal(t, "v", w.up(program, "--plan", plan).Outputs()["value"])
	w.clean(program)
}
