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
	"github.com/readafter/readafter/internal/value"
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
	return inBackground[O](o.request, func() (sdk.Value, error) {
		p, err := o.plan()
		if err != nil && p.slot != nil && p.slot.Void != "" && o.run.Waits.Err() == nil {
			err = fmt.Errorf("%w\n  the value that read.Keep has stored does not count, because %s", err, p.slot.Void)
		}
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

// keep returns the value for a verdict, once the stack has it.
func keep[O pulumi.Output](o object, p plan, action rule.Action, pick func() O) (v sdk.Value, err error) {
	text, secret, _ := p.slot.Stored()
	switch action {
	case rule.Read:
		v, err = sdk.Await(o.ctx.Context(), pick())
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
		Read: p.at.URN, Object: o.token + " " + p.at.Shown, Parent: p.parent,
		Sources: map[resource.URN]kept.Source{},
	}
	for _, given := range o.opts.All.Aliases {
		alias, err := sdk.AwaitAlias(o.ctx.Context(), given)
		if err != nil {
			return nil, err
		}
		at.Aliases = append(at.Aliases, alias)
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
		urn := resource.URN(u.URN)
		if urn == "" {
			continue
		}
		outputs, err := w.Outputs(u)
		if err != nil {
			return nil, err
		}
		source := kept.Source{Type: string(urn.Type()), Name: urn.Name(), ID: sdk.IDOf(outputs), UID: w.dialect(string(urn.Type())).UID(value.Reveal(outputs))}
		if u.Component {
			source.ID = urn.Name()
		}
		at.Sources[urn] = source
	}
	// A saved plan needs the same edges as the up, so in a preview uncreated ones count too.
	if !p.facts.Preview {
		var err error
		if upstreams, err = w.Storable(upstreams); err != nil {
			return nil, err
		}
	}
	for _, u := range upstreams {
		if u.URN != "" {
			at.Edges = append(at.Edges, u.URN)
		}
	}
	return o.run.Kept.Open(at)
}
