package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/client-go/rest"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/output"
)

// Func is kube.Func.
func Func[A, B any](ctx *pulumi.Context, f func(context.Context, *rest.Config, A) (B, error),
	name string, in pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[B] {
	var call func(context.Context, reader.Call, A) (B, error)
	if f != nil {
		call = func(waiting context.Context, in reader.Call, arg A) (B, error) {
			config, err := configOf(ctx, in.Provider.Config)
			// A mocked provider has no settings, and no cluster to compare ours with.
			if err == nil && in.Provider.Config.Get != nil {
				_, err = clusterOf(waiting, in.Target, in.Use, namespaceOf(in.Provider.Config), true)
			}
			if err != nil {
				return *new(B), err
			}
			return f(waiting, config, arg)
		}
	}
	return reader.FuncOn(ctx, dialect.Kubernetes+":index:func", call, name, in, opts...)
}

// namespaceOf returns the namespace in which a provider puts what names none, or "".
func namespaceOf(settings engine.Config) string {
	config, err := clientConfig(settings)
	if err != nil {
		return "" // The connection reports that.
	}
	ofContext, _, _ := config.Namespace()
	return cmp.Or(settings.Get("namespace"), ofContext)
}

// configOf returns the settings of a provider as client-go takes them.
func configOf(ctx *pulumi.Context, settings engine.Config) (*rest.Config, error) {
	// A mocked provider has none, and a unit test must never reach the machine's own cluster.
	if settings.Get == nil {
		given, _ := ctx.GetConfig(dialect.Kubernetes + ":kubeconfig")
		if given == "" {
			return &rest.Config{Host: "mocks.invalid", Transport: noCluster{}}, nil
		}
		settings.Get = func(key string) string { return map[string]string{"kubeconfig": given}[key] }
	}
	if dialect.Renders(settings) {
		return nil, errors.New("the provider has renderYamlToDirectory, and so has no cluster to watch: use a provider without it")
	}
	config, err := restConfig(settings)
	if err != nil {
		return nil, fmt.Errorf("the provider's kubeconfig: %w", err)
	}
	return config, nil
}

type noCluster struct{}

func (noCluster) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("there is no cluster under mocks: set kubernetes:kubeconfig in the test's configuration to a server of its own")
}
