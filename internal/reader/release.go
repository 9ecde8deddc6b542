package reader

import (
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// outcome is what became of an object's read.
type outcome struct {
	verdict   rule.Verdict
	published sdk.PublishedOutputs
}

// release lets the read go ahead as planned, and publishes the result. If the planning failed, it
// is given that error, and sends nothing. Any error that it returns has failed the run already.
func (o object) release(p plan, err error) (out outcome, _ error) {
	defer o.done(sdk.Known(nil), nil)
	defer o.run.Deferrals.End()
	label := o.label(p.at.Shown)
	var edges []pulumi.Resource
	if err == nil && p.sending != rule.SendNothing {
		edges, err = o.edges(p)
	}
	if err != nil {
		p.sending, err = rule.SendNothing, o.fail(p, err)
	}
	sent, notSent := o.send(p, edges, err)
	if notSent != nil {
		p.sending, err = rule.SendNothing, o.fail(p, notSent)
	}

	// What uses a read that is never registered depends on its upstreams.
	out = outcome{p.verdict, sdk.PublishedOutputs{Deps: upstream.Edges(p.facts.Upstreams), StandIn: resource.URN(rule.Obstacle(p.facts.Upstreams))}}
	if p.sending != rule.SendNothing {
		if out, err = o.receive(p, sent); err != nil {
			err = o.fail(p, err)
		}
	}
	// A user of the read may end the run, so the line comes first, unless it must wait for the URN of its row.
	hasRow := out.published.URN != ""
	if err == nil && !hasRow {
		o.announce(label, out.verdict, p.facts, nil)
	}
	o.publish(out.published, err)
	if o.read != nil {
		o.read.Finish(upstream.ReadResult{
			FollowedAs: followedAs(p, out), Upstreams: p.facts.Upstreams, IsFind: o.kind == rule.Find, Outputs: out.published.Outputs,
		}, err)
	}
	if err == nil && hasRow {
		o.announce(label, out.verdict, p.facts, o.resource)
	}
	return out, err
}

// fail fails the run with err, unless that is only the echo of a failure elsewhere.
func (o object) fail(p plan, err error) error {
	if o.run.Waits.Err() == nil {
		err = p.slot.Explain(err)
	}
	return run.Fail(o.ctx, o.label(p.at.Shown), err)
}

// edges returns the dependencies that the read is sent with.
func (o object) edges(p plan) ([]pulumi.Resource, error) {
	storable, err := o.world.Storable(p.facts.Upstreams)
	edges := upstream.Edges(storable)
	// The engine skips a read that depends directly on what it creates, and that may lie behind a deferred upstream.
	if cause := rule.CauseOf(p.facts.Upstreams); cause != "" {
		edges = append(edges, sdk.ByURN(resource.URN(cause)))
	}
	return edges, err
}

// send settles what the SDK waits for, and returns the resource that gets the engine's reply. That
// registers the read, unless the ID is unknown or failure is not nil.
func (o object) send(p plan, edges []pulumi.Resource, failure error) (pulumi.CustomResource, error) {
	var id sdk.Value
	switch p.sending {
	case rule.SendID:
		id = sdk.Known(pulumi.ID(p.at.ID))
	case rule.SendUnknownMarker:
		id = sdk.Known(pulumi.ID(engine.UnknownID))
	}
	if id.Known {
		o.read.Sending(p.at.URN)
	}
	o.setEdges(sdk.Known(edges), nil) // The list must be known: the SDK drops an unknown one.
	o.setHints(p.at.Hints)
	encrypt := o.outputsToEncrypt(p)
	if encrypt == nil {
		o.setID(id, failure)
		return o.resource, nil
	}
	// The SDK fixed the read's secret outputs before the manager's were known. So that read is dropped, and another takes its place.
	o.setID(sdk.Value{}, nil)
	return o.callAgain(pulumi.ID(p.at.ID), pulumi.DependsOn(edges), pulumi.AdditionalSecretOutputs(encrypt))
}

// receive waits for the engine's reply, and returns what the program may see of it.
func (o object) receive(p plan, sent pulumi.CustomResource) (outcome, error) {
	out := outcome{published: sdk.PublishedOutputs{URN: p.at.URN, Deps: []pulumi.Resource{o.resource}}}
	if rule.UsersFollowUpstreams(p.facts) {
		out.published.Deps = upstream.Edges(p.facts.Upstreams)
	}
	originals := o.originals
	if sent != o.resource {
		out.published.Sent, originals = sent, value.Declared(sent)
	}
	raw, refusal := sdk.RawOutputs(o.ctx.Context(), sent)
	reply, err := o.classify(p, raw, originals, refusal)
	if err != nil {
		return out, err
	}
	out.verdict = rule.AfterReply(p.facts, p.verdict, reply)
	switch {
	case out.verdict.Action == rule.Fail && out.verdict.Reason == "":
		return out, refusal
	case out.verdict.Action == rule.Fail:
		return out, errors.New(out.verdict.Reason)
	case out.verdict.Action == rule.Defer:
		out.published.Deferred = p.at.Shown
	case out.verdict.Action == rule.Read:
		if err := o.verify(p, raw); err != nil {
			return out, err
		}
		out.published.Outputs, out.published.Edit = o.scrubbed(o.withSecrecy(p, raw))
		out.published.Outputs = o.withoutChanges(p.facts, out.published.Outputs)
	}
	return out, nil
}

// classify says what kind of reply the engine gave. refusal is the error with which the SDK failed the read's outputs.
func (o object) classify(p plan, raw resource.PropertyMap, originals []pulumi.Output, refusal error) (rule.Reply, error) {
	own := sdk.Own(raw)
	// Under --continue-on-error a failed read has no error, but its outputs are unknown.
	if refusal != nil || len(own) == 0 && !p.facts.Preview && sdk.AnyUnknown(o.ctx.Context(), originals) {
		return rule.Refused, nil
	}
	skipped, err := o.world.WasSkipped(p.at.URN, p.facts.Upstreams)
	switch {
	case skipped:
		return rule.Skipped, err
	case len(own) == 0 && p.facts.Preview && sdk.IDOf(raw) == "":
		return rule.NotAsked, err
	case len(originals) == 0:
		return rule.Object, err // A type that has no outputs has no other way to look.
	}
	return o.dialect().Classify(p.at, own), err
}

// verify returns an error unless what the provider read is the object on which the request's own checks passed.
func (o object) verify(p plan, raw resource.PropertyMap) error {
	if rule.PlanChecks(p.facts).Object != rule.OwnCheck {
		return nil
	}
	if failure := o.ownCheck(p).Verify(value.Reveal(sdk.Own(raw))); failure != nil {
		secrets, err := o.secretsOf(p.situation)
		return errors.Join(mask(failure, secrets), err)
	}
	return nil
}

// followedAs returns the upstreams that another read has because it follows this one.
func followedAs(p plan, out outcome) (all []rule.Upstream) {
	if out.published.URN == "" {
		for _, u := range p.facts.Upstreams {
			all = append(all, u.General())
		}
		return all
	}
	u := upstream.New(out.published.URN, rule.Settled)
	u.IsRead = true
	if out.verdict.Action == rule.Defer {
		u.State, u.Cause, u.Behind = rule.Deferred, rule.CauseOf(p.facts.Upstreams), rule.Hindrances(p.facts)
	} else if u.Updates = rule.PassedOn(p.facts); u.Updates != nil {
		u.State = rule.Updated
	}
	return []rule.Upstream{u}
}
