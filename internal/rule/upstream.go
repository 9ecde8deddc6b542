package rule

import (
	"fmt"
	"slices"
	"strings"
)

// State is where an upstream stands.
type State int

// An up sees only Settled, Absent and Failed.
const (
	// Settled exists.
	Settled State = iota
	// Updated exists, and changes in place.
	Updated
	// Changed is being updated or replaced: its provider does not say which.
	Changed
	// Incomplete is a component in which something is being created or replaced, or is not known yet.
	Incomplete
	// Unsaved has an ID, but is not in the stack.
	Unsaved
	// Pending is being created or replaced.
	Pending
	// Deferred is one of our reads that has not happened, or anything whose provider has an unknown configuration.
	Deferred
	// Absent was left out, or could not be created. An edge to it would corrupt the snapshot.
	// In a preview, a new resource that has no outputs yet looks the same.
	Absent
	// Failed is known to have failed, or to have been skipped because something else did.
	Failed
)

// Upstream is one resource that a read follows.
type Upstream struct {
	URN string
	// Label names it as messages do.
	Label string
	State State
	// Component is true if it has no ID by which to tell that it exists.
	Component bool
	// IsRead is true if it is one of our reads.
	IsRead bool
	// Indirect is true if the read follows it only as a member of a component, or through another read.
	Indirect bool
	// Groups are the URNs of the local components as whose member the read follows it.
	Groups []string
	// Updates are its own, those of its children, or those that lie behind it if it is a read.
	Updates []Update
	// Behind are the upstreams for which it is deferred, if it is such a read.
	Behind []Upstream
	// Proxy counts in place of a component or one of its members, if only a part of that component matters to the read:
	// the member that is the object, or nothing but the fact that it changes.
	Proxy *Upstream
	// Cause is the URN of a resource, this one or one behind it, that the engine is known to create or replace.
	Cause string
}

// Lost reports whether the run left the upstream out, or failed at it.
func (u Upstream) Lost() bool { return u.State >= Absent }

// deciding returns the upstream whose state counts in place of that of u.
func (u Upstream) deciding() Upstream {
	if u.Proxy != nil {
		return *u.Proxy
	}
	return u
}

// General returns u without the facts that hold for one read alone.
func (u Upstream) General() Upstream {
	u.Proxy, u.Updates = nil, slices.Clone(u.Updates)
	for i := range u.Updates {
		u.Updates[i].Bearing = Bearing{}
	}
	return u
}

func filter(upstreams []Upstream, keep func(Upstream) bool) []Upstream {
	var kept []Upstream
	for _, u := range upstreams {
		if keep(u) {
			kept = append(kept, u)
		}
	}
	return kept
}

// maxNamed is the most upstreams that one message names.
const maxNamed = 3

// Names lists upstreams for a message.
func Names(upstreams []Upstream) string {
	var labels []string
	for _, u := range upstreams {
		labels = append(labels, u.Label)
	}
	return enumerate(labels, maxNamed, ", ")
}

// explain says what this run does to upstreams. Equal causes give equal texts.
func explain(upstreams []Upstream) string {
	var clauses []string
	for _, u := range upstreams {
		if u.State == Updated {
			for _, update := range u.Updates {
				clauses = append(clauses, update.explain())
			}
			continue
		}
		if u.State == Deferred && !u.IsRead {
			clauses = append(clauses, u.Label+", whose provider's configuration is not known yet")
			continue
		}
		clauses = append(clauses, u.Label+", which "+map[State]string{
			Changed:    "is being updated or replaced",
			Incomplete: "has resources that are being created or replaced, or are not known yet",
			Unsaved:    "is not in the stack yet",
			Failed:     "has failed",
			Pending:    "is being created or replaced",
			Deferred:   "is a deferred read",
			Absent:     "is being created or replaced, or is not known yet",
		}[u.State])
	}
	slices.Sort(clauses)
	return enumerate(slices.Compact(clauses), maxNamed, ", and ")
}

func enumerate(texts []string, most int, separator string) string {
	text := strings.Join(texts[:min(len(texts), most)], separator)
	if more := len(texts) - most; more > 0 {
		text += fmt.Sprintf(", and %d more", more)
	}
	return text
}
