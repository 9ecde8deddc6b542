package kept

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
)

// This file opens formats 1 and 2, which were made of Stashes:
//
//	NAME-kept-TYPE           had the record
//	NAME-kept-TYPE-epoch     was replaced with any upstream in format 1, and never in format 2
//	NAME-kept-TYPE-life-N    was a marker of format 2: the engine replaced it with one upstream
//	NAME-kept-TYPE-latest-N  was the spare of format 2
//
// The engine deletes them once a run does not register them. But only a registration shows the ID of a
// Stash, and only one can take its protection off. So the up that migrates registers some, and the next deletes those.

// formerFields are those of a record that format 3 does not have.
type formerFields struct {
	// Epoch is the ID and the input of that Stash, in format 1. Anchor is its ID in format 2.
	Epoch  string `json:"epoch"`
	Anchor string `json:"anchor"`
	// Lives has the name of each upstream's marker, and the ID and the input that the marker had.
	Lives []struct {
		Marker string `json:"marker"`
		Mark   string `json:"mark"`
	} `json:"upstreams"`
}

// short is the name that format 1 gave the record, and that format 2 kept in such a stack.
func (n name) short() string {
	token := string(n.urn().Type())
	return n.urn().Name() + infix + strings.ToLower(token[strings.LastIndex(token, ":")+1:])
}

// migrate returns the latest of a Keep's records in today's form, with all that its other Stashes knew. Its version stays.
func (k *Keep) migrate(latest stored, all []stored, facts rule.Facts) (*Record, error) {
	r := latest.Record
	r.Lives, r.Places = slices.Clone(r.Lives), slices.Clone(r.Places)
	epoch, err := k.registerFormerStashes(all, r.Version == 1)
	if err != nil {
		return nil, err
	}
	switch r.Version {
	case 1:
		if markOf(epoch) != latest.former.Epoch {
			r.Void = "an upstream has been replaced"
		}
		// It did not say where its provider led, or which upstreams were only members of a component.
		r.Lives = slices.DeleteFunc(r.Lives, func(l rule.Life) bool { return strings.HasPrefix(l.Type, "pulumi:providers:") })
		for i := range r.Lives {
			r.Lives[i].Indirect = true
		}
	case 2:
		if k.request.Query != nil {
			forgetNamespaces(r.Places)
		}
		err = k.endMarkedLives(r.Lives, latest.former, facts)
	}
	return &r, err
}

func markOf(stash engine.Record) string {
	return fmt.Sprintf("%s/%v", stash.ID, stash.Outputs["input"].V)
}

// registerFormerStashes registers the record's Stash and the epoch with no protection, if they may
// have any or the epoch is needed. It returns the epoch. It does nothing once there is a holder.
func (k *Keep) registerFormerStashes(records []stored, needsEpoch bool) (epoch engine.Record, err error) {
	i := slices.IndexFunc(records, func(r stored) bool { return k.index.snapshot.Has(r.urn + "-epoch") })
	mayBeProtected := k.request.Protect || k.request.Parent != ""
	if i < 0 || records[0].urn.Type() == HolderType || !needsEpoch && !mayBeProtected {
		return epoch, nil
	}
	register := func(urn resource.URN) (engine.Record, error) {
		stash := engine.Stash{Name: urn.Name(), Parent: k.request.Parent, Input: resource.NewProperty(0.0), IgnoreChanges: []string{"input"}, Protect: new(false)}
		if name(urn).parents() != k.name.parents() {
			stash.Aliases = []*pulumirpc.Alias{aliasTo(urn)}
		}
		return k.store.Engine.RegisterStash(stash)
	}
	if _, err := register(records[i].urn); err != nil {
		return epoch, err
	}
	return register(records[i].urn + "-epoch")
}

// forgetNamespaces is for a selector, of which format 2 had the namespace "default" in place of its own.
func forgetNamespaces(places []rule.Place) {
	for i, place := range places {
		if _, hasCluster := place.Identity["cluster"]; hasCluster {
			places[i].Identity = maps.Clone(place.Identity)
			delete(places[i].Identity, "namespace of that name")
		}
	}
}

// endMarkedLives ends each life whose marker is not the one that the record has. A life with a UID needs no marker.
func (k *Keep) endMarkedLives(lives []rule.Life, former formerFields, facts rule.Facts) error {
	upstreams, err := k.view.ThroughReads(facts.Upstreams)
	if err != nil {
		return err
	}
	for i, life := range lives {
		was := former.Lives[i]
		if life.UID != "" || was.Mark == "" {
			continue
		}
		var upstream rule.Upstream
		for _, u := range upstreams {
			if urn := resource.URN(u.URN); string(urn.Type()) == life.Type && urn.Name() == life.Name {
				upstream = u
			}
		}
		mark, err := k.readMarker(was.Marker, upstream)
		if err != nil {
			return err
		}
		lives[i].Ended = mark != was.Mark
	}
	return nil
}

// readMarker registers a marker as format 2 did, so that it still serves if this up fails before the
// record is stored. It returns "" if the stack has none. upstream has no URN if the Keep no longer follows it.
func (k *Keep) readMarker(marker string, upstream rule.Upstream) (mark string, err error) {
	e, snapshot := k.store.Engine, k.index.snapshot
	before, err := snapshot.Outputs(e.URN("", engine.StashType, marker))
	if err != nil || !before["input"].IsNumber() {
		return "", err
	}
	// The input counts the times that a refresh has taken the upstream out of the stack.
	count := before["input"].NumberValue()
	urn := resource.URN(upstream.URN)
	if urn != "" && !snapshot.Has(urn) {
		count++
	}
	stash := engine.Stash{Name: marker, Input: resource.NewProperty(count), Protect: new(false)}
	// The state must not refer to what an up has left uncreated.
	if e.IsPreview() || !upstream.Lost() {
		stash.DeletedWith = urn
	}
	record, err := e.RegisterStash(stash)
	return fmt.Sprintf("%s/%v", record.ID, count), err
}
