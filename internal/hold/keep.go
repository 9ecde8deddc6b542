package hold

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/kept"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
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
	got, o, err := startObject(ctx, rule.Keep, get, name, id, opts)
	if err != nil {
		return sdk.Rejected[O](err)
	}
	o.program.run.Kept.Declare(name)
	return inBackground[O](o.call, func() (sdk.Value, error) {
		result, err := o.finish()
		if err != nil {
			return sdk.Value{}, err
		}
		var v sdk.Value
		// Besides pick, this runs any JSON methods of the value's type.
		err = redact.Call(true, func() (err error) {
			v, err = keep(o, result, func() O { return pick(got) })
			return err
		})
		if err != nil {
			return v, o.program.fail(result.Label.String(), err)
		}
		// The read comes and goes with its object, so the users of the value depend on what lasts.
		v.Deps = edgesOf(result)
		return v, nil
	})
}

// keep returns the value that a result gives, once the stack has it.
func keep[O pulumi.Output](o *objectCall, result reader.Result, pick func() O) (v sdk.Value, err error) {
	var slot *kept.Slot
	if o.store != nil {
		slot = o.store.slot
	}
	if result.Verdict.Action == rule.UseFallback {
		stored := slot.Stored()
		v = sdk.Value{Known: true, Secret: stored.Secret}
		if v.V, err = kept.Decode[O](stored.Value); err != nil {
			return v, err
		}
		return v, slot.Carry()
	}
	v.Secret = slot.WasSecret()
	var text string
	if result.Verdict.Action == rule.Read {
		if v, err = sdk.Await(o.ctx.Context(), pick()); err == nil && v.Known {
			text, err = kept.Encode[O](v.V)
		}
	}
	switch {
	case err != nil || slot == nil:
		return v, err
	case !v.Known:
		return v, slot.Postpone()
	}
	return v, slot.Put(text, v.Secret, result.Facts.Object == rule.Observation{Sighting: rule.Ready})
}

// guardKeptValues fails the run if a resource that the body of a tracked program has declared fails, while the stack holds a value whose Keep has
// not been called. Under --continue-on-error the callback that calls it is skipped, and the engine would delete the value unless the program fails.
func (w world) guardKeptValues() {
	p := w.program
	declared := p.declared.All()
	if !w.isReal || p.ctx.DryRun() || len(declared) == 0 {
		return
	}
	release := sdk.KeepAlive(p.ctx)
	go func() {
		defer release()
		failed, ok := p.firstFailed(declared)
		if !ok {
			return
		}
		names, err := p.run.Kept.Undeclared()
		if err == nil && len(names) > 0 {
			err = fmt.Errorf("%s has failed, so the program may not get to read.Keep %s: it ends in this error so that nothing is deleted",
				failed.Label, redact.List(names))
		}
		if err != nil {
			sdk.FailRun(p.ctx, err) // The waits go on, as the flag asks.
		}
	}()
}

// firstFailed waits for resources, until one turns out to have failed or to have been left uncreated by a failure.
func (p *program) firstFailed(resources []pulumi.Resource) (rule.Upstream, bool) {
	for _, r := range resources {
		custom, ok := r.(pulumi.CustomResource)
		if !ok || upstream.IsBeingDeclared(r, &p.run.Reads) {
			continue
		}
		// An error is the resource's own, and fails the run by itself.
		if found, err := p.run.Ledger.Custom(custom); err == nil && len(found) == 1 && found[0].State == rule.Failed {
			return found[0], true
		}
	}
	return rule.Upstream{}, false
}
