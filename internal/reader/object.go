package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// object is a request that reads a provider's object by its ID: a Get, a Find, a Keep or a Gone.
type object struct {
	request
	*held
	id identifier
}

// plan is what is to become of an object's read, and everything that was learnt on the way.
type plan struct {
	situation
	identity
	// at is how to ask for the object. It has no ID if that is unknown or secret.
	at dialect.Address
	// askedSecret are the outputs that the program wants secret.
	askedSecret []string
	// slot is set for a Keep on the engine.
	slot *kept.Slot

	verdict rule.Verdict
	sending rule.Sending
}

// plan blocks until the read can be sent, or is not to be. With an error, the plan has what was learnt until then.
func (o object) plan() (p plan, err error) {
	script := o.world.script(o.name)
	facts, err := o.admitted(script)
	if err != nil {
		return p, err
	}
	if p, err = o.prepare(facts); err != nil {
		return p, err
	}
	if o.kind == rule.Keep && !p.facts.IDSecret {
		if p, err = o.withStoredValue(p); err != nil {
			return p, err
		}
	}
	q, err := o.search(p.situation, p.at.Shown)
	if err != nil {
		return p, err
	}
	q.target.Query = p.query
	q.row = sdk.ByURN(p.at.URN) // The read itself cannot serve, because a log call waits for its URN.
	p.verdict, p.facts, err = q.resolve(slices.Concat(q.producers(), o.steps(q, p, script), q.conditions()))
	if err != nil {
		return p, err
	}
	if p.verdict.Action == rule.Read && p.query != nil && o.kind != rule.Gone {
		if p.at, err = o.address(p, cmp.Or(q.id(), o.name)); err != nil { // A selector finds nothing under mocks.
			return p, err
		}
		if p.facts.Upstreams, err = o.withObject(p, p.at.Shown); err != nil {
			return p, err
		}
	}
	p.sending = rule.ToSend(p.facts, p.verdict.Action)
	if p.sending == rule.SendIDIfFound {
		// Whatever keeps the provider from finding the object, the read is deferred all the same.
		p.sending = rule.SendUnknownMarker
		if q.once(o.run.Waits, o.askProvider(p.at, false), firstCheckTime/2) == nil {
			p.sending = rule.SendID
		}
	}
	return p, nil
}

// admitted returns the facts that need no waiting, or an error if they show that the request cannot be served.
func (o object) admitted(script Try) (rule.Facts, error) {
	f := o.facts()
	f.HasScript = script != nil
	f.HasOwnCheck = o.ownCheck(plan{}) != nil
	modern, err := o.world.CanCheckExistence()
	if err != nil {
		return f, err
	}
	f.OldEngine = !modern
	if err := admit(f); err != nil {
		return f, fmt.Errorf("%w\n  %s", err, dialect.OldEngineRemedy)
	}
	// An up may add to the stack, and Keep must know which of its upstreams were there before.
	if o.kind == rule.Keep {
		_, err = o.world.holds("")
	}
	return f, err
}

// prepare waits for the ID, the state, the upstreams and the provider.
func (o object) prepare(facts rule.Facts) (p plan, err error) {
	in := o.inputs()
	if p.identity, err = o.id.await(o.ctx.Context(), o.objectType, &in); err != nil {
		return p, err
	}
	p.at.Shown, in.words = p.id, selectorWords(p.query)
	facts.HasID, facts.IDSecret, facts.IDEmpty = p.id != "", in.flags.Secret, in.flags.Known && p.id == "" && p.query == nil
	if err := in.await(o.ctx, "its state", o.state); err != nil {
		return p, err
	}
	added, err := o.transformed(o.ctx.Context())
	if err != nil {
		return p, err
	}
	p.askedSecret = slices.Concat(o.opts.All.AdditionalSecretOutputs, added.Secret)
	// The SDK gives these to a read that is sent, and a Get has no result without one.
	var more []pulumi.Resource
	for _, urn := range added.Dependencies {
		if o.kind != rule.Get {
			more = append(more, sdk.ByURN(urn))
		}
	}
	if p.situation, err = o.gather(facts, in, engine.Use{Token: o.token, Plugin: o.plugin, Holder: o.resource, Versions: o.versions}, more); err != nil {
		return p, err
	}
	p.at.Subject = dialect.Subject{
		Token: o.token, Type: o.objectType, ID: p.id, URN: o.run.Engine.URN(p.parent, o.token, o.name), State: o.state, Provider: p.provider,
	}
	o.settings.Tracker.Read(p.at.URN, p.parent)
	if o.kind == rule.Find {
		if p.facts.NewToStack, err = o.world.lacks(p.at.URN); err != nil {
			return p, err
		}
	}
	if p.id == "" || p.facts.ProviderUnknown {
		return p, nil
	}
	at, err := o.address(p, p.id)
	if malformed, ok := errors.AsType[dialect.MalformedID](err); ok {
		p.facts.IDMalformed = malformed.Error()
		return p, nil
	}
	if err != nil {
		return p, err
	}
	p.at = at
	p.facts.Upstreams, err = o.withObject(p, at.Shown)
	return p, err
}

// address says how to ask for the object that has the given ID.
func (o object) address(p plan, id string) (at dialect.Address, err error) {
	subject := p.at.Subject
	subject.ID = id
	if subject.ManagerOutputs, err = o.managerOutputs(p.facts.Upstreams, id); err != nil {
		return p.at, err
	}
	return o.dialect().Address(o.ctx.Context(), subject)
}

// managerOutputs returns the outputs of an upstream that is the object itself, or patches it, if they hold a secret.
func (o object) managerOutputs(upstreams []rule.Upstream, id string) (resource.PropertyMap, error) {
	for _, u := range upstreams {
		if u.URN == "" || !o.dialect().Manages(string(resource.URN(u.URN).Type()), o.token) {
			continue
		}
		outputs, err := o.world.Outputs(u)
		if err != nil {
			return nil, err
		}
		// The ID of the read may leave out a namespace that the manager's has.
		if strings.HasSuffix("/"+sdk.IDOf(outputs), "/"+id) && outputs.ContainsSecrets() {
			return outputs, nil
		}
	}
	return nil, nil
}

// ownCheck returns that of the options or the selector, or nil. It proves that the object exists, so its provider need not be asked.
func (o object) ownCheck(p plan) *option.Check {
	if o.settings.Ready == nil && o.id.selector != nil {
		return &p.exists
	}
	return o.settings.Ready
}

// steps returns the checks of the object that package rule has planned.
func (o object) steps(q search, p plan, script Try) (steps []step) {
	if p.facts.OnMiss == rule.MissIsDone {
		return o.goneSteps(q, p, script)
	}
	switch q.checks.Object {
	case rule.Nobody:
	case rule.Scripted:
		steps = []step{o.scripted(q, p, script)}
	case rule.Provider:
		steps = []step{o.askProvider(p.at, q.checks.ConfirmMiss)}
	case rule.Unanswerable:
		steps = []step{{what: "it to exist", try: func(context.Context, bool) error { return wait.ErrInconclusive }}}
	case rule.OwnCheck:
		steps = []step{q.stepOf(o.ownCheck(p))}
	}
	return steps
}

// askProvider is the step that has the provider's dialect check whether the object exists.
func (o object) askProvider(at dialect.Address, confirmMiss bool) step {
	return step{what: "it to exist", asksProvider: true, try: func(ctx context.Context, _ bool) error {
		return o.dialect().CheckExists(ctx, o.run.Dialects, at, confirmMiss)
	}}
}
