package reader

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// inputs are what a request's arguments have settled to.
type inputs struct {
	// flags are theirs, and those of any enclosing After.
	flags sdk.Value
	// unknown names the first that is.
	unknown string
	// values are all that are known, and secrets those that no message may show.
	values, secrets []any
}

func (r request) inputs() inputs {
	return inputs{
		flags:   sdk.Value{Known: true, Secret: len(r.outer.secrets) > 0, Deps: slices.Clip(r.outer.deps)},
		secrets: slices.Clip(r.outer.secrets),
	}
}

// add takes in a value, which messages call what.
func (in *inputs) add(what string, v sdk.Value) {
	in.flags.Absorb(v)
	in.values = append(in.values, v.V)
	if v.Secret {
		in.secrets = append(in.secrets, v.V)
	}
	if !v.Known && in.unknown == "" {
		in.unknown = what
	}
}

// await adds all the outputs in v.
func (in *inputs) await(ctx *pulumi.Context, what string, v any) error {
	outputs, err := value.Outputs(v)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	for _, o := range outputs {
		part, err := sdk.Await(ctx.Context(), o)
		if err != nil {
			return err
		}
		in.add(what, part)
	}
	return nil
}

// situation is all that is known of a request before anyone looks.
type situation struct {
	inputs
	facts    rule.Facts
	provider engine.Provider
	// parent is "" for the stack.
	parent resource.URN
}

// gather waits for the upstreams, more of them included, and for the provider. If the
// result does not come from a read, the engine will not hold it back, and so must doubt.
func (r request) gather(in inputs, use engine.Use, more []pulumi.Resource, doubt bool) (s situation, err error) {
	s = situation{inputs: in, facts: rule.Facts{Preview: r.ctx.DryRun(), Offline: r.offline, Unknown: in.unknown}}
	if r.world.defers() {
		s.facts.OnlyOnUp, s.facts.Waits = r.settings.OnlyOnUp, r.settings.Waits
	}
	named, known, err := r.dependsOn()
	if err != nil {
		return s, err
	}
	if !known {
		s.facts.Unknown = cmp.Or(s.facts.Unknown, "its dependsOn")
	}
	survey := upstream.Survey{Ctx: r.ctx, Judge: r.world, Expander: r.run.Expander, Reader: r.label(""), Parent: r.opts.All.Parent}
	upstreams, err := survey.Run(in.flags.Deps, append(named, more...))
	if err != nil {
		return s, err
	}
	if u := r.settings.Tracker.Mark(upstreams); u != nil {
		r.world.warn(fmt.Sprintf("readafter cannot see updates behind %s, so reads that follow it, or others like it, may show old values: "+
			"it comes from a stock getter, where read.Get would do, or was declared before read.TrackUpdates", u.Label), nil)
	}
	s.parent, _ = sdk.URN(r.ctx.Context(), r.opts.All.Parent)
	s.facts.PendingAncestorDeps = r.settings.Tracker.PendingAncestorDeps(s.parent)
	if doubt {
		r.world.doubt(upstreams)
	}
	lost, err := r.lostHolders(use.Explicit(), r.opts.All.Parent)
	if s.facts.Upstreams = upstream.Merge(upstreams, lost); err != nil {
		return s, err
	}
	if s.provider, err = r.world.provider(use); err == nil && !s.provider.Config.Known {
		s.facts.Unknown = cmp.Or(s.facts.Unknown, "the configuration of its provider")
	}
	if err == nil {
		s.facts.Upstreams = append(s.facts.Upstreams, unnamedLoss(r.world, r.label(""), s.facts)...)
	}
	return s, err
}

// lostHolders returns a provider or a custom parent that an up left uncreated. State would refer to it as to an upstream.
func (r request) lostHolders(holders ...pulumi.Resource) (lost []rule.Upstream, err error) {
	for _, holder := range holders {
		custom, ok := holder.(pulumi.CustomResource)
		if !ok || r.ctx.DryRun() || sdk.IsZero(custom.ID()) {
			continue
		}
		found, err := r.world.Custom(custom)
		if err != nil {
			return nil, err
		}
		lost = append(lost, slices.DeleteFunc(slices.Clone(found), func(u rule.Upstream) bool { return !u.Lost() })...)
	}
	return lost, nil
}

// dependsOn returns the resources that the options name. known is false if there may be more.
func (r request) dependsOn() (named []pulumi.Resource, known bool, err error) {
	named, known = slices.Concat(r.opts.All.DependsOn, r.settings.Upstreams), true
	for _, in := range r.opts.DependsOnInputs {
		if sdk.IsNil(in) {
			return nil, false, fmt.Errorf("DependsOnInputs: %w", sdk.ErrZero)
		}
		list, err := sdk.Await(r.ctx.Context(), in.ToResourceArrayOutput())
		if err != nil {
			return nil, false, err
		}
		listed, _ := list.V.([]pulumi.Resource)
		named, known = append(append(named, list.Deps...), listed...), known && list.Known
	}
	return named, known, nil
}
