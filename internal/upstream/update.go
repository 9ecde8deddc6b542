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

// withUpdates returns the upstreams with what a preview will do to those that have an ID. Such
// a resource may be updated, or may not exist, since some providers guess an ID. tracker may be nil.
func (l *Ledger) withUpdates(upstreams []Upstream, tracker *Tracker) (_ []Upstream, err error) {
	upstreams = slices.Clone(upstreams)
	for i, u := range upstreams {
		switch {
		case u.IsRead || u.State != rule.Settled:
		case u.Component:
			upstreams[i], err = l.foreseeComponent(u, tracker)
		default:
			upstreams[i], err = l.foreseeCustom(u, tracker)
		}
		if err != nil {
			return nil, err
		}
	}
	return upstreams, nil
}

func (l *Ledger) foreseeCustom(u Upstream, tracker *Tracker) (Upstream, error) {
	urn := resource.URN(u.URN)
	// A StackReference is a read, so its outputs are those of this moment.
	if urn.Type() == "pulumi:pulumi:StackReference" {
		return u, nil
	}
	c, err := l.comparisons.Get(urn, func() (comparison, error) { return l.compare(u) })
	c.evidence.Hook = tracker.HookOf(urn)
	c.evidence.MayGuessIDs = dialect.Of(string(urn.Type())).MayGuessIDs()
	u.State = rule.StateOfExisting(c.evidence)
	if u.State == rule.Updated {
		c.update.URN, c.update.Label = u.URN, u.Label
		u.Updates = []rule.Update{c.update}
	}
	return u, err
}

// foreseeComponent goes by the children that the component's outputs name, and by any that the tracker has seen change.
func (l *Ledger) foreseeComponent(component Upstream, tracker *Tracker) (Upstream, error) {
	children := l.KnownChildren(component)
	for _, urn := range tracker.ChangesBelow(resource.URN(component.URN)) {
		children = append(children, New(urn, rule.Settled))
	}
	for _, child := range Merge(children) {
		child, err := l.foreseeChild(component, child, tracker)
		if err != nil {
			return component, err
		}
		component.Updates = append(component.Updates, child.Updates...)
		component.State = max(component.State, min(child.State, rule.Incomplete))
	}
	return component, nil
}

// foreseeChild says where one of the KnownChildren of a component stands. A child that is itself a component counts as settled.
func (l *Ledger) foreseeChild(component, child Upstream, tracker *Tracker) (Upstream, error) {
	urn := resource.URN(child.URN)
	child.Label += " of " + component.Label
	record, err := l.engine.Describe(urn)
	if err != nil || record.Component {
		return child, err
	}
	evidence, err := l.evidenceInRecord(urn, record)
	child.State = rule.StateOfCustom(evidence)
	if err != nil || child.State != rule.Settled {
		return child, err
	}
	return l.foreseeCustom(child, tracker)
}

func (l *Ledger) compare(u Upstream) (c comparison, err error) {
	snapshot, err := l.engine.Snapshot()
	if err != nil {
		return c, err
	}
	planned, err := l.Outputs(u)
	if err != nil {
		return c, err
	}
	urn := resource.URN(u.URN)
	if !snapshot.Has(urn) {
		if urn, err = l.formerURN(snapshot, urn.Type(), planned); urn == "" {
			return c, err
		}
	}
	stored, err := snapshot.Outputs(urn)
	c.evidence, c.update = dialect.Compare(stored, planned)
	return c, err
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
