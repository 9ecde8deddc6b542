package upstream

import (
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
)

// Tracker learns what a preview does to each resource, and where each stands in the tree.
// In an up it learns nothing, and neither does a nil one. It is safe for concurrent use.
type Tracker struct {
	reads *Reads

	mu sync.Mutex // owns the entries of nodes
	// nodes is nil if the engine does not tell of registrations.
	nodes  map[resource.URN]*node
	warned atomic.Bool
}

type node struct {
	engine.Registration
	// hook is what the engine has told of a custom resource itself.
	hook rule.Hook
	// inputs are those of a resource that is updated.
	inputs *dialect.Inputs
	// changesBelow has what is created or updated under any resource, and createsBelow is true if any of it is created.
	changesBelow []resource.URN
	createsBelow bool
}

// NewTracker returns a tracker. If it listens, the caller must have the engine tell it of registrations.
func NewTracker(reads *Reads, listens bool) *Tracker {
	t := &Tracker{reads: reads}
	if listens {
		t.nodes = map[resource.URN]*node{}
	}
	return t
}

// listens reports whether the engine tells t of registrations.
func (t *Tracker) listens() bool { return t != nil && t.nodes != nil }

// Registered is called twice for a remote component: for the program's request, and for its provider's.
func (t *Tracker) Registered(r engine.Registration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, again := t.nodes[r.URN]; !again {
		t.nodes[r.URN] = &node{Registration: r, hook: rule.Silent}
	}
}

// Read is Registered for one of our reads, of which the engine does not tell.
func (t *Tracker) Read(urn, parent resource.URN) {
	if t.listens() {
		t.Registered(engine.Registration{URN: urn, Parent: parent, Custom: true})
	}
}

// Creating is for engine.Listener.
func (t *Tracker) Creating(urn resource.URN) { t.change(urn, rule.Creating, nil) }

// Updating is for engine.Listener.
func (t *Tracker) Updating(urn resource.URN, oldInputs, newInputs resource.PropertyMap) {
	t.change(urn, rule.Updating, &dialect.Inputs{Old: oldInputs, New: newInputs})
}

func (t *Tracker) change(urn resource.URN, hook rule.Hook, inputs *dialect.Inputs) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.nodes[urn]
	if n == nil {
		return
	}
	n.hook, n.inputs = hook, inputs
	for n = t.nodes[n.Parent]; n != nil; n = t.nodes[n.Parent] {
		n.changesBelow = append(n.changesBelow, urn)
		n.createsBelow = n.createsBelow || hook == rule.Creating
	}
}

// nodeOf returns a copy of what is known of urn, which is the zero node if that is nothing.
func (t *Tracker) nodeOf(urn resource.URN) node {
	if !t.listens() {
		return node{}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := t.nodes[urn]; n != nil {
		return *n
	}
	return node{}
}

// HookOf returns what the engine has told of a custom resource.
func (t *Tracker) HookOf(urn resource.URN) rule.Hook { return t.nodeOf(urn).hook }

// ChangesBelow returns the resources that are created or updated under a component. The caller must not change the slice.
func (t *Tracker) ChangesBelow(urn resource.URN) []resource.URN { return t.nodeOf(urn).changesBelow }

// FirstUnseen returns an upstream whose registration the tracker has not seen, or nil. It returns one only once a run.
func (t *Tracker) FirstUnseen(upstreams []Upstream) *Upstream {
	for _, u := range upstreams {
		isUnseen := t.listens() && u.State == rule.Settled && !u.IsRead && t.HookOf(resource.URN(u.URN)) == rule.Unwatched
		if isUnseen && t.warned.CompareAndSwap(false, true) {
			return &u
		}
	}
	return nil
}

// PendingAncestorDeps returns what does not exist yet, but will by the time that an up gets to a child of
// parent. Those are among the ancestors that are custom resources, and the dependencies of all ancestors.
func (t *Tracker) PendingAncestorDeps(parent resource.URN) (pending []Upstream, err error) {
	if !t.listens() {
		return nil, nil
	}
	for _, urn := range t.ancestorDeps(parent) {
		read, ours := t.reads.find(urn)
		if !ours {
			if state := t.creationState(urn); state != rule.Settled {
				pending = append(pending, New(urn, state))
			}
			continue
		}
		result, err := read.await()
		if err != nil {
			return nil, err
		}
		if len(result.FollowedAs) == 1 && result.FollowedAs[0].State == rule.Deferred {
			pending = append(pending, result.FollowedAs[0])
		}
	}
	return Merge(pending), nil
}

func (t *Tracker) ancestorDeps(parent resource.URN) (urns []resource.URN) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for n := t.nodes[parent]; n != nil; n = t.nodes[n.Parent] {
		urns = append(urns, n.DependsOn...)
		if n.Custom {
			urns = append(urns, n.URN)
		}
	}
	return urns
}

// creationState is Settled unless urn, or something under it, is being created.
func (t *Tracker) creationState(urn resource.URN) rule.State {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch n := t.nodes[urn]; {
	case n == nil:
	case n.hook == rule.Creating:
		return rule.Pending
	case !n.Custom && (n.createsBelow || n.Unknown):
		return rule.Incomplete
	}
	return rule.Settled
}
