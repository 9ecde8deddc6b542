package cluster

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// released is the program that deployed the stored state. For a new feature, add a program and a state beside it.
func released(ctx *pulumi.Context) {
	on := newProvider(ctx, "cluster", k8s.ProviderArgs{Kubeconfig: kube.Ambient(), Namespace: str("released")})
	source := must(corev1.NewSecret(ctx, "source", &corev1.SecretArgs{
		Metadata: metav1.ObjectMetaArgs{Name: str("db")}, StringData: pulumi.StringMap{"password": str(secret)},
	}, on))
	live := must(read.Get(ctx, corev1.GetSecret, "live", kube.ID(source), on,
		kube.Until("jsonpath={.data.password}"), kube.FailIf(source, "delete")))
	widget := getCustom(ctx, widgets, "widget", kube.Sibling(source, "%s-widget"), on)
	must(corev1.NewSecret(ctx, "consumer", &corev1.SecretArgs{
		Metadata: metav1.ObjectMetaArgs{Name: str("consumer")},
		StringData: pulumi.StringMap{
			"password": kube.SecretValue(live.Data, "password"),
			"size":     output.To[pulumi.StringOutput](output.Field[string](widget, "spec.size")),
		},
	}, on))
}

func TestReleasedStateHasNoChanges(t *testing.T) {
	w := newWorld(t)
	t.Setenv("KUBECONFIG", w.kubeconfig)
	w.apply(namespaces, object{"name": "released"}, nil)
	w.serve(widgets)
	w.applyIn("released", widgets, object{"name": "db-widget"}, object{"spec": object{"size": "large"}})
	program := inline(released)
	w.up(program) // This fills the cluster.

	var state apitype.UntypedDeployment
	require.NoError(t, json.Unmarshal([]byte(w.ok(w.Run(nil, "stack", "export")).Text), &state))
	state.Deployment = golden.Stack(t, "kubernetes", state.Deployment)
	file := filepath.Join(w.Dir, "released.json")
	require.NoError(t, os.WriteFile(file, must(json.Marshal(state)), 0o600))
	w.ok(w.Run(nil, "stack", "import", "--file", file))

	want := golden.Graph(w.Resources())
	w.clean(program)
	assert.Empty(t, w.up(program).Summary())
	assert.Equal(t, want, golden.Graph(w.Resources()))
	w.destroy()
}
