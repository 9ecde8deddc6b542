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

// Get is read.Get.
func Get[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts ...pulumi.ResourceOption,
) (R, error) {
	got, o, err := start(ctx, rule.Get, get, name, id, opts)
	if err != nil {
		return got, err
	}
	go func() {
		// A failure has failed the run, and the outputs of got.
		_, _ = o.release(o.plan())
	}()
	return got, nil
}

// Find is read.Find.
func Find[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[R] {
	got, o, err := start(ctx, rule.Find, get, name, id, opts)
	if err != nil {
		return output.Failed[R](err)
	}
	return inBackground[output.Output[R]](o.request, func() (sdk.Value, error) {
		p, err := o.plan()
		out, err := o.release(p, err)
		if err != nil || out.verdict.Action != rule.UseFallback {
			return sdk.Value{V: got, Known: out.verdict.Action == rule.Read, Deps: out.published.Deps}, err
		}
		wasFound, err := o.world.holds(p.at.URN)
		if wasFound && out.published.URN == "" {
			o.world.warn(o.label(p.at.Shown)+": the last up found the object, and now it is gone, so Find gives nil", nil)
		}
		return sdk.Value{V: *new(R), Known: true, Deps: out.published.Deps}, err
	})
}

// start does the part of a read that belongs on the caller's goroutine: it calls the getter, and so the program's
// transformations. The caller must then release the object. After an error the run has failed, and that has been done.
func start[R pulumi.CustomResource, S any](ctx *pulumi.Context, kind rule.Kind, get Getter[R, S],
	name string, id pulumi.Input, opts []pulumi.ResourceOption,
) (R, object, error) {
	if err := sdk.CheckContext(ctx); err != nil {
		return *new(R), object{}, fmt.Errorf("read %s: %w", redact.Quote(name), err)
	}
	r, badOption := newRequest(ctx, kind, name, opts)
	r.run.Deferrals.Begin()
	identifier, badID := newIdentifier(id)
	r.origin.WaitsFor(identifier.outputs)
	got, h, badGetter := hold(r, get)
	r, badSetting := r.withType(h.sentType, h.knownAs)
	o := object{request: r, held: h, id: identifier}
	err := cmp.Or(badGetter, badOption, badID, badSetting, r.checkEvery())
	if err != nil {
		_, err = o.release(plan{}, err)
	}
	return got, o, err
}
