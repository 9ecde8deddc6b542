package upstream

import (
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Remote judges a remote component as a whole. It does not wait for anything that the program has put under it.
func (l *Ledger) Remote(urn resource.URN, r pulumi.Resource) (Upstream, error) {
	raw, err := sdk.RawOutputs(l.engine.Context(), r)
	if err != nil {
		return Upstream{}, err
	}
	related := value.References(raw)
	for _, output := range value.Declared(r) {
		related = append(related, sdk.BareDependencies(l.engine.Context(), output)...)
	}
	slices.Sort(related)
	l.knownChildren.Store(urn, slices.DeleteFunc(slices.Compact(related), func(other resource.URN) bool { return !mayBeUnder(other, urn) }))
	return l.component(urn, rule.ComponentEvidence{OutputsUnknown: sdk.Own(raw).ContainsUnknowns()})
}

// NoteChildren gives the children of a remote component that is known by URN alone, and so has no outputs to name them.
func (l *Ledger) NoteChildren(component resource.URN, children []resource.URN) {
	l.knownChildren.Store(component, children)
}

// NoteDroppedChild is for such a component that no longer declares a child which the stack has.
func (l *Ledger) NoteDroppedChild(component resource.URN) { l.haveDroppedChild.Store(component, true) }

// KnownChildren returns those that the outputs of a remote component name. Their states are not judged.
func (l *Ledger) KnownChildren(component Upstream) (children []Upstream) {
	found, _ := l.knownChildren.Load(resource.URN(component.URN))
	urns, _ := found.([]resource.URN)
	for _, urn := range urns {
		children = append(children, New(urn, rule.Settled))
	}
	return children
}

// component adds what the engine knows to the caller's evidence.
func (l *Ledger) component(urn resource.URN, e rule.ComponentEvidence) (u Upstream, err error) {
	e.Preview = l.engine.IsPreview()
	e.Complete, err = l.IsComplete(urn)
	if err == nil && e.Complete && !e.Preview {
		e.FailedChild, err = l.hasFailedChild(urn)
	}
	u = New(urn, rule.StateOfComponent(e))
	u.Component = true
	return u, err
}

// NoteComponentsPassAsCustom is for a program that registers each remote component as a custom resource, as one in YAML does.
// Such a component never gets an ID, so the engine would call it incomplete for ever.
func (l *Ledger) NoteComponentsPassAsCustom() { l.componentsPassAsCustom.Store(true) }

// IsComplete reports whether every custom resource under a remote component has an ID.
func (l *Ledger) IsComplete(component resource.URN) (bool, error) {
	if !l.componentsPassAsCustom.Load() {
		return l.engine.IsComplete(component)
	}
	record, err := l.engine.Describe(component)
	if err != nil {
		return false, err
	}
	snapshot, err := l.engine.Snapshot()
	if err != nil {
		return false, err
	}
	e := rule.CompletionEvidence{Preview: l.engine.IsPreview(), InStack: snapshot.Has(component), OutputsUnknown: record.Outputs.ContainsUnknowns()}
	_, e.ChildIsDropped = l.haveDroppedChild.Load(component)
	for _, child := range l.KnownChildren(Upstream{URN: string(component)}) {
		found, err := l.engine.Describe(resource.URN(child.URN))
		if err != nil {
			return false, err
		}
		e.ChildHasNoID = e.ChildHasNoID || found.ID == ""
	}
	return rule.LooksComplete(e), nil
}

// childFailures remembers which stored resources this up has failed to update.
type childFailures struct {
	ofComponent memo.Map[resource.URN, bool]

	// mu owns finished. It is held for a whole search, so that the next one need not repeat it.
	mu sync.Mutex
	// finished says of each resource that the engine has finished with whether it failed.
	finished map[resource.URN]bool
}

// hasFailedChild looks for an update that failed under --continue-on-error, which leaves its component complete.
// It may take the child of another instance for one of component's own, but then the run has failed anyway.
func (l *Ledger) hasFailedChild(component resource.URN) (bool, error) {
	c := &l.children
	return c.ofComponent.Get(component, func() (bool, error) {
		snapshot, err := l.engine.Snapshot()
		if err != nil {
			return false, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.finished == nil {
			c.finished = map[resource.URN]bool{}
		}
		for _, child := range storedChildren(snapshot, component) {
			if _, known := c.finished[child]; !known {
				if err := l.noteIfFinished(child); err != nil {
					return false, err
				}
			}
			if c.finished[child] {
				return true, nil
			}
		}
		return false, nil
	})
}

// noteIfFinished must be called with l.children.mu held.
func (l *Ledger) noteIfFinished(urn resource.URN) error {
	record, err := l.engine.DescribeNow(urn)
	if err != nil || !record.Found {
		return err
	}
	evidence, err := l.evidenceInRecord(urn, record)
	l.children.finished[urn] = rule.StateOfCustom(evidence) == rule.Failed
	return err
}

// storedChildren returns the stored resources that may be under component. Only the stack lists a remote component's
// children, and it does not say which instance of a type they belong to. But Pulumi has components name their
// children after themselves, so this leaves out those that are named after another instance, and not after this one.
func storedChildren(snapshot *engine.Snapshot, component resource.URN) (children []resource.URN) {
	instances := map[string]bool{}
	for _, instance := range snapshot.OfType(component.Type()) {
		instances[instance.Name()] = instance.QualifiedType() == component.QualifiedType()
	}
	for _, urn := range snapshot.URNs() {
		if !mayBeUnder(urn, component) {
			continue
		}
		var namedAfterThis, namedAfterAnother bool
		for end, c := range urn.Name() {
			if prefix := urn.Name()[:end]; strings.ContainsRune(":-/._", c) {
				namedAfterThis = namedAfterThis || prefix == component.Name()
				namedAfterAnother = namedAfterAnother || instances[prefix]
			}
		}
		if namedAfterThis || !namedAfterAnother {
			children = append(children, urn)
		}
	}
	return children
}

// Storable returns the upstreams to which the state of a read may have an edge.
func (l *Ledger) Storable(upstreams []Upstream) (storable []Upstream, err error) {
	for _, u := range upstreams {
		e := rule.EdgeEvidence{Preview: l.engine.IsPreview(), Upstream: u}
		if u.Component && !e.Preview {
			if e, err = l.edgeEvidence(u); err != nil {
				return nil, err
			}
		}
		if rule.MayStoreEdge(e) {
			storable = append(storable, u)
		}
	}
	return storable, nil
}

// edgeEvidence is for a component in an up.
func (l *Ledger) edgeEvidence(component Upstream) (rule.EdgeEvidence, error) {
	urn := resource.URN(component.URN)
	snapshot, err := l.engine.Snapshot()
	if err != nil {
		return rule.EdgeEvidence{}, err
	}
	e := rule.EdgeEvidence{Upstream: component, InStack: snapshot.Has(urn)}
	if e.InStack {
		return e, nil
	}
	e.HasChild = len(l.KnownChildren(component)) > 0
	record, err := l.engine.Describe(urn)
	e.HasOutputs = len(record.Outputs) > 0
	if err == nil && !component.Lost() && !e.HasOutputs && !e.HasChild {
		e.InStack, err = l.engine.IsSavedByNow(urn)
	}
	return e, err
}
