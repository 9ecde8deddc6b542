package k8s

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/k8s/cluster"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
)

func init() { dialect.Connect = open }

// open makes the connection for a provider. Package dialect calls it once for each, as Connect.
func open(x *dialect.Session, p engine.Provider) (dialect.Connection, error) {
	c, err := cluster.Open(cluster.Run{Engine: x.Engine(), AskFor: x.AskFor, FreeName: x.FreeName}, p)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// connectionOf returns the run's connection to the cluster of the provider of use.
func connectionOf(t option.Target, use engine.Use) (*cluster.Connection, error) {
	r := run.Of(t.Pulumi)
	provider, err := r.Engine.ProviderOf(use)
	if err != nil {
		return nil, err
	}
	connection, err := r.Dialects.Connection(provider)
	if err != nil {
		return nil, err
	}
	return connection.(*cluster.Connection), nil
}

// describe returns what the engine knows of a resource of the program.
func describe(ctx context.Context, t option.Target, r pulumi.Resource) (resource.URN, engine.Record, error) {
	urn, err := sdk.URN(ctx, r)
	if err != nil {
		return "", engine.Record{}, err
	}
	described, err := run.Of(t.Pulumi).Engine.Describe(urn)
	return urn, described, err
}

// ofKubernetes is the plugin whose provider serves every Kubernetes object, whichever package its type is from.
var ofKubernetes = sdk.Plugin{Package: dialect.Kubernetes}

// useOf returns what the engine needs to find the provider of the read itself.
func useOf(t option.Target) engine.Use {
	use := engine.Use{Token: t.Type, Plugin: ofKubernetes}
	if t.Provider != nil {
		use.Given = []pulumi.ProviderResource{t.Provider}
	}
	return use
}
