package hold

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/kept"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

// keptValue is the reader.Store of a Keep.
type keptValue struct {
	call   *call
	parent resource.URN
	at     dialect.Address
	query  fmt.Stringer

	// These are set by Open. lives has an entry for each of the upstreams.
	slot      *kept.Slot
	upstreams []rule.Upstream
	lives     []rule.Life
}

// Open registers the resources of the Keep that it has in every run, so that none is shown as deleted.
func (k *keptValue) Open(facts rule.Facts) (err error) {
	c := k.call
	at := kept.Request{Name: c.name, Type: c.token, Parent: k.parent, Protect: c.opts.All.Protect}
	for _, given := range c.opts.All.Aliases {
		alias, err := sdk.AwaitAlias(c.ctx.Context(), given)
		if err != nil {
			return err
		}
		at.Aliases = append(at.Aliases, alias)
	}
	if k.slot, err = c.program.run.Kept.Open(at); err != nil {
		return err
	}
	if k.upstreams, err = c.program.run.Ledger.ThroughReads(facts.Upstreams); err != nil {
		return err
	}
	k.lives = make([]rule.Life, len(k.upstreams))
	for i, u := range k.upstreams {
		urn := resource.URN(u.URN)
		k.lives[i] = rule.Life{Type: string(urn.Type()), Name: urn.Name(), Indirect: u.Indirect || u.IsRead}
		if rule.NeedsMarker(facts, u, dialect.Of(k.lives[i].Type).HasUIDs()) {
			if k.lives[i].Marker, k.lives[i].Mark, err = k.slot.Mark(urn); err != nil {
				return err
			}
		}
	}
	return nil
}

// Recall finds out where the read would be made now, and so whether the stored value counts.
func (k *keptValue) Recall(ctx context.Context, _ rule.Facts) (reader.Recollection, error) {
	now, err := k.provenance(ctx)
	if err != nil {
		return reader.Recollection{}, err
	}
	k.slot.Compare(now)
	stored := k.slot.Stored()
	return reader.Recollection{Counts: stored != nil, CheckSawObject: stored != nil && stored.CheckSeesObject}, nil
}

func (k *keptValue) provenance(ctx context.Context) (rule.Provenance, error) {
	now := rule.Provenance{Object: k.at.Token + " " + k.at.Shown, Lives: slices.Clone(k.lives)}
	if k.query != nil {
		now.Object = fmt.Sprintf("%s that %s", k.at.Token, k.query)
	}
	for i, u := range k.upstreams {
		var err error
		if u.Component {
			now.Lives[i].Children, err = k.childLives(ctx, u)
		} else {
			now.Lives[i].ID, now.Lives[i].UID, err = k.lifeOf(ctx, u)
		}
		if err != nil {
			return now, err
		}
	}
	place, err := dialect.Of(k.at.Type).Place(ctx, k.call.program.run.Dialects, k.at)
	// A setting may be a password.
	for _, texts := range []map[string]string{place.Settings, place.Identity} {
		for key, text := range texts {
			texts[key] = kept.Digest(text)
		}
	}
	now.Places = []rule.Place{place}
	return now, err
}

func (k *keptValue) lifeOf(ctx context.Context, u rule.Upstream) (id, uid string, err error) {
	r := k.call.program.run
	outputs, err := r.Ledger.Outputs(u)
	if err != nil {
		return "", "", err
	}
	urn := resource.URN(u.URN)
	uid, err = dialect.Of(string(urn.Type())).LifeOf(ctx, r.Dialects, urn, outputs)
	return sdk.IDOf(outputs), uid, err
}

// childLives returns a digest for each known child of a remote component, sorted.
func (k *keptValue) childLives(ctx context.Context, component rule.Upstream) (digests []string, err error) {
	for _, child := range k.call.program.run.Ledger.KnownChildren(component) {
		id, uid, err := k.lifeOf(ctx, child)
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
