// Package kubernetes runs a real control plane on loopback: etcd, the API server, the controller manager and some operators.
package kubernetes

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/readafter/readafter/internal/e2e/process"
	"github.com/readafter/readafter/internal/memo"
)

// The users. Only Admin has permissions until a test grants some.
const (
	Admin  = "admin"
	Tenant = "tenant"
)

// Server is a running control plane.
type Server struct {
	// Client acts as Admin.
	Client dynamic.Interface

	dir, etcd, port string
	ca              []byte
	// salt makes tokens that other users of this machine cannot guess.
	salt      string
	processes map[string]*process.Process
	installed memo.Map[string, struct{}]
}

// Start starts a control plane that keeps its files in dir.
func Start(dir string) (*Server, error) {
	s := &Server{dir: dir, salt: rand.Text(), processes: map[string]*process.Process{}}
	if err := s.start(); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) start() error {
	ports, err := process.FreePorts(3)
	if err != nil {
		return err
	}
	s.etcd, s.port = "http://127.0.0.1:"+ports[0], ports[1]
	peer := "http://127.0.0.1:" + ports[2]
	if err := s.writeCredentials(); err != nil {
		return err
	}
	if s.Client, err = dynamic.NewForConfig(s.rest()); err != nil {
		return err
	}
	err = s.run("etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--listen-client-urls="+s.etcd, "--advertise-client-urls="+s.etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	if err == nil {
		err = s.startAPIServer()
	}
	if err != nil {
		return err
	}
	// Without the first two controllers a destroy hangs. There is no kubelet, so a test sets the status of Pods.
	return s.run("kube-controller-manager", "--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0",
		"--controllers=garbagecollector,namespace,ttl-after-finished,serviceaccount,serviceaccount-token,job,deployment,replicaset",
		"--service-account-private-key-file=accounts.key", "--root-ca-file=server.crt")
}

func (s *Server) writeCredentials() error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	s.ca = certificate
	accounts, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	tokens := fmt.Sprintf("%s,%s,1,system:masters\n%s,%s,2\n", s.Token(Admin), Admin, s.Token(Tenant), Tenant)
	errs := []error{clientcmd.WriteToFile(*s.Kubeconfig(Admin, ""), filepath.Join(s.dir, "kubeconfig"))}
	for name, data := range map[string][]byte{
		"server.crt": certificate, "server.key": key, "accounts.key": accounts, "tokens.csv": []byte(tokens),
	} {
		errs = append(errs, os.WriteFile(filepath.Join(s.dir, name), data, 0o600))
	}
	return errors.Join(errs...)
}

func (s *Server) startAPIServer() error {
	err := s.run("kube-apiserver", "--etcd-servers="+s.etcd, "--bind-address=127.0.0.1", "--secure-port="+s.port,
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file=server.crt", "--tls-private-key-file=server.key", "--token-auth-file=tokens.csv",
		"--authorization-mode=RBAC", "--service-account-issuer=https://127.0.0.1",
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key")
	if err != nil {
		return err
	}
	client, err := discovery.NewDiscoveryClientForConfig(s.rest())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for client.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() != nil {
		for name, p := range s.processes {
			if p.HasExited() {
				return fmt.Errorf("%s exited; its log ends:\n%s", name, p.LogTail())
			}
		}
		if time.Sleep(200 * time.Millisecond); ctx.Err() != nil {
			return fmt.Errorf("the API server did not become ready; its log ends:\n%s", s.processes["kube-apiserver"].LogTail())
		}
	}
	return nil
}

func (s *Server) run(name string, args ...string) error {
	p, err := process.Start(s.dir, exec.CommandContext(context.Background(), name, args...))
	if err == nil {
		s.processes[name] = p
	}
	return err
}

func (s *Server) kill(name string) {
	s.processes[name].Stop(os.Kill)
	delete(s.processes, name)
}

// Restart kills the API server and, once whileDown has ended, starts it again on the same port.
func (s *Server) Restart(whileDown func()) (err error) {
	s.kill("kube-apiserver")
	defer func() { err = s.startAPIServer() }() // Later tests need it even if whileDown fails this one.
	whileDown()
	return nil
}

// Stop ends what Start started.
func (s *Server) Stop() {
	for name := range s.processes {
		s.kill(name)
	}
}

// Token is a user's bearer token.
func (s *Server) Token(user string) string { return user + "-" + s.salt }

func (s *Server) rest() *rest.Config {
	return &rest.Config{
		Host: "https://127.0.0.1:" + s.port, BearerToken: s.Token(Admin), QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: s.ca},
	}
}

// Name is that of the one cluster, context and user in a [Server.Kubeconfig].
const Name = "test"

// Kubeconfig reaches the server as user, in a namespace.
func (s *Server) Kubeconfig(user, namespace string) *clientcmdapi.Config {
	return &clientcmdapi.Config{
		CurrentContext: Name,
		Clusters:       map[string]*clientcmdapi.Cluster{Name: {Server: s.rest().Host, CertificateAuthorityData: s.ca}},
		Contexts:       map[string]*clientcmdapi.Context{Name: {Cluster: Name, AuthInfo: Name, Namespace: namespace}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{Name: {Token: s.Token(user)}},
	}
}
