package kept

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

const infix = "-kept-"

// Store is the kept values of a run's stack.
type Store struct {
	Ctx    *pulumi.Context
	Engine *engine.Engine

	loaded memo.Value[inputs]
}

// inputs are those of our Stashes, as the last up left them.
type inputs struct {
	snapshot *engine.Snapshot
	byURN    map[resource.URN]any
	// byEpoch finds a record that an alias has moved.
	byEpoch map[string]any
}

func (s *Store) load() (inputs, error) {
	return s.loaded.Get(func() (inputs, error) {
		snapshot, err := s.Engine.Snapshot()
		if err != nil {
			return inputs{}, err
		}
		in := inputs{snapshot, map[resource.URN]any{}, map[string]any{}}
		for _, urn := range snapshot.OfType(engine.StashType) {
			outputs, err := snapshot.Outputs(urn)
			if err != nil {
				return inputs{}, err
			}
			in.byURN[urn] = value.Reveal(outputs)["input"]
			if fields, ok := in.byURN[urn].(map[string]any); ok && strings.Contains(urn.Name(), infix) {
				in.byEpoch[fmt.Sprint(fields["epoch"])] = fields
			}
		}
		return in, nil
	})
}

// Request is one use of read.Keep.
type Request struct {
	// Read is the URN of its read, and Object the type and the ID.
	Read   resource.URN
	Object string
	// Parent is "" for the stack.
	Parent  resource.URN
	Aliases []sdk.Alias
	// Sources are the upstreams and the provider, and Edges those of them that state may refer to.
	Sources map[resource.URN]Source
	Edges   []string
}

// Slot is the place of one kept value: two Stashes. One holds the record. The other is replaced with
// any upstream, since a program is not told of that, and its ID and input together are the epoch.
type Slot struct {
	store *Store
	at    Request
	// old is nil if nothing is stored.
	old *Record
	now Record
	// Void says why what is stored does not count, or is "".
	Void string
}

func (r Request) suffix() string {
	token := string(r.Read.Type())
	return infix + strings.ToLower(token[strings.LastIndex(token, ":")+1:])
}

func (r Request) urn(suffix string) resource.URN {
	parents := strings.TrimSuffix(strings.TrimSuffix(string(r.Read.QualifiedType()), string(r.Read.Type())), "$")
	return resource.NewURN(r.Read.Stack(), r.Read.Project(), tokens.Type(parents), engine.StashType, r.Read.Name()+suffix)
}

// Open registers the epoch, and finds what is stored.
func (s *Store) Open(at Request) (*Slot, error) {
	stored, err := s.load()
	if err != nil {
		return nil, err
	}
	slot := &Slot{store: s, at: at, now: Record{Version: version, Object: at.Object}}
	if err := slot.recall(stored.byURN[at.urn(at.suffix())]); err != nil {
		return nil, err
	}
	epoch := engine.Stash{DependsOn: at.Edges, ReplaceWith: at.Edges}
	count, _ := stored.byURN[at.urn(at.suffix()+"-epoch")].(float64)
	if slot.remade(stored.snapshot) {
		count++
	} else {
		epoch.IgnoreChanges = []string{"input"}
	}
	epoch.Input = resource.NewProperty(count)
	record, err := slot.register(at.suffix()+"-epoch", epoch)
	if err != nil {
		return nil, err
	}
	if record.ID != "" {
		slot.now.Epoch = fmt.Sprintf("%s/%v", record.ID, record.Outputs["input"].V)
	}
	if slot.old == nil && slot.now.Epoch != "" {
		err = slot.recall(stored.byEpoch[slot.now.Epoch])
	}
	for _, urn := range slices.Sorted(maps.Keys(at.Sources)) {
		slot.now.Upstreams = append(slot.now.Upstreams, at.Sources[urn])
	}
	if slot.old != nil {
		slot.Void = slot.old.voidedBy(slot.now)
	}
	return slot, err
}

func (s *Slot) recall(input any) error {
	if input == nil {
		return nil
	}
	old, err := parse(input)
	s.old = &old
	return err
}

// remade reports whether this run creates an upstream of the record, as after a refresh that found it gone. It may get its old ID.
func (s *Slot) remade(snapshot *engine.Snapshot) bool {
	for urn, source := range s.at.Sources {
		if s.old != nil && !snapshot.Has(urn) && !strings.HasPrefix(source.Type, "pulumi:providers:") &&
			slices.ContainsFunc(s.old.Upstreams, func(old Source) bool { return old.Type == source.Type && old.Name == source.Name }) &&
			!slices.ContainsFunc(snapshot.OfType(urn.Type()), func(other resource.URN) bool { return other.Name() == urn.Name() }) {
			return true
		}
	}
	return false
}

func (s *Slot) register(suffix string, stash engine.Stash) (engine.Record, error) {
	stash.Name, stash.Parent = s.at.Read.Name()+suffix, s.at.Parent
	for _, alias := range s.at.Aliases {
		spec := &pulumirpc.Alias_Spec{Stack: alias.Stack, Project: alias.Project, Parent: &pulumirpc.Alias_Spec_NoParent{NoParent: alias.NoParent}}
		if alias.Name != "" {
			spec.Name = alias.Name + suffix
		}
		if alias.Parent != "" {
			spec.Parent = &pulumirpc.Alias_Spec_ParentUrn{ParentUrn: string(alias.Parent)}
		}
		if alias.URN == "" && alias.Type == "" {
			stash.Aliases = append(stash.Aliases, &pulumirpc.Alias{Alias: &pulumirpc.Alias_Spec_{Spec: spec}})
		}
	}
	return s.store.Engine.RegisterStash(stash)
}

// Stored returns the stored value, if there is one that counts. A nil slot has none.
func (s *Slot) Stored() (text string, secret, ok bool) {
	if s == nil || s.old == nil || s.Void != "" {
		return "", false, false
	}
	return s.old.Value, s.old.Secret, true
}

// Put stores a value, and waits until the stack has it.
func (s *Slot) Put(text string, secret bool) error {
	if s.now.Epoch == "" {
		return s.Postpone() // The epoch is yet to be created.
	}
	r := s.now
	r.Value, r.Secret = text, secret
	_, err := s.register(s.at.suffix(), engine.Stash{Input: r.input()})
	return err
}

// Postpone is for a run that does not learn the value. A preview shows it as unknown, and an up leaves it as it is.
func (s *Slot) Postpone() (err error) {
	switch {
	case s.store.Ctx.DryRun():
		_, err = s.register(s.at.suffix(), engine.Stash{Input: resource.MakeComputed(resource.NewProperty(""))})
	case s.old != nil:
		_, err = s.register(s.at.suffix(), engine.Stash{Input: s.old.input()})
	}
	return err
}
