package cluster

import (
	"encoding/base64"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"

	"github.com/readafter/readafter/internal/e2e/process"
)

var (
	sealedSecrets = kind{"bitnami.com/v1alpha1", "SealedSecret", false}
	issuers       = kind{"cert-manager.io/v1", "Issuer", false}
	certificates  = kind{"cert-manager.io/v1", "Certificate", false}
	pods          = kind{"v1", "Pod", false}
)

var certManager = onDemand(func() (*process.Process, error) { return server.StartCertManager() },
	func(p *process.Process) { p.Stop(os.Kill) }, "cert-manager", "kubectl")

func (w *world) withCertManager() *world {
	certManager(w.t)
	return w
}

// sealer is the real Sealed Secrets controller of one world.
type sealer struct {
	*world
	process *process.Process
	// certificate is the path of its public key.
	certificate string
}

func (w *world) withSealedSecrets() *sealer {
	need(w.t, "sealed-secrets", "kubeseal", "kubectl", "unshare")
	s := &sealer{world: w, certificate: filepath.Join(w.Dir, "sealing.crt")}
	s.start()
	w.t.Cleanup(s.stop)
	w.eventually("the controller made its key", func() bool { return len(w.list(secrets)) > 0 })
	writeFile(w.t, s.certificate, []byte(secretValue(w.list(secrets)[0], "tls.crt")))
	return s
}

func (s *sealer) start() { s.process = must(server.StartSealedSecrets(s.Dir, s.ns)) }
func (s *sealer) stop()  { s.process.Stop(os.Kill) }

// seal encrypts a value for the SealedSecret "dev-tls".
func (s *sealer) seal(value string) string { return s.sealWith(s.certificate, value) }

// sealWrongly is seal with a key that the controller does not have.
func (s *sealer) sealWrongly(value string) string {
	chain, _, err := cert.GenerateSelfSignedCertKey("other", nil, nil)
	require.NoError(s.t, err)
	leaf, _ := pem.Decode(chain)
	path := filepath.Join(s.Dir, "other.crt")
	writeFile(s.t, path, pem.EncodeToMemory(leaf))
	return s.sealWith(path, value)
}

func (s *sealer) sealWith(certificate, value string) string {
	cmd := exec.CommandContext(s.t.Context(), "kubeseal", "--raw", "--cert", certificate, "--namespace", s.ns, "--name", "dev-tls")
	cmd.Stdin = strings.NewReader(value)
	return string(must(cmd.Output()))
}

// configure gives examples/sealedsecret its encrypted value.
func (s *sealer) configure(sealed string) { s.ok(s.Run(nil, "config", "set", "sealed", sealed)) }

func secretValue(obj unstructured.Unstructured, key string) string {
	encoded, _, _ := unstructured.NestedString(obj.Object, "data", key)
	return string(must(base64.StdEncoding.DecodeString(encoded)))
}

// playKubelet waits for a Pod that has no status of ours yet, and gives it one. It returns the Pod's name.
func (w *world) playKubelet(status object) (name string) {
	w.t.Helper()
	w.eventually("a controller made a Pod", func() bool {
		for _, pod := range w.list(pods) {
			if _, started, _ := unstructured.NestedString(pod.Object, "status", "startTime"); !started && pod.GetDeletionTimestamp() == nil {
				name = pod.GetName()
			}
		}
		return name != ""
	})
	status["startTime"] = "2020-01-01T00:00:00Z"
	w.setStatus(pods, name, status)
	return name
}

func runningPod() object {
	return object{"phase": "Running", "podIP": "10.0.0.1", "conditions": []any{object{"type": "Ready", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}}}
}

// withHelm keeps Helm's files in the world's folder.
func (w *world) withHelm() *world {
	w.Env = append(w.Env, "HELM_CACHE_HOME="+w.Dir, "HELM_CONFIG_HOME="+w.Dir, "HELM_DATA_HOME="+w.Dir)
	return w
}
