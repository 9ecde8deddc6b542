package reader

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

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
	// flags are the union of theirs and those of any enclosing After.
	flags sdk.Value
	// unknown names the first input that is unknown, or is "".
	unknown string
	// values are those of all inputs, and secrets are those that no message may show.
	values, secrets []any
	// words are those of a selector or of a lookup's arguments.
	words []string
}

// inputs returns those that the request has before any of its own.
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

// await waits for every output in v, and adds it.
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

// situation is everything that is known of a request before its object is checked.
type situation struct {
	inputs
	facts    rule.Facts
	provider engine.Provider
	// parent is "" for the stack.
	parent resource.URN
}

// gather waits for the upstreams and the provider, and adds what it learns to facts.
// more are upstreams that neither the inputs nor the options name.
func (r request) gather(facts rule.Facts, in inputs, use engine.Use, more []pulumi.Resource) (s situation, err error) {
	s = situation{inputs: in, facts: facts}
	s.facts.Unknown = in.unknown
	named, known, err := r.dependsOn()
	if err != nil {
		return s, err
	}
	if !known {
		s.facts.Unknown = cmp.Or(s.facts.Unknown, "its dependsOn")
	}
	upstreams, err := r.survey(in.flags.Deps, append(named, more...))
	if err != nil {
		return s, err
	}
	if unseen := r.settings.Tracker.FirstUnseen(upstreams); unseen != nil {
		r.world.warn(fmt.Sprintf("readafter cannot see updates behind %s, so reads that follow it, or others like it, may show old values: "+
			"it comes from a stock getter, where read.Get would do, or was declared before read.TrackUpdates", unseen.Label), nil)
	}
	if upstreams, err = r.world.Foresee(upstreams, r.settings.Tracker); err != nil {
		return s, err
	}
	if upstreams, err = r.withWatches(upstreams, in.words); err != nil {
		return s, err
	}
	lost, err := r.lostHolders(use.Explicit(), r.opts.All.Parent)
	if err != nil {
		return s, err
	}
	s.facts.Upstreams = upstream.Merge(upstreams, lost)
	if s.parent, err = upstream.ParentURN(r.ctx.Context(), r.opts.All.Parent); err != nil {
		return s, err
	}
	if s.facts.PendingAncestorDeps, err = r.settings.Tracker.PendingAncestorDeps(s.parent); err != nil {
		return s, err
	}
	s.facts.TrackedParent = r.settings.Tracker != nil && s.parent != ""
	s.provider, err = r.world.ProviderOf(use)
	s.facts.ProviderUnknown, s.facts.ExplicitProvider = !s.provider.Config.Known, s.provider.Resource != nil
	return s, err
}

// survey waits for the resources that the request inherits from its inputs, and those that it names.
func (r request) survey(inherited, named []pulumi.Resource) ([]rule.Upstream, error) {
	return upstream.Survey{
		Ctx: r.ctx, Inspector: r.world, Reads: &r.run.Reads, Declared: &r.run.Declared, Read: r.origin, AwaitMembers: r.awaitMembers,
	}.Run(inherited, named)
}

// slowComponent is how long a read waits for the members of a component before it says so.
const slowComponent = 10 * time.Second

// awaitMembers runs wait until it returns, or the run fails. A member that uses the read cannot be told
// from one that is slow, so time decides nothing here: it only prints a line.
func (r request) awaitMembers(component string, wait func(context.Context) error) error {
	line := time.AfterFunc(slowComponent, func() {
		r.world.info(fmt.Sprintf("%s still waits for all that is under %s. If any of that uses the read, this is a cycle: "+
			"wrap the program in read.Tracked, or give what uses the read another parent", r.label(""), component), nil)
	})
	defer line.Stop()
	err := wait(r.run.Waits)
	if err != nil && r.run.Waits.Err() != nil {
		return context.Cause(r.run.Waits)
	}
	return err
}

// lostHolders returns those of a provider and a custom parent that an up has left uncreated.
// The state of the read would refer to them as it does to an upstream.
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
		named = slices.Concat(named, list.Deps, listed)
		known = known && list.Known
	}
	return named, known, nil
}
