// Package aws runs moto, an emulator of AWS, on loopback. It also has the parts of an SDK that
// the tests need for Terraform's real AWS provider, which runs on Pulumi's Terraform bridge.
package aws

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"time"

	"github.com/readafter/readafter/internal/e2e/process"
)

// Server is a running emulator.
type Server struct {
	url     *url.URL
	process *process.Process
}

// Start starts an emulator that logs to dir.
func Start(dir string) (*Server, error) {
	ports, err := process.FreePorts(1)
	if err != nil {
		return nil, err
	}
	s := &Server{url: &url.URL{Scheme: "http", Host: "127.0.0.1:" + ports[0]}}
	if s.process, err = process.Start(dir, exec.CommandContext(context.Background(), "moto_server", "-H", "127.0.0.1", "-p", ports[0])); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline) && !s.process.HasExited(); time.Sleep(100 * time.Millisecond) {
		if conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", s.url.Host); err == nil {
			return s, conn.Close()
		}
	}
	s.Stop()
	return nil, fmt.Errorf("moto did not start; its log ends:\n%s", s.process.LogTail())
}

// Stop ends what Start started.
func (s *Server) Stop() { s.process.Stop(os.Kill) }

// Endpoint returns a proxy before the emulator, which the caller must close. fault sees each
// request, and returns true if it has answered that itself. It may be nil.
func (s *Server) Endpoint(fault func(http.ResponseWriter, *http.Request) bool) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault == nil || !fault(w, r) {
			s.Forward(w, r)
		}
	}))
}

// Forward has the emulator answer a request.
func (s *Server) Forward(w http.ResponseWriter, r *http.Request) {
	httputil.NewSingleHostReverseProxy(s.url).ServeHTTP(w, r)
}

// Env returns the environment in which the provider reaches nothing but endpoint.
func Env(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_EC2_METADATA_DISABLED=true", "CHECKPOINT_DISABLE=1",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_SESSION_TOKEN=", "AWS_PROFILE=",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Region is that of Settings.
const Region = "us-east-1"

// Settings are the provider's. With a single retry, a fault reaches the library.
func Settings() map[string]string {
	return map[string]string{
		"region": Region, "maxRetries": "1", "s3UsePathStyle": "true",
		"skipMetadataApiCheck": "true", "skipCredentialsValidation": "true", "skipRequestingAccountId": "true",
	}
}
