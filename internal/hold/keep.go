package hold

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/kept"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

// keeper is where one Keep has its value. Its methods are as those of kept.Keep.
type keeper interface {
	reader.Store
	Settle(result reader.Result, picked kept.Value) (kept.Value, error)
	Explain(error) error
}

var errKeepInApply = errors.New("read.Keep is inside the callback of an ApplyT, and the engine would delete its value whenever that is skipped\n" +
	"  use read.After in place of ApplyT, or pass the output itself as the ID")

// Keep is read.Keep.
func Keep[R pulumi.CustomResource, S any, O pulumi.Output](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, pick func(R) O, opts ...pulumi.ResourceOption,
) O {
	if pick == nil {
		get = nil
	}
	got, o, err := Start(ctx, rule.Keep, get, name, id, opts)
	if err != nil {
		return sdk.Rejected[O](err)
	}
	return inBackground[O](o.call, func() (sdk.Value, error) {
		result, err := o.Finish()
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
func keep[O pulumi.Output](o *ObjectCall, result reader.Result, pick func() O) (v sdk.Value, err error) {
	var picked kept.Value
	if result.Verdict.Action == rule.Read {
		v, err = sdk.Await(o.ctx.Context(), pick())
		picked.Secret = v.Secret
	}
	if err == nil && v.Known {
		picked.JSON, err = kept.Encode[O](v.V)
	}
	if err != nil || o.store == nil {
		return v, err
	}
	given, err := o.store.Settle(result, picked)
	v.Secret = given.Secret
	if err == nil && result.Verdict.Action == rule.UseFallback {
		v.Known = true
		v.V, err = kept.Decode[O](given.JSON)
	}
	return v, err
}

// keepers waits for the values in read.Keepers, adds them to in, and returns their digest. That is "" if there are none, or one is unknown.
func (o *ObjectCall) keepers(in *inputs) (string, error) {
	if len(o.settings.Keepers) == 0 {
		return "", nil
	}
	values := pulumi.Array(o.settings.Keepers)
	if err := in.await(o.ctx, "a value in read.Keepers", values); err != nil || !in.flags.Known {
		return "", err
	}
	encoded, err := sdk.Encode(o.ctx, pulumi.Map{"keepers": values})
	if err != nil {
		return "", fmt.Errorf("read.Keepers: %w", err)
	}
	digest, err := kept.DigestKeepers(encoded["keepers"])
	if err != nil {
		return "", fmt.Errorf("read.Keepers: %w", err)
	}
	return digest, nil
}

// newKeeper waits for the Keep's aliases. It returns nil where there is no stack to keep a value in.
func (o *ObjectCall) newKeeper(s settled, at dialect.Address, query fmt.Stringer, keepers string) (keeper, error) {
	request := kept.Request{
		At: at, Query: query, Pick: o.settings.Pick, Keepers: keepers,
		Parent: s.parent, Protect: o.opts.All.Protect, InCallback: o.outer.position != nil,
	}
	for _, given := range o.opts.All.Aliases {
		alias, err := sdk.AwaitAlias(o.ctx.Context(), given)
		if err != nil {
			return nil, err
		}
		request.Aliases = append(request.Aliases, alias)
	}
	return o.world.keeper(o.name, request, o.subject(s)), nil
}
