package hold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/source"
	"github.com/readafter/readafter/internal/upstream"
)

// call is one call of a function of package read. It does not change once the function has returned.
type call struct {
	ctx     *pulumi.Context
	program *program
	world   world

	kind rule.Kind
	// name is the one that the program gave. For After and Settled it is that of the function.
	name string
	// outer is what the Afters around the call pass on to it.
	outer enclosure
	opts  option.Parsed
	// position is where the call stands among the program's declarations.
	position upstream.Position

	// The rest is set by applyOptions.

	// token is the type of the object, or "" if there is none. objectType is the one under which dialects know it.
	token, objectType string
	settings          option.Settings
	limit             reader.Limit
	offline           bool
}

// newCall takes the options apart. The result is usable even with an error.
func newCall(ctx *pulumi.Context, kind rule.Kind, name string, opts []pulumi.ResourceOption) (c *call, err error) {
	p := programOf(ctx)
	c = &call{ctx: ctx, program: p, world: worldOf(ctx, p), kind: kind, name: name, outer: enclosureOf(ctx)}
	c.position = p.declared.Position(c.outer.position)
	c.opts, err = option.Parse(opts)
	c.settings.Tracker = p.tracksAll.Load()
	return c, err
}

// applyOptions applies our options, some of which depend on the type of the object.
func (c *call) applyOptions(token, objectType string) (err error) {
	c.token, c.objectType = token, objectType
	c.settings, err = c.opts.Settings(c.kind, objectType)
	if err != nil {
		return err
	}
	if c.settings.Every > 0 && !c.settings.Waits && c.kind != rule.Func {
		return errors.New("read.Every: this read makes one try only: add read.Wait, or drop the option")
	}
	c.settings.Tracker = cmp.Or(c.settings.Tracker, c.program.tracksAll.Load())
	c.offline, err = isOffline(c.ctx, c.world)
	if err != nil {
		return err
	}
	c.limit, err = reader.NewLimit(c.settings.Timeout)
	return err
}

// label names the call as messages do. id is "" if it is unknown or secret.
func (c *call) label(id string) reader.Label {
	if c.kind == rule.Value {
		return reader.Label{Function: c.name}
	}
	return reader.Label{Name: c.name, Type: c.token, ID: id}
}

// facts returns those that are known from the start.
func (c *call) facts() rule.Facts {
	return rule.Facts{
		Mode: c.world.mode(), Preview: c.ctx.DryRun(), Offline: c.offline, LeaveOut: rule.LeaveOutOf(os.Getenv(rule.LeaveOutVariable), c.name),
		Kind: c.kind, OnMiss: rule.MeaningOfMiss(c.kind, c.settings.WaitsForObject), OnlyOnUp: c.settings.OnlyOnUp, Waits: c.settings.Waits,
		HasProducers: c.settings.Producers != nil,
	}
}

// target is what the checks of the call's options look at.
func (c *call) target(id string, provider engine.Provider) option.Target {
	return option.Target{
		Kind: c.kind, WaitsForObject: c.settings.WaitsForObject, Token: c.token, Type: c.objectType, ID: id, Provider: provider.Resource, Pulumi: c.ctx,
		MissHasMeaning: c.kind != rule.Get, ScriptOf: c.world.scripts(),
	}
}

// newRequest returns the part of a request that is the same for every kind of call. The caller adds the source.
// row is where the CLI shows the status of a wait, or "".
func (c *call) newRequest(s settled, target option.Target, stack reader.Stack, row resource.URN) reader.Request {
	request := reader.Request{
		Label: c.label(target.ID), Facts: s.facts, Secrets: s.inputs.secrets, Stack: stack,
		Waiting: reader.Waiting{
			Limit: c.limit, Every: c.settings.Every, RetryIf: c.settings.RetryIf,
			IsMetered: c.world.dialect(c.objectType).IsMetered(), Crowd: &c.program.run.Crowd, Begin: c.program.beginWait,
			Show: func(text string) { c.showStatus(text, row) },
		},
		Explain: func(ctx context.Context, look reader.Look) (lines []string) {
			for _, check := range []*option.Check{c.settings.Ready, c.settings.Producers} {
				if check != nil && check.Explain != nil {
					lines = append(lines, check.Explain(ctx, source.OwnCheck{Target: target}.TargetFor(look))...)
				}
			}
			return lines
		},
	}
	checks := rule.PlanChecks(s.facts)
	if producers := c.settings.Producers; producers != nil && checks.Producers {
		request.Before = []reader.Check{{What: producers.What, Try: source.OwnCheck{Check: producers, Target: target}.Try}}
		request.Guard = source.OwnCheck{Check: c.settings.Guard, Target: target}.Try
	}
	if checks.Conditions {
		request.After = conditions(c.settings.Conditions, target)
	}
	return request
}

// conditions returns the checks that the user gave in read.Until.
func conditions(given []func(context.Context, option.Target) error, target option.Target) (checks []reader.Check) {
	for _, condition := range given {
		checks = append(checks, reader.Check{What: "its read.Until condition", Asks: reader.Condition, Try: func(ctx context.Context, look reader.Look) error {
			t := target
			t.ID = look.ID
			return condition(ctx, t)
		}})
	}
	return checks
}

// subject says what the call reads, so that the updates of its upstreams can be weighed against that.
func (c *call) subject(s settled) upstream.Subject {
	return upstream.Subject{
		Token: c.token, Type: c.objectType, Dialect: c.world.dialect(c.objectType), Provider: s.provider,
		Words: s.inputs.words, Watches: s.watches, Tracker: c.settings.Tracker,
		MayRender: rule.MayRender(s.facts), HasProducers: s.facts.HasProducers,
	}
}

// inBackground returns an output that settles to the result of work. If that is an error, it fails the run.
func inBackground[O pulumi.Output](c *call, work func() (sdk.Value, error)) O {
	out, settle := sdk.Pending[O](c.ctx)
	go func() {
		v, err := work()
		if err != nil {
			err = c.program.fail(c.label("").String(), err)
		}
		settle(v, err)
	}()
	return out
}

// checkContext returns an error for a context that Pulumi did not make. name is that of the read.
func checkContext(ctx *pulumi.Context, name string) error {
	if err := sdk.CheckContext(ctx); err != nil {
		return fmt.Errorf("read %s: %w", redact.Quote(name), err)
	}
	return nil
}

const offlineVariable = "READAFTER_OFFLINE"

// isOffline reads the variable. It returns an error if this run cannot honour it.
func isOffline(ctx *pulumi.Context, w world) (bool, error) {
	text := strings.TrimSpace(os.Getenv(offlineVariable))
	offline, err := strconv.ParseBool(cmp.Or(text, "0"))
	if err != nil {
		return false, fmt.Errorf("%s is %s: set it to 1, or unset it", offlineVariable, redact.Quote(text))
	}
	if refusal := rule.Admit(rule.Facts{Mode: w.mode(), Preview: ctx.DryRun(), Offline: offline}); refusal != "" {
		return false, errors.New(refusal)
	}
	return offline, nil
}

// edgesOf returns what the users of a result depend on if the engine has registered no read for it. A saved
// plan needs the same dependencies in the preview as in the up, so upstreams that do not exist yet count too.
func edgesOf(result reader.Result) []pulumi.Resource {
	return slices.Clip(upstream.Edges(result.Facts.Upstreams))
}
