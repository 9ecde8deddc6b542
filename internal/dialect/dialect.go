// Package dialect holds what differs from one provider to the next.
package dialect

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/memo"
)

// Subject is an object to read.
type Subject struct {
	Type, ID string
	// State is what the getter sends with the read.
	State    pulumi.Input
	Provider pulumi.ProviderResource
	Config   engine.Config
}

// Dialect is a provider's ways.
type Dialect interface {
	// Props returns what to send with a read in place of the getter's state, and the function that fills it in.
	// It is nil if the state goes as it is.
	Props(ctx *pulumi.Context) (props pulumi.Map, give func(pulumi.Map))
	// Address returns the ID as messages show it, and the hints to send, if any.
	Address(ctx context.Context, s Subject) (id string, hints pulumi.Map, err error)
	// Exposure returns a warning if the provider left a secret of r in plain text, or "".
	Exposure(ctx context.Context, r pulumi.Resource) string
}

// Plain is the default dialect.
type Plain struct{}

// Props sends the state as it is.
func (Plain) Props(*pulumi.Context) (pulumi.Map, func(pulumi.Map)) { return nil, func(pulumi.Map) {} }

// Address takes the ID as it is.
func (Plain) Address(_ context.Context, s Subject) (string, pulumi.Map, error) { return s.ID, nil, nil }

// Exposure knows of no secret.
func (Plain) Exposure(context.Context, pulumi.Resource) string { return "" }

// Of returns the dialect of a type.
func Of(token string) Dialect {
	if IsObject(token) {
		return kubernetes{}
	}
	return Plain{}
}

// Memory is what the dialects remember for a run.
type Memory struct {
	// Connections are the library's own, by provider.
	Connections memo.Map[pulumi.ProviderResource, Connection]
	reachable   memo.Map[pulumi.ProviderResource, bool]
}

// Connection reaches a cluster without its provider. Package k8s has the one implementation.
type Connection interface {
	// Observe gets an object and, if told to block, watches it until judge has a result.
	Observe(ctx context.Context, at Object, block bool, judge func(map[string]any) error) error
}

// ErrNoProbe is for an engine that cannot say whether an object exists.
var ErrNoProbe = fmt.Errorf("read.Wait and read.Find need Pulumi CLI %s or later\n"+
	`  upgrade the CLI; or, to wait for a Kubernetes object, add kube.Until("create")`, engine.ProbeVersion)
