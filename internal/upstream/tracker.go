package upstream

import (
	"errors"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

// Tracker learns what a preview does to each resource, and where that stands in the tree. In an up it learns nothing,
// and so does a nil one.
type Tracker struct {
	ledger *Ledger
	// listens is true in a preview on the engine.
	listens bool

	mu     sync.Mutex // owns the rest
	nodes  map[resource.URN]*node
	warned bool
}

type node struct {
	engine.Registration
	// state is that of a custom resource itself, and below the worst of what is under any resource.
	state, below rule.State
}

// Track returns the run's tracker. fail fails the run, as a transformation cannot.
func (l *Ledger) Track(onEngine bool, fail func(error)) (*Tracker, error) {
	return l.tracker.Get(func() (*Tracker, error) {
		switch isProgram, err := sdk.IsProgram(l.ctx); {
		case err != nil:
			return nil, err
		case !isProgram:
			return nil, errors.New("it works in programs, not inside a provider: use read.OnlyOnUp there")
		}
		t := &Tracker{ledger: l, listens: onEngine && l.ctx.DryRun(), nodes: map[resource.URN]*node{}}
		if !t.listens {
			return t, nil
		}
		// To start at the first resource is to come after the program's own transforms, which might drop the hooks.
		var start sync.Once
		return t, l.ctx.RegisterStackTransformation(func(*pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
			var err error
			if start.Do(func() { err = l.engine.WatchRegistrations(t) }); err != nil {
				fail(err)
			}
			return nil
		})
	})
}

// Registered is called twice for a remote component: for the program's request, and for its provider's.
func (t *Tracker) Registered(r engine.Registration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, again := t.nodes[r.URN]; !again {
		t.nodes[r.URN] = &node{Registration: r}
	}
}

// Read is Registered for one of our reads, which the engine does not tell of.
func (t *Tracker) Read(urn, parent resource.URN) {
	if t != nil && t.listens {
		t.Registered(engine.Registration{URN: urn, Parent: parent, Custom: true})
	}
}

// Creating is for engine.Listener.
func (t *Tracker) Creating(urn resource.URN) { t.change(urn, rule.Pending) }

// Updating is for engine.Listener.
func (t *Tracker) Updating(urn resource.URN) { t.change(urn, rule.Updated) }

func (t *Tracker) change(urn resource.URN, state rule.State) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.nodes[urn]
	if n == nil {
		return
	}
	n.state = state
	for n = t.nodes[n.Parent]; n != nil; n = t.nodes[n.Parent] {
		n.below = max(n.below, state)
	}
}

// Mark sets the state of the upstreams that change although they have an ID. It returns one that it cannot see, once a run.
func (t *Tracker) Mark(upstreams []Upstream) (unseen *Upstream) {
	if t == nil || !t.listens {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, u := range upstreams {
		_, ours := t.ledger.promise(resource.URN(u.URN))
		switch n := t.nodes[resource.URN(u.URN)]; {
		case u.State != rule.Settled || ours:
		case n == nil && !t.warned:
			t.warned, unseen = true, &u
		case n == nil:
		case n.Custom:
			upstreams[i].State = n.state
		case n.below == rule.Pending:
			upstreams[i].State = rule.Incomplete
		default:
			upstreams[i].State = n.below
		}
	}
	return unseen
}

// PendingAncestorDeps returns what does not exist yet, and will by the time that an up gets to a child of parent: the
// ancestors that are custom, and the dependencies of all.
func (t *Tracker) PendingAncestorDeps(parent resource.URN) (ahead []Upstream) {
	if t == nil || !t.listens {
		return nil
	}
	for _, urn := range t.before(parent) {
		if p, ours := t.ledger.promise(urn); ours {
			if read, _ := p.await(); len(read) == 1 && read[0].State == rule.Deferred {
				ahead = append(ahead, read[0])
			}
		} else if state := t.unmade(urn); state != rule.Settled {
			ahead = append(ahead, New(urn, state))
		}
	}
	return Merge(ahead)
}

func (t *Tracker) before(parent resource.URN) (urns []resource.URN) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for n := t.nodes[parent]; n != nil; n = t.nodes[n.Parent] {
		if urns = append(urns, n.DependsOn...); n.Custom {
			urns = append(urns, n.URN)
		}
	}
	return urns
}

func (t *Tracker) unmade(urn resource.URN) rule.State {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch n := t.nodes[urn]; {
	case n == nil:
	case n.state == rule.Pending:
		return rule.Pending
	case !n.Custom && (n.below == rule.Pending || n.Unknown):
		return rule.Incomplete
	}
	return rule.Settled
}
