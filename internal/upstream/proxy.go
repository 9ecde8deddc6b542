package upstream

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/rule"
)

// This file finds the parts of a component that matter to one read. If a member manages the object, the other
// members do not matter. If the read has a ChangesWith of the component, none does that is not the object.

// role is what a member of a component is to the object that is read.
type role int

const (
	stranger role = iota
	// toucher patches the object, may turn out to be it, or has a controller that may write to it.
	toucher
	manager
)

// withProxies gives a proxy to each component, and each member of one, of which only a part matters to the object with the given ID.
func (v *View) withProxies(upstreams []Upstream, id string) (_ []Upstream, err error) {
	var managed memo.Map[string, bool]
	isManagedIn := func(group string) (bool, error) {
		return managed.Get(group, func() (bool, error) { return v.hasManager(group, upstreams, id) })
	}
	all := slices.Clone(upstreams)
	for i, u := range upstreams {
		if u.State == rule.Settled || !u.Component && !isOnlyAMember(u) {
			continue
		}
		all[i].Proxy, err = v.proxyOf(u, id, isManagedIn)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// isOnlyAMember is false of a member that the read also follows for its own sake.
func isOnlyAMember(u Upstream) bool { return u.Indirect && len(u.Groups) > 0 }

// proxyOf returns what counts in place of u, or nil if all of u does.
func (v *View) proxyOf(u Upstream, id string, isManagedIn func(group string) (bool, error)) (*Upstream, error) {
	parts, role, err := v.partsThatTouch(u, id)
	if err != nil || role != stranger && !u.Component {
		return nil, err
	}
	isManaged := role == manager
	if !isManaged && isOnlyAMember(u) {
		isManaged = true
		for _, group := range u.Groups {
			is, err := isManagedIn(group)
			if err != nil {
				return nil, err
			}
			isManaged = isManaged && is
		}
	}
	isWatched := slices.ContainsFunc(v.subject.Watches, func(w Watch) bool { return w.URN == u.URN && len(w.Paths) == 0 })
	if !isManaged && !isWatched {
		return nil, nil
	}

	proxy := Upstream{URN: u.URN, Label: u.Label}
	// A miss must still defer, because the object may come with what the user has said cannot change it.
	if !isManaged {
		proxy.State, proxy.Updates = rule.Updated, []rule.Update{{URN: u.URN, Label: u.Label}}
	}
	for _, part := range parts {
		part, err := v.foreseeChild(u, part)
		if err != nil {
			return nil, err
		}
		updates := slices.Concat(proxy.Updates, part.Updates)
		if part.State > proxy.State {
			proxy = part
		}
		proxy.Updates = updates
	}
	return &proxy, nil
}

// hasManager reports whether a member of a local component manages the object.
func (v *View) hasManager(group string, upstreams []Upstream, id string) (bool, error) {
	for _, u := range upstreams {
		if !slices.Contains(u.Groups, group) {
			continue
		}
		if _, role, err := v.partsThatTouch(u, id); role == manager || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// partsThatTouch returns the role of u, and for a remote component the known children that give it that role.
func (v *View) partsThatTouch(u Upstream, id string) (parts []Upstream, most role, err error) {
	if !u.Component {
		most, err = v.roleOf(u, id)
		return nil, most, err
	}
	children := v.KnownChildren(u)
	for _, urn := range v.subject.Tracker.ChangesBelow(resource.URN(u.URN)) {
		children = append(children, New(urn, rule.Settled))
	}
	for _, child := range Merge(children) {
		role, err := v.roleOf(child, id)
		if err != nil {
			return nil, stranger, err
		}
		if role != stranger {
			parts, most = append(parts, child), max(most, role)
		}
	}
	// Only the outputs of a group are sure to name all of its children.
	if !dialect.IsGroup(string(resource.URN(u.URN).Type())) {
		most = min(most, toucher)
	}
	return parts, most, nil
}

// roleOf says what a custom resource is to the object with the given ID. A read that names a producer
// expects a controller to write to the object, whoever manages that, unless a ChangesWith rules it out.
func (v *View) roleOf(u Upstream, id string) (role, error) {
	role, err := v.roleByIdentity(u, id)
	isRuledOut := slices.ContainsFunc(v.subject.Watches, func(w Watch) bool { return len(w.Paths) == 0 })
	if v.subject.HasProducers && !isRuledOut && u.URN != "" && dialect.MayProduce(string(resource.URN(u.URN).Type())) {
		role = max(role, toucher)
	}
	return role, err
}

// roleByIdentity goes by which object a resource stands for. Nothing is known of that while the ID is "".
func (v *View) roleByIdentity(u Upstream, id string) (role, error) {
	switch {
	case isRelease(u.URN) && id != "":
		if has, err := v.releaseHas(u.URN, id); !has || err != nil {
			return stranger, err
		}
		return manager, nil
	case id == "" || u.IsRead || !v.mayManage(u.URN):
		return stranger, nil
	}
	urn := resource.URN(u.URN)
	record, err := v.engine.Describe(urn)
	if err != nil {
		return stranger, err
	}
	if record.ID == "" {
		plan, err := v.planOf(u.URN)
		if err != nil || !plan.MayBe(id) {
			return stranger, err
		}
		return toucher, nil
	}
	switch is, err := v.isObject(u.URN, id); {
	case !is || err != nil:
		return stranger, err
	case dialect.IsPatch(string(urn.Type())):
		return toucher, nil
	}
	return manager, nil
}
