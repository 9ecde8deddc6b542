package upstream

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/helm"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

// Subject says what one request reads.
type Subject struct {
	// Token is the type of the object, or "" if there is none. IsList is true if any number of that type are read.
	// Type is the one under which dialects know it.
	Token, Type string
	IsList      bool
	Dialect     dialect.Dialect
	Provider    engine.Provider
	// Words are those of a selector, or of a lookup's arguments.
	Words   []string
	Watches []Watch
	// Tracker may be nil.
	Tracker *Tracker
	// MayRender is true if the releases that are being updated may be rendered.
	MayRender bool
	// HasProducers is true if the request names what makes the object.
	HasProducers bool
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

// RenewWitness is as for dialect.Session.
func (v *View) RenewWitness(ctx context.Context) error {
	if !dialect.IsObject(v.subject.Type) {
		return nil
	}
	return v.dialects.RenewWitness(ctx, v.subject.Provider)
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
	upstreams, err = v.withUpdates(upstreams)
	if err != nil {
		return nil, err
	}
	upstreams, err = v.withProxies(upstreams, id)
	if err != nil {
		return nil, err
	}
	return v.withBearings(upstreams, id)
}

// withBearings returns a copy of upstreams in which each update says how it bears on the subject.
func (v *View) withBearings(upstreams []Upstream, id string) (_ []Upstream, err error) {
	upstreams = slices.Clone(upstreams)
	for i := range upstreams {
		u := &upstreams[i]
		owners := []*Upstream{u}
		if u.Proxy != nil {
			u.Proxy = new(*u.Proxy)
			owners = append(owners, u.Proxy)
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
	b = v.subject.bearing(u, update)
	if err := v.warnOfUnknownPaths(update); err != nil {
		return b, err
	}
	switch {
	case v.subject.IsList:
		b.IsObject = v.mayManage(update.URN)
	case id != "":
		b.IsObject, err = v.isObject(update.URN, id)
	}
	if err != nil || b.IsObject || !isRelease(update.URN) {
		return b, err
	}
	return v.withManifest(b, update, id)
}

// bearing is the part of a bearing that follows from the words of the request alone.
func (s Subject) bearing(u Upstream, update rule.Update) (b rule.Bearing) {
	for _, watch := range s.Watches {
		if watch.URN == u.URN || watch.URN == update.URN {
			b.Watch = max(b.Watch, watch.of(update))
		}
	}
	b.MentionsLabel = dialect.MentionsLabel(update, s.Words)
	return b
}

// of says whether an update touches what is watched.
func (w Watch) of(update rule.Update) rule.Watch {
	if len(w.Paths) == 0 {
		return rule.NothingWatched
	}
	for _, changed := range slices.Concat(update.Paths, update.ComputedPaths) {
		if slices.ContainsFunc(w.Paths, func(p value.Path) bool { return p.Overlaps(changed) || w.plannedAs(p).Overlaps(changed) }) {
			return rule.Touched
		}
	}
	return rule.Untouched
}

// plannedAs returns the path under which a plan shows a change to one of the watched paths.
func (w Watch) plannedAs(path value.Path) value.Path {
	if isRelease(w.URN) {
		return helm.PlannedAs(path)
	}
	return path
}

// warnOfUnknownPaths prints a line for each watched path that an updated resource has neither before nor after the update.
// Such a path may be misspelt, and then spares the read every update.
func (v *View) warnOfUnknownPaths(update rule.Update) error {
	for _, watch := range v.subject.Watches {
		if watch.URN != update.URN || len(watch.Paths) == 0 {
			continue
		}
		plan, err := v.planOf(update.URN)
		if err != nil {
			return err
		}
		for _, path := range watch.Paths {
			if plan.Has(watch.plannedAs(path)) {
				continue
			}
			text := fmt.Sprintf("read.ChangesWith: %s has no %s, before or after its update: check the path",
				redact.Quote(resource.URN(watch.URN).Name()), redact.Line(resource.PropertyPath(path).String()))
			if _, again := v.warnings.LoadOrStore(text, true); !again {
				v.engine.Warn(text)
			}
		}
	}
	return nil
}

// Edits returns what an update will do to the object that has the given ID, and that has the outputs live now.
func (v *View) Edits(update rule.Update, id string, live resource.PropertyMap) ([]value.Edit, error) {
	if !update.Bearing.IsObject {
		return v.editsByRelease(update, id, live)
	}
	plan, err := v.planOf(update.URN)
	return plan.Edits(update, live), err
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
