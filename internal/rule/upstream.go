package rule

import (
	"fmt"
	"strings"
)

// State is where an upstream stands.
type State int

// An up sees only Settled and Absent.
const (
	// Settled exists.
	Settled State = iota
	// Updated exists, and changes in place.
	Updated
	// Pending is being created or replaced.
	Pending
	// Deferred is a read that has not happened.
	Deferred
	// Absent failed, or was left out. An edge to it would corrupt the snapshot.
	// In a preview, a new resource that has no outputs yet looks the same.
	Absent
)

// Upstream is one resource that a read follows.
type Upstream struct {
	URN string
	// Label names it as messages do.
	Label string
	State State
}

func filter(upstreams []Upstream, keep func(State) bool) []Upstream {
	var kept []Upstream
	for _, u := range upstreams {
		if keep(u.State) {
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
		return u.Label + ", which " + map[State]string{
			Updated:  "is being updated",
			Pending:  "is being created or replaced",
			Deferred: "is a deferred read",
			Absent:   "does not exist yet",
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
