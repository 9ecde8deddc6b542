package rule

// CustomEvidence is what a run shows of a custom resource whose registration has ended.
type CustomEvidence struct {
	Preview bool
	// Skipped is true if the engine has no record of it.
	Skipped           bool
	HasID, HasOutputs bool

	// These matter only for a resource that has an ID and no outputs.

	// ProviderUnknown is true if the configuration of its provider is unknown.
	ProviderUnknown bool
	// LostOutputs is true if it is known to have had outputs, or to be meant to have some.
	LostOutputs bool
}

// StateOfCustom says where a custom resource stands.
func StateOfCustom(e CustomEvidence) State {
	switch {
	// The engine skips what depends on a failure, under --continue-on-error.
	case e.Skipped:
		return Failed
	case e.HasID && e.HasOutputs:
		return Settled
	// A read through a provider whose configuration is unknown keeps its ID, and gets no outputs.
	case e.HasID && e.Preview && e.ProviderUnknown:
		return Deferred
	// A failed update keeps its ID and gets no outputs, but so does a type that has none.
	case e.HasID && !e.Preview && e.LostOutputs:
		return Failed
	case e.HasID:
		return Settled
	case e.Preview && e.HasOutputs:
		return Pending
	}
	return Absent
}

// ComponentEvidence is what a run shows of a component that is judged as a whole.
type ComponentEvidence struct {
	Preview bool
	// Complete is true if every custom resource under it has an ID.
	Complete bool
	// FailedChild is true if an up has failed to update one of them.
	FailedChild bool
	// OutputsUnknown is true if any of the component's own outputs is.
	OutputsUnknown bool
	// MayEncloseRead is true if it is known by URN alone, and the read's parent has its type among its ancestors.
	MayEncloseRead bool
}

// StateOfComponent says where a component stands.
func StateOfComponent(e ComponentEvidence) State {
	switch {
	// An ancestor is incomplete for as long as the read is.
	case e.MayEncloseRead:
		return Settled
	case !e.Preview && !e.Complete:
		return Absent
	case !e.Preview && e.FailedChild:
		return Failed
	// A component that cannot render, as a Chart with unknown values, has no children to be incomplete.
	case e.Preview && (!e.Complete || e.OutputsUnknown):
		return Incomplete
	}
	return Settled
}

// CompletionEvidence is what shows that a component is complete, where the engine cannot say. It has nothing of a child that is new.
type CompletionEvidence struct {
	Preview, InStack bool
	// OutputsUnknown is true if any of the component's own outputs is.
	OutputsUnknown bool
	// ChildHasNoID is true if one of the children that are known does not exist yet.
	ChildHasNoID bool
	// ChildIsDropped is true if it no longer declares one that the stack has, which may be so because that has a new name.
	ChildIsDropped bool
}

// LooksComplete reports whether nothing is known to be missing under the component.
func LooksComplete(e CompletionEvidence) bool {
	mayGainChildren := e.Preview && (!e.InStack || e.ChildIsDropped)
	return !mayGainChildren && !e.OutputsUnknown && !e.ChildHasNoID
}

// EdgeEvidence is what shows that the state has an upstream, so that a read may store an edge to it.
type EdgeEvidence struct {
	Preview  bool
	Upstream Upstream

	// These matter only for a component in an up. The SDK does not say whether --target has left one uncreated.

	InStack bool
	// HasOutputs is true if the engine has taken its outputs, which it does not for one that it left uncreated.
	HasOutputs bool
	// HasChild is true if a resource under it is known. The engine creates none under one that it left uncreated.
	HasChild bool
}

// MayStoreEdge reports whether an edge is safe. One to anything that the state lacks would corrupt it.
func MayStoreEdge(e EdgeEvidence) bool {
	switch {
	case e.Upstream.Lost():
		return false
	// The engine would skip a read that its component spares, if it had an edge to a member that is being created.
	case e.Upstream.Proxy != nil && !e.Upstream.Component && e.Upstream.State > Updated:
		return false
	case e.Preview, !e.Upstream.Component:
		return true
	}
	return e.InStack || e.HasOutputs || e.HasChild
}

// Obstacle returns an upstream that a targeted run has left uncreated, and for which the engine refuses any target that
// depends on it. It is "" if there is none: the engine does not hold a component's missing child against its users.
func Obstacle(upstreams []Upstream) (urn string) {
	for _, u := range upstreams {
		if u.Lost() && !u.Component && u.URN != "" {
			return u.URN
		}
	}
	return ""
}

// CauseOf returns a resource among or behind the upstreams that the engine is known to create or replace, or "".
func CauseOf(upstreams []Upstream) (urn string) {
	for _, u := range upstreams {
		if cause := u.deciding().Cause; cause != "" {
			return cause
		}
	}
	return ""
}
