package rule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Provenance is where a kept value was read. Its JSON form is part of what Keep stores.
type Provenance struct {
	// Object is the type and the ID that were read.
	Object string `json:"object"`
	// Pick is the path of the value in the object. Only the plugin knows one.
	Pick string `json:"pick,omitempty"`
	// Places are where the provider led: the one of the read, and any that the user has confirmed since.
	// A present-day provenance has exactly one. A record of format 1 has none.
	Places []Place `json:"places,omitempty"`
	Lives  []Life  `json:"upstreams"`
	// Keepers is a digest of the values in read.Keepers, or "" if there are none.
	Keepers string `json:"keepers,omitempty"`
}

// Life tells one life of an upstream from the next. The ID and the UID are "" if they are not known.
type Life struct {
	Type string `json:"type"`
	Name string `json:"name"`
	ID   string `json:"id"`
	// UID is what the provider makes anew in each life, such as a time of creation.
	UID string `json:"uid"`
	// Children has a digest of the ID and the UID of each child of a remote component.
	Children []string `json:"children,omitempty"`
	// Indirect is true unless the program itself named the upstream, or took the ID from it.
	// Such upstreams come and go, as the members of a component do, without one taking another's place.
	Indirect bool `json:"indirect,omitempty"`
	// Ended is true if the life was known to be over when its record was migrated.
	Ended bool `json:"ended,omitempty"`

	// The rest is known only of the present, and is not stored.

	// Hidden is true if the upstream could be made again, and show nothing of that.
	Hidden bool `json:"-"`
	// ChildIDs has the digest that each child had in Children for as long as its UID was not known.
	ChildIDs []string `json:"-"`
}

// Unproven returns the upstreams for which a Keep is refused: no later run could tell that its value still counts.
func Unproven(now Provenance) (labels []string) {
	for _, life := range now.Lives {
		if life.Hidden && now.Keepers == "" {
			labels = append(labels, life.label())
		}
	}
	return labels
}

func (l Life) label() string { return fmt.Sprintf("%q (%s)", l.Name, l.Type) }

// Change is one thing that voids a kept value.
type Change struct {
	// Reason completes "because".
	Reason string
	// Key has what there was and what there is. It is the same for all the values that one change voids.
	Key []string
}

// Changes returns all that keeps a value which was read under then from counting under now.
func Changes(then, now Provenance) (changes []Change) {
	if then.Object != now.Object {
		changes = append(changes, Change{"it is of " + then.Object, []string{"object", then.Object, now.Object}})
	}
	if differ(then.Pick, now.Pick) {
		changes = append(changes, Change{"it is of the path " + then.Pick, []string{"pick", then.Pick, now.Pick}})
	}
	if differ(then.Keepers, now.Keepers) {
		changes = append(changes, Change{"its read.Keepers have changed", []string{"keepers", then.Keepers, now.Keepers}})
	}
	for _, old := range then.Lives {
		if next, ended := successorOf(old, then.Lives, now.Lives); ended {
			key := slices.Concat([]string{"life", old.Type, old.ID, old.UID, next.ID, next.UID}, old.Children, next.Children)
			changes = append(changes, Change{old.label() + " has been replaced, or made again", key})
		}
	}
	if len(then.Places) > 0 && !slices.ContainsFunc(then.Places, now.Places[0].continues) {
		changes = append(changes, then.Places[len(then.Places)-1].changesTo(now.Places[0])...)
	}
	return changes
}

// differ reports whether two texts are both known, and are not equal.
func differ(a, b string) bool { return a != b && a != "" && b != "" }

// successorOf returns the life that has taken the place of old. An upstream that is only added, dropped, renamed or updated takes none.
func successorOf(old Life, then, now []Life) (next Life, ended bool) {
	if slices.ContainsFunc(now, old.continuesAs) {
		return Life{}, false
	}
	for _, l := range now {
		isSameUpstream := l.Name == old.Name || l.ID == old.ID && l.ID != ""
		isInItsPlace := l.Type == old.Type && (isSameUpstream || !l.Indirect && !old.Indirect)
		if isInItsPlace && !slices.ContainsFunc(then, func(other Life) bool { return other.continuesAs(l) }) {
			return l, true
		}
	}
	return Life{}, false
}

// continuesAs reports whether nothing tells the stored life l from the present life now.
func (l Life) continuesAs(now Life) bool {
	switch {
	case l.Ended, l.Type != now.Type, differ(l.ID, now.ID), differ(l.UID, now.UID):
		return false
	// A component lives for as long as any of its children does.
	case l.Children != nil && now.Children != nil:
		return slices.ContainsFunc(l.Children, func(child string) bool {
			return slices.Contains(now.Children, child) || slices.Contains(now.ChildIDs, child)
		})
	}
	return l.Name == now.Name || l.ID == now.ID && l.ID != ""
}

// Carried returns the provenance to store with a value that was not read again, but still counts under now.
// It forgets nothing of then that could later show the value to be void.
func Carried(then, now Provenance) Provenance {
	carried := Provenance{
		Object: now.Object, Pick: cmp.Or(now.Pick, then.Pick), Keepers: cmp.Or(now.Keepers, then.Keepers),
		Places: slices.Clone(then.Places), Lives: slices.Clone(now.Lives),
	}

	place := now.Places[0]
	if i := slices.IndexFunc(then.Places, place.continues); i >= 0 {
		place.Identity = merged(then.Places[i].Identity, place.Identity)
		carried.Places[i] = place
	} else {
		carried.Places = append(carried.Places, place)
	}

	for _, old := range then.Lives {
		if i := slices.IndexFunc(now.Lives, old.continuesAs); i >= 0 {
			life := &carried.Lives[i]
			life.UID = cmp.Or(life.UID, old.UID)
			if life.Children == nil {
				life.Children = old.Children
			}
		} else if _, ended := successorOf(old, then.Lives, now.Lives); !ended {
			old.Indirect = true // It has been dropped, and may come back.
			carried.Lives = append(carried.Lives, old)
		}
	}
	return carried
}

func merged(a, b map[string]string) map[string]string {
	if len(a) == 0 {
		return b
	}
	all := maps.Clone(a)
	maps.Copy(all, b)
	return all
}

// missDefers reports whether a preview defers on a miss. A Keep gives its stored value instead, if the up is sure to do the same.
func missDefers(f Facts) bool {
	return MissMayDefer(f) && !sparesStoredValue(f)
}

// sparesStoredValue reports whether the object of a Keep is gone, and this run does nothing that could bring it back or void its value.
func sparesStoredValue(f Facts) bool {
	return f.OnMiss == MissIsStored && f.Object.Sighting != Unready && f.PendingAncestorDeps == nil &&
		!slices.ContainsFunc(f.Upstreams, func(u Upstream) bool { return u.State > Updated }) &&
		!slices.ContainsFunc(UpdatesBehind(f), func(u Update) bool { return EffectOf(f, u) != Spares })
}

// StoresEdges reports whether a read is sent with edges to its upstreams.
//
// That of a Keep leaves the stack when its object goes, and the engine refuses an up that targets an upstream of what it must
// drop. Nothing needs those edges, because the users of the value have their own. A preview stores nothing, and defers by them.
func StoresEdges(f Facts) bool { return f.Kind != Keep || f.Preview }
