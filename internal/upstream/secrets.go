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
		more, err := l.secrets.Get(holder.URN, func() (found secrecy.Set, err error) {
			versions, err := l.versions(holder)
			for _, outputs := range versions {
				found = append(found, secrecy.Of(holder.Label, outputs)...)
			}
			return found, err
		})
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

// versions returns the outputs that this run gives an upstream. A preview reads
// the object as it is before any update, so there those of the last up count too.
func (l *Ledger) versions(u Upstream) ([]resource.PropertyMap, error) {
	urn := resource.URN(u.URN)
	planned, err := l.Outputs(u)
	if err == nil && u.Component {
		record, failure := l.engine.Describe(urn)
		planned, err = record.Outputs, failure
	}
	// One of our reads is made anew in each run, and state may have more of it encrypted than is secret.
	if _, ours := l.reads.find(urn); err != nil || ours || !l.engine.IsPreview() {
		return []resource.PropertyMap{planned}, err
	}
	snapshot, err := l.engine.Snapshot()
	if err == nil && !snapshot.Has(urn) && !u.Component {
		urn, err = l.formerURN(snapshot, urn.Type(), planned)
	}
	if err != nil {
		return nil, err
	}
	stored, err := snapshot.Outputs(urn)
	return []resource.PropertyMap{planned, stored}, err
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
		versions, err := v.versions(holder)
		if err != nil {
			return nil, err
		}
		all = append(all, versions...)
	}
	return all, nil
}
