package cluster

import (
	"context"
	"fmt"
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv4 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v4"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	yamlv2 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/yaml/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/providers"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func configMapText(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {value: %s}\n---\n", name, value)
}

func newConfigGroup(ctx *pulumi.Context, text string) *yamlv2.ConfigGroup {
	return must(yamlv2.NewConfigGroup(ctx, "group", &yamlv2.ConfigGroupArgs{Yaml: str(text)}))
}

// from is an ID that derives from a group's Resources.
func (w *world) from(resources pulumi.ArrayOutput, name string) pulumi.Output {
	return resources.ApplyT(func([]any) string { return string(w.id(name)) })
}

func TestConsumerUnderTheGroupThatItsIDCameFrom(t *testing.T) {
	for name, id := range map[string]func(*world, *yamlv2.ConfigGroup) pulumi.Input{
		"Resources": func(w *world, g *yamlv2.ConfigGroup) pulumi.Input { return w.from(g.Resources, "member") },
		"Child": func(_ *world, g *yamlv2.ConfigGroup) pulumi.Input {
			return output.Bind(kube.Child[*corev1.ConfigMap](g, "", "member"), func(m *corev1.ConfigMap) pulumi.StringOutput { return kube.ID(m) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			program := inline(func(ctx *pulumi.Context) {
				g := newConfigGroup(ctx, configMapText("member", "v"))
				newConfigMap(ctx, "consumer", valueOf(getConfigMap(ctx, "live", id(w, g))), pulumi.Parent(g))
			})
			w.preview(program)
			w.up(program)
			assert.Equal(t, "v", w.data("consumer", "value"))
		})
	}
}

func TestTargetBesideANewGroup(t *testing.T) {
	for name, text := range map[string]string{"empty": "# nothing", "full": configMapText("made", "v")} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			id := map[string]string{"empty": "there", "full": "made"}[name]
			w.put("there", "v")
			program := inline(func(ctx *pulumi.Context) {
				newConfigMap(ctx, "other", str("v"))
				getConfigMap(ctx, "live", w.from(newConfigGroup(ctx, text).Resources, id))
			})
			w.up(program, "--target", "**::other")
			w.up(program) // It checks the snapshot first.
			assert.Equal(t, []string{"group"}, w.Edges("live"))
		})
	}
}

func TestNothingRunsBehindAGroupThatIsNotComplete(t *testing.T) {
	w := parallel(t)
	program := func(names ...string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			text, last := "", w.id(names[len(names)-1])
			for _, name := range names {
				text += configMapText(name, "v")
			}
			behind := deps.On(newConfigGroup(ctx, text))
			ctx.Export("found", providers.ReaderOf(corev1.GetConfigMap, valueOf).Find(ctx, last, behind))
			ctx.Export("func", read.Func(ctx, func(context.Context, string) (string, error) { return "v", nil }, "func", last, behind))
		})
	}
	for _, p := range []cli.Program{program("a"), program("a", "b")} {
		r := w.preview(p)
		assert.Equal(t, object{"found": cli.Unknown, "func": cli.Unknown}, r.Outputs())
		assert.NotContains(t, r.Text, "does not exist yet")
		assert.Equal(t, object{"found": "v", "func": "v"}, w.up(p).Outputs())
		w.clean(p)
	}
}

func TestReadBehindAChartWhoseValuesAreUnknown(t *testing.T) {
	w := parallel(t)
	program := func(values func(*pulumi.Context) pulumi.Map, name string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			c := must(helmv4.NewChart(ctx, "db", &helmv4.ChartArgs{Chart: str(chart), Namespace: str(w.ns), Values: values(ctx)}))
			getConfigMap(ctx, "live", w.id(name), deps.On(c))
		})
	}
	w.up(program(func(*pulumi.Context) pulumi.Map { return nil }, "db-bare"))
	assert.Contains(t, w.preview(program(func(ctx *pulumi.Context) pulumi.Map {
		return pulumi.Map{"extra": newConfigMap(ctx, "new", str("")).ID()}
	}, "db-extra")).Text, `is deferred: it follows "db"`)
}

func TestMemberThatFailsItsUpdate(t *testing.T) {
	service := func(port int) string {
		return fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata: {name: api}\nspec: {ports: [{port: %d}]}\n", port)
	}
	for name, declare := range map[string]func(*pulumi.Context, int) pulumi.Resource{
		"remote": func(ctx *pulumi.Context, port int) pulumi.Resource { return newConfigGroup(ctx, service(port)) },
		"local": func(ctx *pulumi.Context, port int) pulumi.Resource {
			g := newGroup(ctx, "group")
			must(corev1.NewService(ctx, "api", &corev1.ServiceArgs{
				Metadata: metav1.ObjectMetaArgs{Name: str("api")},
				Spec:     corev1.ServiceSpecArgs{Ports: corev1.ServicePortArray{corev1.ServicePortArgs{Port: pulumi.Int(port)}}},
			}, pulumi.Parent(g)))
			return g
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			program := func(port int) cli.Program {
				return inline(func(ctx *pulumi.Context) {
					must(read.Get(ctx, corev1.GetService, "live", w.id("api"), deps.On(declare(ctx, port))))
				})
			}
			w.up(program(80))
			// The engine does not tell of an update that failed halfway inside a remote component.
			if r := w.fails(w.tryUp(program(100_000), "--continue-on-error"), "Invalid value"); name == "local" {
				assert.Regexp(t, `read "live" .* has failed under --continue-on-error`, r.Text)
			}
			w.up(program(81))
		})
	}
}

func TestAnEdgeToANewGroupNeedsNoCheckpoint(t *testing.T) {
	w := parallel(t)
	w.Env = append(w.Env, "PULUMI_EXPERIMENTAL=true", "PULUMI_SKIP_CHECKPOINTS=true")
	w.up(inline(func(ctx *pulumi.Context) {
		getConfigMap(ctx, "live", w.id("made"), deps.On(newConfigGroup(ctx, configMapText("made", "v"))))
	}))
	assert.Equal(t, []string{"group"}, w.Edges("live"))
}
