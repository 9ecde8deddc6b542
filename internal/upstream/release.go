package upstream

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/helm"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

// This file lets a Helm release stand for its objects.

func isRelease(urn string) bool { return urn != "" && resource.URN(urn).Type() == dialect.HelmRelease }

// upgradeOf returns what the update of a release will do. A run works that out once for each.
func (l *Ledger) upgradeOf(release string) (*helm.Upgrade, error) {
	urn := resource.URN(release)
	return l.upgrades.Get(urn, func() (*helm.Upgrade, error) {
		plan, err := l.planOf(release)
		if err != nil {
			return nil, err
		}
		return helm.Foresee(l.dialects, urn, plan)
	})
}

// objectFor returns the object that the subject reads, if that is a Kubernetes object in the cluster of a release.
// If the ID is "", the result has only its kind.
func (v *View) objectFor(release, id string) (o dialect.Object, ok bool, err error) {
	token := v.subject.Type
	if !dialect.IsObject(token) || v.subject.IsList {
		return o, false, nil
	}
	record, err := v.engine.Describe(resource.URN(release))
	if err != nil {
		return o, false, err
	}
	o, malformed := dialect.ParseObject(token, id)
	return o, (id == "" || malformed == nil) && v.subject.Provider.Serves(record), nil
}

// releaseHas reports whether the stack lists the object with the given ID among those of a release.
func (v *View) releaseHas(release, id string) (bool, error) {
	o, ok, err := v.objectFor(release, id)
	if !ok || err != nil {
		return false, err
	}
	plan, err := v.planOf(release)
	return helm.Lists(plan.Stored, o), err
}

// withManifest adds to a bearing what the rendering of a release shows.
func (v *View) withManifest(b rule.Bearing, update rule.Update, id string) (rule.Bearing, error) {
	if !v.subject.MayRender {
		return b, nil
	}
	o, isInCluster, err := v.objectFor(update.URN, id)
	if err != nil {
		return b, err
	}
	upgrade, err := v.upgradeOf(update.URN)
	if err != nil {
		return b, err
	}
	b.Unrendered = upgrade.Unrendered
	switch {
	case upgrade.Unrendered != "":
	// The manifest does not show what a producer's controller writes to the object.
	case v.subject.HasProducers && !b.Watch.Spares() && upgrade.ChangesAProducer(o):
	case isInCluster && upgrade.Has(o):
		b.Manifest = upgrade.FateOf(o, b.Watch.Spares())
	case upgrade.ChangesNothing():
		b.Manifest = rule.AllStays
	case isInCluster && id == "" && upgrade.KeepsCandidates(o, v.subject.Words):
		b.Manifest = rule.SameCandidates
	}
	return b, nil
}

// editsByRelease is Edits for an object in the manifest of a release.
func (v *View) editsByRelease(update rule.Update, id string, live resource.PropertyMap) ([]value.Edit, error) {
	o, _, err := v.objectFor(update.URN, id)
	if err != nil {
		return nil, err
	}
	upgrade, err := v.upgradeOf(update.URN)
	if err != nil {
		return nil, err
	}
	return upgrade.Edits(o, live), nil
}

// InstalledRelease returns the outputs that a release has in the cluster as it is now. A preview has not made its update.
func (l *Ledger) InstalledRelease(urn resource.URN) (resource.PropertyMap, error) {
	outputs, err := l.Outputs(Upstream{URN: string(urn)})
	if err != nil || !l.engine.IsPreview() || !outputs.ContainsUnknowns() {
		return outputs, err
	}
	plan, err := l.planOf(string(urn))
	return plan.Stored, err
}
