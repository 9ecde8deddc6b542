package k8s

import (
	"context"
	"errors"
	"net/http"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/client-go/rest"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/hold"
	"github.com/readafter/readafter/internal/k8s/cluster"
	"github.com/readafter/readafter/output"
)

// Func is kube.Func.
func Func[A, B any](ctx *pulumi.Context, f func(context.Context, *rest.Config, A) (B, error),
	name string, in pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[B] {
	var call func(context.Context, hold.Call, A) (B, error)
	if f != nil {
		call = func(waiting context.Context, in hold.Call, arg A) (B, error) {
			config, err := configOf(ctx, in.Provider.Config)
			// A mocked provider has no settings, and no cluster to compare ours with.
			if err == nil && in.Provider.Config.Get != nil {
				_, err = live{in.Target, in.Use}.provenConnection(waiting, cluster.NamespaceOf(in.Provider.Config), false)
			}
			if err != nil {
				return *new(B), err
			}
			return f(waiting, config, arg)
		}
	}
	return hold.FuncOn(ctx, dialect.Kubernetes+":index:func", call, name, in, opts...)
}

// Reachable is kube.Reachable.
func Reachable(ctx *pulumi.Context, name string, kubeconfig pulumi.StringInput, opts ...pulumi.ResourceOption) pulumi.StringOutput {
	return hold.Gate(ctx, "the cluster to be reachable", cluster.CheckReachable, name, kubeconfig, opts)
}

// noCluster fails every request.
type noCluster struct{}

func (noCluster) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("there is no cluster under mocks: set kubernetes:kubeconfig in the test's configuration to a server of its own")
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
	return cluster.ConfigOf(settings)
}
