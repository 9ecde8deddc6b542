package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	helmv4 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v4"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/yaml"
	yamlv2 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/yaml/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

var chart = must(filepath.Abs("testdata/chart"))

// manifest has the same ConfigMaps as the chart.
func manifest(name string) string {
	const object = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s-%s%s}\ndata: {value: %[2]s}\n"
	return fmt.Sprintf(object, name, "bare", "") + "---\n" + fmt.Sprintf(object, name, "spelled", ", namespace: default")
}

func TestChildInEveryKindOfGroup(t *testing.T) {
	for sort, declare := range map[string]func(ctx *pulumi.Context, name, file string) pulumi.Resource{
		"ConfigGroup": func(ctx *pulumi.Context, name, _ string) pulumi.Resource {
			return must(yamlv2.NewConfigGroup(ctx, name, &yamlv2.ConfigGroupArgs{Yaml: str(manifest(name))}))
		},
		"ConfigFile": func(ctx *pulumi.Context, name, file string) pulumi.Resource {
			return must(yamlv2.NewConfigFile(ctx, name, &yamlv2.ConfigFileArgs{File: str(file)}))
		},
		"Chart": func(ctx *pulumi.Context, name, _ string) pulumi.Resource {
			return must(helmv4.NewChart(ctx, name, &helmv4.ChartArgs{Chart: str(chart)}))
		},
		"old ConfigGroup": func(ctx *pulumi.Context, name, _ string) pulumi.Resource {
			return must(yaml.NewConfigGroup(ctx, name, &yaml.ConfigGroupArgs{YAML: []string{manifest(name)}}))
		},
		"old ConfigFile": func(ctx *pulumi.Context, name, file string) pulumi.Resource {
			return must(yaml.NewConfigFile(ctx, name, &yaml.ConfigFileArgs{File: file}))
		},
		"old Chart": func(ctx *pulumi.Context, name, _ string) pulumi.Resource {
			return must(helmv3.NewChart(ctx, name, helmv3.ChartArgs{Path: str(chart), Namespace: str("default")}))
		},
	} {
		t.Run(sort, func(t *testing.T) {
			w := parallel(t)
			w.use(server.Kubeconfig(kubernetes.Admin, ""))
			file := filepath.Join(w.Dir, "manifest.yaml")
			require.NoError(t, os.WriteFile(file, []byte(manifest(w.ns)), 0o600))
			program := inline(func(ctx *pulumi.Context) {
				g := declare(ctx, w.ns, file)
				for _, name := range []string{"bare", "spelled"} {
					for _, namespace := range []string{"", "default"} {
						id := output.Bind(kube.Child[*corev1.ConfigMap](g, namespace, w.ns+"-"+name),
							func(m *corev1.ConfigMap) pulumi.StringOutput { return kube.ID(m) })
						ctx.Export(namespace+"/"+name, valueOf(getConfigMap(ctx, namespace+"/"+name, id)))
					}
				}
			})
			w.preview(program)
			w.fails(w.tryPreview(inline(func(ctx *pulumi.Context) {
				newConfigMap(ctx, "consumer", str(""), deps.On(kube.Child[*corev1.ConfigMap](declare(ctx, w.ns, file), "", "typo")))
			})), `kube.Child "typo"`, w.ns+`-bare"`, `"ConfigMap default/`+w.ns+`-spelled"`)
			assert.Equal(t, object{"/bare": "bare", "default/bare": "bare", "/spelled": "spelled", "default/spelled": "spelled"},
				w.up(program).Outputs())
			assert.Regexp(t, `-bare\]$`, fmt.Sprint(w.Edges("/bare")))
			w.clean(program)
		})
	}
}

func TestCustomResourceInAConfigGroup(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	program := inline(func(ctx *pulumi.Context) {
		g := must(yamlv2.NewConfigGroup(ctx, "group", &yamlv2.ConfigGroupArgs{
			Yaml: str("apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: {size: large}\n"),
		}))
		id := output.Bind(kube.Child[pulumi.CustomResource](g, "", "w"), func(r pulumi.CustomResource) pulumi.StringOutput { return kube.ID(r) })
		ctx.Export("size", output.Field[string](getCustom(ctx, widgets, "live", id), "spec.size"))
	})
	w.preview(program)
	assert.Equal(t, "large", w.up(program).Outputs()["size"])
	w.clean(program)
}

func TestSecretOfAHelmRelease(t *testing.T) {
	w := parallel(t)
	w.withHelm()
	program := inline(func(ctx *pulumi.Context) {
		release := must(helmv3.NewRelease(ctx, "db", &helmv3.ReleaseArgs{Chart: str(chart), Namespace: str(w.ns)}))
		assert.NoError(t, manual.HelmSecret(ctx, release))
		ctx.Export("status", must(read.Get(ctx, helmv3.GetRelease, "live", release.ID())).Status.Status())
	})
	assert.Contains(t, w.preview(program).Text, `is deferred: it follows "db"`)
	assert.Equal(t, "deployed", w.up(program).Outputs()["status"])
	assert.Equal(t, "from-the-chart", w.reveal("password"))
	w.clean(program)
}

func TestUpgradeOfAHelmReleaseThatAddsItsSecret(t *testing.T) {
	w := parallel(t)
	w.withHelm()
	release := func(ctx *pulumi.Context, open bool) *helmv3.Release {
		return must(helmv3.NewRelease(ctx, "db", &helmv3.ReleaseArgs{
			Chart: str(chart), Namespace: str(w.ns), Values: pulumi.Map{"open": pulumi.Bool(open)},
		}))
	}
	w.up(inline(func(ctx *pulumi.Context) { release(ctx, true) }))
	program := inline(func(ctx *pulumi.Context) { assert.NoError(t, manual.HelmSecret(ctx, release(ctx, false))) })
	assert.Contains(t, w.preview(program).Text, "which is being updated")
	w.up(program)
	assert.Equal(t, "from-the-chart", w.reveal("password"))
}

func TestAMemberOfAnOldChartWithAnUnknownValueMayUseAReadOfItsChild(t *testing.T) {
	w := parallel(t)
	program := inline(func(ctx *pulumi.Context) {
		unknown := newConfigMap(ctx, "first", str("")).Metadata.Uid()
		g := must(helmv3.NewChart(ctx, w.ns, helmv3.ChartArgs{Path: str(chart), Namespace: str(w.ns), Values: pulumi.Map{"uid": unknown}}))
		id := output.Bind(kube.Child[*corev1.ConfigMap](g, "", w.ns+"-bare"), func(m *corev1.ConfigMap) pulumi.StringOutput { return kube.ID(m) })
		ctx.Export("value", valueOf(newConfigMap(ctx, "consumer", valueOf(getConfigMap(ctx, "live", id)), pulumi.Parent(g))))
	})
	assert.Contains(t, w.preview(program).Text, "is deferred")
	assert.Equal(t, "bare", w.up(program).Outputs()["value"])
}
