// Package rule holds every decision about a read, as pure functions from facts to a verdict.
//
// Each function is a table, in which the first row that fits decides. In the order of a read's life:
//
//	Admit           whether the request can be served at all
//	StateOf...      where each upstream stands
//	EffectOf        what an update in place does to the read
//	PlanChecks      what must be checked before the read
//	AfterTry        what one try of a check means, and so whether it is made again
//	Decide          whether to check, wait, read, defer or fail
//	AtTimeout       what a wait that has run out of time comes to
//	ToSend          which ID the engine gets
//	WarnsOfMiss     whether a miss is looked for first, to say what to do about it
//	AfterReply      what the engine's reply means
//	UsersFollowUpstreams
//	                what the users of the result depend on
package rule

import "slices"

// Mode is what a read runs against.
type Mode int

// The modes.
const (
	// Engine is a real run, with providers and a stack.
	Engine Mode = iota
	// Mocks is a unit test under pulumi.WithMocks. A read goes straight to the mock.
	Mocks
	// Script is a unit test under readtest. A read can wait and defer, and no real time passes.
	Script
)

// Kind is the function that the program called.
type Kind int

// The kinds.
const (
	Get Kind = iota
	Find
	Keep
	// Lookup, TryLookup and Func get their value from their last check, and the engine registers nothing for them.
	Lookup
	TryLookup
	Func
	// List is like Lookup, but its own check gives the value.
	List
	// Gone waits until its object is missing, and reads nothing.
	Gone
	// Value is After and Settled, which only pass on a value that they were given.
	Value
)

// hasRead reports whether the kind ends in a read that the engine registers.
func (k Kind) hasRead() bool { return k == Get || k == Find || k == Keep }

// Miss is what it means to a request that its object does not exist.
type Miss int

// The meanings of a miss.
const (
	// MissIsError fails the run, after any wait.
	MissIsError Miss = iota
	// MissIsNil makes Find or TryLookup give nil.
	MissIsNil
	// MissIsStored makes Keep give the value that the stack holds.
	MissIsStored
	// MissIsDone is what Gone waits for. Its check is judged by Reversed.
	MissIsDone
)

// MeaningOfMiss says what a miss means to a request. That of a Keep changes once it has a stored value that counts.
func MeaningOfMiss(kind Kind, waitsForObject bool) Miss {
	switch {
	case kind == Gone:
		return MissIsDone
	case (kind == Find || kind == TryLookup) && !waitsForObject:
		return MissIsNil
	}
	return MissIsError
}

// Scope is whether an up leaves alone what it was not told to touch, as it does under --target.
type Scope int

// The scopes. To find out fails an up that is not targeted, so it is asked only when Decide says so.
const (
	ScopeNotAsked Scope = iota
	Targeted
	NotTargeted
)

// Facts are everything that decides what happens to a request. They are filled in as they are learnt.
type Facts struct {
	// Of the run:

	Mode    Mode
	Preview bool
	Scope   Scope
	// Offline is true if READAFTER_OFFLINE is set.
	Offline bool
	// LeaveOut is what READAFTER_LEAVE_OUT says of the request.
	LeaveOut LeaveOut
	// OldEngine is true if the engine cannot check whether an object exists. Such an engine
	// also asks the provider for a read that depends on something that is being created.
	OldEngine bool

	// Of the request and its options:

	Kind     Kind
	OnMiss   Miss
	OnlyOnUp bool
	// Waits is true if an up repeats a check that does not pass.
	Waits bool
	// HasOwnCheck is true if an option or a selector checks the object without its provider.
	HasOwnCheck bool
	// HasProducers is true if an option names what makes the object.
	HasProducers bool
	// LooksAtAnything is true of a Func, whose code we cannot see.
	LooksAtAnything bool
	// GivesItsInput is true if the result is the request's own input, which no update of an upstream can make an old one.
	GivesItsInput bool
	// HasScript is true if readtest has a script under the request's name.
	HasScript bool

	// Of its inputs:

	IDSecret, IDEmpty bool
	// IDMalformed says why no object can have the ID, or is "".
	IDMalformed string
	// HasID is true if there is an ID to send.
	HasID bool
	// Unknown names the first input that is unknown, or is "".
	Unknown string
	// ProviderUnknown is true if the configuration of the provider is.
	ProviderUnknown  bool
	ExplicitProvider bool

	// Of its place in the stack:

	Upstreams []Upstream
	// CustomParent stands for the read's parent, if that is a custom resource. It is not followed, but its secrets count.
	CustomParent []Upstream
	// UpstreamsWithSecrets names those, among or behind both, that have any.
	UpstreamsWithSecrets []string
	// PendingAncestorDeps are resources that a preview has yet to create, and that an up creates
	// before the read because one of its ancestors depends on them. The read has no edge to them.
	PendingAncestorDeps []Upstream
	// Tracked is true if the read has the option of read.TrackUpdates, as every read has under read.Tracked.
	Tracked bool
	// TrackedParent is true if the read has a parent, and such resources would be seen.
	TrackedParent bool
	// Stored says whether the last up left the read in the stack. It is looked up only for a Find.
	Stored Presence
	// MayAskStack is false where a question about the stack could break a saved plan.
	MayAskStack bool

	// Of its object:

	// HasChecks is true if something must be checked before the read.
	HasChecks bool
	Object    Observation
	// CheckSawObjectBefore is true if a check found the object when Keep last read it.
	CheckSawObjectBefore bool
}

// SecretHolders returns the resources whose secrets count in the result.
func (f Facts) SecretHolders() []Upstream { return slices.Concat(f.Upstreams, f.CustomParent) }

// Presence is whether the stack holds a read.
type Presence int

// The answers.
const (
	NotLookedUp Presence = iota
	NewToStack
	InStack
)

// Observation is the result of a check.
type Observation struct {
	Sighting Sighting
	// Reason is why the object is not known to be ready.
	Reason string
}

// Sighting is what a check found.
type Sighting int

// The sightings.
const (
	// Unseen means that nothing has been checked.
	Unseen Sighting = iota
	Ready
	Unready
	Missing
	// Inconclusive looks missing, but a read is sent more than a check is, and may find the object.
	Inconclusive
	// Unsure met a fault, and says nothing about the object.
	Unsure
	// GivenUp is an object, or a producer, whose controller reports that it has failed.
	GivenUp
)

// Action is what to do next.
type Action int

// The actions.
const (
	Fail Action = iota
	// Defer registers the read without making it, so that its outputs are unknown. Only a preview can.
	Defer
	// Check is to try each check once, and then decide again.
	Check
	// Wait is to repeat the checks until they pass, and then decide again.
	Wait
	Read
	// UseFallback gives what a miss stands for: nil for Find, and the stored value for Keep.
	UseFallback
	// Omit leaves the read out of this run, and its result is unknown.
	Omit
	// AskScope is to find out whether the run is targeted, and then decide again. The reason is the error if it is not.
	AskScope
)

// Verdict is an action and, where a message needs one, its reason.
type Verdict struct {
	Action Action
	Reason string
}
