package upstream

import (
	"context"
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
)

// Survey finds the upstreams of one read.
type Survey struct {
	Ctx       *pulumi.Context
	Inspector Inspector
	Reads     *Reads
	Declared  *Declarations
	// Parent is that of the read, or nil.
	Parent   pulumi.Resource
	Position Position
	// AwaitMembers must call wait, which blocks until the members of a local component are registered or
	// its context ends. If a member waits for the read, that is never, so the caller is told whether one may.
	AwaitMembers func(component string, mayBeCycle bool, wait func(context.Context) error) error
}

// Run waits for the resources that the read's inputs derive from, and those that its options name. It
// returns them ordered by URN, with each local component replaced by its members.
//
// The read's parent is dropped if it is a component, and so is any other ancestor that was only inherited:
// to depend on one is to depend on the siblings that use the read. A named ancestor is kept, as a stock getter keeps it.
func (s Survey) Run(inherited, named []pulumi.Resource) ([]Upstream, error) {
	parent, err := ParentURN(s.Ctx.Context(), s.Parent)
	if err != nil {
		return nil, err
	}
	var found []Upstream
	for i, r := range slices.Concat(inherited, named) {
		more, err := s.upstreamsOf(r, parent, i >= len(inherited))
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return Merge(found), nil
}

// ParentURN waits for the parent of a read. It returns "" for none, and for one of our reads that was never registered.
func ParentURN(ctx context.Context, parent pulumi.Resource) (resource.URN, error) {
	if sdk.IsNil(parent) || sdk.IsZero(parent.URN()) {
		return "", nil
	}
	if published, ours, err := sdk.PublishedOutputsOf(parent); ours {
		return published.URN, err
	}
	return sdk.URN(ctx, parent)
}

func (s Survey) upstreamsOf(r pulumi.Resource, parent resource.URN, named bool) ([]Upstream, error) {
	if known, ok := r.(*edge); ok {
		return []Upstream{known.upstream}, nil
	}
	custom, isCustom := r.(pulumi.CustomResource)
	if isCustom && !sdk.IsNil(r) && !sdk.IsZero(custom.ID()) && !s.isOwnReadByURN(r) {
		return s.Inspector.Custom(custom)
	}
	urn, err := sdk.URN(s.Ctx.Context(), r)
	if err != nil {
		return nil, err
	}
	mayEnclose := !named && mayBeUnder(parent, urn)
	if _, bare := sdk.BareURN(r); bare || isCustom {
		found, err := s.Inspector.ByURN(urn, mayEnclose)
		if urn == parent && len(found) == 1 && found[0].Component {
			return nil, err
		}
		return found, err
	}
	if urn == parent || !named && s.Declared.encloses(r, s.Parent) {
		return nil, nil
	}
	// Whether a component has members to ask about yet can be a race, and a saved plan must not depend on that.
	if err := s.Inspector.EnsureBuiltinProvider(); err != nil {
		return nil, err
	}
	switch remote, err := sdk.IsRemote(r); {
	case err != nil:
		return nil, err
	case remote:
		whole, err := s.Inspector.Remote(urn, r)
		return []Upstream{whole}, err
	case s.Declared.has(r):
		members, err := s.declaredMembers(r)
		return asMembers(urn, members), err
	}
	members, err := s.expandedMembers(r, parent, mayEnclose)
	return asMembers(urn, members), err
}

// declaredMembers waits for the members of a component in a tracked program.
func (s Survey) declaredMembers(component pulumi.Resource) (found []Upstream, err error) {
	members, mayUseRead := s.Declared.membersFor(s.Position, component)
	for _, member := range members {
		if s.isOwnRead(member) || IsBeingDeclared(member, s.Reads) {
			continue
		}
		more, err := s.member(component, member, mayUseRead)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

// isOwnRead takes a member of a component, as a resource or by its URN. One of our reads is not followed as a member. It makes
// nothing, and the SDK adds it to its parent only once it has its ID, so that a dependsOn finds it in some runs and not in others.
func (s Survey) isOwnRead(member any) bool {
	_, ours := s.Reads.find(member)
	return ours
}

// isOwnReadByURN reports whether r is a reference to one of our reads, as a provider gets one in its inputs.
func (s Survey) isOwnReadByURN(r pulumi.Resource) bool {
	urn, bare := sdk.BareURN(r)
	return bare && s.isOwnRead(urn)
}

// member waits for one member of a component, and returns it as an upstream unless it is itself a local component.
func (s Survey) member(component, member pulumi.Resource, mayBeCycle bool) ([]Upstream, error) {
	var urn resource.URN
	err := s.AwaitMembers(labelOf(component), mayBeCycle, func(waiting context.Context) (err error) {
		urn, err = sdk.URN(waiting, member)
		return err
	})
	if errors.Is(err, sdk.ErrUnread) {
		return nil, nil // A stock getter whose ID is unknown is no member.
	}
	if err != nil {
		return nil, err
	}
	if custom, ok := member.(pulumi.CustomResource); ok {
		return s.Inspector.Custom(custom)
	}
	if remote, err := sdk.IsRemote(member); err != nil || !remote {
		return nil, err
	}
	whole, err := s.Inspector.Remote(urn, member)
	return []Upstream{whole}, err
}

// expandedMembers waits for a component as a dependsOn does, so a member that uses the read is a cycle.
func (s Survey) expandedMembers(component pulumi.Resource, parent resource.URN, mayEnclose bool) (found []Upstream, err error) {
	var members []resource.URN
	err = s.AwaitMembers(labelOf(component), true, func(waiting context.Context) (err error) {
		members, err = sdk.Expand(waiting, s.Ctx, component)
		return err
	})
	if err != nil {
		return nil, err
	}
	if mayEnclose {
		if encloses, err := s.overlapsParent(members, parent); encloses || err != nil {
			return nil, err
		}
	}
	for _, member := range members {
		if s.isOwnRead(member) {
			continue
		}
		more, err := s.Inspector.ByURN(member, false)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

// overlapsParent reports whether one of the members of a component is the read's parent, or is under it.
func (s Survey) overlapsParent(members []resource.URN, parent resource.URN) (bool, error) {
	// The members are all registered. So if something under the parent is not, the component does not enclose the parent.
	underParent, err := sdk.ExpandIfRegistered(s.Ctx, s.Parent)
	return slices.ContainsFunc(append(underParent, parent), func(urn resource.URN) bool { return slices.Contains(members, urn) }), err
}

func labelOf(r pulumi.Resource) string { return label(r.PulumiResourceName(), r.PulumiResourceType()) }
