package reader

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/kept"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/wait"
)

// object is a request that reads a provider's object by its ID: a Get, a Find or a Keep.
type object struct {
	request
	*held
	id         identifier
	find, keep bool
}

// plan is what is to become of an object's read.
type plan struct {
	situation
	identity
	// slot is set for a Keep on the engine.
	slot    *kept.Slot
	verdict rule.Verdict
	// at has no ID if that is unknown or secret.
	at dialect.Address
	// keepsID is true if a deferred read is sent with its own ID.
	keepsID bool
	// asked are the outputs that the user wants secret.
	asked []string
}

// checks are those that prove that the object exists, so that its provider need not be asked.
func (o object) checks(p plan) []option.Check {
	switch {
	case len(o.settings.Ready) > 0:
		return o.settings.Ready
	case o.id.selector != nil:
		return []option.Check{p.exists}
	case o.settings.Exists != nil:
		return []option.Check{*o.settings.Exists}
	}
	return nil
}

func (o object) probes() bool {
	return o.world.real() && len(o.checks(plan{})) == 0 && (o.settings.Waits || o.optional())
}

// optional reports whether the result may come from something other than the read.
func (o object) optional() bool { return o.find || o.keep }

// takesMiss reports whether a miss would be acted on, and not waited out or failed.
func (o object) takesMiss(p plan) bool { return o.find && !o.settings.Waits || p.facts.Kept }

// plan blocks for as long as the read waits. With an error, the plan has what was learnt until then.
func (o object) plan() (p plan, err error) {
	// An engine that cannot take the steps says so at once.
	if o.probes() {
		if can, err := o.run.Engine.CanCheckExistence(); !can {
			return p, cmp.Or(err, dialect.ErrNoExistenceCheck)
		}
	}
	script := o.world.script(o.name)
	if p, err = o.prepare(); err != nil {
		return p, err
	}
	// An ID that the read will not use need not be well formed.
	var invalid error
	if p.at.ID != "" && p.provider.Config.Known {
		p.at, invalid = o.world.dialect(o.token).Address(o.ctx.Context(), p.at.Subject)
	}
	if invalid != nil && rule.Decide(p.facts).Action == rule.Read {
		return p, invalid
	}
	if o.keep && !p.facts.IDSecret {
		if p.slot, err = o.world.slot(o, p); err != nil {
			return p, err
		}
		_, _, p.facts.Kept = p.slot.Stored()
	}
	q := o.search(p.situation, p.at.Shown)
	q.target.Query = p.query
	q.row = sdk.ByURN(p.at.URN) // The read itself cannot serve, because a log call waits for its URN.
	var seen rule.Observation
	switch p.verdict, seen, err = q.resolve(slices.Concat(o.steps(q, p, script), q.conditions())); {
	case err != nil || invalid != nil:
	case p.verdict.Action == rule.Defer:
		p.keepsID = o.canKeepID(q, p, seen)
	case p.verdict.Action == rule.Read && p.query != nil:
		p.at.ID = cmp.Or(q.id(), o.name) // Mocks find nothing.
		p.at.ManagerOutputs = o.managerOutputs(p.facts.Upstreams, p.at.ID)
		p.at, err = o.world.dialect(o.token).Address(o.ctx.Context(), p.at.Subject)
	}
	return p, err
}

// prepare gathers the facts.
func (o object) prepare() (p plan, err error) {
	in := o.inputs()
	if p.identity, err = o.id.await(o.ctx.Context(), o.token, &in); err != nil {
		return p, err
	}
	p.at.ID, p.at.Shown = p.id, p.id
	idSecret, idEmpty := in.flags.Secret, in.flags.Known && p.id == "" && p.query == nil
	if err := in.await(o.ctx, "its state", o.state); err != nil {
		return p, err
	}
	var added sdk.Rehearsal
	if o.world.real() && (o.optional() || o.world.dialect(o.token).ForcedSecretOutputs(o.token) != nil) {
		if added, err = o.transformed(o.request); err != nil {
			return p, err
		}
	}
	var more []pulumi.Resource
	for _, urn := range added.Dependencies {
		if o.optional() {
			more = append(more, sdk.ByURN(urn))
		}
	}
	use := engine.Use{Token: o.token, Holder: o.resource, Versions: o.versions}
	if p.situation, err = o.gather(in, use, more, o.optional() || len(o.settings.Guards) > 0); err != nil {
		return p, err
	}
	p.facts.IDSecret, p.facts.IDEmpty, p.facts.Find = idSecret, idEmpty, o.find
	p.asked = slices.Concat(o.opts.All.AdditionalSecretOutputs, added.Secret)
	p.at.Subject = dialect.Subject{
		Type: o.token, ID: p.at.ID, URN: o.run.Engine.URN(p.parent, o.token, o.name),
		State: o.state, Provider: p.provider, ManagerOutputs: o.managerOutputs(p.facts.Upstreams, p.at.ID),
	}
	o.settings.Tracker.Read(p.at.URN, p.parent)
	return p, nil
}

// managerOutputs returns the outputs of an upstream that is the object itself, or patches it.
func (o object) managerOutputs(upstreams []rule.Upstream, id string) resource.PropertyMap {
	for _, u := range upstreams {
		if urn := resource.URN(u.URN); u.URN == "" || !strings.HasPrefix(string(urn.Type()), o.token) {
			continue
		}
		outputs := o.world.outputs(u)
		if own := outputs["id"]; own.IsString() && strings.HasSuffix("/"+own.StringValue(), "/"+id) && outputs.ContainsSecrets() {
			return outputs
		}
	}
	return nil
}

func (o object) steps(q search, p plan, script Try) (steps []step) {
	switch {
	case script != nil:
		return []step{o.scripted(q, p, script)}
	case !o.world.real():
		return nil
	case o.probes():
		return []step{o.seek(p.at, o.takesMiss(p))}
	case len(p.facts.PendingAncestorDeps) > 0 && len(o.checks(p)) == 0:
		return []step{o.glance(p.at)}
	}
	for _, check := range o.checks(p) {
		steps = append(steps, step{what: check.What, try: func(ctx context.Context, block bool) error {
			return check.Run(ctx, q.target, block)
		}})
	}
	return append(steps, q.sources(steps)...)
}

func (o object) seek(at dialect.Address, confirm bool) step {
	return step{what: "it to exist", try: func(ctx context.Context, _ bool) error {
		return o.world.dialect(o.token).CheckExists(ctx, o.run.Dialects, at, confirm)
	}}
}

// glance is seek for a read that an older engine must serve too. That can tell nothing.
func (o object) glance(at dialect.Address) step {
	s := o.seek(at, false)
	if can, _ := o.run.Engine.CanCheckExistence(); !can {
		s.try = func(context.Context, bool) error { return wait.ErrInconclusive }
	}
	return s
}

// canKeepID reports whether a deferred read is safe with its own ID, because the engine will not ask the provider, or
// that has the object. The engine shows a managed resource as replaced by a read of its name and any other ID.
func (o object) canKeepID(q search, p plan, seen rule.Observation) bool {
	if !o.world.real() || p.at.ID == "" {
		return false
	}
	if !p.provider.Config.Known {
		return true
	}
	switch modern, _ := o.run.Engine.CanCheckExistence(); {
	case !modern:
		return false
	case cause(p.facts.Upstreams) != "":
		return true
	case p.facts.OnlyOnUp || p.facts.Offline || p.facts.Unknown != "" || seen.Sighting == rule.Missing || seen.Sighting == rule.Inconclusive:
		return false
	}
	return q.once(o.run.Waits, o.seek(p.at, false), lookTime/2) == nil
}

// cause returns a resource behind the upstreams that the engine is known to create or replace, or "".
func cause(upstreams []rule.Upstream) string {
	for _, u := range upstreams {
		if u.Cause != "" {
			return u.Cause
		}
	}
	return ""
}
