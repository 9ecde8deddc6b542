package cluster

import (
	"os"
	"path/filepath"
	"testing"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/read/kube"
)

// withPlugin makes config get its token from a credential plugin, which prints the file at the returned path.
func (w *world) withPlugin(config *clientcmdapi.Config) (setToken func(string)) {
	path := filepath.Join(w.Dir, "credential.json")
	setToken = func(token string) {
		text := `{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"` + token + `"}}`
		require.NoError(w.t, os.WriteFile(path, []byte(text), 0o600))
	}
	setToken(config.AuthInfos[kubernetes.Name].Token)
	config.AuthInfos[kubernetes.Name] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "cat", Args: []string{path}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}}
	return setToken
}

// Assumption: we choose the cluster as the provider does.
func TestUntilReachesTheProvidersCluster(t *testing.T) {
	w := parallel(t, map[string]string{"kubernetes:context": kubernetes.Name})
	w.put("there", "v")
	contents := func(config *clientcmdapi.Config) pulumi.String { return str(string(must(clientcmd.Write(*config)))) }
	plugin := w.as(kubernetes.Admin)
	w.withPlugin(plugin)
	// The file's current context has a cluster that is down.
	dead := w.as(kubernetes.Admin)
	w.proxy(dead, nil).Close()
	both := w.as(kubernetes.Admin)
	both.Clusters["dead"], both.CurrentContext = dead.Clusters[kubernetes.Name], "dead"
	both.Contexts["dead"] = &clientcmdapi.Context{Cluster: "dead", AuthInfo: kubernetes.Name}
	w.use(both)

	test := str(kubernetes.Name)
	providers := map[string]k8s.ProviderArgs{
		"contents": {Kubeconfig: contents(w.as(kubernetes.Admin))},
		"secret":   {Kubeconfig: pulumi.ToSecret(contents(w.as(kubernetes.Admin))).(pulumi.StringOutput)},
		"plugin":   {Kubeconfig: contents(plugin)},
		"context":  {Kubeconfig: str(w.kubeconfig), Context: test},
		"cluster":  {Kubeconfig: contents(both), Cluster: test},
	}
	w.applyIn("default", configMaps, object{"name": w.ns}, object{"data": object{"value": "in default"}})
	w.put(w.ns, "in the provider's namespace")
	got := w.up(inline(func(ctx *pulumi.Context) {
		ctx.Export("default", valueOf(getConfigMap(ctx, "by-default", w.id("there"), kube.Until("create"))))
		for name, args := range providers {
			ctx.Export(name, valueOf(getConfigMap(ctx, "by-"+name, w.id("there"), newProvider(ctx, name, args), kube.Until("create"))))
		}
		// The provider's namespace places new objects, and so reaches the wait through kube.ID. Its reads ignore it.
		namespaced := newProvider(ctx, "namespaced", k8s.ProviderArgs{Kubeconfig: contents(both), Context: test, Namespace: str(w.ns)})
		ctx.Export("made", valueOf(getConfigMap(ctx, "live", kube.ID(newConfigMap(ctx, "made", str("v"), namespaced)), namespaced, kube.Until("create"))))
		ctx.Export("bare", valueOf(getConfigMap(ctx, "bare", str(w.ns), namespaced, kube.Until("jsonpath={.data.value}=in default"))))
	})).Outputs()
	assert.Equal(t, object{
		"default": "v", "contents": "v", "secret": "v", "plugin": "v", "context": "v", "cluster": "v", "made": "v", "bare": "in default",
	}, got)
}

func withKubeconfig(kubeconfig pulumi.StringPtrInput) cli.Program {
	return inline(func(ctx *pulumi.Context) {
		on := newProvider(ctx, "cluster", k8s.ProviderArgs{Kubeconfig: kubeconfig})
		getConfigMap(ctx, "live", kube.ID(newConfigMap(ctx, "made", str("v"), on)), on, kube.Until("create"))
	})
}

func TestAmbientRefreshesOnAnotherMachine(t *testing.T) {
	ambient, control := newWorld(t), newWorld(t)
	for w, kubeconfig := range map[*world]pulumi.StringPtrInput{ambient: kube.Ambient(), control: nil} {
		t.Setenv("KUBECONFIG", w.kubeconfig)
		w.up(withKubeconfig(kubeconfig))
		elsewhere := filepath.Join(t.TempDir(), "config")
		require.NoError(t, os.Rename(w.kubeconfig, elsewhere))
		t.Setenv("KUBECONFIG", elsewhere)
		if w == control {
			assert.Contains(t, w.State(), w.kubeconfig)
			w.fails(w.refresh(), "unreachable")
			continue
		}
		assert.NotContains(t, w.State(), w.kubeconfig)
		w.ok(w.refresh())
		w.clean(withKubeconfig(kubeconfig))
	}
}

func TestKubeconfigRefreshesWithNoFile(t *testing.T) {
	w := parallel(t)
	dir := t.TempDir()
	config := w.as(kubernetes.Admin)
	cluster := config.Clusters[kubernetes.Name]
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ca.pem"), cluster.CertificateAuthorityData, 0o600))
	cluster.CertificateAuthority, cluster.CertificateAuthorityData = "ca.pem", nil
	require.NoError(t, clientcmd.WriteToFile(*config, filepath.Join(dir, "config")))

	w.up(withKubeconfig(must(kube.Kubeconfig(filepath.Join(dir, "config")))))
	assert.NotContains(t, w.State(), server.Token(kubernetes.Admin))
	require.NoError(t, os.RemoveAll(dir))
	require.NoError(t, os.Remove(w.kubeconfig))
	w.ok(w.refresh())
	w.destroy()
}
