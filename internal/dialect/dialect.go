// Package dialect holds what differs from one provider to the next.
package dialect

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/absence"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// Subject is an object to read.
type Subject struct {
	// Token is the type as the program's SDK has it. Type is the same, unless TypeOf knows better.
	Token, Type, ID string
	// URN is the URN that the read is registered under.
	URN resource.URN
	// State is what the getter sends with the read. It is nil if that is nothing, or is not known yet.
	State    resource.PropertyMap
	Provider engine.Provider
}

// Address is a Subject whose ID has been checked, with what to send the provider for it.
type Address struct {
	Subject
	// Shown is the ID as messages and conditions get it.
	Shown string
	// Hints go in place of the state, unless they are nil.
	Hints resource.PropertyMap
	// Namespace is that of a Kubernetes object, or "".
	Namespace string
}

// MalformedID is the error of Address for an ID that no object can have.
type MalformedID struct{ error }

// Replacement is a text, and the path of names at which it goes into an object's outputs.
type Replacement struct {
	Path []string
	Text string
}

// Dialect is all that the core must know of one kind of provider: what to send it, and what its answers mean.
type Dialect interface {
	// HintKeys returns the keys of the hints that go with a read in place of the getter's state. It is nil if the state goes as it is.
	HintKeys() []string
	// ForcedSecretOutputs names the outputs of a type that the provider leaves in plain text, though they may repeat
	// its secrets, or the outputs that the program has asked to be secret.
	ForcedSecretOutputs(token string, asked []string) []string
	// Scrub returns the texts in an object's outputs that repeat its secrets or the asked outputs, each with what the program is to see in its place.
	Scrub(token string, asked []string, outputs resource.PropertyMap) []Replacement
	// OpenOutputs names the outputs of a type in which the provider may return any text in plain. seen are those that the type is known to have.
	OpenOutputs(token string, seen []string) []string
	// MarksSecrets reports whether the provider may make some of those secret by itself.
	MarksSecrets() bool
	// Address checks the ID, and works out what to send.
	Address(s Subject) (Address, error)
	// CheckExists returns nil if the object exists, and else a *wait.NotYet or a final error.
	// If the miss will be acted on, and not just waited out, it must be confirmed.
	CheckExists(ctx context.Context, x *Session, at Address, confirm bool) error
	// AwaitDeletion is for an object that exists. It returns nil if that may have gone since, and else a *wait.NotYet
	// or a final error. If it is told to, it may block until then.
	AwaitDeletion(ctx context.Context, x *Session, at Address, block bool) error
	// StoredManager returns the resource in the stack that manages an object which exists, or that may.
	StoredManager(ctx context.Context, x *Session, at Address) (resource.URN, rule.Holding, error)
	// Classify says whether the outputs of a read are an object, or one of the ways to report a miss.
	Classify(at Address, outputs resource.PropertyMap) rule.Reply
	// Manages reports whether a resource of the type manager can be, or patch, an object of the type token.
	Manages(manager, token string) bool
	// IsSameID reports whether the ID of a managed resource and that of a read name one object.
	IsSameID(managed, read string) bool
	// LifeOf returns what tells this life of a resource from another that has its ID, or "" if nothing does.
	LifeOf(ctx context.Context, x *Session, urn resource.URN, outputs resource.PropertyMap) (string, error)
	// Place says which account, region or cluster the provider of an object leads to. A fault that may pass is a *wait.NotYet.
	Place(ctx context.Context, x *Session, at Address) (rule.Place, error)
	// Stage completes the fields of an object in a unit test, as the real provider would. id is the ID of a read, or the name of a resource.
	Stage(token, id string, fields map[string]any) map[string]any
	// IsMetered reports whether the provider's requests count against an account's limit, as a cloud's do.
	IsMetered() bool
	// MayGuessIDs reports whether a preview may give an ID to what does not exist yet.
	MayGuessIDs() bool
}

// Of returns the dialect of a type.
func Of(token string) Dialect {
	switch {
	case IsObject(token):
		return kubernetes{}
	case token == HelmRelease:
		return helmRelease{}
	}
	return Plain{}
}

// Plain is the default dialect.
type Plain struct{}

// HintKeys is nil, so the state goes as it is.
func (Plain) HintKeys() []string { return nil }

// ForcedSecretOutputs knows of no such output.
func (Plain) ForcedSecretOutputs(string, []string) []string { return nil }

// Scrub knows of no such text.
func (Plain) Scrub(string, []string, resource.PropertyMap) []Replacement { return nil }

// OpenOutputs are all, with the copies of them that providers keep for their own use.
func (Plain) OpenOutputs(_ string, seen []string) []string {
	return slices.Concat(seen, []string{"__inputs", "__pulumi_raw_state_delta"})
}

// MarksSecrets is true, as it is of any provider whose schema has a sensitive field.
func (Plain) MarksSecrets() bool { return true }

// IsMetered is true.
func (Plain) IsMetered() bool { return true }

// Address takes the ID as it is.
func (Plain) Address(s Subject) (Address, error) {
	return Address{Subject: s, Shown: s.ID}, nil
}

// CheckExists asks the provider, and believes it. Three answers are a miss: no object, an empty object, and an importer's error in a collected shape.
func (Plain) CheckExists(ctx context.Context, x *Session, at Address, _ bool) error {
	answer, err := x.probe(ctx, at.Provider, at.Token, at.ID, at.State)
	hasState := len(at.State) > 0
	if wait.Saw(err) == rule.Unseen {
		// The check sends no state, so on the Terraform bridge it runs the importer. That may fail for an ID which the read takes.
		wording := absence.OfCheck(err.Error(), at.Token, at.ID)
		if wording != rule.KnownMiss {
			return absence.Error{Err: err, Wording: wording, LacksState: hasState}
		}
		answer, err = engine.Nothing, nil
	}
	switch {
	case err != nil || answer == engine.Something:
		return err
	case hasState:
		return wait.ErrInconclusive
	case sdk.Package(at.Type) == Kubernetes:
		if err := x.CheckReachable(ctx, at.Provider); err != nil {
			return err
		}
	}
	return wait.ErrMissing
}

// Classify knows two ways to miss: the Terraform bridge gives no outputs, and a provider
// written with infer gives the zero value of its state.
func (Plain) Classify(_ Address, outputs resource.PropertyMap) rule.Reply {
	switch {
	case len(outputs) == 0:
		return rule.NoOutputs
	case value.IsZero(resource.NewProperty(outputs)):
		return rule.ZeroOutputs
	}
	return rule.Object
}

// Manages is true of the same type alone.
func (Plain) Manages(manager, token string) bool { return manager == token }

// IsSameID is true of equal IDs.
func (Plain) IsSameID(managed, read string) bool { return managed == read }

// Stage gives the object its ID as its name, unless it has one.
func (Plain) Stage(_, id string, fields map[string]any) map[string]any {
	return withDefault(fields, "name", id)
}

// withDefault returns a copy of fields in which key is set.
func withDefault(fields map[string]any, key string, v any) map[string]any {
	all := map[string]any{key: v}
	maps.Copy(all, fields)
	return all
}

// MayGuessIDs is true, as it is of pulumi-command and of a provider written with infer.
func (Plain) MayGuessIDs() bool { return true }

// ShowsID reports whether the outputs of an object have an ID in them: whole, or in the parts between its slashes.
func ShowsID(outputs resource.PropertyMap, id string) bool {
	texts := value.Texts(resource.NewProperty(outputs))
	lacks := func(part string) bool { return !slices.Contains(texts, part) }
	return !lacks(id) || !slices.ContainsFunc(strings.Split(id, "/"), lacks)
}
