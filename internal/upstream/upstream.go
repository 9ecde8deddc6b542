// Package upstream finds out what this run does to the resources that a read follows.
package upstream

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

// Upstream is one resource that a read follows.
type Upstream = rule.Upstream

func upstream(urn resource.URN, state rule.State) Upstream {
	return Upstream{URN: string(urn), Label: fmt.Sprintf("%s (%s)", redact.Quote(urn.Name()), urn.Type()), State: state}
}

// Judge says where a resource stands.
type Judge interface {
	// Custom waits for r.
	Custom(r pulumi.CustomResource) (Upstream, error)
	// ByURN judges a resource that is known by URN alone, unless it is a component and skip is true.
	ByURN(urn resource.URN, skip bool) ([]Upstream, error)
}

// Trusting is the Judge of a run with no engine: whatever is registered exists.
type Trusting struct{ Ctx *pulumi.Context }

// Custom waits until r is registered.
func (t Trusting) Custom(r pulumi.CustomResource) (Upstream, error) {
	urn, err := sdk.URN(t.Ctx.Context(), r)
	if err != nil {
		return Upstream{}, err
	}
	return upstream(urn, rule.Settled), nil
}

// ByURN asks nothing.
func (Trusting) ByURN(urn resource.URN, _ bool) ([]Upstream, error) {
	return []Upstream{upstream(urn, rule.Settled)}, nil
}

// Edges returns what a read may safely depend on.
func Edges(upstreams []Upstream) []pulumi.Resource {
	edges := make([]pulumi.Resource, 0, len(upstreams))
	for _, u := range upstreams {
		if u.State != rule.Absent {
			edges = append(edges, sdk.ByURN(resource.URN(u.URN)))
		}
	}
	return edges
}

// Survey waits for the resources that a read under parent inherits or names, and
// returns them ordered by URN, with each local component replaced by its descendants.
//
// Components that enclose the read are dropped: to depend on one is to depend on
// the siblings that consume the read.
func Survey(ctx *pulumi.Context, judge Judge, parent pulumi.Resource, inherited, named []pulumi.Resource) ([]Upstream, error) {
	s := survey{ctx: ctx, judge: judge}
	if parent != nil && !sdk.IsZero(parent.URN()) {
		var err error
		if s.parent, err = sdk.URN(ctx.Context(), parent); err != nil {
			return nil, err
		}
	}
	for i, r := range slices.Concat(inherited, named) {
		if err := s.add(r, i >= len(inherited)); err != nil {
			return nil, err
		}
	}
	// Where one resource was reached twice, keep the worse news.
	slices.SortFunc(s.found, func(a, b Upstream) int { return cmp.Or(cmp.Compare(a.URN, b.URN), cmp.Compare(b.State, a.State)) })
	return slices.CompactFunc(s.found, func(a, b Upstream) bool { return a.URN == b.URN }), nil
}

type survey struct {
	ctx    *pulumi.Context
	judge  Judge
	parent resource.URN
	found  []Upstream
}

func (s *survey) add(r pulumi.Resource, named bool) error {
	urn, err := sdk.URN(s.ctx.Context(), r)
	if err != nil {
		return err
	}
	if custom, ok := r.(pulumi.CustomResource); ok {
		if sdk.IsZero(custom.ID()) {
			return s.addURN(urn, named)
		}
		u, err := s.judge.Custom(custom)
		s.found = append(s.found, u)
		return err
	}
	if _, bare := sdk.BareURN(r); bare {
		return s.addURN(urn, named)
	}
	if s.encloses(urn, named) {
		return nil
	}
	members, err := sdk.Expand(s.ctx.Context(), r)
	if err != nil {
		return err
	}
	for _, member := range members {
		if err := s.addURN(member, true); err != nil {
			return err
		}
	}
	return nil
}

// encloses reports whether a component is an ancestor of the read. A URN has the
// types of its ancestors but not their names, so beyond the parent an ancestor
// looks like another instance of its type. There, one that the user named is kept,
// as the stock getter keeps it.
func (s *survey) encloses(component resource.URN, named bool) bool {
	if s.parent == "" {
		return false
	}
	return component == s.parent ||
		!named && strings.HasPrefix(string(s.parent.QualifiedType()), string(component.QualifiedType())+"$")
}

func (s *survey) addURN(urn resource.URN, named bool) error {
	found, err := s.judge.ByURN(urn, s.encloses(urn, named))
	s.found = append(s.found, found...)
	return err
}
