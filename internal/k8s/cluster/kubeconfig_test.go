package cluster_test

import (
	"encoding/binary"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/k8s/cluster"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read/kube"
)

const kubeconfigText = `apiVersion: v1
kind: Config
current-context: one
clusters:
- {name: one, cluster: {server: "https://127.0.0.1:1", certificate-authority: certs/ca.pem}}
- {name: two, cluster: {server: "https://127.0.0.1:2"}}
contexts:
- {name: one, context: {cluster: one, user: me}}
- {name: two, context: {cluster: two, user: me}}
users:
- name: me
  user:
    tokenFile: certs/token
`

// home makes a home directory with the given kubeconfig at ~/config, and returns that file's path.
func home(t *testing.T, contents string) string {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "certs"), 0o700))
	for name, text := range map[string]string{"config": contents, "certs/ca.pem": "the CA", "certs/token": "hush\n"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return filepath.Join(dir, "config")
}

func load(t *testing.T, path string) string {
	in, err := kube.Kubeconfig(path)
	require.NoError(t, err)
	r, err := output.From[*string](in).Await(t.Context())
	require.NoError(t, err)
	require.True(t, r.Secret)
	return *r.Value
}

func TestKubeconfigIsSelfContained(t *testing.T) {
	dir := filepath.Dir(home(t, kubeconfigText))
	contents := load(t, "~/config")
	assert.NotContains(t, contents, dir)
	config, err := clientcmd.Load([]byte(contents))
	require.NoError(t, err)
	assert.Equal(t, "the CA", string(config.Clusters["one"].CertificateAuthorityData))
	assert.Equal(t, "hush", config.AuthInfos["me"].Token)
}

func TestKubeconfigAsEditorsSaveIt(t *testing.T) {
	want := load(t, home(t, kubeconfigText))
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + kubeconfigText)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	for _, text := range []string{
		"\ufeff" + kubeconfigText, strings.ReplaceAll(kubeconfigText, "\n", "\r\n"), strings.TrimSpace(kubeconfigText), string(wide),
	} {
		assert.Equal(t, want, load(t, home(t, text)))
	}
}

func TestKubeconfigErrorsNameThePathAndNoContents(t *testing.T) {
	replace := func(with string) string { return strings.Replace(kubeconfigText, "tokenFile: certs/token", with, 1) }
	for contents, want := range map[string]string{
		"":                                    "it has no clusters",
		"hush":                                "not a valid kubeconfig",
		replace("token: [hush"):               "line 13",
		replace("token: *hush"):               "not a valid kubeconfig",
		replace("token: !!int hush"):          "not a valid kubeconfig",
		replace("token: {hush: hush}"):        "cannot unmarshal",
		replace("client-key-data: hush!"):     "illegal base64",
		replace("token: hush\n- name: me"):    "duplicate name",
		replace("client-key: missing.pem"):    "missing.pem",
		replace(`client-key: "--\nhush\n--"`): "looks like data",
		"kind: hush\napiVersion: v1":          "its apiVersion is not v1, or its kind is not Config",
		"kind: Config\napiVersion: V1":        "its apiVersion is not v1, or its kind is not Config",
	} {
		path := home(t, contents)
		in, err := kube.Kubeconfig(path)
		require.ErrorContains(t, err, path, contents)
		require.ErrorContains(t, err, want, contents)
		assert.NotContains(t, err.Error(), "hush")
		_, dropped := output.From[*string](in).Await(t.Context())
		require.ErrorIs(t, dropped, err)
	}
	for path, want := range map[string]string{
		"~/absent": "no such file", "~": "not a regular file", "": "pass the file's path", "token: hush\n": "pass the file's path",
	} {
		_, err := kube.Kubeconfig(path)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hush")
	}
}

func TestRestConfigFollowsTheProvidersSettings(t *testing.T) {
	contents := load(t, home(t, kubeconfigText))
	t.Setenv("KUBECONFIG", home(t, strings.ReplaceAll(contents, "127.0.0.1:1", "127.0.0.1:3")))
	// To the provider, ~ is the account's home and not $HOME.
	account, err := user.Current()
	require.NoError(t, err)
	fromHome, err := filepath.Rel(account.HomeDir, home(t, contents))
	require.NoError(t, err)
	for want, settings := range map[string][]map[string]string{
		"https://127.0.0.1:1": {{"kubeconfig": contents}, {"kubeconfig": "~/" + fromHome}},
		"https://127.0.0.1:2": {{"kubeconfig": contents, "context": "two"}, {"kubeconfig": contents, "cluster": "two"}, {"context": "two"}},
		"https://127.0.0.1:3": {{}},
	} {
		for _, s := range settings {
			config, err := cluster.ConfigOf(engine.Config{Get: func(key string) string { return s[key] }})
			require.NoError(t, err)
			assert.Equal(t, want, config.Host)
		}
	}
}

func TestKubeconfigNeedsOnlyTheFilesOfItsCurrentContext(t *testing.T) {
	text := kubeconfigText + "- {name: old, user: {client-certificate: gone.pem, client-key: gone.key}}\n"
	config, err := clientcmd.Load([]byte(load(t, home(t, text))))
	require.NoError(t, err)
	require.NoError(t, clientcmd.ConfirmUsable(*config, "one"))
	config.Contexts["two"].AuthInfo = "old"
	require.ErrorContains(t, clientcmd.ConfirmUsable(*config, "two"), "gone.pem", "it must not turn anonymous")
}
