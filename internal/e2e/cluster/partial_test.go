package cluster

import (
	"fmt"
	"path/filepath"
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/providers"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func TestManagedObjectThatBecomesADeferredRead(t *testing.T) {
	w := parallel(t)
	w.up(inline(func(ctx *pulumi.Context) {
		must(corev1.NewConfigMap(ctx, "kept", &corev1.ConfigMapArgs{Metadata: metav1.ObjectMetaArgs{Name: str("kept")}}))
	}))
	program := inline(func(ctx *pulumi.Context) {
		getConfigMap(ctx, "kept", w.id("kept"), deps.On(newConfigMap(ctx, "new", str(""))))
	})
	r := w.preview(program)
	assert.Contains(t, r.Text, "is deferred")
	assert.Equal(t, []string{"create new"}, r.Changes())
	assert.Equal(t, r.Summary(), w.up(program).Summary())
}

func TestSavedPlanAppliesAfterADeferredFind(t *testing.T) {
	w := parallel(t)
	w.Env = append(w.Env, "PULUMI_EXPERIMENTAL=true")
	program := inline(func(ctx *pulumi.Context) {
		source := newConfigMap(ctx, "source", str("v"))
		newConfigMap(ctx, "present", providers.ReaderOf(corev1.GetConfigMap, valueOf).Find(ctx, kube.ID(source)))
		newConfigMap(ctx, "absent", output.To[pulumi.StringOutput](output.Apply(read.Find(ctx, corev1.GetConfigMap, "never", kube.Sibling(source, "never")),
			func(m *corev1.ConfigMap) (string, error) { return fmt.Sprint(m == nil), nil })))
	})
	plan := filepath.Join(w.Dir, "plan.json")
	w.preview(program, "--save-plan", plan)
	w.up(program, "--plan", plan)
	assert.Equal(t, []string{"v", "true"}, []string{w.data("present", "value"), w.data("absent", "value")})
	w.clean(program)
}

func TestRefreshAndDestroyThatRunTheProgram(t *testing.T) {
	w := parallel(t)
	old := func(ctx *pulumi.Context) { getConfigMap(ctx, "live", kube.ID(newConfigMap(ctx, "source", str("v")))) }
	program := inline(func(ctx *pulumi.Context) {
		old(ctx)
		newConfigMap(ctx, "consumer", valueOf(getConfigMap(ctx, "late", kube.Sibling(newConfigMap(ctx, "new", str("")), "late"), kube.Until("create"))))
	})
	w.up(inline(old))
	for _, command := range []string{"refresh", "destroy"} {
		w.ok(w.Run(program, command, "--run-program", "--yes", "--skip-preview"))
	}
	assert.Empty(t, w.names(configMaps))
}
