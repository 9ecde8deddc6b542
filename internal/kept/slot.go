package kept

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

// ConfirmVariable is the environment variable by which a user says that a void value still counts.
const ConfirmVariable = "READAFTER_STILL_COUNTS"

// Request is one use of read.Keep.
type Request struct {
	Name, Type string
	// Parent is "" for the stack.
	Parent  resource.URN
	Aliases []sdk.Alias
	// Protect is false if the Keep only has what its parent passes on.
	Protect bool
}

// Slot is the place of one kept value in a run. Call Mark for its upstreams, then Compare, then one of Put, Carry and Postpone.
type Slot struct {
	store *Store
	index *index
	at    Request
	// anchor is its record in this run.
	anchor engine.Record
	// old is nil if nothing is stored.
	old *Record
	// undecided is true if a preview has yet to create the anchor or a marker, so that it cannot know the record.
	undecided bool

	// now is nil until Compare is called.
	now  *rule.Provenance
	void string
}

// Open registers the anchor of a Keep, and finds what is stored.
func (s *Store) Open(at Request) (*Slot, error) {
	x, err := s.load()
	if err != nil {
		return nil, err
	}
	slot := &Slot{store: s, index: x, at: at}
	// A record that cannot be used must fail the run before anything is changed.
	if err := slot.recall(slot.urn(at.Parent, slot.name("")), slot.urn("", slot.overflowName())); err != nil {
		return nil, err
	}
	if slot.anchor, err = slot.register("-epoch", engine.Stash{Input: resource.NewProperty(0.0), IgnoreChanges: []string{"input"}}); err != nil {
		return nil, err
	}
	slot.undecided = slot.anchor.ID == "" && s.Engine.IsPreview()
	if slot.anchor.ID != "" {
		err = slot.takeLatest(x.byAnchor[slot.anchor.ID]...)
	}
	return slot, err
}

func (s *Slot) name(more string) string { return s.at.Name + s.index.suffix(s.at.Type) + more }

func (s *Slot) urn(parent resource.URN, name string) resource.URN {
	return s.store.Engine.URN(parent, engine.StashType, name)
}

// rootName returns a name for a Stash that has no parent, so that it needs nothing else to exist.
func (s *Slot) rootName(role string, parts ...string) string {
	return s.name("-" + role + "-" + Digest(append(parts, string(s.urn(s.at.Parent, "").QualifiedType()))...)[:8])
}

func (s *Slot) overflowName() string { return s.rootName("latest") }

func (s *Slot) recall(urns ...resource.URN) (err error) {
	for _, urn := range urns {
		if r, ok := s.index.byURN[urn]; ok {
			err = cmp.Or(err, s.takeLatest(r))
		}
	}
	return err
}

func (s *Slot) takeLatest(records ...stored) error {
	for _, r := range records {
		if r.err != nil {
			return r.err
		}
		if s.old == nil || r.Serial > s.old.Serial {
			s.old = &r.Record
		}
	}
	return nil
}

// register registers the record's Stash or the anchor, which have the Keep's parent, protection and aliases.
func (s *Slot) register(more string, stash engine.Stash) (engine.Record, error) {
	stash.Name, stash.Parent = s.name(more), s.at.Parent
	if s.at.Protect {
		stash.Protect = new(true)
	}
	for _, alias := range s.at.Aliases {
		stash.Aliases = append(stash.Aliases, s.aliasOf(alias, more))
	}
	return s.store.Engine.RegisterStash(stash)
}

// aliasOf turns an alias of the read into that of one of its Stashes.
func (s *Slot) aliasOf(alias sdk.Alias, more string) *pulumirpc.Alias {
	if old := alias.URN; old.IsValid() {
		parents := strings.TrimSuffix(string(old.QualifiedType()), string(old.Type()))
		urn := fmt.Sprintf("urn:pulumi:%s::%s::%s%s::%s", old.Stack(), old.Project(), parents, engine.StashType, old.Name()+s.index.suffix(string(old.Type()))+more)
		return &pulumirpc.Alias{Alias: &pulumirpc.Alias_Urn{Urn: urn}}
	}
	spec := &pulumirpc.Alias_Spec{
		Name:  cmp.Or(alias.Name, s.at.Name) + s.index.suffix(cmp.Or(alias.Type, s.at.Type)) + more,
		Stack: alias.Stack, Project: alias.Project, Parent: &pulumirpc.Alias_Spec_NoParent{NoParent: alias.NoParent},
	}
	if alias.Parent != "" {
		spec.Parent = &pulumirpc.Alias_Spec_ParentUrn{ParentUrn: string(alias.Parent)}
	}
	return &pulumirpc.Alias{Alias: &pulumirpc.Alias_Spec_{Spec: spec}}
}

// Mark registers the marker of an upstream, and returns the Marker and the Mark of its rule.Life.
//
// Two lives can have one ID only if the first is deleted before the second is made, and the engine then replaces whatever
// is DeletedWith it. If a refresh has taken the upstream out of the stack instead, the marker's input counts that.
func (s *Slot) Mark(upstream resource.URN) (marker, mark string, err error) {
	marker = s.rootName("life", string(upstream))
	before, err := s.index.snapshot.Outputs(s.urn("", marker))
	if err != nil {
		return "", "", err
	}
	count := 0.0
	if before["input"].IsNumber() {
		count = before["input"].NumberValue()
		if _, created := s.store.created.Load(upstream); created || !s.index.snapshot.Has(upstream) {
			count++
		}
	}
	record, err := s.store.Engine.RegisterStash(engine.Stash{Name: marker, Input: resource.NewProperty(count), DeletedWith: upstream, Protect: new(false)})
	if record.ID == "" {
		s.undecided = s.undecided || s.store.Engine.IsPreview()
		return marker, "", err
	}
	return marker, fmt.Sprintf("%s/%v", record.ID, count), err
}

// Compare says where a read would be made now, and so decides whether the stored value counts.
func (s *Slot) Compare(now rule.Provenance) {
	s.now = &now
	if s.old == nil {
		return
	}
	s.void = rule.WhyVoid(s.old.Provenance, now)
	if epoch := fmt.Sprintf("%s/%v", s.anchor.ID, s.anchor.Outputs["input"].V); s.old.Version == 1 && s.old.Epoch != epoch {
		s.void = cmp.Or(s.void, "an upstream has been replaced")
	}
	if slices.Contains(strings.FieldsFunc(os.Getenv(ConfirmVariable), func(c rune) bool { return c == ',' || c == ' ' }), s.confirmation()) {
		s.void = ""
	}
}

// confirmation stands for one record and one reason, so that a variable that is left set confirms nothing later.
func (s *Slot) confirmation() string {
	now := *s.now
	now.Lives = slices.Clone(now.Lives)
	for i := range now.Lives {
		// An up that fails may go on to replace more, and a preview knows no new marker.
		now.Lives[i].Mark = ""
	}
	return Digest(s.name(""), s.old.Anchor, fmt.Sprint(s.old.Serial), s.void, fmt.Sprint(now))
}

// Stored returns the stored record if it counts, and else nil. A nil slot has none.
func (s *Slot) Stored() *Record {
	if s == nil || s.now == nil || s.void != "" {
		return nil
	}
	return s.old
}

// WasSecret reports whether there is a stored value, void or not, that is secret.
func (s *Slot) WasSecret() bool { return s != nil && s.old != nil && s.old.Secret }

// Explain adds to the error of a read why the stored value could not stand in. A nil slot adds nothing.
func (s *Slot) Explain(err error) error {
	if s == nil || s.void == "" {
		return err
	}
	return fmt.Errorf("%w\n  the value that read.Keep has stored does not count, because %s\n  it is still kept; if it is still right, run one up with %s=%s",
		err, s.void, ConfirmVariable, s.confirmation())
}

// Put stores a value that has just been read, and waits until the stack has it.
func (s *Slot) Put(text string, secret, checkSeesObject bool) error {
	return s.write(Record{Provenance: *s.now, Value: text, Secret: secret, CheckSeesObject: checkSeesObject})
}

// Carry stores the stored value again, with what is now known of its provenance.
func (s *Slot) Carry() error {
	r := *s.old
	r.Provenance = rule.Carried(r.Provenance, *s.now)
	return s.write(r)
}

// Postpone is for a run that does not learn the value. A preview shows the record as unknown, and an up leaves it as it is.
func (s *Slot) Postpone() error {
	switch {
	case s.store.Engine.IsPreview():
		_, err := s.register("", engine.Stash{Input: resource.MakeComputed(resource.NewProperty(""))})
		return err
	case s.old == nil:
		return nil
	}
	return s.save(*s.old)
}

func (s *Slot) write(r Record) error {
	if s.undecided {
		return s.Postpone()
	}
	r.Version, r.Anchor, r.Epoch, r.Serial = format, s.anchor.ID, "", 0
	if s.old != nil {
		r.Serial = s.old.Serial
		if !r.input().DeepEquals(s.old.input()) {
			r.Serial++
		}
	}
	return s.save(r)
}

// save returns once the stack has r. Under --target the engine skips a Stash that is not named, and answers as
// if all were well. Only the outputs in its reply show that, and then the record goes into a read instead.
func (s *Slot) save(r Record) error {
	input := r.input()
	holds := func(record engine.Record) bool {
		got, err := parse(record.Outputs["input"])
		return err == nil && got.input().DeepEquals(input)
	}
	record, err := s.register("", engine.Stash{Input: input})
	if err != nil || s.store.Engine.IsPreview() || record.ID != "" && holds(record) {
		return err
	}
	record, err = s.store.Engine.RegisterRead(engine.Read{Type: engine.StashType, Name: s.overflowName(), ID: "latest", State: resource.PropertyMap{"input": input}})
	if err == nil && !holds(record) {
		err = errors.New("the engine did not store its value: run the up again, without flags")
	}
	return err
}
