package reader

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// outcome is what became of an object's read.
type outcome struct {
	verdict rule.Verdict
	view    sdk.PublishedOutputs
}

// release lets the read go ahead as planned, or fails it, and then lets the program see the result.
func (o object) release(p plan, err error) (out outcome, _ error) {
	defer o.done(sdk.Known(nil), nil)
	label := o.label(p.at.Shown)
	if err != nil {
		err = run.Fail(o.ctx, label, err)
	}
	out = outcome{verdict: p.verdict, view: sdk.PublishedOutputs{Deps: upstream.Edges(p.facts.Upstreams)}}
	if sent := o.send(p, err); sent {
		if out, err = o.receive(p); err != nil {
			err = run.Fail(o.ctx, label, err)
		}
	}
	o.show(out.view, err)
	if o.promise != nil {
		o.promise.Keep(standsFor(p, out), out.view.Outputs, err)
	}
	if err == nil {
		announce(o.world, label, out.verdict, o.resource)
	}
	return out, err
}

// send settles what the SDK waits for, and reports whether that registers the read.
func (o object) send(p plan, err error) bool {
	var (
		id    sdk.Value // With an ID that is really unknown, the SDK sends nothing.
		edges []pulumi.Resource
	)
	switch action := p.verdict.Action; {
	case err != nil:
	case action == rule.Read || p.keepsID:
		id = sdk.Known(pulumi.ID(p.at.ID))
	case action == rule.Defer && o.world.defers():
		id = sdk.Known(pulumi.ID(engine.UnknownID))
	}
	if id.Known {
		edges = upstream.Edges(o.world.storable(p.facts.Upstreams))
		if urn := cause(p.facts.Upstreams); urn != "" {
			edges = append(edges, sdk.ByURN(resource.URN(urn)))
		}
		o.promise.At(p.at.URN)
	}
	// The edges must come out known: the SDK drops an unknown list.
	o.setEdges(sdk.Known(edges), nil)
	o.setHints(p.at.Hints)
	o.setID(id, err)
	return id.Known
}

// The engine has reported why, and all that reaches the program is that it has shut down.
var errNotReturned = errors.New("the provider did not return the object, for the reason that Pulumi reports\n" +
	"  if it does not exist yet, add read.Wait, or a dependsOn on what makes it")

// receive waits for the engine's reply, and checks that it is the object.
func (o object) receive(p plan) (outcome, error) {
	out := outcome{verdict: p.verdict, view: sdk.PublishedOutputs{URN: p.at.URN, Deps: o.dependencies(p)}}
	if p.verdict.Action == rule.Defer {
		out.view.Deferred = p.at.Shown
	}
	if !o.world.real() {
		return out, nil
	}
	raw, err := sdk.RawOutputs(o.ctx.Context(), o.resource)
	own := sdk.Own(raw)
	switch {
	case err != nil || len(own) == 0 && !p.facts.Preview && sdk.AnyUnknown(o.ctx.Context(), o.declared):
		return out, errNotReturned
	case o.run.Ledger.WasSkipped(p.at.URN, p.facts.Upstreams):
		return out, fmt.Errorf("it follows %s, and something there has failed under --continue-on-error\n  fix that first", rule.Names(p.facts.Upstreams))
	case p.verdict.Action == rule.Defer:
		return out, nil
	case len(own) == 0 && p.facts.Preview && !raw["id"].IsString():
		// The engine knows of a creation that the upstream's provider hid by giving it an ID.
		out.verdict = rule.Verdict{Action: rule.Defer, Reason: "it follows something that is being created or replaced"}
		return out, nil
	}
	switch result := o.world.dialect(o.token).Judge(p.at, own); {
	case result == dialect.Real || len(o.declared) == 0:
	case len(p.facts.PendingAncestorDeps) > 0:
		p.facts.Object.Sighting = rule.Missing
		out.verdict, out.view.Deferred = rule.Decide(p.facts), p.at.Shown
		return out, nil
	case result == dialect.ZeroOutputs && p.facts.Kept:
		o.world.warn(o.label(p.at.Shown)+": the provider returned an object in which nothing is set, so Keep gives the stored value", o.resource)
		fallthrough
	case result == dialect.NoOutputs && o.takesMiss(p):
		out.verdict.Action = rule.UseFallback
		return out, nil
	case result == dialect.NoOutputs:
		return out, errors.New("it does not exist: the provider returned no outputs\n  check the ID; if it appears later, add read.Wait")
	default:
		return out, errors.New("the provider returned an object in which nothing is set, as some do for one that does not exist\n" +
			"  check the ID; with such a provider read.Wait and read.Find cannot tell, so add a dependsOn on what makes it, or read.Until")
	}
	for _, check := range o.checks(p) {
		if err := check.Verify(value.Reveal(own)); err != nil {
			return out, o.search(p.situation, p.at.Shown).mask(err)
		}
	}
	if p.at.Warning != "" {
		o.world.warn(fmt.Sprintf("%s: %s", o.label(p.at.Shown), p.at.Warning), o.resource)
	}
	out.view.Outputs = o.secrecy(p, raw)
	return out, nil
}

// secrecy returns the outputs with the flags that the program is to see.
func (o object) secrecy(p plan, raw resource.PropertyMap) resource.PropertyMap {
	shown := raw.Copy()
	for _, name := range o.world.dialect(o.token).ForcedSecretOutputs(o.token) {
		if key := resource.PropertyKey(name); shown[key].IsSecret() && !slices.Contains(p.asked, name) {
			shown[key] = shown[key].SecretValue().Element
		}
	}
	var exposed []string
	for key, v := range p.at.ManagerOutputs {
		if v.ContainsSecrets() && !raw[key].ContainsSecrets() && !value.IsZero(raw[key]) && !strings.HasPrefix(string(key), "__") {
			shown[key], exposed = resource.MakeSecret(raw[key]), append(exposed, string(key))
		}
	}
	if exposed != nil {
		o.world.warn(fmt.Sprintf("%s: the resource that manages the object keeps %s secret, but the provider stores the read's in plain text: "+
			"name that in pulumi.AdditionalSecretOutputs", o.label(p.at.Shown), redact.List(exposed)), o.resource)
	}
	return shown
}

// dependencies are those of whatever uses the read's outputs.
//
// A preview that defers a Find cannot know whether there will be a read to depend on, and a saved
// plan fails if it guessed wrong. So until the stack holds the read, its users depend on its upstreams.
func (o object) dependencies(p plan) []pulumi.Resource {
	mayDefer := len(p.facts.Upstreams) > 0 || p.provider.Resource != nil || o.settings.OnlyOnUp || o.settings.Tracker != nil && p.parent != ""
	if o.find && o.world.stored().Lacks(p.at.URN) && mayDefer && !o.settings.Waits {
		return upstream.Edges(p.facts.Upstreams)
	}
	return []pulumi.Resource{o.resource}
}

// standsFor returns the upstreams that a read behind this one has because of it.
func standsFor(p plan, out outcome) []rule.Upstream {
	if out.view.URN == "" {
		return p.facts.Upstreams
	}
	u := upstream.New(out.view.URN, rule.Settled)
	if out.verdict.Action == rule.Defer {
		u.State, u.Cause = rule.Deferred, cause(p.facts.Upstreams)
	}
	return []rule.Upstream{u}
}
