package reader

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

// object is a request that reads a provider's object by its ID: a Get or a Find.
type object struct {
	request
	*held
	id   pulumi.Output
	find bool
}

// plan is what is to become of an object's read.
type plan struct {
	situation
	verdict rule.Verdict
	// at has no ID if that is unknown or secret.
	at dialect.Address
	// keepsID is true if a deferred read is sent with its own ID.
	keepsID bool
	// asked are the outputs that the user wants secret.
	asked []string
}

func idOutput(id pulumi.Input) (pulumi.Output, error) {
	if sdk.IsNil(id) {
		id = pulumi.String("")
	}
	if t := id.ElementType(); t.Kind() != reflect.Interface && !sdk.IsID(t) {
		return nil, wrongID(t)
	}
	o, err := sdk.ToOutput(id)
	if err != nil {
		return nil, fmt.Errorf("the ID: %w", err)
	}
	return o, nil
}

func wrongID(t reflect.Type) error {
	return fmt.Errorf("the ID has type %v\n  pass a string, a pulumi.ID, or a pointer to one", t)
}

func (o object) awaitID() (id string, v sdk.Value, err error) {
	if v, err = sdk.Await(o.ctx.Context(), o.id); err != nil || !v.Known || sdk.IsNil(v.V) {
		return "", v, err
	}
	rv := reflect.ValueOf(v.V)
	if !sdk.IsID(rv.Type()) {
		return "", v, wrongID(rv.Type())
	}
	if id = reflect.Indirect(rv).String(); id == engine.UnknownID {
		id, v.Known = "", false
	}
	return id, v, nil
}

// checks are those that prove that the object exists, so that its provider need not be asked.
func (o object) checks() []option.Check {
	if len(o.settings.Ready) == 0 && o.settings.Exists != nil {
		return []option.Check{*o.settings.Exists}
	}
	return o.settings.Ready
}

func (o object) probes() bool {
	return o.world.real() && len(o.checks()) == 0 && (o.settings.Waits || o.find)
}

// plan blocks for as long as the read waits. With an error, the plan has what was learnt until then.
func (o object) plan() (p plan, err error) {
	// An engine that cannot take the steps says so at once.
	if o.probes() {
		if can, err := o.run.Engine.CanProbe(); !can {
			return p, cmp.Or(err, dialect.ErrNoProbe)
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
	q := o.search(p.situation, p.at.Shown)
	q.row = sdk.ByURN(p.at.URN) // The read itself cannot serve, because a log call waits for its URN.
	var seen rule.Observation
	if p.verdict, seen, err = q.resolve(slices.Concat(script, o.steps(q, p.at), q.conditions())); err == nil && invalid == nil {
		p.keepsID = p.verdict.Action == rule.Defer && o.canKeepID(q, p, seen)
	}
	return p, err
}

// prepare gathers the facts.
func (o object) prepare() (p plan, err error) {
	id, v, err := o.awaitID()
	if err != nil {
		return p, err
	}
	in := o.inputs()
	if in.add("its ID", v); !in.flags.Secret {
		p.at.ID, p.at.Shown = id, id
	}
	idSecret := in.flags.Secret
	if err := in.await(o.ctx, "its state", o.state); err != nil {
		return p, err
	}
	var added sdk.Rehearsal
	if o.world.real() && (o.find || o.world.dialect(o.token).Sealed(o.token) != nil) {
		if added, err = o.transformed(o.request); err != nil {
			return p, err
		}
	}
	var more []pulumi.Resource
	for _, urn := range added.Dependencies {
		if o.find {
			more = append(more, sdk.ByURN(urn))
		}
	}
	use := engine.Use{Token: o.token, Holder: o.resource, Versions: o.versions}
	if p.situation, err = o.gather(in, use, more, o.find || len(o.settings.Guards) > 0); err != nil {
		return p, err
	}
	p.facts.IDSecret, p.facts.IDEmpty, p.facts.Find = idSecret, v.Known && id == "", o.find
	p.asked = slices.Concat(o.opts.All.AdditionalSecretOutputs, added.Secret)
	parent, _ := sdk.URN(o.ctx.Context(), o.opts.All.Parent)
	p.at.Subject = dialect.Subject{
		Type: o.token, ID: p.at.ID, URN: o.run.Engine.URN(parent, o.token, o.name),
		State: o.state, Provider: p.provider, Twin: o.twin(p.facts.Upstreams, p.at.ID),
	}
	return p, nil
}

// twin returns the outputs of an upstream that is the object itself, or patches it.
func (o object) twin(upstreams []rule.Upstream, id string) resource.PropertyMap {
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

func (o object) steps(q search, at dialect.Address) (steps []step) {
	if o.probes() {
		return []step{o.seek(at, o.find && !o.settings.Waits)}
	}
	for _, check := range o.checks() {
		if o.world.real() {
			steps = append(steps, step{what: check.What, try: func(ctx context.Context, block bool) error {
				return check.Run(ctx, q.target, block)
			}})
		}
	}
	return steps
}

func (o object) seek(at dialect.Address, confirm bool) step {
	return step{what: "it to exist", try: func(ctx context.Context, _ bool) error {
		return o.world.dialect(o.token).Seek(ctx, o.run.Dialects, at, confirm)
	}}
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
	switch modern, _ := o.run.Engine.CanProbe(); {
	case !modern:
		return false
	case cause(p.facts.Upstreams) != "":
		return true
	case p.facts.OnlyOnUp || p.facts.Unknown != "" || seen.Sighting == rule.Missing || seen.Sighting == rule.Hidden:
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
