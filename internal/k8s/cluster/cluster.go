// Package cluster is the library's own connection to the cluster of a Kubernetes provider. It chooses the cluster as the
// provider does, proves that it has reached the same one, and gets, lists and watches objects there.
//
// It does not judge an object. Its callers pass a [Judgement], which it asks again whenever the object changes.
package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // The provider takes such a kubeconfig.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/memo"
)

// requestTimeout is a little more than an API server gives a request by default. So a request
// that we give up on was never going to be answered, as on a connection that has died in silence.
const requestTimeout = 65 * time.Second

// The budget of requests that all the waits on one provider share, in requests a second.
const (
	requestRate  = 100
	topRate      = 300 // Any faster, and requests pile up, and each takes a connection of its own.
	requestBurst = 200
)

// Run is all that a connection takes from the Pulumi run that it serves.
type Run struct {
	// Engine has the context that ends with the run, and so closes the connection.
	Engine *engine.Engine
	// AskFor has a provider check whether an object of the type token exists.
	AskFor func(ctx context.Context, p engine.Provider, token string, at dialect.Object) (engine.Answer, error)
	// FreeName returns a name that no other witness of the type has in this run.
	FreeName func(token, wanted string) string
}

// Connection is a run's connection through one provider's configuration.
type Connection struct {
	// running ends with the run.
	running  context.Context
	run      Run
	provider engine.Provider
	// server is the address of the API server.
	server string
	// certain is true if the settings alone show that this is the provider's cluster. If not, proof has what requests have shown.
	certain   bool
	proof     proof
	metadata  metadata.Interface
	objects   dynamic.Interface
	discovery discovery.DiscoveryInterface
	budget    flowcontrol.RateLimiter

	asking singleflight.Group
	served sync.Map // apiVersion to listing
	groups atomic.Pointer[groupList]
	feeds  feeds
	lists  memo.Map[Selection, *lister]
	// declaresStatus has a bool for each schema.GroupVersionKind whose schema has been seen.
	declaresStatus sync.Map
	// unwatchable has the collections that the user may get and not watch.
	unwatchable sync.Map
	// astray is set when a cluster that may not be the provider's could not be reached.
	astray atomic.Bool
	// lastDown is when a request last got no answer.
	lastDown atomic.Pointer[time.Time]
}

// Open returns a connection through the settings of a provider. It makes no request.
func Open(r Run, p engine.Provider) (*Connection, error) {
	config, err := ConfigOf(p.Config)
	if err != nil {
		return nil, err
	}
	c, err := connect(r.Engine.Context(), config, rateOf(p.Config))
	if err != nil {
		return nil, fmt.Errorf("the provider's kubeconfig has unusable credentials: %w", err)
	}
	// The connection serves every use of the provider, so a witness must not depend on the plugin that the first of them asked for.
	p.PackageRef, p.Version, p.DownloadURL = "", "", ""
	c.run, c.provider, c.server, c.certain = r, p, config.Host, isCertain(p, r.Engine.Address())
	return c, nil
}

// rateOf returns our rate of requests, which is higher where the user has raised the provider's above it.
func rateOf(settings engine.Config) float32 {
	var own struct{ QPS float32 }
	_ = json.Unmarshal([]byte(settings.Get("kubeClientSettings")), &own) // The provider reports one that is malformed.
	return min(max(requestRate, own.QPS), topRate)
}

// Certain reports whether the settings, or a comparison of UIDs, have shown that this is the provider's cluster.
func (c *Connection) Certain() bool { return c.certain || c.proof.proven.Load() }

// NoteSameUID records that the provider has read an object with a UID that our client has seen.
func (c *Connection) NoteSameUID() { c.proof.proven.Store(true) }

// connect makes the clients. Their connection closes when the run ends.
func connect(running context.Context, config *rest.Config, rate float32) (*Connection, error) {
	// client-go's own limiter skips watches, and prints to the user's screen when it holds a request back.
	config.QPS, config.UserAgent, config.WarningHandler = -1, "readafter", rest.NoWarnings{}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(running, func() { utilnet.CloseIdleConnectionsFor(transport) })
	c := &Connection{running: running, budget: flowcontrol.NewTokenBucketRateLimiter(rate, requestBurst)}
	c.feeds.open, c.feeds.narrowOnly = map[collection]map[filter]*feed{}, map[collection]bool{}
	if c.objects, err = dynamic.NewForConfigAndClient(config, &http.Client{Transport: transport}); err != nil {
		return nil, err
	}
	if c.metadata, err = metadata.NewForConfigAndClient(config, &http.Client{Transport: transport}); err != nil {
		return nil, err
	}
	c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, &http.Client{Transport: transport, Timeout: requestTimeout})
	return c, err
}
