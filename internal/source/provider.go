// Package source has the places that an object can come from. Each is a reader.Source.
//
//	Provider   a provider's object, which a getter reads
//	Watched    any of those, checked by our own client in place of the provider
//	List       all the objects that such a check has found
//	Function   a lookup, or a user's function
//	Gone       the absence of an object
//	Mocked     a getter in a unit test, and Scripted one that has a script of package readtest
package source

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/wait"
)

// Getter is a read that has been started and is held back. The front end has it.
type Getter interface {
	// Send lets the read go to the engine, and waits for the answer.
	Send(Message) (Answer, error)
	// SecretByTransformation names the outputs that the program's transformations make secret. It may have to run those again.
	SecretByTransformation(context.Context) ([]string, error)
}

// Message is what a read is sent with.
type Message struct {
	ID    string
	Edges []resource.URN
	// Hints go in place of the getter's state, unless they are nil.
	Hints resource.PropertyMap
	// Encrypt names the outputs that the state must have as secrets, or is nil if the read asks for them all already.
	Encrypt []string
}

// Answer is what the engine gave for a read.
type Answer struct {
	// Outputs are in the form of sdk.RawOutputs.
	Outputs resource.PropertyMap
	// Failed is true if the engine refused the read, or its step failed. Refusal is the error, if the engine gave one.
	Failed  bool
	Refusal error
	// TypeHasOutputs is false for a type that declares none, of which an empty answer is no miss.
	TypeHasOutputs bool
}

// Provider is an object that its provider checks and reads.
type Provider struct {
	Getter  Getter
	Dialect dialect.Dialect
	Session *dialect.Session
	View    *upstream.View
	// At is how to ask for the object. It has no ID if that is unknown, or if a selector stands for it.
	At dialect.Address
	// Declared are the outputs that the type is known to have, and AskedSecret those that the program wants secret.
	Declared, AskedSecret []string
	// IsUntyped is true if nothing says what other outputs the type has.
	IsUntyped bool
	// Warn prints a warning about the read.
	Warn func(text string)
}

// Check has the provider's dialect find out whether the object exists.
func (p Provider) Check(ctx context.Context, look reader.Look) (string, error) {
	return "", p.Dialect.CheckExists(ctx, p.Session, p.At, look.ConfirmMiss)
}

// Fetch sends the getter's read, and says what kind of reply that got.
func (p Provider) Fetch(ctx context.Context, order reader.Order) (reader.Reply, error) {
	at, err := p.address(order)
	if err != nil {
		return reader.Reply{}, err
	}
	if order.Action == rule.Read {
		if err := p.Session.CheckReachable(ctx, at.Provider); err != nil {
			return reader.Reply{}, err
		}
	}
	cover, err := p.coverFor(at, order)
	if err != nil {
		return reader.Reply{}, err
	}
	// Once we encrypt outputs too, the engine's reply no longer shows which ones the program has asked for.
	if order.Action == rule.Read && cover.encrypt != nil {
		more, err := p.Getter.SecretByTransformation(ctx)
		if err != nil {
			return reader.Reply{}, err
		}
		p.AskedSecret = slices.Concat(p.AskedSecret, more)
	}
	message := Message{ID: engine.UnknownID, Hints: at.Hints}
	if order.Sending == rule.SendID || order.Sending == rule.SendIDIfFound && p.isFound(ctx) {
		message.ID, message.Encrypt = at.ID, cover.encrypt
	}
	if order.Action == rule.Read && rule.WarnsOfMiss(order.Facts) {
		if err := p.warnOfMiss(ctx, at, order.Facts); err != nil {
			return reader.Reply{}, err
		}
	}
	storable, err := p.View.Storable(order.Facts.Upstreams)
	if err != nil {
		return reader.Reply{}, err
	}
	message.Edges = edges(storable, order.Facts)

	answer, err := p.Getter.Send(message)
	if err != nil {
		return reader.Reply{}, err
	}
	kind, err := p.classify(at, answer, order.Facts)
	if kind == rule.Object {
		p.Session.NoteRead(at.Provider, answer.Outputs)
	}
	reply := reader.Reply{Kind: kind, Refusal: answer.Refusal}
	switch {
	case err != nil:
	case order.Action == rule.Read && kind == rule.Object:
		reply.Object.Outputs, err = p.shown(at, cover, answer.Outputs)
	case order.Action == rule.Defer && !answer.Failed:
		err = p.deferTwin(at, cover)
	}
	return reply, err
}

// address completes At, now that the upstreams and the ID are known.
func (p Provider) address(order reader.Order) (dialect.Address, error) {
	if order.ID == "" || order.Facts.ProviderUnknown || order.Facts.IDMalformed != "" {
		return p.At, nil
	}
	subject := p.At.Subject
	subject.ID = cmp.Or(subject.ID, order.ID)
	return p.Dialect.Address(subject)
}

// findTime is how long the provider has to say that the object of a deferred read exists.
const findTime = 30 * time.Second

// isFound is for a read that is deferred in any case, so it does not matter what keeps the provider from finding the object.
func (p Provider) isFound(ctx context.Context) bool {
	return wait.Look(ctx, findTime, func(ctx context.Context) error { return p.Dialect.CheckExists(ctx, p.Session, p.At, false) }) == nil
}

// warnOfMiss says what to do if the read is about to miss.
func (p Provider) warnOfMiss(ctx context.Context, at dialect.Address, f rule.Facts) error {
	if isExpected, err := p.isExpected(at, f); err != nil || isExpected {
		return err
	}
	// A provider that does not answer in time is left to the read.
	result := wait.Look(ctx, findTime, func(ctx context.Context) error {
		if p.Session.WouldFailRun(ctx, at) {
			return wait.ErrMissing
		}
		return nil
	})
	if wait.Saw(result) == rule.Missing {
		p.Warn("it does not exist" + rule.MissAdvice(f))
	}
	return nil
}

// isExpected reports whether an upstream manages the object, or the last up has read it.
// Such an object needs no advice on what makes it, and so costs no more requests than a stock getter's.
func (p Provider) isExpected(at dialect.Address, f rule.Facts) (bool, error) {
	isManaged, err := p.View.FollowsObject(f.Upstreams, at.Shown)
	if err != nil || isManaged || !f.MayAskStack {
		return isManaged, err
	}
	snapshot, err := p.Session.Engine().Snapshot()
	if err != nil {
		return false, err
	}
	stored, err := snapshot.Outputs(at.URN)
	return dialect.ShowsID(stored, at.Shown), err
}

// edges returns the dependencies that a read is sent with.
func edges(storable []rule.Upstream, f rule.Facts) (urns []resource.URN) {
	if !rule.StoresEdges(f) {
		return nil
	}
	for _, u := range storable {
		if u.URN != "" {
			urns = append(urns, resource.URN(u.URN))
		}
	}
	// The engine skips a read that depends directly on what it creates, and that may lie behind a deferred upstream.
	if cause := rule.CauseOf(f.Upstreams); cause != "" {
		urns = append(urns, resource.URN(cause))
	}
	return urns
}

// classify tells an object from the many ways in which the engine and a provider answer with none.
func (p Provider) classify(at dialect.Address, answer Answer, f rule.Facts) (rule.Reply, error) {
	if answer.Failed {
		return rule.Refused, nil
	}
	own := sdk.Own(answer.Outputs)
	skipped, err := p.View.WasSkipped(at.URN, f.Upstreams)
	switch {
	case skipped:
		return rule.Skipped, err
	case len(own) == 0 && f.Preview && sdk.IDOf(answer.Outputs) == "":
		return rule.NotAsked, err
	case !answer.TypeHasOutputs:
		return rule.Object, err
	}
	return p.Dialect.Classify(at, own), err
}
