package reader

import (
	"cmp"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/output"
)

// start calls the getter. After an error the run has failed, and there is nothing to release.
func start[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts []pulumi.ResourceOption,
) (R, object, error) {
	if ctx == nil {
		return *new(R), object{}, fmt.Errorf("read %s: %w", redact.Quote(name), errNilContext)
	}
	r, badOption := newRequest(ctx, name, opts)
	got, h, badGetter := hold(r, get)
	r, badSetting := r.of(h.sentType)
	identifier, badID := newIdentifier(id)
	o := object{request: r, held: h, id: identifier}
	err := cmp.Or(badGetter, badOption, badID, badSetting)
	if err != nil {
		_, err = o.release(plan{}, err)
	}
	return got, o, err
}

// Get is read.Get.
func Get[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts ...pulumi.ResourceOption,
) (R, error) {
	got, o, err := start(ctx, get, name, id, opts)
	if err == nil {
		go func() { _, _ = o.release(o.plan()) }()
	}
	return got, err
}

// Find is read.Find.
func Find[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[R] {
	got, o, err := start(ctx, get, name, id, opts)
	if err != nil {
		return output.Failed[R](err)
	}
	o.find = true
	found, set := sdk.Pending[output.Output[R]](ctx)
	go func() {
		stored := o.world.stored() // It must be asked before this read is in it.
		p, err := o.plan()
		out, err := o.release(p, err)
		v := sdk.Value{V: got, Known: out.verdict.Action == rule.Read, Deps: out.view.Deps}
		if out.verdict.Action == rule.UseFallback {
			v.V, v.Known = *new(R), true
			if err == nil && out.view.URN == "" && stored.Has(p.at.URN) {
				o.world.warn(o.label(p.at.Shown)+": the last up found the object, and now it is gone, so Find gives nil", nil)
			}
		}
		set(v, err)
	}()
	return found
}
