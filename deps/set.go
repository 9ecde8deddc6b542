// Package deps holds sets of resources, and makes a dependsOn option from any value.
//
// A nil resource is never dropped. It stays in the set and fails whatever depends
// on it, so that a lookup that missed cannot become a dependsOn that does nothing.
package deps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
)

// Set is an immutable set of resources, safe for concurrent use. The zero value is empty.
type Set struct{ root *node }

// node is a list of members or a union of other nodes. Unions are flattened on
// first use, so that folding n sets one at a time costs O(n).
type node struct {
	own   []member
	parts []*node

	once sync.Once // owns flat
	flat []member
}

// member has a URN only if the resource is known by nothing else.
type member struct {
	resource pulumi.Resource
	urn      resource.URN
}

var errNil = errors.New("a dependency is nil: check the lookup or constructor that gave it")

// Of returns the set of rs.
func Of(rs ...pulumi.Resource) Set {
	if len(rs) == 0 {
		return Set{}
	}
	own := make([]member, len(rs))
	for i, r := range rs {
		if sdk.IsNil(r) {
			own[i].resource = sdk.Broken(errNil)
			continue
		}
		own[i].resource = r
		own[i].urn, _ = sdk.BareURN(r)
	}
	return Set{&node{own: own}}
}

// OfURNs returns the set of the resources that urns name. It is for providers,
// which hold URNs only. A malformed URN fails whatever depends on the set.
func OfURNs(urns ...resource.URN) Set {
	rs := make([]pulumi.Resource, len(urns))
	for i, urn := range urns {
		if urn.IsValid() {
			rs[i] = sdk.ByURN(urn)
		} else {
			rs[i] = sdk.Broken(fmt.Errorf("deps.OfURNs: %q is not a URN: want urn:pulumi:stack::project::type::name", urn))
		}
	}
	return Of(rs...)
}

// Union returns the resources that are in s or in any of others.
func (s Set) Union(others ...Set) Set {
	parts := make([]*node, 0, len(others)+1)
	if s.root != nil {
		parts = append(parts, s.root)
	}
	for _, o := range others {
		if o.root != nil {
			parts = append(parts, o.root)
		}
	}
	switch len(parts) {
	case 0:
		return Set{}
	case 1:
		return Set{parts[0]}
	}
	return Set{&node{parts: parts}}
}

// Len counts the resources. One that is held both itself and by URN counts twice,
// because Len does not wait to learn URNs.
func (s Set) Len() int { return len(s.members()) }

// Resources returns each resource once, ordered by type and name.
func (s Set) Resources() []pulumi.Resource {
	members := slices.Clone(s.members())
	slices.SortStableFunc(members, func(a, b member) int {
		return cmp.Or(
			cmp.Compare(a.resource.PulumiResourceType(), b.resource.PulumiResourceType()),
			cmp.Compare(a.resource.PulumiResourceName(), b.resource.PulumiResourceName()),
			cmp.Compare(a.urn, b.urn))
	})
	rs := make([]pulumi.Resource, len(members))
	for i, m := range members {
		rs[i] = m.resource
	}
	return rs
}

// URNs waits until every resource is registered, and returns their URNs sorted, each once.
func (s Set) URNs(ctx context.Context) ([]resource.URN, error) {
	var urns []resource.URN
	for _, m := range s.members() {
		urn, err := sdk.URN(ctx, m.resource)
		if err != nil {
			return nil, err
		}
		urns = append(urns, urn)
	}
	slices.Sort(urns)
	return slices.Compact(urns), nil
}

func (s Set) members() []member {
	if s.root == nil {
		return nil
	}
	s.root.once.Do(func() { s.root.flat = distinct(s.root.gather()) })
	return s.root.flat
}

// gather lists the members below n, visiting a shared node once.
func (n *node) gather() []member {
	all := make([]member, 0, len(n.own)+len(n.parts))
	visited := map[*node]struct{}{}
	for stack := []*node{n}; len(stack) > 0; {
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		// Repeating a single member costs less than remembering it.
		if len(top.own) != 1 {
			if _, seen := visited[top]; seen {
				continue
			}
			visited[top] = struct{}{}
		}
		all = append(all, top.own...)
		stack = slices.Grow(stack, len(top.parts))
		for _, part := range slices.Backward(top.parts) {
			stack = append(stack, part)
		}
	}
	return all
}

func distinct(all []member) []member {
	bare := 0
	for _, m := range all {
		if m.urn != "" {
			bare++
		}
	}
	resources := make(map[pulumi.Resource]struct{}, len(all)-bare)
	urns := make(map[resource.URN]struct{}, bare)
	return slices.DeleteFunc(all, func(m member) bool {
		before := len(resources) + len(urns)
		if m.urn != "" {
			urns[m.urn] = struct{}{}
		} else {
			resources[m.resource] = struct{}{}
		}
		return len(resources)+len(urns) == before
	})
}
