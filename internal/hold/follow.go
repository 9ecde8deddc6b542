package hold

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// This file waits for all that a call follows, and turns the SDK's resources into plain upstreams.

// settled is what is known of a call once its inputs, its upstreams, its parent and its provider have settled.
type settled struct {
	inputs   inputs
	facts    rule.Facts
	watches  []upstream.Watch
	provider engine.Provider
	// parent is "" for the stack.
	parent resource.URN
}

// follow waits for the upstreams, the parent and the provider, and adds what it learns to facts.
// more are upstreams that neither the inputs nor the options name.
func (c *call) follow(facts rule.Facts, in inputs, use engine.Use, more []pulumi.Resource) (s settled, err error) {
	s = settled{inputs: in, facts: facts}
	s.facts.Unknown = in.unknown

	named, allKnown, err := c.dependsOn()
	if err != nil {
		return s, err
	}
	if !allKnown {
		s.facts.Unknown = cmp.Or(s.facts.Unknown, "its dependsOn")
	}
	upstreams, err := c.survey(in.flags.Deps, append(named, more...))
	if err != nil {
		return s, err
	}
	if unseen := c.settings.Tracker.FirstUnseen(upstreams); unseen != nil {
		c.world.warn(fmt.Sprintf("readafter cannot see updates behind %s, so reads that follow it, or others like it, may show old values: "+
			"it comes from a stock getter, where read.Get would do, or was declared before read.TrackUpdates", unseen.Label), nil)
	}
	s.facts.CustomParent, err = c.inspect(c.opts.All.Parent)
	if err != nil {
		return s, err
	}
	lost, err := c.lostHolders(use.Explicit(), s.facts.CustomParent)
	if err != nil {
		return s, err
	}
	s.facts.Upstreams = upstream.Merge(upstreams, lost)
	s.watches, err = c.watches()
	if err != nil {
		return s, fmt.Errorf("read.ChangesWith: %w", err)
	}

	s.parent, err = upstream.ParentURN(c.ctx.Context(), c.opts.All.Parent)
	if err != nil {
		return s, err
	}
	s.facts.Tracked = c.settings.Tracker != nil
	s.facts.TrackedParent = s.facts.Tracked && s.parent != ""
	s.facts.PendingAncestorDeps, err = c.settings.Tracker.PendingAncestorDeps(s.parent)
	if err != nil {
		return s, err
	}

	s.provider, err = c.world.providerOf(use)
	s.facts.ProviderUnknown = !s.provider.Config.Known
	s.facts.ExplicitProvider = s.provider.Resource != nil
	return s, err
}

// dependsOn returns the resources that the options name. allKnown is false if there may be more.
func (c *call) dependsOn() (named []pulumi.Resource, allKnown bool, err error) {
	named, allKnown = slices.Concat(c.opts.All.DependsOn, c.settings.Upstreams), true
	for _, in := range c.opts.DependsOnInputs {
		if sdk.IsNil(in) {
			return nil, false, fmt.Errorf("DependsOnInputs: %w", sdk.ErrZero)
		}
		list, err := sdk.Await(c.ctx.Context(), in.ToResourceArrayOutput())
		if err != nil {
			return nil, false, err
		}
		listed, _ := list.V.([]pulumi.Resource)
		named = slices.Concat(named, list.Deps, listed)
		allKnown = allKnown && list.Known
	}
	return named, allKnown, nil
}

// survey waits for the resources that the call inherits from its inputs, and those that it names.
func (c *call) survey(inherited, named []pulumi.Resource) ([]rule.Upstream, error) {
	return upstream.Survey{
		Ctx: c.ctx, Inspector: c.world.inspector(), Reads: &c.program.run.Reads, Declared: &c.program.declared,
		Parent: c.opts.All.Parent, Position: c.position, AwaitMembers: c.awaitMembers,
	}.Run(inherited, named)
}

// slowComponent is how long a read waits for the members of a component before it says so.
const slowComponent = 10 * time.Second

// awaitMembers runs wait until it returns, or the run fails. A member that uses the read cannot be told
// from one that is slow, so time decides nothing here: it only prints a line.
func (c *call) awaitMembers(component string, mayBeCycle bool, wait func(context.Context) error) error {
	text := fmt.Sprintf("%s still waits for all that is under %s", c.label(""), component)
	switch {
	case mayBeCycle && c.settings.Tracker == nil:
		text += ". If any of that uses the read, this is a cycle: wrap the program in read.Tracked, or give what uses the read another parent"
	case mayBeCycle:
		text += ". If any of that uses the read, this is a cycle: give what uses the read another parent"
	}
	line := time.AfterFunc(slowComponent, func() { c.world.info(text, nil) })
	defer line.Stop()
	waits := c.program.waits
	err := wait(waits)
	if err != nil && waits.Err() != nil {
		return context.Cause(waits)
	}
	return err
}

// inspect waits for a custom resource, and returns what it stands for. That is nil for any other resource.
func (c *call) inspect(r pulumi.Resource) ([]rule.Upstream, error) {
	custom, ok := r.(pulumi.CustomResource)
	if !ok || sdk.IsNil(r) || sdk.IsZero(custom.ID()) {
		return nil, nil
	}
	return c.world.inspector().Custom(custom)
}

// lostHolders returns those of a provider and a custom parent that an up has left uncreated.
// The state of the read would refer to them as it does to an upstream.
func (c *call) lostHolders(provider pulumi.Resource, parent []rule.Upstream) ([]rule.Upstream, error) {
	if c.ctx.DryRun() {
		return nil, nil
	}
	found, err := c.inspect(provider)
	return slices.DeleteFunc(slices.Concat(found, parent), func(u rule.Upstream) bool { return !u.Lost() }), err
}

// watches returns the call's read.ChangesWith options, each with the URNs that its resource stands for.
func (c *call) watches() (watches []upstream.Watch, err error) {
	for _, given := range c.settings.Watches {
		watched, err := c.survey(nil, []pulumi.Resource{given.Upstream})
		if err != nil {
			return nil, err
		}
		if err := c.checkPaths(given); err != nil {
			return nil, err
		}
		for _, u := range watched {
			watches = append(watches, upstream.Watch{URN: u.URN, Paths: given.Paths})
		}
	}
	return watches, nil
}

// checkPaths returns an error for a path that starts with none of the upstream's properties, which could never be seen to change.
func (c *call) checkPaths(watch option.Watch) error {
	if len(watch.Paths) == 0 {
		return nil
	}
	outputs, err := sdk.RawOutputs(c.ctx.Context(), watch.Upstream)
	if err != nil {
		return err
	}
	// Only a typed resource shows all of its properties before it exists.
	uncreated, err := sdk.IsUncreated(c.ctx.Context(), watch.Upstream)
	if err != nil || outputs == nil || uncreated && value.IsOpen(watch.Upstream) {
		return err
	}
	for _, path := range watch.Paths {
		name, _ := path[0].(string)
		if _, declared := value.Field(watch.Upstream, name); !declared && !dialect.HasProperty(outputs, name) {
			return fmt.Errorf("%s has no property %s; it has %s", redact.Quote(watch.Upstream.PulumiResourceName()),
				redact.Quote(fmt.Sprint(path[0])), redact.List(value.OutputNames(watch.Upstream, outputs)))
		}
	}
	return nil
}
