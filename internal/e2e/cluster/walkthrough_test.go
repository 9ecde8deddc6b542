package cluster

import (
	"path/filepath"
	"strings"
	"testing"

	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/read/readvet"
)

func ingressChart() string { return filepath.Join(golden.Root(), "examples", "helm", "chart") }

func (w *world) newIngress(ctx *pulumi.Context, version string) *helmv3.Release {
	return must(helmv3.NewRelease(ctx, "ingress", &helmv3.ReleaseArgs{
		Chart: str(ingressChart()), Namespace: str(w.ns), SkipAwait: pulumi.Bool(true), Values: pulumi.Map{"version": str(version)},
	}))
}

func (w *world) giveAddress(ip string) {
	w.setStatus(services, w.names(services)[0], object{"loadBalancer": object{"ingress": []any{object{"ip": ip}}}})
}

func TestCoreAddressBehindAHelmRelease(t *testing.T) {
	w := parallel(t, map[string]string{"app:chart": ingressChart()}).withHelm()
	program := example(t, "helm")
	assert.Contains(t, w.preview(program).Text, `is deferred: it follows "ingress"`)
	up := w.waiting(program)
	w.giveAddress("192.0.2.7")
	w.ok(up.Wait())
	assert.Equal(t, "https://192.0.2.7", w.data("settings", "url"))
	assert.Equal(t, []string{"ingress"}, w.Edges("live"))
	w.clean(program)
}

// These are the README's and the analyzer's claims about a getter in ApplyT on a release's Status.
func TestAStockReadOnAReleasesStatus(t *testing.T) {
	w := parallel(t).withHelm()
	program := func(version string) cli.Program {
		return inline(func(ctx *pulumi.Context) { manual.StockAddress(ctx, w.newIngress(ctx, version)) })
	}
	w.preview(program("1"))
	assert.Empty(t, w.up(program("1")).Outputs()["address"])
	assert.Empty(t, w.Edges("live"))
	assert.Contains(t, w.preview(program("1")).Text, "Service live")
	assert.NotContains(t, w.preview(program("2")).Text, "Service live")
}

func TestTheWalkthrough(t *testing.T) {
	w := parallel(t).withHelm()
	program := func(read func(*pulumi.Context, *helmv3.Release) error) cli.Program {
		return cli.Inline(func(ctx *pulumi.Context) error { return read(ctx, w.newIngress(ctx, "1")) })
	}
	w.fails(w.tryPreview(program(manual.EarlyRead)), "does not exist")
	assert.Contains(t, w.preview(program(manual.RewrittenRead)).Text, `is deferred: it follows "ingress"`)
	assert.Regexp(t, `^10\.`, w.up(program(manual.RewrittenRead)).Outputs()["ip"])
	w.clean(program(manual.RewrittenRead))
}

// silent takes the complaints of analysistest, which wants a comment for each finding.
type silent struct{}

func (silent) Errorf(string, ...any) {}

func TestTheWalkthroughShowsTheAnalyzersOwnFix(t *testing.T) {
	t.Parallel()
	var written []string
	for _, result := range analysistest.Run(silent{}, "..", readvet.Analyzer, "./manual") {
		for _, d := range result.Action.Diagnostics {
			for _, fix := range d.SuggestedFixes {
				for _, edit := range fix.TextEdits {
					written = append(written, string(edit.NewText))
				}
			}
		}
	}
	assert.Contains(t, strings.Join(written, ""),
		`live, err := read.Get(ctx, corev1.GetService, "live",`+"\n"+
			`pulumi.Sprintf("%s/%s-controller", release.Namespace.Elem(), release.Name.Elem()))`)
}
