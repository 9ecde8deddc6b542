package kept

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
)

// Request is one use of read.Keep.
type Request struct {
	// At is the object. Its URN, which is that of the read, names the Keep.
	At dialect.Address
	// Query is what a selector has bound, or nil. It may have a method Namespace() string.
	Query fmt.Stringer
	// Pick names the part of the object that is stored, or is "" if that has no name.
	Pick string
	// Keepers is the result of [DigestKeepers], or "" if there are none.
	Keepers string
	// Parent is "" for the stack.
	Parent  resource.URN
	Aliases []sdk.Alias
	// Protect is false if the Keep only has what its parent passes on.
	Protect bool
	// InCallback is true inside a read.After.
	InCallback bool
}

// Value is what a Keep gives.
type Value struct {
	// JSON is "" if the value is unknown.
	JSON   string
	Secret bool
}

// Keep is the place of one kept value in a run, and a reader.Store. Give it to reader.Resolve in
// the request. Then call Settle with the result, or Explain with the error. Only Locate is safe for concurrent use.
type Keep struct {
	store   *Store
	view    *upstream.View
	request Request
	name    name

	// These are set by Open. old is nil if nothing is stored, and holder is "" until that is registered.
	index  *index
	old    *Record
	holder resource.URN

	// These are set by Recall. The stored value counts if objections is empty, and confirmed has the codes that made it so.
	now        *rule.Provenance
	objections []objection
	confirmed  []string
}

// Keep returns the place of a value. view is the stack as the read sees it.
func (s *Store) Keep(request Request, view *upstream.View) *Keep {
	return &Keep{store: s, view: view, request: request, name: name(request.At.URN)}
}

// Open finds what is stored. It creates nothing for a Keep that has no value, so that an alias which comes too late still works.
func (k *Keep) Open(facts rule.Facts) (err error) {
	k.index, err = k.store.load()
	if err != nil {
		return err
	}
	records, err := k.find()
	if err != nil || len(records) == 0 {
		return err
	}
	latest := records[0]
	for _, r := range records {
		if r.err != nil {
			return r.err
		}
		k.store.claimed.Store(r.urn, true)
		if r.Serial > latest.Serial {
			latest = r
		}
	}
	k.old, err = k.migrate(latest, records, facts)
	return err
}

// find returns the records under the Keep's own name, or else those under the first of its aliases that has any.
func (k *Keep) find() ([]stored, error) {
	names := []name{k.name}
	for _, alias := range k.request.Aliases {
		names = append(names, k.name.under(alias))
	}
	for _, n := range names {
		if records := k.index.recordsOf(n); len(records) > 0 {
			return records, nil
		}
	}

	// Only the engine knows of an alias that the parent passes on. It shows that once the holder is registered.
	if k.name.parents() == "" || !k.index.hasNestedHolder {
		return nil, nil
	}
	if err := k.registerHolder(); err != nil {
		return nil, err
	}
	holder, err := k.store.Engine.DescribeNow(k.holder)
	if err != nil || !holder.Outputs.HasValue(recordKey) {
		return nil, err
	}
	return []stored{parse(holder.Outputs[recordKey])}, nil
}

func (k *Keep) registerHolder() (err error) {
	if k.holder != "" {
		return nil
	}
	holder := engine.Component{Type: HolderType, Name: k.name.long(), Parent: k.request.Parent}
	if k.request.Protect {
		holder.Protect = new(true)
	}
	for _, alias := range k.request.Aliases {
		holder.Aliases = append(holder.Aliases, k.name.holderAlias(alias))
	}
	k.holder, err = k.store.Engine.RegisterComponent(holder)
	return err
}

// Recall refuses a Keep whose value could never be proved to count. Of any other it says whether the stored one does.
func (k *Keep) Recall(now rule.Provenance) (reader.Recollection, error) {
	if unproven := rule.Unproven(now); unproven != nil {
		return reader.Recollection{}, refusal(unproven)
	}
	k.now = &now
	if k.old == nil {
		return reader.Recollection{}, nil
	}
	k.objections, k.confirmed = weigh(*k.old, now, k.index.salt)
	if len(k.objections) > 0 {
		k.store.voided.add(k.name.urn().Name(), k.objections)
		return reader.Recollection{}, nil
	}
	return reader.Recollection{Counts: true, CheckSawObject: k.old.CheckSeesObject}, nil
}

func refusal(unproven []string) error {
	more := ""
	if len(unproven) > 1 {
		more = fmt.Sprintf(", nor those of %d more", len(unproven)-1)
	}
	return fmt.Errorf("read.Keep cannot tell one life of %s from the next%s: it shows no UID and no time of creation\n"+
		`  add read.Keepers(pulumi.String("1")) to the Keep, and change that value whenever the upstream is made again`, redact.Line(unproven[0]), more)
}

// Settle returns the value that a result gives, once the stack has it. picked is what the program
// has picked of the object, and is unknown unless the verdict was to read.
func (k *Keep) Settle(result reader.Result, picked Value) (Value, error) {
	switch {
	case result.Verdict.Action == rule.UseFallback:
		r := *k.old
		r.Provenance, r.Void = rule.Carried(r.Provenance, *k.now), ""
		r.Spent = slices.Concat(r.Spent, k.confirmed)
		return Value{r.Value, r.Secret}, k.save(r)

	case picked.JSON != "" && k.now != nil:
		sawObject := result.Facts.Object == rule.Observation{Sighting: rule.Ready}
		r := Record{Provenance: *k.now, Value: picked.JSON, Secret: picked.Secret, CheckSeesObject: sawObject}
		if k.old != nil {
			r.Spent = k.old.Spent
		}
		return picked, k.save(r)

	case picked.JSON != "" && !k.store.Engine.IsPreview():
		return picked, errors.New("its provider has not said where it leads, so the value cannot be stored: run the up again")

	// The engine deletes what a run does not register, so one that does not learn the value stores the old one again.
	case k.old != nil:
		picked.Secret = picked.Secret || k.old.Secret
		return picked, k.save(*k.old)

	case k.store.Engine.IsPreview():
		return picked, k.save(Record{})
	}
	return picked, nil
}

// save returns once the stack has r.
func (k *Keep) save(r Record) error {
	e := k.store.Engine
	if err := k.registerHolder(); err != nil {
		return err
	}
	// A saved plan holds the up to these outputs, and a credential in the record may be new by then.
	if e.IsPreview() {
		return e.SetOutputs(k.holder, resource.PropertyMap{recordKey: resource.MakeComputed(resource.NewProperty(""))})
	}

	r.Version, r.Salt, r.InCallback = format, k.index.salt, k.request.InCallback
	if k.old != nil {
		r.Serial = k.old.Serial
		if !r.equals(*k.old) {
			r.Serial++
		}
	}
	if err := e.SetOutputs(k.holder, r.outputs()); err != nil {
		return err
	}
	if holder, err := e.DescribeNow(k.holder); err != nil || r.isIn(holder) {
		return err
	}
	return k.store.saveSpare(k.name, r)
}

// Explain adds to the error of a read why no stored value could stand in.
func (k *Keep) Explain(err error) error {
	if len(k.objections) > 0 {
		return fmt.Errorf("%w\n%s", err, k.store.voided.explain(k.objections))
	}
	if k.now == nil || k.old != nil {
		return err
	}
	other, ok := k.store.unclaimed(k.index, k.now.Object)
	if !ok {
		return err
	}
	return fmt.Errorf("%w\n  the stack holds a value of this object under another name, %s\n"+
		"  if this Keep was renamed or moved, add pulumi.Aliases([]pulumi.Alias{{URN: pulumi.URN(%s)}})",
		err, redact.Quote(other.owner().urn().Name()), redact.Quote(string(other.owner())))
}
