package upstream

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

// Survey finds the upstreams of one read.
type Survey struct {
	Ctx      *pulumi.Context
	Judge    Judge
	Expander *Expander
	// Reader names the read in messages.
	Reader string
	// Parent may be nil.
	Parent pulumi.Resource
}

// Run waits for the resources that the read inherits or names, and returns them
// ordered by URN, with each local component replaced by its descendants.
//
// An inherited component is dropped if it encloses the read: to depend on it is to
// depend on the siblings that use the read. Beyond the parent, one that the user
// named is kept, as the stock getter keeps it.
func (s Survey) Run(inherited, named []pulumi.Resource) ([]Upstream, error) {
	var (
		parent resource.URN
		found  []Upstream
		err    error
	)
	if !sdk.IsNil(s.Parent) && !sdk.IsZero(s.Parent.URN()) {
		if parent, err = s.parentURN(); err != nil {
			return nil, err
		}
	}
	for i, r := range slices.Concat(inherited, named) {
		more, err := s.resource(r, parent, i >= len(inherited))
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return Merge(found), nil
}

// Merge orders upstreams by URN. Where one is there twice, it keeps the worse news.
func Merge(lists ...[]Upstream) []Upstream {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b Upstream) int { return cmp.Or(cmp.Compare(a.URN, b.URN), cmp.Compare(b.State, a.State)) })
	return slices.CompactFunc(all, func(a, b Upstream) bool { return a.URN == b.URN })
}

// parentURN is "" under a read that was left out.
func (s Survey) parentURN() (resource.URN, error) {
	if view, covered, err := sdk.PublishedOutputsOf(s.Parent); covered && view.URN == "" {
		return "", err
	}
	return sdk.URN(s.Ctx.Context(), s.Parent)
}

func (s Survey) resource(r pulumi.Resource, parent resource.URN, named bool) ([]Upstream, error) {
	if j, ok := r.(*judged); ok {
		return []Upstream{j.upstream}, nil
	}
	custom, isCustom := r.(pulumi.CustomResource)
	if isCustom && !sdk.IsNil(r) && !sdk.IsZero(custom.ID()) {
		return s.Judge.Custom(custom)
	}
	urn, err := sdk.URN(s.Ctx.Context(), r)
	if err != nil {
		return nil, err
	}
	// A URN has the types of its ancestors but not their names, so an ancestor looks like any other instance of its type.
	mayEnclose := !named && isUnder(parent, urn)
	if _, bare := sdk.BareURN(r); !bare && !isCustom {
		if urn == parent {
			return nil, nil
		}
		return s.component(r, urn, parent, named, mayEnclose)
	}
	found, err := s.Judge.ByURN(urn)
	switch {
	case err != nil || len(found) != 1 || !found[0].Component:
	case urn == parent:
		return nil, nil
	case mayEnclose:
		found[0].State = rule.Settled // An ancestor is incomplete for as long as the read is.
	}
	return found, err
}

func isUnder(urn, component resource.URN) bool {
	return urn != "" && strings.HasPrefix(string(urn.QualifiedType()), string(component.QualifiedType())+"$")
}

func (s Survey) component(r pulumi.Resource, urn, parent resource.URN, named, mayEnclose bool) ([]Upstream, error) {
	s.Judge.EnsureBuiltinProvider() // Whether it has members to ask about yet may be a race.
	members, whole, err := s.Expander.members(s.Reader, r, New(urn, rule.Settled).Label, named)
	switch {
	case err != nil, mayEnclose && (!whole || s.shares(members, parent)):
		return nil, err
	case !whole:
		// Something under it uses the read. All else has been registered, and the engine knows how that went.
		return []Upstream{s.Judge.Component(urn, r)}, nil
	}
	var found []Upstream
	for _, member := range members {
		if member == urn {
			found = append(found, s.Judge.Component(urn, r))
			continue
		}
		more, err := s.Judge.ByURN(member)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

// shares reports whether any of members is the read's parent or is under it.
func (s Survey) shares(members []resource.URN, parent resource.URN) bool {
	if slices.Contains(members, parent) {
		return true
	}
	if !slices.ContainsFunc(members, func(m resource.URN) bool { return isUnder(m, parent) }) {
		return false
	}
	own, _, _ := s.Expander.members(s.Reader, s.Parent, New(parent, rule.Settled).Label, false)
	return slices.ContainsFunc(own, func(m resource.URN) bool { return slices.Contains(members, m) })
}
