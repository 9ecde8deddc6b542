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
	// WasRead is true if the reply has what its provider never puts into a plan, and so comes from a refresh.
	WasRead bool
	// SameID is true if the stored outputs have its ID, and NewLife if an output such as a UID changes or becomes unknown.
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
	// Paths lead to the fields that the program changes. It is empty if the plan does not show which those are.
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
	// Manifest is what the rendering of an updated release shows.
	Manifest Manifest
	// Unrendered says why there is no rendering of a release, or is "".
	Unrendered string
}

// Manifest is how the objects that a release will have compare with those that it has installed, as far as one read is concerned.
type Manifest int

// The findings.
const (
	// NothingShown is for an update of anything but a release, and for a rendering that says nothing of the object.
	NothingShown Manifest = iota
	// AllStays means that no object changes, and that no hook runs.
	AllStays
	// SameCandidates is for a selector that has yet to find its object. It would find the same one after the upgrade.
	SameCandidates
	// ObjectStays, ObjectChanges and ObjectGoes are for an object in the installed manifest.
	ObjectStays
	ObjectChanges
	ObjectGoes
)

// MayRender reports whether a preview renders the releases behind a request. That asks a provider and a cluster, and some requests gain nothing by it.
func MayRender(f Facts) bool {
	return !f.Offline && !f.OnlyOnUp && !f.LooksAtAnything && f.Kind != Value && f.Unknown == "" && !f.ProviderUnknown && f.LeaveOut != LeftOut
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

// Spares reports whether the user has ruled out that the update changes the object.
func (w Watch) Spares() bool { return w == NothingWatched || w == Untouched }

// Effect is what an update does to a read in a preview.
type Effect int

// The effects.
const (
	Spares Effect = iota
	// ShowsPlan lets the read go ahead, and gives the fields that change their planned values.
	ShowsPlan
	Defers
)

// EffectOf says what an update does to a request.
func EffectOf(f Facts, u Update) Effect {
	switch b := u.Bearing; {
	case f.Kind == Value, f.GivesItsInput:
		return Spares

	// What the plan shows of the object itself counts, whatever the user has said. A list is known or unknown as a whole.
	case b.IsObject && f.Kind != List && len(u.Paths) > 0 && !f.LooksAtAnything, b.Manifest == ObjectStays, b.Manifest == ObjectChanges:
		return ShowsPlan
	case b.Manifest == ObjectGoes:
		return Defers

	case u.Absorbed, b.Watch == NothingWatched, b.Manifest == AllStays:
		return Spares
	// The read is decided again once the selector has found the object.
	case b.Manifest == SameCandidates && (f.Kind == Get || f.Kind == Find):
		return Spares
	case len(u.Paths) == 0:
		return Defers
	case b.Watch == Untouched:
		return Spares
	case f.LooksAtAnything, b.IsObject:
		return Defers
	case u.OnlyLabels && !b.MentionsLabel && b.Watch != Touched:
		return Spares
	}
	return Defers
}

// Hindrances returns the upstreams for which a preview defers a request, each with only the updates that count.
func Hindrances(f Facts) (found []Upstream) {
	for _, u := range f.Upstreams {
		u = u.deciding()
		hasUpdates := len(u.Updates) > 0
		u.Updates = slices.DeleteFunc(slices.Clone(u.Updates), func(update Update) bool { return EffectOf(f, update) != Defers })
		switch {
		case u.State == Settled, u.State == Updated && len(u.Updates) == 0:
		// The engine holds back a plain read behind what it creates, whatever ID that was given.
		case u.State == Unsaved && f.Kind == Get && !f.HasProducers:
		// So if a read that may be behind a replacement comes back, it was behind an update.
		case u.State == Changed && len(u.Updates) == 0 && f.Kind == Get && !f.HasProducers && !f.OldEngine && hasUpdates:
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
		b := u.Bearing
		all[i].Absorbed = EffectOf(f, u) == Spares || b.Manifest == ObjectStays || b.IsObject && b.Watch.Spares()
		all[i].Bearing = Bearing{}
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

// Advice returns the lines that say what follows from a deferral, and what to do about it. A run prints each once.
func Advice(f Facts) []string {
	advice := []string{"what uses a deferred read may show as changed, replaced or deleted; " +
		"if a protected resource stops this preview, run pulumi up --skip-preview, which still refuses to replace or delete it"}
	if slices.ContainsFunc(Hindrances(f), func(u Upstream) bool { return u.State == Updated }) {
		advice = append(advice, "if an update cannot change the object of a read, name the paths that can in read.ChangesWith")
	}
	return advice
}

// maxFields is the most fields that a message names of one update.
const maxFields = 3

func (u Update) explain() string {
	text := u.Label + ", which is being updated"
	if len(u.Fields) > 0 {
		text += " in " + enumerate(u.Fields, maxFields, ", ")
	}
	switch {
	case u.Bearing.Unrendered != "":
		text += " (" + u.Bearing.Unrendered + ")"
	case u.Bearing.Manifest == ObjectGoes:
		text += " (it drops the object)"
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
