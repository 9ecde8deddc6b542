package upstream

import (
	"context"
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/secrecy"
	"github.com/readafter/readafter/internal/value"
)

// Mocked stands in for the ledger in a run with no engine. There whatever is registered exists.
type Mocked struct {
	Ctx context.Context
	// Updated returns the update that a unit test gives the resource with a name, or nil. It is nil if nothing changes.
	Updated func(name string) *MockUpdate
	Subject Subject
	// Reads are our own, which may be deferred or have an update behind them. It is nil if none can.
	Reads *Reads
}

// MockUpdate is an update in place that a unit test previews.
type MockUpdate struct {
	Paths []value.Path
	// IDs are those by which a read may name the object of the resource.
	IDs []string
}

// Custom waits until r is registered. A read that was never sent is no upstream.
func (m Mocked) Custom(r pulumi.CustomResource) ([]Upstream, error) {
	if m.Reads != nil {
		if read, ours := m.Reads.find(r); ours {
			result, err := read.await()
			return result.FollowedAs, err
		}
	}
	urn, err := sdk.URN(m.Ctx, r)
	if errors.Is(err, sdk.ErrUnread) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return m.ByURN(urn, false)
}

// ByURN asks nothing.
func (Mocked) ByURN(urn resource.URN, _ bool) ([]Upstream, error) {
	return []Upstream{New(urn, rule.Settled)}, nil
}

// Remote asks nothing.
func (Mocked) Remote(urn resource.URN, _ pulumi.Resource) (Upstream, error) {
	return New(urn, rule.Settled), nil
}

// EnsureBuiltinProvider does nothing.
func (Mocked) EnsureBuiltinProvider() error { return nil }

// Foresee returns the upstreams with the updates that the test gives them, and with how those bear on the object that has the given ID.
func (m Mocked) Foresee(upstreams []Upstream, id string) ([]Upstream, error) {
	if m.Updated == nil {
		return upstreams, nil
	}
	upstreams = slices.Clone(upstreams)
	for i, u := range upstreams {
		if u.State == rule.Settled && !u.IsRead && u.URN != "" {
			if given := m.Updated(resource.URN(u.URN).Name()); given != nil {
				update := dialect.NewUpdate(given.Paths, slices.Clip)
				update.URN, update.Label = u.URN, u.Label
				u.State, u.Updates = rule.Updated, []rule.Update{update}
			}
		}
		u.Updates = slices.Clone(u.Updates)
		for n, update := range u.Updates {
			u.Updates[n].Bearing = m.Subject.bearing(u, update)
			u.Updates[n].Bearing.IsObject = m.isObject(resource.URN(update.URN), id)
		}
		upstreams[i] = u
	}
	return upstreams, nil
}

// isObject reports whether an updated resource is the object that has the given ID, or may be in a list.
func (m Mocked) isObject(urn resource.URN, id string) bool {
	d := dialect.Of(m.Subject.Type)
	hasID := func(own string) bool { return id != "" && d.IsSameID(own, id) }
	return d.Manages(string(urn.Type()), m.Subject.Token) && (m.Subject.IsList || slices.ContainsFunc(m.Updated(urn.Name()).IDs, hasID))
}

// Secrets knows of none.
func (Mocked) Secrets([]Upstream) (secrecy.Set, error) { return nil, nil }

// Outputs knows of none.
func (Mocked) Outputs(Upstream) (resource.PropertyMap, error) { return nil, nil }

// RenewWitness has none to renew.
func (Mocked) RenewWitness(context.Context) error { return nil }

// IsTargetedRun is false.
func (Mocked) IsTargetedRun(error) (bool, resource.URN, error) { return false, "", nil }

// Edits makes the fields that change unknown, since a test does not say what they change to.
func (Mocked) Edits(update rule.Update, _ string, _ resource.PropertyMap) (edits []value.Edit, _ error) {
	for _, path := range update.Paths {
		edits = append(edits, value.Edit{Path: path, To: value.Unknown()})
	}
	return edits, nil
}
