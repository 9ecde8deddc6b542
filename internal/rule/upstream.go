package rule

import (
	"fmt"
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
	// Deferred is a read that has not happened.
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
	// Cause is the URN of a resource, this one or one behind it, that the engine is known to create or replace.
	Cause string
}

// Lost reports whether the run left the upstream out, or failed at it.
func (u Upstream) Lost() bool { return u.State >= Absent }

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
	return enumerate(upstreams, ", ", func(u Upstream) string { return u.Label })
}

func explain(upstreams []Upstream) string {
	return enumerate(upstreams, ", and ", func(u Upstream) string {
		if u.Component && u.State == Updated {
			return u.Label + ", which has resources that are being updated"
		}
		return u.Label + ", which " + map[State]string{
			Updated:    "is being updated",
			Changed:    "is being updated or replaced",
			Incomplete: "has resources that are being created or replaced, or are not known yet",
			Unsaved:    "is not in the stack yet",
			Failed:     "has failed",
			Pending:    "is being created or replaced",
			Deferred:   "is a deferred read",
			Absent:     "does not exist yet",
		}[u.State]
	})
}

func enumerate(upstreams []Upstream, separator string, show func(Upstream) string) string {
	var shown []string
	for _, u := range upstreams[:min(len(upstreams), maxNamed)] {
		shown = append(shown, show(u))
	}
	text := strings.Join(shown, separator)
	if more := len(upstreams) - len(shown); more > 0 {
		text += fmt.Sprintf(", and %d more", more)
	}
	return text
}
