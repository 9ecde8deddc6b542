// Package rule is the behaviour table of a read: a pure function from facts to a verdict.
package rule

import "fmt"

// Facts are all that decides what happens to a read.
type Facts struct {
	Preview bool

	IDSecret, IDEmpty bool
	// Unknown names the first thing needed for the read that is unknown, or is "".
	Unknown   string
	Upstreams []Upstream

	OnlyOnUp bool
	Waits    bool
	Find     bool
	// Looks is true if something must look at the object before the engine reads it.
	Looks  bool
	Object Sighting
	// Reason is why the object is missing or Unready.
	Reason string
}

// Sighting is what a look at the object found.
type Sighting int

// The sightings.
const (
	Unseen Sighting = iota
	Ready
	Unready
	Missing
)

// Action is what to do next.
type Action int

// The actions.
const (
	Fail Action = iota
	Defer
	Look // look at the object once, and Decide again
	Wait
	Read
	Skip // Find gives nil
)

// Verdict is an action and, where a message needs one, its reason.
type Verdict struct {
	Action Action
	Reason string
}

// Decide is the behaviour table. The first row that fits decides.
func Decide(f Facts) Verdict {
	absent := filter(f.Upstreams, func(s State) bool { return s == Absent })
	changing := filter(f.Upstreams, func(s State) bool { return s != Settled })
	switch {
	case f.IDSecret:
		return Verdict{Fail, "the ID is secret, or is built inside a read.After on a secret, and Pulumi stores IDs in plain text\n" +
			"  if it may be stored so, wrap the secret in pulumi.Unsecret"}

	// An older engine gives empty values for what it left uncreated, so there the next row knows better.
	case f.IDEmpty && (f.Preview || absent == nil):
		return Verdict{Fail, "the ID is nil or empty\n  check the field or lookup that it comes from"}

	case !f.Preview && absent != nil:
		return Verdict{Fail, fmt.Sprintf("it follows %s, which this run did not create or update\n"+
			"  if --target or --exclude left that out, include it; if it failed under --continue-on-error, fix that first",
			Names(absent))}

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

	case f.Object == Unseen && f.Looks:
		return Verdict{Action: Look}

	// Without a look, the engine's own read reports a missing object.
	case f.Object == Unseen || f.Object == Ready:
		return Verdict{Action: Read}

	case f.Waits && f.Preview:
		return Verdict{Defer, "the up will wait for it (" + f.Reason + ")"}

	case f.Waits:
		return Verdict{Wait, f.Reason}

	case f.Find && f.Object == Missing:
		return Verdict{Action: Skip}
	}
	return Verdict{Fail, f.Reason + "\n  if it appears later, add read.Wait"}
}
