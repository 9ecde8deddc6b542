package cluster

import (
	"testing"

	helmv4 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v4"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/read"
)

func TestTrackedDefersAMissUnderWhatFollowsAChart(t *testing.T) {
	w := parallel(t).withHelm()
	program := cli.Inline(read.Tracked(func(ctx *pulumi.Context) error {
		app := must(helmv4.NewChart(ctx, "app", &helmv4.ChartArgs{Chart: str(chart), Namespace: str(w.ns)}))
		ctx.Export("under", valueOf(getConfigMap(ctx, "under", w.id("app-spelled"), pulumi.Parent(newGroup(ctx, "user", deps.On(app))))))
		return nil
	}))
	assert.Contains(t, w.preview(program).Text, `it is not there yet, and its parent follows "app"`)
	assert.Equal(t, "spelled", w.up(program).Outputs()["under"])
	assert.NotContains(t, w.clean(program).Text, "cannot see")
	assert.NotContains(t, w.State(), "resourceHooks")
}
