package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/readafter/readafter/internal/memo"
)

// Snapshot is the stack's resources, as the backend had them when a run first asked.
//
// It has everything that the last up left. In an up, some backends also show what that up has written so far
// and others do not, so nothing may depend on either. It has no parents, dependencies or IDs.
type Snapshot struct {
	// encoded has each resource's type and outputs, by URN.
	encoded map[string]encodedValue
	byType  map[tokens.Type][]resource.URN
	urns    []resource.URN
	decoded memo.Map[resource.URN, resource.PropertyMap]
}

// snapshotPauses are those between the tries to load the stack.
var snapshotPauses = []time.Duration{200 * time.Millisecond, 2 * time.Second}

// Snapshot loads the stack, once a run. A backend that keeps failing is an error, and never an empty stack.
func (e *Engine) Snapshot() (*Snapshot, error) { return e.snapshot.Get(e.load) }

// LoadFirst has an up load the stack before it writes anything, so that the snapshot has just what the last up left. Call it before any resource.
func (e *Engine) LoadFirst() error {
	e.loadsFirst.Store(true)
	if e.IsPreview() {
		return e.EnsureBuiltinProvider()
	}
	_, _ = e.Snapshot() // A failure is remembered, and fails the first read that needs the stack.
	return nil
}

// LoadsFirst reports whether LoadFirst has been called.
func (e *Engine) LoadsFirst() bool { return e.loadsFirst.Load() }

// IsSavedByNow loads the stack again, and reports whether it holds urn. A backend need not show what this
// up has written, so "no" proves nothing. This is the last resort for a new component that gives no other sign of itself.
func (e *Engine) IsSavedByNow(urn resource.URN) (bool, error) {
	return e.saved.Get(urn, func() (bool, error) {
		now, err := e.load()
		return err == nil && now.Has(urn), err
	})
}

// StoredExports returns the stack's own outputs, as the last up left them.
func (e *Engine) StoredExports() (resource.PropertyMap, error) {
	snapshot, err := e.Snapshot()
	if err != nil {
		return nil, err
	}
	return snapshot.Outputs(e.stackURN())
}

// LoadAgain returns the stack with as much of this up's writes as the backend shows, which may be none.
func (e *Engine) LoadAgain() (*Snapshot, error) { return e.load() }

func (e *Engine) load() (*Snapshot, error) {
	q := question{
		function: "pulumi:pulumi:readStackResourceOutputs", argument: "stackName", echo: "name",
		value: e.run.Organization + "/" + e.run.Project + "/" + e.run.Stack,
	}
	reply, err := e.ask(q)
	for _, pause := range snapshotPauses {
		if err == nil || errors.Is(err, errUnreachable) {
			break
		}
		select {
		case <-time.After(pause):
		case <-e.ctx.Done():
			return nil, context.Cause(e.ctx)
		}
		reply, err = e.ask(q)
	}
	if errors.Is(err, errUnreachable) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load the stack %s from its backend: %w\n  check the backend and your access to it, and run again", q.value, err)
	}
	return newSnapshot(reply)
}

func newSnapshot(reply encodedStruct) (*Snapshot, error) {
	s := &Snapshot{byType: map[tokens.Type][]resource.URN{}}
	fields, err := reply.values()
	if err == nil {
		s.encoded, err = fields["outputs"].values()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot decode the stack: %w", err)
	}
	for urn := range s.encoded {
		s.urns = append(s.urns, resource.URN(urn))
	}
	slices.Sort(s.urns)
	for _, urn := range s.urns {
		s.byType[urn.Type()] = append(s.byType[urn.Type()], urn)
	}
	return s, nil
}

// Has reports whether the stack holds urn.
func (s *Snapshot) Has(urn resource.URN) bool {
	_, ok := s.encoded[string(urn)]
	return ok
}

// URNs returns those of all resources, sorted. The caller must not change the slice.
func (s *Snapshot) URNs() []resource.URN { return s.urns }

// OfType is URNs for the resources of one type.
func (s *Snapshot) OfType(token tokens.Type) []resource.URN { return s.byType[token] }

// Outputs returns the stored outputs of urn, which are empty if the stack does not hold it. The caller must not change them.
func (s *Snapshot) Outputs(urn resource.URN) (resource.PropertyMap, error) {
	return s.decoded.Get(urn, func() (resource.PropertyMap, error) {
		var outputs resource.PropertyMap
		stored, err := s.encoded[string(urn)].decode()
		if err == nil {
			outputs, err = properties(stored.GetStructValue().GetFields()["outputs"].GetStructValue())
		}
		if err != nil {
			return nil, fmt.Errorf("cannot decode the stored outputs of %s: %w", urn, err)
		}
		return outputs, nil
	})
}
