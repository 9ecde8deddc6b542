package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/readafter/readafter/internal/e2e/process"
)

// kubectl runs it as Admin.
func (s *Server) kubectl(args ...string) error {
	cmd := exec.CommandContext(context.Background(), "kubectl", append([]string{"--kubeconfig=kubeconfig", "--cache-dir=kubectl"}, args...)...)
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl %s: %w: %s", args, err, out)
	}
	return nil
}

// installCRDs applies those that lie in a folder beside a controller's program, once.
func (s *Server) installCRDs(program string) error {
	_, err := s.installed.Get(program, func() (struct{}, error) {
		path, err := exec.LookPath(program)
		if err == nil {
			err = s.kubectl("apply", "--server-side", "-f", path+".crds")
		}
		if err == nil {
			err = s.kubectl("wait", "--for=condition=Established", "-f", path+".crds")
		}
		return struct{}{}, err
	})
	return err
}

// StartCertManager starts cert-manager for all namespaces. The caller must stop it.
func (s *Server) StartCertManager() (*process.Process, error) {
	if err := s.installCRDs("cert-manager"); err != nil {
		return nil, err
	}
	return process.Start(s.dir, exec.CommandContext(context.Background(), "cert-manager", "kubeconfig"))
}

// asPod makes a Pod's credentials appear where client-go looks for them, in a mount namespace of the command's own.
const asPod = `mount -t tmpfs tmpfs /var/run && to=/var/run/secrets/kubernetes.io/serviceaccount && mkdir -p $to && cp token ca.crt $to && exec "$@"`

// StartSealedSecrets starts the Sealed Secrets controller for a namespace, where it also keeps its key, and for any more.
// It logs to dir. The caller must stop it.
func (s *Server) StartSealedSecrets(dir, namespace string, more ...string) (*process.Process, error) {
	err := errors.Join(s.installCRDs("sealed-secrets"),
		os.WriteFile(filepath.Join(dir, "token"), []byte(s.Token(Admin)), 0o600), os.WriteFile(filepath.Join(dir, "ca.crt"), s.ca, 0o600))
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(context.Background(), "unshare", "--map-root-user", "--mount", "sh", "-c", asPod, "sh",
		"sealed-secrets", "--all-namespaces=false", "--key-size=2048", "--listen-addr=127.0.0.1:0", "--listen-metrics-addr=127.0.0.1:0",
		"--additional-namespaces="+strings.Join(more, ","))
	cmd.Env = append(os.Environ(), "KUBERNETES_SERVICE_HOST=127.0.0.1", "KUBERNETES_SERVICE_PORT="+s.port, "POD_NAMESPACE="+namespace)
	return process.Start(dir, cmd)
}
