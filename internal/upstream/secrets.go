package upstream

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/secrecy"
)

// Secrets returns those of upstreams, of their known children, and of what is behind any of our reads among them.
func (l *Ledger) Secrets(upstreams []Upstream) (all secrecy.Set, err error) {
	holders, err := l.holders(upstreams)
	if err != nil {
		return nil, err
	}
	for _, holder := range holders {
		more, err := l.secrets.Get(holder.URN, func() (secrecy.Set, error) { return l.secretsOf(holder) })
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

// holders returns the resources whose secrets a read behind upstreams may come upon.
func (l *Ledger) holders(upstreams []Upstream) (holders []Upstream, err error) {
	behind, err := l.ThroughReads(upstreams)
	for _, u := range Merge(upstreams, behind) {
		if u.URN != "" {
			holders = append(append(holders, u), l.KnownChildren(u)...)
		}
	}
	return holders, err
}

// secretsOf returns those that an upstream has now. An object may lag behind its upstream, so
// those of the last up count too, wherever the snapshot is sure to have them.
func (l *Ledger) secretsOf(u Upstream) (secrecy.Set, error) {
	isPreview := l.engine.IsPreview()
	now, stored, err := l.versions(u, isPreview || l.engine.LoadsFirst())
	former := secrecy.Of(u.Label, stored)
	// What the program has made plain is so from its up on.
	if !isPreview {
		former = former.NotShownIn(now)
	}
	// What a plan does not know may be a secret again.
	if !now.ContainsUnknowns() {
		former = former.AsFormer()
	}
	return append(secrecy.Of(u.Label, now), former...), err
}

// versions returns the outputs that this run gives an upstream, and if asked for them those of the last up.
func (l *Ledger) versions(u Upstream, withStored bool) (now, stored resource.PropertyMap, err error) {
	urn := resource.URN(u.URN)
	now, err = l.Outputs(u)
	if err == nil && u.Component {
		record, failure := l.engine.Describe(urn)
		now, err = record.Outputs, failure
	}
	// One of our reads is made anew in each run, and state may have more of it encrypted than is secret.
	if _, ours := l.reads.find(urn); err != nil || ours || !withStored {
		return now, nil, err
	}
	snapshot, err := l.engine.Snapshot()
	if err == nil && !snapshot.Has(urn) && !u.Component {
		urn, err = l.formerURN(snapshot, urn.Type(), now)
	}
	if err != nil {
		return nil, nil, err
	}
	stored, err = snapshot.Outputs(urn)
	return now, stored, err
}

// Managers returns the outputs, planned and stored, of each resource among or behind the upstreams that is the object or patches it.
func (v *View) Managers(upstreams []Upstream, id string) (all []resource.PropertyMap, err error) {
	holders, err := v.holders(upstreams)
	if err != nil {
		return nil, err
	}
	for _, holder := range holders {
		if _, ours := v.reads.find(resource.URN(holder.URN)); ours {
			continue
		}
		isManager, err := v.isObject(holder.URN, id)
		if err != nil {
			return nil, err
		}
		if !isManager {
			continue
		}
		// A preview reads the object as it is before any update.
		now, stored, err := v.versions(holder, v.engine.IsPreview())
		if err != nil {
			return nil, err
		}
		all = append(all, now, stored)
	}
	return all, nil
}
