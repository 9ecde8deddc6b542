package rule

import (
	"fmt"
	"maps"
	"slices"
)

// Provenance is where a kept value was read. Its JSON form is part of what Keep stores.
type Provenance struct {
	// Object is the type and the ID that were read.
	Object string `json:"object"`
	// Places are where the provider led: the one of the read, and any that the user has confirmed since.
	// A present-day provenance has exactly one. A record of format 1 has none.
	Places []Place `json:"places,omitempty"`
	Lives  []Life  `json:"upstreams"`
}

// Place is the account, region or cluster that a provider leads to. Both maps have digests, by a name for messages.
type Place struct {
	// Settings are those of the provider that may choose the place.
	Settings map[string]string `json:"settings"`
	// Identity is what the place itself has said, such as a cluster's UID. It says more than any setting.
	Identity map[string]string `json:"identity,omitempty"`
}

// Life tells one life of an upstream from the next. Each part but the type and the name is "" if it is not known.
type Life struct {
	Type string `json:"type"`
	Name string `json:"name"`
	ID   string `json:"id"`
	// UID is what the provider gives where an ID may be used again.
	UID string `json:"uid"`
	// Marker is the name of a Stash that the engine replaces with the upstream, and Mark tells its lives apart.
	Marker string `json:"marker,omitempty"`
	Mark   string `json:"mark,omitempty"`
	// Children identify those of a remote component.
	Children []string `json:"children,omitempty"`
	// Indirect is true unless the program itself named the upstream, or took the ID from it.
	// Such upstreams come and go, as the members of a component do, without one taking another's place.
	Indirect bool `json:"indirect,omitempty"`
}

// WhyVoid says why a value that was read under then does not count under now. It is "" if it counts.
func WhyVoid(then, now Provenance) string {
	if then.Object != now.Object {
		return "it is of " + then.Object
	}
	for _, old := range then.Lives {
		if endOf(old, then.Lives, now.Lives) {
			return fmt.Sprintf("%q (%s) has been replaced, or made again", old.Name, old.Type)
		}
	}
	var difference string
	for _, old := range then.Places {
		if difference = old.differenceFrom(now.Places[0]); difference == "" {
			break
		}
	}
	return difference
}

// endOf reports whether the life old has ended. An upstream that is only added, dropped, renamed or updated ends none.
func endOf(old Life, then, now []Life) bool {
	if slices.ContainsFunc(now, old.continuesAs) {
		return false
	}
	return slices.ContainsFunc(now, func(l Life) bool {
		isNew := !slices.ContainsFunc(then, l.continuesAs)
		isSameUpstream := l.Name == old.Name || l.ID == old.ID && l.ID != ""
		return l.Type == old.Type && isNew && (isSameUpstream || !l.Indirect && !old.Indirect)
	})
}

// continuesAs reports whether nothing tells l from other.
func (l Life) continuesAs(other Life) bool {
	differ := func(a, b string) bool { return a != b && a != "" && b != "" }
	hasChild := func(child string) bool { return slices.Contains(other.Children, child) }
	switch {
	case l.Type != other.Type, differ(l.ID, other.ID), differ(l.UID, other.UID):
		return false
	case l.Marker == other.Marker && differ(l.Mark, other.Mark):
		return false
	// A component lives for as long as any of its children does.
	case l.Children != nil && other.Children != nil:
		return slices.ContainsFunc(l.Children, hasChild)
	}
	return l.Name == other.Name || l.ID == other.ID && l.ID != ""
}

// differenceFrom says how other is another place than p, or is "".
func (p Place) differenceFrom(other Place) string {
	compared := false
	for _, name := range slices.Sorted(maps.Keys(p.Identity)) {
		if now, ok := other.Identity[name]; ok && now != p.Identity[name] {
			return "the provider now leads to another " + name
		} else if ok {
			compared = true
		}
	}
	if compared {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(merged(p.Settings, other.Settings))) {
		if p.Settings[name] != other.Settings[name] {
			return fmt.Sprintf("the provider's setting %q has changed", name)
		}
	}
	return ""
}

func merged(a, b map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}

// Carried returns the provenance to store with a value that was not read again, but still counts under now.
// It forgets nothing of then that could later show the value to be void.
func Carried(then, now Provenance) Provenance {
	carried := Provenance{Object: now.Object, Places: slices.Clone(then.Places), Lives: slices.Clone(now.Lives)}
	if !slices.ContainsFunc(then.Places, func(p Place) bool { return p.differenceFrom(now.Places[0]) == "" }) {
		carried.Places = append(carried.Places, now.Places[0])
	}
	for _, old := range then.Lives {
		i := slices.IndexFunc(carried.Lives, old.continuesAs)
		switch {
		case i >= 0 && carried.Lives[i].UID == "":
			carried.Lives[i].UID = old.UID
		case i < 0 && !endOf(old, then.Lives, now.Lives):
			old.Indirect = true // It has been dropped, and may come back.
			carried.Lives = append(carried.Lives, old)
		}
	}
	return carried
}

// NeedsMarker reports whether a Keep registers a marker for an upstream. hasUIDs is true if its provider gives every life one.
func NeedsMarker(f Facts, u Upstream, hasUIDs bool) bool {
	// The state must not refer to what an up has left uncreated.
	return !hasUIDs && !u.Component && !u.IsRead && (f.Preview || !u.Lost())
}
