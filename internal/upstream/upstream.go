// Package upstream finds the resources that a read follows, and collects the
// evidence from which package rule says what this run does to each. It has no clock.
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

// New describes the resource at urn.
func New(urn resource.URN, state rule.State) Upstream {
	u := Upstream{URN: string(urn), Label: label(urn.Name(), string(urn.Type())), State: state}
	if state == rule.Pending {
		u.Cause = u.URN
	}
	return u
}

func label(name, token string) string { return fmt.Sprintf("%s (%s)", redact.Quote(name), token) }

// Merge joins lists of upstreams, and orders them by URN. Of two with one URN, it keeps the
// one in the worse state, with the updates and the groups of both. That is direct if either is.
func Merge(lists ...[]Upstream) []Upstream {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b Upstream) int {
		return cmp.Or(cmp.Compare(a.URN, b.URN), cmp.Compare(b.State, a.State))
	})
	merged := all[:0]
	for _, u := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].URN == u.URN {
			merged[last].Updates = rule.MergeUpdates(merged[last].Updates, u.Updates)
			merged[last].Indirect = merged[last].Indirect && u.Indirect
			merged[last].Groups = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged[last].Groups, u.Groups))))
			continue
		}
		merged = append(merged, u)
	}
	return slices.Clip(merged)
}

func asIndirect(upstreams []Upstream) []Upstream {
	upstreams = slices.Clone(upstreams)
	for i := range upstreams {
		upstreams[i].Indirect = true
	}
	return upstreams
}

// asMembers marks upstreams as the members of a local component.
func asMembers(component resource.URN, members []Upstream) []Upstream {
	members = asIndirect(members)
	for i := range members {
		members[i].Groups = []string{string(component)}
	}
	return members
}

// Edges returns the upstreams as dependencies that can be given to the SDK.
func Edges(upstreams []Upstream) []pulumi.Resource {
	edges := make([]pulumi.Resource, 0, len(upstreams))
	for _, u := range upstreams {
		if u.URN != "" {
			edges = append(edges, &edge{sdk.ByURN(resource.URN(u.URN)), u.General()})
		}
	}
	return edges
}

// edge is a dependency on an upstream. It carries the upstream's state, so a later read that inherits it need not ask again.
type edge struct {
	pulumi.CustomResource
	upstream Upstream
}

// mayBeUnder reports whether urn has the types of component and its ancestors before its own. A URN does not
// have its ancestors' names, so this is also true of what is under any other component with the same types.
func mayBeUnder(urn, component resource.URN) bool {
	return urn != "" && strings.HasPrefix(string(urn.QualifiedType()), string(component.QualifiedType())+"$")
}

// Inspector says where a resource stands.
type Inspector interface {
	// Custom waits for r. If r is one of our reads and was never registered, the result is the upstreams of that read.
	Custom(r pulumi.CustomResource) ([]Upstream, error)
	// ByURN is Custom for a resource that is known by URN alone, and may be a component.
	// mayEnclose is true if it would then look like an ancestor of the read.
	ByURN(urn resource.URN, mayEnclose bool) ([]Upstream, error)
	// Remote judges a remote component as a whole.
	Remote(urn resource.URN, r pulumi.Resource) (Upstream, error)
	// EnsureBuiltinProvider is as for engine.Engine.
	EnsureBuiltinProvider() error
}
