package upstream

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

// Subject says what one request reads.
type Subject struct {
	// Token is the type of the object, or "" if there is none. IsList is true if any number of that type are read.
	Token    string
	IsList   bool
	Dialect  dialect.Dialect
	Provider engine.Provider
	// Words are those of a selector, or of a lookup's arguments.
	Words   []string
	Watches []Watch
	// Tracker may be nil.
	Tracker *Tracker
}

// Watch is what a read.ChangesWith says of one upstream.
type Watch struct {
	URN   string
	Paths []value.Path
}

// View is the ledger as one request sees it. It is that request's reader.Stack.
type View struct {
	*Ledger
	subject Subject
}

// View returns the ledger as it bears on a subject.
func (l *Ledger) View(subject Subject) *View { return &View{l, subject} }

// IsTargetedRun is as for engine.Engine.
func (v *View) IsTargetedRun(refusal error) (bool, resource.URN, error) {
	return v.engine.IsTargetedRun(refusal)
}

// Foresee returns the upstreams with what this run does to each, and with how that bears on the object that has the given ID, which may be "".
func (v *View) Foresee(upstreams []Upstream, id string) (_ []Upstream, err error) {
	if len(upstreams) == 0 {
		return nil, nil
	}
	if err := v.engine.EnsureBuiltinProvider(); err != nil {
		return nil, err
	}
	if !v.engine.IsPreview() {
		return upstreams, nil
	}
	upstreams, err = v.withUpdates(upstreams, v.subject.Tracker)
	if err != nil {
		return nil, err
	}
	upstreams, err = v.withHeldObjects(upstreams, id)
	if err != nil {
		return nil, err
	}
	return v.withBearings(upstreams, id)
}

// withHeldObjects notes in each upstream that is not settled whether it is, or is in, a group that holds the object.
func (v *View) withHeldObjects(upstreams []Upstream, id string) (_ []Upstream, err error) {
	all := slices.Clone(upstreams)
	for i, u := range upstreams {
		if u.State == rule.Settled || id == "" {
			continue
		}
		all[i].Holds, err = v.heldByGroup(u, upstreams, id)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// heldByGroup returns the object, with its state, if u is a group that holds it or is another member of such a group.
func (v *View) heldByGroup(u Upstream, all []Upstream, id string) (*Upstream, error) {
	var members []Upstream
	switch {
	case u.Group != "":
		members = slices.DeleteFunc(slices.Clone(all), func(other Upstream) bool { return other.Group != u.Group })
	case u.Component && dialect.IsGroup(string(resource.URN(u.URN).Type())):
		members = v.KnownChildren(u)
	}
	for _, member := range members {
		is, err := v.isObject(member.URN, id)
		if err == nil && is && u.Component {
			member, err = v.foreseeChild(u, member, v.subject.Tracker)
		}
		if err != nil || is {
			return &member, err
		}
	}
	return nil, nil
}

// withBearings returns a copy of upstreams in which each update says how it bears on the subject.
func (v *View) withBearings(upstreams []Upstream, id string) (_ []Upstream, err error) {
	upstreams = slices.Clone(upstreams)
	for i := range upstreams {
		u := &upstreams[i]
		owners := []*Upstream{u}
		if u.Holds != nil {
			u.Holds = new(*u.Holds)
			owners = append(owners, u.Holds)
		}
		for _, owner := range owners {
			owner.Updates = slices.Clone(owner.Updates)
			for n, update := range owner.Updates {
				owner.Updates[n].Bearing, err = v.bearing(*u, update, id)
				if err != nil {
					return nil, err
				}
			}
		}
	}
	return upstreams, nil
}

// bearing says how an update, which is that of u or lies in or behind it, bears on the subject.
func (v *View) bearing(u Upstream, update rule.Update, id string) (b rule.Bearing, err error) {
	for _, watch := range v.subject.Watches {
		if watch.URN == u.URN || watch.URN == update.URN {
			b.Watch = max(b.Watch, watch.of(update))
		}
	}
	b.MentionsLabel = dialect.MentionsLabel(update, v.subject.Words)
	switch {
	case v.subject.IsList:
		b.IsObject = v.mayManage(update.URN)
	case id != "":
		b.IsObject, err = v.isObject(update.URN, id)
	}
	return b, err
}

// of says whether an update touches what is watched.
func (w Watch) of(update rule.Update) rule.Watch {
	if len(w.Paths) == 0 {
		return rule.NothingWatched
	}
	for _, changed := range slices.Concat(update.Paths, update.ComputedPaths) {
		if slices.ContainsFunc(w.Paths, func(p value.Path) bool { return p.Overlaps(changed) }) {
			return rule.Touched
		}
	}
	return rule.Untouched
}

// mayManage reports whether the resource at urn is of a type that can be, or patch, an object of the subject's type.
func (v *View) mayManage(urn string) bool {
	return urn != "" && v.subject.Dialect.Manages(string(resource.URN(urn).Type()), v.subject.Token)
}

// isObject reports whether the resource at urn exists, and is or patches the object that has the given ID.
func (v *View) isObject(urn, id string) (bool, error) {
	if !v.mayManage(urn) {
		return false, nil
	}
	record, err := v.engine.Describe(resource.URN(urn))
	if err != nil || !v.subject.Dialect.IsSameID(record.ID, id) {
		return false, err
	}
	return v.subject.Provider.Serves(record), nil
}

// FollowsObject reports whether one of the upstreams, or a known child of one, is the object that has the given ID.
func (v *View) FollowsObject(upstreams []Upstream, id string) (bool, error) {
	for _, u := range upstreams {
		for _, followed := range append(v.KnownChildren(u), u) {
			if is, err := v.isObject(followed.URN, id); is || err != nil {
				return is, err
			}
		}
	}
	return false, nil
}
