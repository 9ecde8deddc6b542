package cluster

import (
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	helmv4 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v4"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// A Helm value changes one ConfigMap in place. The manual's table of needless deferrals is this test's.
func TestTrackedBehindAHelmValue(t *testing.T) {
	w := parallel(t).withHelm()
	program := func(team string) cli.Program {
		return cli.Inline(read.Tracked(func(ctx *pulumi.Context) error {
			values := pulumi.Map{"team": str(team)}
			app := must(helmv4.NewChart(ctx, "app", &helmv4.ChartArgs{Chart: str(chart), Namespace: str(w.ns), Values: values}))
			db := must(helmv3.NewRelease(ctx, "db", &helmv3.ReleaseArgs{Chart: str(chart), Namespace: str(w.ns), Values: values}))
			secret := func(name string, id pulumi.Input, opts ...pulumi.ResourceOption) {
				ctx.Export(name, must(read.Get(ctx, corev1.GetSecret, name, id, opts...)).Type)
			}
			ctx.Export("changed", getConfigMap(ctx, "changed", w.id("app-bare"), deps.On(app)).Metadata.Annotations().MapIndex(str("team")))
			secret("chart", w.id("app-auth"), deps.On(app))
			secret("child", output.Bind(kube.Child[*corev1.Secret](app, w.ns, "app-auth"), func(s *corev1.Secret) pulumi.StringOutput { return kube.ID(s) }))
			secret("release", kube.Sibling(db, "%s-auth"))
			ctx.Export("under", valueOf(getConfigMap(ctx, "under", w.id("app-spelled"), pulumi.Parent(newGroup(ctx, "user", deps.On(app))))))
			return nil
		}))
	}
	assert.Contains(t, w.preview(program("old")).Text, `it is not there yet, and its parent follows "app"`)
	w.up(program("old"))
	assert.NotContains(t, w.clean(program("old")).Text, "cannot see")
	assert.Equal(t, object{"changed": cli.Unknown, "chart": cli.Unknown, "child": "Opaque", "release": cli.Unknown, "under": "spelled"},
		w.preview(program("new")).Outputs())
	assert.Equal(t, "new", w.up(program("new")).Outputs()["changed"])
	w.clean(program("new"))
	assert.NotContains(t, w.State(), "resourceHooks")
}
