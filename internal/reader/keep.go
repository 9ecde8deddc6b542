package reader

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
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
	got, o, err := start(ctx, get, name, id, opts)
	if err != nil {
		return sdk.Rejected[O](err)
	}
	o.keep = true
	result, set := sdk.Pending[O](ctx)
	go func() {
		o.world.stored() // It must be asked before the upstreams are in it.
		p, err := o.plan()
		if err != nil && p.slot != nil && p.slot.Void != "" && o.run.Waits.Err() == nil {
			err = fmt.Errorf("%w\n  the value that read.Keep has stored does not count, because %s", err, p.slot.Void)
		}
		out, err := o.release(p, err)
		var v sdk.Value
		if err == nil {
			if v, err = keep(o, p, out.verdict.Action, func() O { return pick(got) }); err != nil {
				err = run.Fail(ctx, o.label(p.at.Shown), err)
			}
		}
		// The read comes and goes with its object, so users depend on what lasts.
		v.Deps = upstream.Edges(p.facts.Upstreams)
		set(v, err)
	}()
	return result
}

// keep returns the value for a verdict, once the stack has it.
func keep[O pulumi.Output](o object, p plan, action rule.Action, pick func() O) (v sdk.Value, err error) {
	text, secret, _ := p.slot.Stored()
	switch action {
	case rule.Read:
		err = redact.Call(true, func() (err error) {
			v, err = sdk.Await(o.ctx.Context(), pick())
			return err
		})
		if err == nil && v.Known {
			text, err = kept.Encode[O](v.V)
		}
	case rule.UseFallback:
		v.V, err = kept.Decode[O](text)
		v.Known, v.Secret = true, secret
	default:
		v.Secret = secret
	}
	switch {
	case err != nil || p.slot == nil:
		return v, err
	case !v.Known:
		return v, p.slot.Postpone()
	}
	return v, p.slot.Put(text, v.Secret)
}

func (w engineWorld) slot(o object, p plan) (*kept.Slot, error) {
	at := kept.Request{
		Read: p.at.URN, Object: o.token + " " + p.at.Shown, Parent: o.opts.All.Parent, Aliases: o.opts.All.Aliases,
		Sources: map[resource.URN]kept.Source{},
	}
	if p.query != nil {
		at.Object = fmt.Sprintf("%s that %s", o.token, p.query)
	}
	upstreams := p.facts.Upstreams
	if p.provider.Resource == nil {
		at.Sources[o.run.Engine.URN("", "pulumi:providers:"+p.provider.Package, "default")] = kept.Source{
			Type: "pulumi:providers:" + p.provider.Package, Name: "default",
		}
	} else if custom, ok := p.provider.Resource.(pulumi.CustomResource); ok {
		provider, err := w.Custom(custom)
		if err != nil {
			return nil, err
		}
		upstreams = upstream.Merge(upstreams, provider)
	}
	for _, u := range upstreams {
		if urn := resource.URN(u.URN); urn != "" {
			id, uid := w.Identity(u)
			at.Sources[urn] = kept.Source{Type: string(urn.Type()), Name: urn.Name(), ID: id, UID: uid}
		}
	}
	// A saved plan needs the same edges as the up, so in a preview uncreated ones count too.
	if !p.facts.Preview {
		upstreams = w.Storable(upstreams)
	}
	at.Edges = upstream.Edges(upstreams)
	return o.run.Kept.Open(at)
}
