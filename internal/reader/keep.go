package reader

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/kept"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
)

// Keep is read.Keep.
func Keep[R pulumi.CustomResource, S any, O pulumi.Output](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, pick func(R) O, opts ...pulumi.ResourceOption,
) O {
	if pick == nil {
		get = nil
	}
	got, o, err := start(ctx, rule.Keep, get, name, id, opts)
	if err != nil {
		return sdk.Rejected[O](err)
	}
	o.run.Kept.Declare(name)
	return inBackground[O](o.request, func() (sdk.Value, error) {
		p, err := o.plan()
		out, err := o.release(p, err)
		if err != nil {
			return sdk.Value{}, err
		}
		var v sdk.Value
		// Besides pick, this runs any JSON methods of the value's type.
		err = redact.Call(true, func() (err error) {
			v, err = keep(o, p, out.verdict.Action, func() O { return pick(got) })
			return err
		})
		if err != nil {
			return v, run.Fail(ctx, o.label(p.at.Shown), err)
		}
		// The read comes and goes with its object, so the users of the value depend on what lasts.
		v.Deps = upstream.Edges(p.facts.Upstreams)
		return v, nil
	})
}

// keep returns the value that an action gives, once the stack has it.
func keep[O pulumi.Output](o object, p plan, action rule.Action, pick func() O) (v sdk.Value, err error) {
	if action == rule.UseFallback {
		stored := p.slot.Stored()
		v = sdk.Value{Known: true, Secret: stored.Secret}
		if v.V, err = kept.Decode[O](stored.Value); err != nil {
			return v, err
		}
		return v, p.slot.Carry()
	}
	v.Secret = p.slot.WasSecret()
	var text string
	if action == rule.Read {
		if v, err = sdk.Await(o.ctx.Context(), pick()); err == nil && v.Known {
			text, err = kept.Encode[O](v.V)
		}
	}
	switch {
	case err != nil || p.slot == nil:
		return v, err
	case !v.Known:
		return v, p.slot.Postpone()
	}
	return v, p.slot.Put(text, v.Secret, p.facts.Object == rule.Observation{Sighting: rule.Ready})
}

// withStoredValue opens the slot of a Keep, and returns the plan with what a miss then means.
func (o object) withStoredValue(p plan) (_ plan, err error) {
	if p.slot, err = o.world.slot(o, p); err != nil {
		return p, err
	}
	if stored := p.slot.Stored(); stored != nil {
		p.facts.OnMiss = rule.MeaningOfMiss(o.kind, o.settings.WaitsForObject, true)
		p.facts.CheckSawObjectBefore = stored.CheckSeesObject
	}
	return p, nil
}

// guardKeptValues fails the run if a resource that the body of a tracked program has declared fails, while the stack holds a value whose Keep has
// not been called. Under --continue-on-error the callback that calls it is skipped, and the engine would delete the value unless the program fails.
func (w engineWorld) guardKeptValues() {
	r := run.Of(w.ctx)
	declared := r.Declared.All()
	if w.ctx.DryRun() || len(declared) == 0 {
		return
	}
	_, done := sdk.Pending[pulumi.AnyOutput](w.ctx)
	go func() {
		defer done(sdk.Known(nil), nil)
		failed, ok := w.firstFailed(declared)
		if !ok {
			return
		}
		names, err := r.Kept.Undeclared()
		if err == nil && len(names) > 0 {
			err = fmt.Errorf("%s has failed, so the program may not get to read.Keep %s: it ends in this error so that nothing is deleted",
				failed.Label, redact.List(names))
		}
		if err != nil {
			sdk.FailRun(w.ctx, err) // The waits go on, as the flag asks.
		}
	}()
}

// firstFailed waits for resources, until one turns out to have failed or to have been left uncreated by a failure.
func (w engineWorld) firstFailed(resources []pulumi.Resource) (rule.Upstream, bool) {
	for _, r := range resources {
		custom, ok := r.(pulumi.CustomResource)
		if !ok || upstream.IsBeingDeclared(r, &run.Of(w.ctx).Reads) {
			continue
		}
		// An error is the resource's own, and fails the run by itself.
		if found, err := w.Custom(custom); err == nil && len(found) == 1 && found[0].State == rule.Failed {
			return found[0], true
		}
	}
	return rule.Upstream{}, false
}
