package reader

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/kept"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/wait"
)

// slot opens the place of a Keep's value. If the read may go ahead, it also finds out whether the stored value counts.
func (w engineWorld) slot(o object, p plan) (*kept.Slot, error) {
	at := kept.Request{Name: o.name, Type: o.token, Parent: p.parent, Protect: o.opts.All.Protect}
	for _, given := range o.opts.All.Aliases {
		alias, err := sdk.AwaitAlias(o.ctx.Context(), given)
		if err != nil {
			return nil, err
		}
		at.Aliases = append(at.Aliases, alias)
	}
	slot, err := o.run.Kept.Open(at)
	if err != nil {
		return nil, err
	}
	upstreams, err := w.ThroughReads(p.facts.Upstreams)
	if err != nil {
		return nil, err
	}
	// The record must be the same in each run, or a preview would show it as changed.
	upstreams = slices.DeleteFunc(upstreams, func(u rule.Upstream) bool { return u.ByChance })
	// The markers are registered in every run, so that none is shown as deleted.
	lives := make([]rule.Life, len(upstreams))
	for i, u := range upstreams {
		urn := resource.URN(u.URN)
		lives[i] = rule.Life{Type: string(urn.Type()), Name: urn.Name(), Indirect: u.Indirect || u.IsRead}
		if rule.NeedsMarker(p.facts, u, w.dialect(lives[i].Type).HasUIDs()) {
			if lives[i].Marker, lives[i].Mark, err = slot.Mark(urn); err != nil {
				return nil, err
			}
		}
	}
	if rule.Decide(p.facts).Action != rule.Read {
		return slot, nil
	}
	var now rule.Provenance
	err = o.outlastFaults(p, func(ctx context.Context) (err error) {
		now, err = w.provenance(ctx, o, p, upstreams, slices.Clone(lives))
		return err
	})
	if err != nil {
		return nil, err
	}
	slot.Compare(now)
	return slot, nil
}

// provenance says where the read would be made now. lives has an entry for each of the upstreams, which it completes.
func (w engineWorld) provenance(ctx context.Context, o object, p plan, upstreams []rule.Upstream, lives []rule.Life) (rule.Provenance, error) {
	now := rule.Provenance{Object: o.token + " " + p.at.Shown, Lives: lives}
	if p.query != nil {
		now.Object = fmt.Sprintf("%s that %s", o.token, p.query)
	}
	for i, u := range upstreams {
		var err error
		if u.Component {
			lives[i].Children, err = w.childLives(ctx, o, u)
		} else {
			lives[i].ID, lives[i].UID, err = w.lifeOf(ctx, o, u)
		}
		if err != nil {
			return now, err
		}
	}
	place, err := o.dialect().Place(ctx, o.run.Dialects, p.at)
	// A setting may be a password.
	for _, texts := range []map[string]string{place.Settings, place.Identity} {
		for key, text := range texts {
			texts[key] = kept.Digest(text)
		}
	}
	now.Places = []rule.Place{place}
	return now, err
}

func (w engineWorld) lifeOf(ctx context.Context, o object, u rule.Upstream) (id, uid string, err error) {
	outputs, err := w.Outputs(u)
	if err != nil {
		return "", "", err
	}
	urn := resource.URN(u.URN)
	uid, err = w.dialect(string(urn.Type())).LifeOf(ctx, o.run.Dialects, urn, outputs)
	return sdk.IDOf(outputs), uid, err
}

// childLives returns a digest for each known child of a remote component, sorted.
func (w engineWorld) childLives(ctx context.Context, o object, component rule.Upstream) (digests []string, err error) {
	for _, child := range w.KnownChildren(component) {
		id, uid, err := w.lifeOf(ctx, o, child)
		if err != nil {
			return nil, err
		}
		if id != "" {
			digests = append(digests, kept.Digest(id, uid))
		}
	}
	slices.Sort(digests)
	return digests, nil
}

// outlastFaults calls ask until it has an answer, for as long as the request would wait out a fault in a check of its object.
func (o object) outlastFaults(p plan, ask func(context.Context) error) error {
	q, err := o.search(p.situation, p.at.Shown)
	if err != nil {
		return err
	}
	q.settings.Guard = nil
	_, _, err = q.resolve([]step{{what: "its provider to say where it leads", try: func(ctx context.Context, _ bool) error {
		err := ask(ctx)
		// No answer here is news of the object.
		if notYet, ok := errors.AsType[*wait.NotYet](err); ok {
			return wait.Unsuref("%s", notYet.Reason)
		}
		return err
	}}})
	return err
}
