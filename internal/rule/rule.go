// Package rule is the behaviour table of a read: a pure function from facts to a verdict.
package rule

import "fmt"

// Facts are all that decides what happens to a read.
type Facts struct {
	Preview bool
	// IsTargetedRun is true if an up is known to leave alone what it was not told to touch, as under --target.
	IsTargetedRun bool

	IDSecret, IDEmpty bool
	// Unknown names the first thing needed for the read that is unknown, or is "".
	Unknown   string
	Upstreams []Upstream
	// PendingAncestorDeps is what a preview has yet to create, and an up creates before the read although that has no edge to it.
	PendingAncestorDeps []Upstream

	// Offline is true if nothing may be asked of a provider.
	Offline  bool
	OnlyOnUp bool
	Waits    bool
	Find     bool
	// Kept is true if the stack holds a value that stands in for the object once that has gone.
	Kept bool
	// Looks is true if something must look at the object before the engine reads it.
	Looks  bool
	Object Observation
}

// Observation is the result of a look at the object.
type Observation struct {
	Sighting Sighting
	// Reason is why the object is not known to be ready.
	Reason string
}

// Sighting is what a look found.
type Sighting int

// The sightings.
const (
	Unseen Sighting = iota
	Ready
	Unready
	Missing
	// Inconclusive looks missing, but the read is sent more than a look is, and may find it.
	Inconclusive
	// Unsure met a fault, and says nothing about the object.
	Unsure
	// Lagging is ready, by a status that may be from before the last change.
	Lagging
)

// Passes reports whether nothing is left to wait for. Only an up has the time to let a controller catch up.
func (s Sighting) Passes(preview bool) bool { return s == Ready || s == Lagging && preview }

// Action is what to do next.
type Action int

// The actions.
const (
	Fail Action = iota
	Defer
	Look // look at the object once, and decide again
	Wait
	Read
	UseFallback // Find gives nil, and Keep what it has stored
	Omit        // the read takes no part in this run, and its result is unknown
)

// Verdict is an action and, where a message needs one, its reason.
type Verdict struct {
	Action Action
	Reason string
}

// Decide is the behaviour table. The first row that fits decides.
func Decide(f Facts) Verdict {
	lost := filter(f.Upstreams, Upstream.Lost)
	failed := filter(f.Upstreams, func(u Upstream) bool { return u.State == Failed })
	changing := filter(f.Upstreams, func(u Upstream) bool { return u.State != Settled })
	seen, reason := f.Object.Sighting, f.Object.Reason
	switch {
	case f.IDSecret:
		return Verdict{Fail, "the ID is secret, or is built inside a read.After on a secret, and Pulumi stores IDs in plain text\n" +
			"  if it may be stored so, wrap the secret in pulumi.Unsecret"}

	// An older engine gives empty values for what it left uncreated, so there the next rows know better.
	case f.IDEmpty && (f.Preview || lost == nil):
		return Verdict{Fail, "the ID is nil or empty\n  check the field or lookup that it comes from"}

	case !f.Preview && lost != nil && failed == nil && f.IsTargetedRun:
		return Verdict{Omit, fmt.Sprintf("it follows %s, which this run does not create", Names(lost))}

	case !f.Preview && lost != nil:
		return Verdict{Fail, fmt.Sprintf("it follows %s, which this run did not create or update\n"+
			"  if --target or --exclude left that out, include it; if it failed under --continue-on-error, fix that first",
			Names(lost))}

	case !f.Preview && f.Unknown != "":
		return Verdict{Fail, f.Unknown + " is still unknown in an up\n" +
			"  check that nothing it derives from failed under --continue-on-error, or was left out by --target or --exclude"}

	// Of the reasons to defer, an upstream is the most useful to name: it is why an ID is unknown.
	case f.Preview && changing != nil:
		return Verdict{Defer, "it follows " + explain(changing)}

	case f.Unknown != "":
		return Verdict{Defer, f.Unknown + " is not known yet"}

	case f.Preview && f.OnlyOnUp:
		return Verdict{Defer, "it has read.OnlyOnUp"}

	case f.Preview && f.Offline:
		return Verdict{Defer, "READAFTER_OFFLINE is set"}

	case seen == Unseen && f.Looks:
		return Verdict{Action: Look}

	case f.Preview && f.PendingAncestorDeps != nil && (seen == Missing || seen == Inconclusive || seen == Unready):
		return Verdict{Defer, "it is not there yet, and its parent follows " + explain(f.PendingAncestorDeps)}

	// Without a look, the engine's own read reports a missing object.
	case seen == Unseen || seen.Passes(f.Preview), f.Kept && seen == Inconclusive:
		return Verdict{Action: Read}

	case f.Kept && seen == Missing:
		return Verdict{Action: UseFallback}

	// A preview has no time to wait out a fault, and to defer would show a false diff.
	case seen == Unsure && (f.Preview || !f.Waits):
		return Verdict{Fail, "cannot tell whether the object exists: " + reason + "\n  check the provider's settings and the network, and run again"}

	case f.Waits && f.Preview:
		return Verdict{Defer, "the up will wait for it (" + reason + ")"}

	case f.Waits:
		return Verdict{Wait, reason}

	case seen == Inconclusive:
		return Verdict{Action: Read}

	case f.Find && seen == Missing:
		return Verdict{Action: UseFallback}
	}
	return Verdict{Fail, reason + "\n  if it appears later, add read.Wait"}
}
