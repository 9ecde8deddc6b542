package read

import (
	"fmt"
	"strings"

	"github.com/readafter/readafter/internal/upstream"
)

// facts are all that decides what happens to a read.
type facts struct {
	preview bool

	idSecret, idEmpty bool
	// unknown names the first thing needed for the read that is unknown, or is "".
	unknown   string
	upstreams []upstream.Upstream

	onlyOnUp bool
	waits    bool
	find     bool
	// looks is true if something must look at the object before the engine reads it.
	looks  bool
	object sighting
	// reason is why the object is missing or unready.
	reason string
}

// sighting is what a look at the object found.
type sighting int

const (
	unseen sighting = iota
	ready
	unready
	missing
)

type action int

const (
	doFail action = iota
	doDefer
	doLook // look at the object once, and decide again
	doWait
	doRead
	doSkip // Find gives nil
)

type verdict struct {
	action action
	reason string
}

// decide is the behaviour table. The first row that fits decides.
func decide(f facts) verdict {
	absent := filter(f.upstreams, func(s upstream.State) bool { return s == upstream.Absent })
	changing := filter(f.upstreams, func(s upstream.State) bool { return s != upstream.Settled })
	switch {
	case f.idSecret:
		return verdict{doFail, "the ID is secret, or is built inside a read.After on a secret, and Pulumi stores IDs in plain text\n" +
			"  if it may be stored so, wrap the secret in pulumi.Unsecret"}

	// An older engine gives empty values for what it left uncreated, so there the next row knows better.
	case f.idEmpty && (f.preview || absent == nil):
		return verdict{doFail, "the ID is nil or empty\n  check the field or lookup that it comes from"}

	case !f.preview && absent != nil:
		return verdict{doFail, fmt.Sprintf("it follows %s, which this run did not create or update\n"+
			"  if --target or --exclude left that out, include it; if it failed under --continue-on-error, fix that first",
			names(absent))}

	case !f.preview && f.unknown != "":
		return verdict{doFail, f.unknown + " is still unknown in an up\n" +
			"  check that nothing it derives from failed under --continue-on-error, or was left out by --target or --exclude"}

	// Of the reasons to defer, an upstream is the most useful to name: it is why an ID is unknown.
	case f.preview && changing != nil:
		return verdict{doDefer, "it follows " + explain(changing)}

	case f.unknown != "":
		return verdict{doDefer, f.unknown + " is not known yet"}

	case f.preview && f.onlyOnUp:
		return verdict{doDefer, "it has read.OnlyOnUp"}

	case f.object == unseen && f.looks:
		return verdict{action: doLook}

	// Without a look, the engine's own read reports a missing object.
	case f.object == unseen || f.object == ready:
		return verdict{action: doRead}

	case f.waits && f.preview:
		return verdict{doDefer, "the up will wait for it (" + f.reason + ")"}

	case f.waits:
		return verdict{doWait, f.reason}

	case f.find && f.object == missing:
		return verdict{action: doSkip}
	}
	return verdict{doFail, f.reason + "\n  if it appears later, add read.Wait"}
}

func filter(upstreams []upstream.Upstream, keep func(upstream.State) bool) []upstream.Upstream {
	var kept []upstream.Upstream
	for _, u := range upstreams {
		if keep(u.State) {
			kept = append(kept, u)
		}
	}
	return kept
}

// maxNamed is the most upstreams that one message names.
const maxNamed = 3

func names(upstreams []upstream.Upstream) string {
	return enumerate(upstreams, ", ", upstream.Upstream.String)
}

func explain(upstreams []upstream.Upstream) string {
	return enumerate(upstreams, ", and ", func(u upstream.Upstream) string {
		return u.String() + ", which " + map[upstream.State]string{
			upstream.Updated:  "is being updated",
			upstream.Pending:  "is being created or replaced",
			upstream.Deferred: "is a deferred read",
			upstream.Absent:   "does not exist yet",
		}[u.State]
	})
}

func enumerate(upstreams []upstream.Upstream, separator string, show func(upstream.Upstream) string) string {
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
