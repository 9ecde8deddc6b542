// Package upstream finds out what this run does to the resources that a read follows.
package upstream

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

// Upstream is one resource that a read follows.
type Upstream = rule.Upstream

// New describes the resource at urn.
func New(urn resource.URN, state rule.State) Upstream {
	u := Upstream{URN: string(urn), Label: fmt.Sprintf("%s (%s)", redact.Quote(urn.Name()), urn.Type()), State: state}
	if state == rule.Pending {
		u.Cause = u.URN
	}
	return u
}

// Judge says where a resource stands.
type Judge interface {
	// Custom waits for r. A read that was left out stands for the upstreams that it lacked.
	Custom(r pulumi.CustomResource) ([]Upstream, error)
	// ByURN judges a resource that is known by URN alone.
	ByURN(urn resource.URN) ([]Upstream, error)
	// Component judges a component as a whole. Its Go value may be nil.
	Component(urn resource.URN, r pulumi.Resource) Upstream
	// EnsureBuiltinProvider is as for engine.Engine.
	EnsureBuiltinProvider()
}

// Trusting is the Judge of a run with no engine: whatever is registered exists.
type Trusting struct{ Ctx *pulumi.Context }

// Custom waits until r is registered.
func (t Trusting) Custom(r pulumi.CustomResource) ([]Upstream, error) {
	urn, err := sdk.URN(t.Ctx.Context(), r)
	if err != nil {
		return nil, err
	}
	return t.ByURN(urn)
}

// ByURN asks nothing.
func (Trusting) ByURN(urn resource.URN) ([]Upstream, error) {
	return []Upstream{New(urn, rule.Settled)}, nil
}

// Component asks nothing.
func (Trusting) Component(urn resource.URN, _ pulumi.Resource) Upstream {
	return New(urn, rule.Settled)
}

// EnsureBuiltinProvider does nothing.
func (Trusting) EnsureBuiltinProvider() {}

// judged serves as a dependency on an upstream, and spares a later read the work of judging it again.
type judged struct {
	pulumi.CustomResource
	upstream Upstream
}

// Edges returns the upstreams as dependencies.
func Edges(upstreams []Upstream) []pulumi.Resource {
	edges := make([]pulumi.Resource, 0, len(upstreams))
	for _, u := range upstreams {
		if u.URN != "" {
			edges = append(edges, &judged{sdk.ByURN(resource.URN(u.URN)), u})
		}
	}
	return edges
}
