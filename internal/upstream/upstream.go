// Package upstream finds out what this run does to the resources that a read follows.
package upstream

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
)

// State is where an upstream stands.
type State int

// An up sees only Settled and Absent.
const (
	// Settled exists.
	Settled State = iota
	// Updated exists, and changes in place. Only a Tracker sets this.
	Updated
	// Pending is being created or replaced.
	Pending
	// Deferred is a read that has not happened.
	Deferred
	// Absent failed, or was left out. An edge to it would corrupt the snapshot.
	// In a preview, a new resource that has no outputs yet looks the same.
	Absent
)

// Upstream is one resource that a read follows.
type Upstream struct {
	URN   resource.URN
	State State
}

// String names the upstream as messages do.
func (u Upstream) String() string {
	return fmt.Sprintf("%s (%s)", redact.Quote(u.URN.Name()), u.URN.Type())
}

// Edges returns what a read may safely depend on.
func Edges(upstreams []Upstream) []pulumi.Resource {
	edges := make([]pulumi.Resource, 0, len(upstreams))
	for _, u := range upstreams {
		if u.State != Absent {
			edges = append(edges, sdk.ByURN(u.URN))
		}
	}
	return edges
}

type reads struct{ sync.Map }

// MarkRead records that r is one of our reads.
func MarkRead(ctx *pulumi.Context, r pulumi.Resource) { run.Shared[reads](ctx).Store(r, true) }

func isRead(ctx *pulumi.Context, r pulumi.Resource) bool {
	_, ok := run.Shared[reads](ctx).Load(r)
	return ok
}

// Survey waits for the resources that a read under parent inherits or names, and
// returns them ordered by URN, with each local component replaced by its descendants.
//
// Components that enclose the read are dropped: to depend on one is to depend on
// the siblings that consume the read.
func Survey(ctx *pulumi.Context, parent pulumi.Resource, inherited, named []pulumi.Resource) ([]Upstream, error) {
	s := survey{ctx: ctx}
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
		u, err := Of(s.ctx, custom)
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

func (s *survey) addURN(urn resource.URN, named bool) error {
	if s.ctx.RunningWithMocks() {
		s.found = append(s.found, Upstream{URN: urn})
		return nil
	}
	record, err := engine.Describe(s.ctx, urn)
	if err != nil {
		return err
	}
	if isComponent(urn, record) && s.encloses(urn, named) {
		return nil
	}
	state, err := recordState(s.ctx, urn, record)
	s.found = append(s.found, Upstream{urn, state})
	return err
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
