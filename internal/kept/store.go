package kept

import (
	"cmp"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/memo"
)

// Store is the kept values of a run's stack. It is safe for concurrent use.
type Store struct {
	Engine   *engine.Engine
	Dialects *dialect.Session

	loaded  memo.Value[*index]
	rescued memo.Value[struct{}]
	// claimed has the URN of each record that a Keep of this run has taken for its own.
	claimed sync.Map
	voided  voidValues
}

// index is the records as the last up left them.
type index struct {
	snapshot *engine.Snapshot
	// records are ordered by type and URN.
	records []stored
	byURN   map[resource.URN]stored
	// salt is that of the stack's records, or a new one if there are none.
	salt string
	// hasNestedHolder is true if a holder has a parent other than the stack.
	hasNestedHolder bool
}

// recordKey is the output of a holder or a Stash that has the record.
const recordKey = "input"

func (s *Store) load() (*index, error) {
	return s.loaded.Get(func() (*index, error) {
		snapshot, err := s.Engine.Snapshot()
		if err != nil {
			return nil, err
		}
		x := &index{snapshot: snapshot, byURN: map[resource.URN]stored{}}
		for _, urn := range slices.Concat(snapshot.OfType(HolderType), snapshot.OfType(engine.StashType)) {
			outputs, err := snapshot.Outputs(urn)
			if err != nil {
				return nil, err
			}
			// A holder has no output until its first value is stored. The other Stashes of older formats have a number.
			if !strings.Contains(urn.Name(), infix) || !outputs.HasValue(recordKey) || outputs[recordKey].IsNumber() {
				continue
			}
			r := parse(outputs[recordKey])
			r.urn = urn
			x.records, x.byURN[urn] = append(x.records, r), r
			x.salt = cmp.Or(x.salt, r.Salt, r.former.Anchor, r.former.Epoch)
			x.hasNestedHolder = x.hasNestedHolder || urn.Type() == HolderType && name(urn).parents() != ""
		}
		x.salt = cmp.Or(x.salt, rand.Text())
		return x, nil
	})
}

// recordsOf returns all that the stack has under the name of a Keep, in any format.
func (x *index) recordsOf(n name) (found []stored) {
	for _, urn := range []resource.URN{n.holder(), n.spare(n.long()), n.sibling(engine.StashType, n.long())} {
		if r, ok := x.byURN[urn]; ok {
			found = append(found, r)
		}
	}
	// The short name has only the kind, so it may be that of a Keep on another provider.
	for _, urn := range []resource.URN{n.spare(n.short()), n.sibling(engine.StashType, n.short())} {
		if r, ok := x.byURN[urn]; ok && (r.err != nil || r.token() == string(n.urn().Type())) {
			found = append(found, r)
		}
	}
	return found
}

// unclaimed returns a record of the object that no Keep of this run has taken so far.
func (s *Store) unclaimed(x *index, object string) (stored, bool) {
	for _, r := range x.records {
		if _, claimed := s.claimed.Load(r.urn); !claimed && r.Object == object {
			return r, true
		}
	}
	return stored{}, false
}

// saveSpare returns once the spare of a Keep has r.
func (s *Store) saveSpare(keep name, r Record) error {
	spare, err := s.Engine.RegisterRead(engine.Read{Type: engine.StashType, Name: keep.spare(keep.long()).Name(), ID: "latest", State: r.outputs()})
	if err == nil && !r.isIn(spare) {
		return errors.New("the engine did not store its value: run the up again, without flags")
	}
	return err
}

// Rescue is for a targeted up that skips the callback of a read.After. The engine would delete a holder that was
// declared there, if the targets take in that or its parent. So this copies the value of each Keep in a callback to its spare.
func (s *Store) Rescue() error {
	_, err := s.rescued.Get(func() (none struct{}, err error) {
		x, err := s.load()
		if err != nil {
			return none, err
		}
		for _, r := range x.records {
			if r.InCallback && r.err == nil && r.urn.Type() == HolderType {
				err = errors.Join(err, s.saveSpare(r.owner(), r.Record))
			}
		}
		return none, err
	})
	return err
}
