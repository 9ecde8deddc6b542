// Package k8s is the library's own way to a cluster: the connection, watches and expressions.
// It is the only machinery that imports client-go.
package k8s

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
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
	"github.com/readafter/readafter/internal/run"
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

// cluster is a run's connection through one provider's configuration.
type cluster struct {
	// running ends with the run.
	running  context.Context
	run      *run.Run
	provider engine.Provider
	// server is the address of the API server.
	server string
	// certain is true if the settings alone show that this is the provider's cluster. If not, identity holds what requests have shown.
	certain   bool
	identity  identity
	metadata  metadata.Interface
	objects   dynamic.Interface
	discovery discovery.DiscoveryInterface
	budget    flowcontrol.RateLimiter

	asking singleflight.Group
	served sync.Map // apiVersion to listing
	feeds  feeds
	lists  memo.Map[scope, *lister]
	// unwatchable has the collections that the user may get and not watch.
	unwatchable sync.Map
	// astray is set when a cluster that may not be the provider's could not be reached.
	astray atomic.Bool
	// lastDown is when a request last got no answer.
	lastDown atomic.Pointer[time.Time]
}

func init() { dialect.Connect = open }

// open makes the connection for a provider. Package dialect calls it as Connect.
func open(ctx *pulumi.Context, p engine.Provider) (dialect.Connection, error) {
	config, err := configOf(ctx, p.Config)
	if err != nil {
		return nil, err
	}
	c, err := connect(ctx.Context(), config, rateOf(p.Config))
	if err != nil {
		return nil, fmt.Errorf("the provider's kubeconfig has unusable credentials: %w", err)
	}
	c.run, c.provider, c.server = run.Of(ctx), p, config.Host
	c.certain, err = isCertain(ctx, p)
	return c, err
}

// rateOf returns our rate of requests, which is higher where the user has raised the provider's above it.
func rateOf(settings engine.Config) float32 {
	var own struct{ QPS float32 }
	_ = json.Unmarshal([]byte(settings.Get("kubeClientSettings")), &own) // The provider reports one that is malformed.
	return min(max(requestRate, own.QPS), topRate)
}

// Certain reports whether the settings, or a comparison of UIDs, have shown that this is the provider's cluster.
func (c *cluster) Certain() bool { return c.certain || c.identity.proven.Load() }

// connect makes the clients. Their connection closes when the run ends.
func connect(running context.Context, config *rest.Config, rate float32) (*cluster, error) {
	// client-go's own limiter skips watches, and prints to the user's screen when it holds a request back.
	config.QPS, config.UserAgent, config.WarningHandler = -1, "readafter", rest.NoWarnings{}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(running, func() { utilnet.CloseIdleConnectionsFor(transport) })
	c := &cluster{running: running, budget: flowcontrol.NewTokenBucketRateLimiter(rate, requestBurst)}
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
