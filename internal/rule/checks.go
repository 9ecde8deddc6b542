package rule

import "slices"

// Checker says whether a request's source checks the object before it is fetched.
type Checker int

// The answers.
const (
	// NoCheck leaves it to the read to fail on a miss.
	NoCheck Checker = iota
	AskSource
	// Unanswerable is for a check that an old engine cannot make. Its result is always Inconclusive.
	Unanswerable
)

// Checks is what must be checked before a read, and how.
type Checks struct {
	Object Checker
	// ConfirmMiss is true if a miss will be acted on, and not just waited out or failed.
	ConfirmMiss bool
	// WaitFollows is true if a check that does not pass the first time will be repeated.
	WaitFollows bool
	// MayWatch is true if a check in a wait may block until the object changes. A watch would go on through a miss.
	MayWatch bool
	// Producers is true if those that the options name must be checked too.
	Producers bool
	// Conditions is true if the user's own are run. A unit test has no world for them to look at.
	Conditions bool
	// VirtualTime is true if the pauses of a wait take no real time.
	VirtualTime bool
}

// PlanChecks says what to check before a request is decided.
func PlanChecks(f Facts) Checks {
	onEngine := f.Mode == Engine
	return Checks{
		Object: checker(f), ConfirmMiss: f.OnMiss != MissIsError, MayWatch: f.OnMiss == MissIsError || f.OnMiss == MissIsDone,
		WaitFollows: f.Waits && !f.Preview && f.Mode != Mocks,
		Producers:   f.Mode != Mocks, Conditions: onEngine, VirtualTime: !onEngine,
	}
}

func checker(f Facts) Checker {
	switch {
	// A lookup or a function has no value but that of its check.
	case f.HasScript, f.Kind == Lookup, f.Kind == TryLookup, f.Kind == Func:
		return AskSource
	case f.Mode != Engine, f.Kind == Value:
		return NoCheck
	case f.HasOwnCheck, needsExistenceCheck(f):
		return AskSource
	// A miss would fail the preview, although the object may come with what an ancestor depends on.
	case f.PendingAncestorDeps != nil && f.OldEngine:
		return Unanswerable
	case f.PendingAncestorDeps != nil:
		return AskSource
	// It may also come with an update, unless what is updated is the object itself.
	case MissMayDefer(f) && !f.OldEngine && !slices.ContainsFunc(UpdatesBehind(f), func(u Update) bool { return u.Bearing.IsObject }):
		return AskSource
	}
	return NoCheck
}

// needsExistenceCheck reports whether only the provider can say that the object is missing without failing the run.
func needsExistenceCheck(f Facts) bool {
	return !f.HasOwnCheck && (f.Kind == Find || f.Kind == Keep || f.Kind == Gone || f.Kind == Get && f.Waits)
}

// StillThere is the reason of a Gone whose object exists.
const StillThere = "it is still there"

// Reversed returns what a check for existence means to a request for which a miss is done. refusal is not "" if no such check can tell.
func Reversed(seen Observation) (_ Observation, refusal string) {
	switch seen.Sighting {
	case Missing:
		return Observation{Sighting: Ready}, ""
	case Ready, Unready, GivenUp:
		return Observation{Unready, StillThere}, ""
	case Inconclusive:
		return seen, "its provider cannot confirm a miss for a getter that has state\n  pass the ID that pulumi import takes, with no read.WithState"
	}
	return seen, ""
}
