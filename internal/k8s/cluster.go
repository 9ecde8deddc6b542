// Package k8s is the library's own way to a cluster: the connection, watches and expressions.
// It is the only machinery that imports client-go.
package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // The provider accepts such kubeconfigs too.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/run"
)

// The request budget of all the waits on one provider, and the time that one request gets.
const (
	requestRate    = 100
	requestBurst   = 200
	requestTimeout = 30 * time.Second
)

// cluster is a run's connection through one provider's configuration.
type cluster struct {
	preview   bool
	objects   dynamic.Interface
	discovery discovery.DiscoveryInterface
	budget    flowcontrol.RateLimiter

	asking singleflight.Group
	served sync.Map // apiVersion to listing
	// unwatchable has the collections that the user may get and not watch.
	unwatchable sync.Map
	// lastDown is when a request last got no answer.
	lastDown atomic.Pointer[time.Time]
}

// listing is what discovery said of one apiVersion.
type listing struct {
	resources []metav1.APIResource
	at        time.Time
}

func clusterOf(ctx *pulumi.Context, provider pulumi.ProviderResource) (dialect.Connection, error) {
	r := run.Of(ctx)
	return r.Dialects.Connections.Get(provider, func() (dialect.Connection, error) {
		settings, err := r.Engine.ProviderConfig(provider, dialect.Kubernetes)
		if err != nil {
			return nil, err
		}
		config, err := restConfig(settings)
		if err != nil {
			return nil, fmt.Errorf("the provider's kubeconfig: %w", err)
		}
		c, err := connect(ctx.Context(), config)
		if err != nil {
			return nil, fmt.Errorf("the provider's kubeconfig has unusable credentials: %w", err)
		}
		c.preview = ctx.DryRun()
		return c, nil
	})
}

// connect makes the clients. Their connection closes when the run ends.
func connect(running context.Context, config *rest.Config) (*cluster, error) {
	// client-go's own limiter skips watches, and prints to the user's screen when it holds a request back.
	config.QPS, config.UserAgent, config.WarningHandler = -1, "readafter", rest.NoWarnings{}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(running, func() { utilnet.CloseIdleConnectionsFor(transport) })
	c := &cluster{budget: flowcontrol.NewTokenBucketRateLimiter(requestRate, requestBurst)}
	if c.objects, err = dynamic.NewForConfigAndClient(config, &http.Client{Transport: transport}); err != nil {
		return nil, err
	}
	c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, &http.Client{Transport: transport, Timeout: requestTimeout})
	return c, err
}

// restConfig chooses a cluster and credentials by the provider's own rules.
func restConfig(settings engine.Config) (*rest.Config, error) {
	overrides := &clientcmd.ConfigOverrides{
		CurrentContext: settings.Get("context"),
		Context:        clientcmdapi.Context{Cluster: settings.Get("cluster")},
	}
	var (
		file *clientcmdapi.Config
		err  error
	)
	given := settings.Get("kubeconfig")
	path, noHome := expandHome(given)
	if given == "" {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.WarnIfAllMissing = false
		if _, err := rules.Load(); err != nil {
			return nil, fmt.Errorf("%s: %w", redact.List(rules.Precedence), notKubeconfig(err))
		}
		return usable(clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides))
	} else if _, missing := os.Stat(path); missing == nil && noHome == nil {
		file, err = loadFile(path)
	} else if file, err = clientcmd.Load([]byte(given)); err != nil {
		err = fmt.Errorf("it names no file, and as contents %w", notKubeconfig(err))
	}
	if err != nil {
		return nil, err
	}
	return usable(clientcmd.NewDefaultClientConfig(*file, overrides))
}

func usable(config clientcmd.ClientConfig) (*rest.Config, error) {
	c, err := config.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("it selects no cluster: set the provider's kubeconfig or context, or KUBECONFIG")
	}
	return c, err
}

// collection is where the objects of one kind in one namespace are served.
type collection struct {
	resource  schema.GroupVersionResource
	namespace string
}

// errNotServed is for a kind whose CRD is not installed or not yet established.
var errNotServed = errors.New("not served")

func (c *cluster) collectionOf(at dialect.Object) (collection, error) {
	version, err := schema.ParseGroupVersion(at.APIVersion)
	if err != nil {
		return collection{}, err
	}
	find := func(l listing) (collection, error) {
		for _, r := range l.resources {
			if r.Kind != at.Kind || strings.Contains(r.Name, "/") {
				continue
			}
			found := collection{resource: version.WithResource(r.Name)}
			if r.Namespaced {
				found.namespace = cmp.Or(at.Namespace, metav1.NamespaceDefault)
			}
			return found, nil
		}
		return collection{}, errNotServed
	}
	// A kind that is served stays so. All who wait for one that is not share a question a second.
	if cached, ok := c.served.Load(at.APIVersion); ok {
		if found, err := find(cached.(listing)); err == nil || time.Since(cached.(listing).at) < time.Second {
			return found, err
		}
	}
	fresh, err, _ := c.asking.Do(at.APIVersion, func() (any, error) {
		list, err := c.discovery.ServerResourcesForGroupVersion(at.APIVersion)
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		l := listing{at: time.Now()}
		if list != nil {
			l.resources = list.APIResources
		}
		c.served.Store(at.APIVersion, l)
		return l, nil
	})
	if err != nil {
		return collection{}, err
	}
	return find(fresh.(listing))
}
