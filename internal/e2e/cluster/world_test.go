package cluster

import (
	"crypto/rand"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
)

const secret = "hunter2-s3cr3t"

// world is a stack with a namespace of its own. Its default provider reads the file at kubeconfig.
type world struct {
	*cli.Stack
	t              testing.TB
	ns, kubeconfig string
}

func newWorld(t testing.TB, config ...map[string]string) *world {
	dir := t.TempDir()
	w := &world{t: t, ns: "t-" + strings.ToLower(rand.Text()[:8]), kubeconfig: filepath.Join(dir, "kubeconfig")}
	settings := map[string]string{"kubernetes:kubeconfig": w.kubeconfig, "app:kubeconfig": w.kubeconfig}
	for _, c := range config {
		maps.Copy(settings, c)
	}
	w.use(w.as(kubernetes.Admin))
	w.apply(namespaces, object{"name": w.ns}, nil)
	w.Stack = must(cli.New(dir, settings))
	t.Cleanup(w.KillLeftovers) // A test that fails may not wait for its command.
	return w
}

// parallel is newWorld for a test that leaves the API server running.
func parallel(t *testing.T, config ...map[string]string) *world {
	t.Parallel()
	return newWorld(t, config...)
}

func (w *world) as(user string) *clientcmdapi.Config { return server.Kubeconfig(user, w.ns) }

func (w *world) use(config *clientcmdapi.Config) {
	require.NoError(w.t, clientcmd.WriteToFile(*config, w.kubeconfig))
}

// proxy sends the default provider's traffic, and the library's, through a proxy.
func (w *world) proxy(config *clientcmdapi.Config, fault kubernetes.Fault) *kubernetes.Proxy {
	p := must(server.Proxy(config, fault))
	w.t.Cleanup(func() {
		p.CloseClientConnections()
		p.Close()
	})
	w.use(config)
	return p
}

func (w *world) ok(r *cli.Result) *cli.Result {
	w.t.Helper()
	require.NoError(w.t, r.Err, r.Text)
	return r
}

func (w *world) fails(r *cli.Result, texts ...string) *cli.Result {
	w.t.Helper()
	require.Error(w.t, r.Err, r.Text)
	require.False(w.t, r.Hung, r.Text)
	require.NotContains(w.t, r.Text, "integrity")
	require.NotContains(w.t, r.Text+w.State(), secret)
	for _, text := range texts {
		require.Contains(w.t, r.Text, text)
	}
	return r
}

func (w *world) startUp(p cli.Program, flags ...string) cli.Command {
	return w.Start(p, append([]string{"up", "--yes", "--skip-preview"}, flags...)...)
}

func (w *world) tryUp(p cli.Program, flags ...string) *cli.Result {
	return w.startUp(p, flags...).Wait()
}

func (w *world) tryPreview(p cli.Program, flags ...string) *cli.Result {
	return w.Run(p, append([]string{"preview"}, flags...)...)
}

func (w *world) up(p cli.Program, flags ...string) *cli.Result {
	w.t.Helper()
	return w.ok(w.tryUp(p, flags...))
}

func (w *world) preview(p cli.Program, flags ...string) *cli.Result {
	w.t.Helper()
	return w.ok(w.tryPreview(p, flags...))
}

// upByPlan runs an up that must do what its preview showed.
func (w *world) upByPlan(p cli.Program) *cli.Result {
	w.t.Helper()
	w.Env = append(w.Env, "PULUMI_EXPERIMENTAL=true")
	plan := filepath.Join(w.Dir, "plan.json")
	w.preview(p, "--save-plan", plan)
	return w.up(p, "--plan", plan)
}

// clean requires a preview with no changes, no unknowns and no deferral.
func (w *world) clean(p cli.Program) *cli.Result {
	w.t.Helper()
	r := w.preview(p, "--expect-no-changes")
	require.Empty(w.t, r.Summary(), r.Text)
	require.NotContains(w.t, fmt.Sprint(r.Outputs()), cli.Unknown)
	require.NotContains(w.t, r.Text, "deferred")
	return r
}

func (w *world) refresh() *cli.Result { return w.Run(nil, "refresh", "--yes", "--skip-preview") }

func (w *world) destroy() {
	w.t.Helper()
	w.ok(w.Run(nil, "destroy", "--yes", "--skip-preview"))
	require.Empty(w.t, w.Resources())
}

// reveal returns a stack output in plain text.
func (w *world) reveal(name string) string {
	return strings.TrimSpace(w.ok(w.Run(nil, "stack", "output", name, "--show-secrets")).Text)
}

func (w *world) eventually(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		require.True(w.t, time.Now().Before(deadline), "it never happened that %s\n%s", what, w.Screen())
	}
}

// sees waits until the running command has printed text.
func (w *world) sees(text string) {
	w.t.Helper()
	w.eventually("the CLI printed "+text, func() bool { return strings.Contains(w.Screen(), text) })
}

// waiting starts an up, and returns once a read in it waits.
func (w *world) waiting(p cli.Program) cli.Command {
	w.t.Helper()
	up := w.startUp(p)
	w.t.Cleanup(func() { _ = up.Process.Kill() })
	w.sees(": waiting, ")
	return up
}
