package upstream

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// comparison is how a resource's reply in a preview differs from its stored outputs.
type comparison struct {
	evidence rule.ExistingEvidence
	update   rule.Update
}

// comparisonKey tells the comparison for a read whose tracker knows the inputs from that for any other read.
type comparisonKey struct {
	urn    resource.URN
	inputs *dialect.Inputs
}

// withUpdates returns the upstreams with what a preview will do to those that have an ID. Such
// a resource may be updated, or may not exist, since some providers guess an ID.
func (v *View) withUpdates(upstreams []Upstream) (_ []Upstream, err error) {
	upstreams = slices.Clone(upstreams)
	for i, u := range upstreams {
		switch {
		case u.IsRead || u.State != rule.Settled:
		case u.Component:
			upstreams[i], err = v.foreseeComponent(u)
		default:
			upstreams[i], err = v.foreseeCustom(u)
		}
		if err != nil {
			return nil, err
		}
	}
	return upstreams, nil
}

func (v *View) foreseeCustom(u Upstream) (Upstream, error) {
	urn := resource.URN(u.URN)
	// A StackReference is a read, so its outputs are those of this moment.
	if urn.Type() == "pulumi:pulumi:StackReference" {
		return u, nil
	}
	told := v.subject.Tracker.nodeOf(urn)
	c, err := v.comparisons.Get(comparisonKey{urn, told.inputs}, func() (c comparison, err error) {
		plan, err := v.planOf(u.URN)
		c.evidence, c.update = plan.Compare(told.inputs)
		return c, err
	})
	c.evidence.Hook = told.hook
	// Only the dynamic bridge leaves its raw state out of every plan. Nothing says that a package
	// comes from there, except that the program has registered it, as the read's own provider shows.
	own := v.subject.Provider
	c.evidence.WasRead = c.evidence.WasRead && own.PackageRef != "" && own.Key.Package == sdk.Package(string(urn.Type()))
	u.State = rule.StateOfExisting(c.evidence)
	if u.State == rule.Updated || u.State == rule.Changed {
		c.update.URN, c.update.Label = u.URN, u.Label
		u.Updates = []rule.Update{c.update}
	}
	return u, err
}

// foreseeComponent goes by the children that the component's outputs name, and by any that the tracker has seen change.
func (v *View) foreseeComponent(component Upstream) (Upstream, error) {
	children := v.KnownChildren(component)
	for _, urn := range v.subject.Tracker.ChangesBelow(resource.URN(component.URN)) {
		children = append(children, New(urn, rule.Settled))
	}
	for _, child := range Merge(children) {
		child, err := v.foreseeChild(component, child)
		if err != nil {
			return component, err
		}
		component.Updates = append(component.Updates, child.Updates...)
		component.State = max(component.State, min(child.State, rule.Incomplete))
	}
	return component, nil
}

// foreseeChild says where one of the KnownChildren of a component stands. A child that is itself a component counts as settled.
func (v *View) foreseeChild(component, child Upstream) (Upstream, error) {
	urn := resource.URN(child.URN)
	child.Label += " of " + component.Label
	record, err := v.engine.Describe(urn)
	if err != nil || record.Component {
		return child, err
	}
	evidence, err := v.evidenceInRecord(urn, record)
	child.State = rule.StateOfCustom(evidence)
	if err != nil || child.State != rule.Settled {
		return child, err
	}
	return v.foreseeCustom(child)
}

// planOf returns the outputs that the stack has of a custom resource, and those that this preview plans for it.
func (l *Ledger) planOf(resourceURN string) (dialect.Plan, error) {
	urn := resource.URN(resourceURN)
	return l.plans.Get(urn, func() (plan dialect.Plan, err error) {
		plan.Token = string(urn.Type())
		snapshot, err := l.engine.Snapshot()
		if err != nil {
			return plan, err
		}
		plan.Planned, err = l.Outputs(Upstream{URN: resourceURN})
		if err != nil {
			return plan, err
		}
		storedAs := urn
		if !snapshot.Has(urn) {
			if storedAs, err = l.formerURN(snapshot, urn.Type(), plan.Planned); storedAs == "" {
				return plan, err
			}
		}
		plan.InStack = true
		plan.Stored, err = snapshot.Outputs(storedAs)
		return plan, err
	})
}

// formerURN returns the URN under which the stack has the same object, as it does before an alias moves it, or "".
func (l *Ledger) formerURN(snapshot *engine.Snapshot, token tokens.Type, planned resource.PropertyMap) (resource.URN, error) {
	byIdentity, err := l.identities.Get(token, func() (map[string]resource.URN, error) {
		byIdentity := map[string]resource.URN{}
		for _, urn := range snapshot.OfType(token) {
			stored, err := snapshot.Outputs(urn)
			if err != nil {
				return nil, err
			}
			surest := cmp.Or(append(dialect.Identities(stored), value.Digest(sdk.Own(stored)))...)
			byIdentity[surest] = urn
		}
		return byIdentity, nil
	})
	for _, identity := range append(dialect.Identities(planned), value.Digest(sdk.Own(planned))) {
		if urn, ok := byIdentity[identity]; ok {
			return urn, nil
		}
	}
	return "", err
}
