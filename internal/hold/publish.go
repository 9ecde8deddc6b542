package hold

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// publish settles the outputs of the getter's resource, lets the reads that follow this one go on, and prints the read's line.
func (o *ObjectCall) publish(result reader.Result) {
	defer o.done()
	h := o.getter
	h.drop(nil)
	published := sdk.PublishedOutputs{Deps: o.usersDependOn(result)}

	// A user of the read may end the run, so the line comes first, unless it must wait for the URN of its row.
	if h.sent == nil {
		published.StandIn = resource.URN(rule.Obstacle(result.Facts.Upstreams))
		o.announce(result, nil)
	} else {
		published.URN = h.urn
		defer o.announce(result, h.resource)
	}
	if h.sent != nil && h.sent != h.resource {
		published.Sent = h.sent
	}
	if h.sent != nil && result.Verdict.Action == rule.Defer {
		published.Deferred = result.Label.ID
	}
	if shown := result.Object.Outputs; shown != nil {
		published.Outputs = withRemainder(shown)
		published.Edited = edited(h.answer, published.Outputs)
	}
	h.publish(published, nil)
	h.read.Finish(upstream.ReadResult{
		FollowedAs: followedAs(published.URN, result), Upstreams: result.Facts.Upstreams, IsFind: o.kind == rule.Find, Outputs: published.Outputs,
	}, nil)
}

// publishFailure fails the run with err, and with it the outputs of the getter's resource. It returns the run's error.
func (o *ObjectCall) publishFailure(label reader.Label, err error) error {
	defer o.done()
	// If the waits have ended, err is only the echo of a failure elsewhere.
	if o.store != nil && o.program.waits.Err() == nil {
		err = o.store.Explain(err)
	}
	err = o.program.fail(label.String(), err)
	o.getter.drop(err)
	o.getter.publish(sdk.PublishedOutputs{}, err)
	if o.getter.read != nil {
		o.getter.read.Finish(upstream.ReadResult{}, err)
	}
	return err
}

// usersDependOn returns the dependencies of the read's outputs.
func (o *ObjectCall) usersDependOn(result reader.Result) []pulumi.Resource {
	if o.getter.sent == nil || rule.UsersFollowUpstreams(result.Facts) {
		return edgesOf(result)
	}
	return []pulumi.Resource{o.getter.resource}
}

// followedAs returns the upstreams that another read has because it follows this one. urn is "" if this one was never registered.
func followedAs(urn resource.URN, result reader.Result) (all []rule.Upstream) {
	facts := result.Facts
	if urn == "" {
		for _, u := range facts.Upstreams {
			all = append(all, u.General())
		}
		return all
	}
	u := upstream.New(urn, rule.Settled)
	u.IsRead = true
	if result.Verdict.Action == rule.Defer {
		u.State, u.Cause, u.Behind = rule.Deferred, rule.CauseOf(facts.Upstreams), rule.Hindrances(facts)
	} else if u.Updates = rule.PassedOn(facts); u.Updates != nil {
		u.State = rule.Updated
	}
	return []rule.Upstream{u}
}

// withRemainder brings up to date the copy that the SDK makes, under an empty key, of the outputs that a type does not declare.
func withRemainder(shown resource.PropertyMap) resource.PropertyMap {
	remainder := shown[""]
	if !remainder.IsObject() {
		return shown
	}
	current := resource.PropertyMap{}
	for key := range remainder.ObjectValue() {
		current[key] = shown[key]
	}
	shown = shown.Copy()
	shown[""] = resource.NewProperty(current)
	return shown
}

// edited returns a decoder for each output in which the program is to see other data than the engine gave. The rest keep the SDK's own Go values.
func edited(answer, shown resource.PropertyMap) map[resource.PropertyKey]func(reflect.Type) (any, error) {
	decoders := map[resource.PropertyKey]func(reflect.Type) (any, error){}
	edit := func(key resource.PropertyKey) {
		decoders[key] = func(t reflect.Type) (any, error) { return value.DecodeAs(shown[key], t) }
	}
	for key, v := range shown {
		if !value.SameData(answer[key], v) {
			edit(key)
		}
	}
	for key, v := range answer {
		if _, isShown := shown[key]; !isShown && !value.SameData(v, resource.NewNullProperty()) {
			edit(key)
		}
	}
	return decoders
}
