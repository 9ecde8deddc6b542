package reader

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// This file finds out how each update behind a request bears on it, and shows the program only what the update leaves alone.

// withBearings returns a copy of upstreams in which set has been called on the bearing of each update.
func withBearings(upstreams []rule.Upstream, set func(rule.Upstream, rule.Update, *rule.Bearing) error) ([]rule.Upstream, error) {
	upstreams = slices.Clone(upstreams)
	for i := range upstreams {
		u := &upstreams[i]
		owners := []*rule.Upstream{u}
		if u.Holds != nil {
			u.Holds = new(*u.Holds)
			owners = append(owners, u.Holds)
		}
		for _, owner := range owners {
			owner.Updates = slices.Clone(owner.Updates)
			for n := range owner.Updates {
				if err := set(*u, owner.Updates[n], &owner.Updates[n].Bearing); err != nil {
					return nil, err
				}
			}
		}
	}
	return upstreams, nil
}

// withWatches applies the request's read.ChangesWith, and the words of its selector or its arguments.
func (r request) withWatches(upstreams []rule.Upstream, words []string) ([]rule.Upstream, error) {
	byURN := map[string][]option.Watch{}
	for _, watch := range r.settings.Watches {
		watched, err := r.survey(nil, []pulumi.Resource{watch.Upstream})
		if err == nil {
			err = r.checkWatch(watch)
		}
		if err != nil {
			return nil, fmt.Errorf("read.ChangesWith: %w", err)
		}
		for _, u := range watched {
			byURN[u.URN] = append(byURN[u.URN], watch)
		}
	}
	return withBearings(upstreams, func(u rule.Upstream, update rule.Update, b *rule.Bearing) error {
		for _, watch := range slices.Concat(byURN[u.URN], byURN[update.URN]) {
			b.Watch = max(b.Watch, watchOf(watch, update))
		}
		b.MentionsLabel = dialect.MentionsLabel(update, words)
		return nil
	})
}

func watchOf(watch option.Watch, update rule.Update) rule.Watch {
	if len(watch.Paths) == 0 {
		return rule.NothingWatched
	}
	for _, changed := range slices.Concat(update.Paths, update.ComputedPaths) {
		if slices.ContainsFunc(watch.Paths, func(p value.Path) bool { return p.Overlaps(changed) }) {
			return rule.Touched
		}
	}
	return rule.Untouched
}

// checkWatch returns an error for a path that starts with none of the upstream's properties, which could never be seen to change.
func (r request) checkWatch(watch option.Watch) error {
	if len(watch.Paths) == 0 {
		return nil
	}
	outputs, err := sdk.RawOutputs(r.ctx.Context(), watch.Upstream)
	if err != nil {
		return err
	}
	// Only a typed resource shows all of its properties before it exists.
	uncreated, err := sdk.IsUncreated(r.ctx.Context(), watch.Upstream)
	if err != nil || outputs == nil || uncreated && value.IsOpen(watch.Upstream) {
		return err
	}
	for _, path := range watch.Paths {
		name, _ := path[0].(string)
		if _, declared := value.Field(watch.Upstream, name); !declared && !dialect.HasProperty(outputs, name) {
			return fmt.Errorf("%s has no property %s; it has %s", redact.Quote(watch.Upstream.PulumiResourceName()),
				redact.Quote(fmt.Sprint(path[0])), redact.List(value.OutputNames(watch.Upstream, outputs)))
		}
	}
	return nil
}

// withObject returns the upstreams with the facts that depend on which object is read. id is as messages show it.
func (o object) withObject(p plan, id string) ([]rule.Upstream, error) {
	upstreams := slices.Clone(p.facts.Upstreams)
	for i, u := range upstreams {
		if u.State == rule.Settled {
			continue
		}
		var err error
		if upstreams[i].Holds, err = o.heldByGroup(p, u, id); err != nil {
			return nil, err
		}
	}
	upstreams, err := withBearings(upstreams, func(_ rule.Upstream, update rule.Update, b *rule.Bearing) (err error) {
		b.IsObject, err = o.isObject(p, update.URN, id)
		return err
	})
	if err != nil {
		return nil, err
	}
	return o.withWatches(upstreams, p.words)
}

// heldByGroup returns the object, with its state, if u is a group that holds it or is another member of such a group.
func (o object) heldByGroup(p plan, u rule.Upstream, id string) (*rule.Upstream, error) {
	var members []rule.Upstream
	switch {
	case u.Group != "":
		members = slices.DeleteFunc(slices.Clone(p.facts.Upstreams), func(other rule.Upstream) bool { return other.Group != u.Group })
	case u.Component && dialect.IsGroup(string(resource.URN(u.URN).Type())):
		members = o.world.KnownChildren(u)
	}
	for _, member := range members {
		is, err := o.isObject(p, member.URN, id)
		if err == nil && is && u.Component {
			member, err = o.world.ForeseeChild(u, member, o.settings.Tracker)
		}
		if err != nil || is {
			return &member, err
		}
	}
	return nil, nil
}

// isObject reports whether the resource at urn exists, and is or patches the object that has the given ID.
func (o object) isObject(p plan, urn, id string) (bool, error) {
	d := o.dialect()
	if urn == "" || !d.Manages(string(resource.URN(urn).Type()), o.token) {
		return false, nil
	}
	record, err := o.run.Engine.Describe(resource.URN(urn))
	if err != nil || !d.IsSameID(record.ID, id) {
		return false, err
	}
	return o.run.Engine.Serves(p.provider, record)
}

// withoutChanges returns the outputs of a read, with those unknown that an update of its object may change.
func (o object) withoutChanges(f rule.Facts, outputs resource.PropertyMap) resource.PropertyMap {
	for _, update := range rule.UpdatesBehind(f) {
		if rule.EffectOf(f, update) != rule.HidesFields {
			continue
		}
		for _, path := range dialect.ChangedFields(o.objectType, update) {
			outputs = value.WithUnknown(outputs, path)
			// The SDK repeats the outputs that a type does not declare under an empty key.
			if _, declared := value.Field(o.resource, fmt.Sprint(path[0])); !declared {
				outputs = value.WithUnknown(outputs, append(value.Path{""}, path...))
			}
		}
	}
	return outputs
}

// withNewLabels returns the result of a lookup with the labels that the updates behind it will give its object.
func (r request) withNewLabels(f rule.Facts, result sdk.Value) (sdk.Value, error) {
	for _, update := range rule.UpdatesBehind(f) {
		if !update.OnlyLabels || !result.Known || f.LooksAtAnything {
			continue
		}
		planned, err := r.world.Outputs(rule.Upstream{URN: update.URN})
		if err != nil {
			return result, err
		}
		result.V, result.Known = dialect.WithNewLabels(result.V, update, planned)
	}
	return result, nil
}

// selectorWords returns the text of a selector, which may be nil.
func selectorWords(query fmt.Stringer) []string {
	if query == nil {
		return nil
	}
	return []string{query.String()}
}
