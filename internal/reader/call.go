package reader

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// call is one use of Get, Find, Lookup or Func. It gathers the facts, and acts on the verdict.
type call struct {
	ctx   *pulumi.Context
	run   *run.Run
	world world
	name  string
	opts  option.Parsed

	settings option.Settings
	limit    limit
	target   option.Target
	config   engine.Config
	facts    rule.Facts
	steps    []step

	// inherited has the flags and dependencies of the inputs and of any enclosing After.
	inherited sdk.Value
	// secrets are values that no message may show.
	secrets []any
}

func newCall(ctx *pulumi.Context, name string, opts []pulumi.ResourceOption) (*call, error) {
	outer := scopeOf(ctx)
	c := &call{
		ctx: ctx, run: run.Of(ctx), world: worldOf(ctx), name: name, secrets: slices.Clip(outer.secrets),
		inherited: sdk.Value{Known: true, Secret: len(outer.secrets) > 0, Deps: slices.Clip(outer.deps)},
		target:    option.Target{Pulumi: ctx},
		facts:     rule.Facts{Preview: ctx.DryRun()},
	}
	var err error
	c.opts, err = option.Parse(opts)
	return c, err
}

// configure applies the options, once the type of the object is known.
func (c *call) configure(token string, provider pulumi.ProviderResource) (err error) {
	c.target.Type, c.target.Provider = token, provider
	if c.settings, err = c.opts.Settings(token); err != nil {
		return err
	}
	if c.world.defers() {
		c.facts.OnlyOnUp, c.facts.Waits = c.settings.OnlyOnUp, c.settings.Waits
	}
	c.limit, err = newLimit(c.settings.Timeout)
	return err
}

// inherit waits for the outputs in v, which messages call what, and takes on their dependencies.
func (c *call) inherit(what string, v any) error {
	outputs, err := value.Outputs(v)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	for _, o := range outputs {
		part, err := sdk.Await(c.ctx.Context(), o)
		if err != nil {
			return err
		}
		c.absorb(what, part)
	}
	return nil
}

func (c *call) absorb(what string, v sdk.Value) {
	c.inherited.Absorb(v)
	if v.Secret {
		c.secrets = append(c.secrets, v.V)
	}
	if !v.Known {
		c.noteUnknown(what)
	}
}

func (c *call) noteUnknown(what string) {
	if c.facts.Unknown == "" {
		c.facts.Unknown = what
	}
}

// survey waits for the upstreams and the provider.
func (c *call) survey() error {
	named, err := c.dependsOn()
	if err != nil {
		return err
	}
	if c.facts.Upstreams, err = upstream.Survey(c.ctx, c.world, c.opts.All.Parent, c.inherited.Deps, named); err != nil {
		return err
	}
	if tracker := c.settings.Tracker; tracker != nil {
		for _, u := range tracker.Mark(c.facts.Upstreams) {
			_ = c.ctx.Log.Warn(fmt.Sprintf("read.TrackUpdates cannot see updates of %s, so reads behind it may show old values: "+
				"it was made before the call, by a remote component or a stock getter, or under another transformation", u.Label), nil)
		}
	}
	if !c.world.real() {
		return nil
	}
	if err := c.surveyHolders(); err != nil {
		return err
	}
	if c.config, err = c.run.Engine.ProviderConfig(c.target.Provider, sdk.Package(c.target.Type)); err != nil {
		return err
	}
	if !c.config.Known {
		c.noteUnknown("the configuration of its provider")
	}
	return nil
}

// surveyHolders adds the provider and a custom parent, if an up left them uncreated.
// State would refer to them as it does to an upstream.
func (c *call) surveyHolders() error {
	if c.facts.Preview {
		return nil
	}
	for _, holder := range []pulumi.Resource{c.target.Provider, c.opts.All.Parent} {
		if custom, ok := holder.(pulumi.CustomResource); ok {
			u, err := c.world.Custom(custom)
			if err != nil {
				return err
			}
			if u.State == rule.Absent && !slices.Contains(c.facts.Upstreams, u) {
				c.facts.Upstreams = append(c.facts.Upstreams, u)
			}
		}
	}
	return nil
}

// dependsOn returns the resources that the options name.
func (c *call) dependsOn() ([]pulumi.Resource, error) {
	named := slices.Concat(c.opts.All.DependsOn, c.settings.Upstreams)
	for _, in := range c.opts.DependsOnInputs {
		if sdk.IsNil(in) {
			return nil, fmt.Errorf("DependsOnInputs: %w", sdk.ErrZero)
		}
		list, err := sdk.Await(c.ctx.Context(), in.ToResourceArrayOutput())
		if err != nil {
			return nil, err
		}
		if !list.Known {
			c.noteUnknown("its dependsOn")
		}
		listed, _ := list.V.([]pulumi.Resource)
		named = append(append(named, list.Deps...), listed...)
	}
	return named, nil
}

// resolve takes the call to rule.Read, rule.Defer or rule.Skip, looking and waiting on the way.
func (c *call) resolve() (rule.Verdict, error) {
	c.facts.Looks = len(c.steps) > 0
	v := rule.Decide(c.facts)
	if v.Action == rule.Look {
		if err := c.look(); err != nil {
			return v, err
		}
		v = rule.Decide(c.facts)
	}
	switch v.Action {
	case rule.Fail:
		return v, errors.New(v.Reason)
	case rule.Wait:
		return rule.Verdict{Action: rule.Read}, c.wait(v.Reason)
	}
	return v, nil
}

// String names the call as messages do. The ID is set only if it is not secret.
func (c *call) String() string {
	switch name := "read " + redact.Quote(c.name); {
	case c.target.Type == "":
		return name
	case c.target.ID == "":
		return fmt.Sprintf("%s (%s)", name, redact.Line(c.target.Type))
	default:
		return fmt.Sprintf("%s (%s %s)", name, redact.Line(c.target.Type), redact.Quote(c.target.ID))
	}
}

func (c *call) fail(err error) error { return run.Fail(c.ctx, c.String(), err) }

// sayDeferred prints the one line of a deferred read, beside r if there is one.
func (c *call) sayDeferred(v rule.Verdict, r pulumi.Resource) {
	if c.world.real() {
		_ = c.ctx.Log.Info(fmt.Sprintf("%s is deferred: %s; what uses it may show as changed or replaced", c, v.Reason),
			&pulumi.LogArgs{Resource: r})
	}
}
