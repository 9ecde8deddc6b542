package kubernetes

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Proxy stands before the API server, to count the library's own requests and to spoil some.
type Proxy struct {
	*httptest.Server
	// Requests counts all so far, and Watches those that are open.
	Requests, Watches atomic.Int64
}

// Fault may answer a request itself, and then returns true.
type Fault func(http.ResponseWriter, *http.Request) bool

// IsOurs tells the library's requests from the provider's.
func IsOurs(r *http.Request) bool { return r.UserAgent() == "readafter" }

// IsWatch reports whether r starts a watch.
func IsWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

// Proxy starts a proxy, and points config at it. The fault may be nil.
func (s *Server) Proxy(config *clientcmdapi.Config, fault Fault) (*Proxy, error) {
	target, err := url.Parse(s.rest().Host)
	if err != nil {
		return nil, err
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.FlushInterval, forward.ErrorLog = -1, log.New(io.Discard, "", 0)
	if forward.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(s.rest())); err != nil {
		return nil, err
	}
	p := &Proxy{}
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if IsOurs(r) {
			p.Requests.Add(1)
		}
		if fault != nil && fault(w, r) {
			return
		}
		if IsOurs(r) && IsWatch(r) {
			p.Watches.Add(1)
			defer p.Watches.Add(-1)
		}
		forward.ServeHTTP(w, r)
	}))
	p.EnableHTTP2, p.Config.ErrorLog = true, forward.ErrorLog
	p.StartTLS()
	config.Clusters[Name] = &clientcmdapi.Cluster{Server: p.URL, CertificateAuthorityData: CA(p.Server)}
	return p, nil
}

// CA returns the certificate of a test server, as PEM.
func CA(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}
