package rule

import (
	"cmp"
	"slices"
	"strings"
)

// Hook is what the engine has told a tracked preview of a custom resource.
type Hook int

// The things that it can have told.
const (
	// Unwatched is a resource whose registration was not seen, as in a program with no Tracked.
	Unwatched Hook = iota
	// Silent was seen, and no hook has run.
	Silent
	Updating
	Creating
)

// ExistingEvidence compares a custom resource that has an ID in a preview with what the last up stored.
type ExistingEvidence struct {
	Hook Hook
	// MayGuessIDs is true if its provider may give an ID to what it has yet to create.
	MayGuessIDs bool
	// InStack is true if the stack holds it, under its URN or the one that it had before an alias.
	InStack bool

	// These matter only if it is in the stack.

	Differs bool
	// ByInputs is true if what differs is the provider's own record of the inputs, which drift leaves alone.
	ByInputs bool
	// HasUnknowns is true if the reply has an unknown output.
	HasUnknowns bool
	// WasRead is true if the reply has what its provider gives for a real object only, and so comes from a refresh.
	WasRead bool
	// SameID is true if the stored outputs have its ID, and NewLife if an output such as a UID changes.
	SameID, NewLife bool
}

// StateOfExisting says where a resource stands that its ID alone would make Settled.
func StateOfExisting(e ExistingEvidence) State {
	switch {
	case e.Hook == Creating:
		return Pending
	case e.Hook == Updating:
		return Updated
	case !e.InStack && e.MayGuessIDs:
		return Unsaved
	case !e.InStack, !e.Differs:
		return Settled
	// Under --refresh, drift makes outputs differ too. A later transform may drop our hooks, so their silence counts only here.
	case !e.ByInputs && !e.HasUnknowns && (e.WasRead || e.Hook == Silent):
		return Settled
	case e.MayGuessIDs && (e.NewLife || e.HasUnknowns && !e.SameID):
		return Changed
	}
	return Updated
}

// Update is what a preview shows of one resource that changes in place.
type Update struct {
	// URN and Label are those of the resource itself, which may lie in or behind the upstream that has the update.
	URN, Label string
	// Paths lead to the fields that the program changes. It is empty if only a hook has told of the update.
	Paths [][]any
	// ComputedPaths lead to other outputs that change with them.
	ComputedPaths [][]any
	// Fields names the paths for a message.
	Fields []string
	// OnlyLabels is true if all the paths are of labels or tags. LabelKeys are their keys, or nil if those are not known.
	OnlyLabels bool
	LabelKeys  []string
	// Absorbed is true if the update lies behind another read, whose object it does not change.
	Absorbed bool

	// Bearing is how the update bears on one read.
	Bearing Bearing
}

// Bearing is how an update bears on one read.
type Bearing struct {
	Watch Watch
	// IsObject is true if the updated resource is the object that is read, or patches it. For a List, it is true if it may be in it.
	IsObject bool
	// MentionsLabel is true if the read's selector or arguments may name a label that changes.
	MentionsLabel bool
}

// Watch is what a read's ChangesWith says of an update.
type Watch int

// The things that it can say, of which a later one outweighs an earlier.
const (
	NoWatch Watch = iota
	// NothingWatched has no paths, so no update can change the object.
	NothingWatched
	// Untouched has paths, and none is seen to change.
	Untouched
	Touched
)

// Effect is what an update does to a read in a preview.
type Effect int

// The effects.
const (
	Spares Effect = iota
	// HidesFields lets the read go ahead, and makes the fields that change unknown.
	HidesFields
	Defers
)

// EffectOf says what an update does to a request.
func EffectOf(f Facts, u Update) Effect {
	switch b := u.Bearing; {
	case f.Kind == Value, f.GivesItsInput, u.Absorbed, b.Watch == NothingWatched:
		return Spares
	case len(u.Paths) == 0:
		return Defers
	case b.Watch == Untouched:
		return Spares
	// A list is known or unknown as a whole.
	case f.LooksAtAnything, b.IsObject && f.Kind == List:
		return Defers
	case b.IsObject:
		return HidesFields
	case u.OnlyLabels && !b.MentionsLabel && b.Watch != Touched:
		return Spares
	}
	return Defers
}

// Hindrances returns the upstreams for which a preview defers a request, each with only the updates that count.
func Hindrances(f Facts) (found []Upstream) {
	for _, u := range f.Upstreams {
		u = u.deciding()
		u.Updates = slices.DeleteFunc(slices.Clone(u.Updates), func(update Update) bool { return EffectOf(f, update) != Defers })
		switch {
		case u.State == Settled, u.State == Updated && len(u.Updates) == 0:
		// The engine holds back a plain read behind what it creates, whatever ID that was given.
		case u.State == Unsaved && f.Kind == Get && !f.HasProducers:
		case u.State == Deferred && u.Behind != nil:
			found = append(found, u.Behind...)
		default:
			found = append(found, u)
		}
	}
	return found
}

// UpdatesBehind returns every update that lies behind a request, whatever its effect.
func UpdatesBehind(f Facts) (all []Update) {
	for _, u := range f.Upstreams {
		all = append(all, u.deciding().Updates...)
	}
	return all
}

// PassedOn returns the updates that lie behind whatever follows a read that was made.
func PassedOn(f Facts) []Update {
	all := UpdatesBehind(f)
	for i, u := range all {
		all[i].Absorbed, all[i].Bearing = EffectOf(f, u) == Spares, Bearing{}
	}
	return all
}

// MissMayDefer reports whether a preview defers on a miss that would else be final, because the up may bring the object.
func MissMayDefer(f Facts) bool {
	return f.Preview && (f.PendingAncestorDeps != nil || UpdatesBehind(f) != nil)
}

// deferredMiss is the verdict where MissMayDefer holds.
func deferredMiss(f Facts) Verdict {
	if f.PendingAncestorDeps != nil {
		return Verdict{Defer, "it is not there yet, and its parent follows " + explain(f.PendingAncestorDeps)}
	}
	return Verdict{Defer, "it is not there or not ready, and it follows " + explain([]Upstream{{State: Updated, Updates: UpdatesBehind(f)}})}
}

// Advice completes the line of a deferred request.
func Advice(f Facts) string {
	hindrances := Hindrances(f)
	is := func(state State) bool {
		return slices.ContainsFunc(hindrances, func(u Upstream) bool { return u.State == state })
	}
	const consequences = "what uses it may show as replaced, a chart or a callback that uses it may show as deleted, and a protected one stops the preview"
	switch {
	case is(Updated):
		return consequences + "; if that change cannot reach the object, name those that can in read.ChangesWith"
	case is(Changed), hindrances == nil && UpdatesBehind(f) != nil:
		return consequences
	}
	return "what uses it may show as changed or replaced"
}

// maxFields is the most fields that a message names of one update.
const maxFields = 4

func (u Update) explain() string {
	text := u.Label + ", which is being updated"
	if len(u.Fields) > 0 {
		text += " in " + enumerate(u.Fields, maxFields, ", ")
	}
	return text
}

// MergeUpdates joins lists, and orders them by URN. An update is absorbed only if it is so in every list that has it.
func MergeUpdates(lists ...[]Update) []Update {
	all := slices.Concat(lists...)
	slices.SortStableFunc(all, func(a, b Update) int {
		rank := map[bool]int{true: 1}
		return cmp.Or(strings.Compare(a.URN, b.URN), cmp.Compare(rank[a.Absorbed], rank[b.Absorbed]))
	})
	return slices.CompactFunc(all, func(a, b Update) bool { return a.URN == b.URN })
}
