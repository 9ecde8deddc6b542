package hold

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
)

// advise says what follows from a deferral, unless the run has said so already. Call it before the
// result reaches the program: a protected resource that uses it ends the preview at once.
func (c *call) advise(result reader.Result) {
	if result.Verdict.Action != rule.Defer {
		return
	}
	c.program.run.Deferrals.Advise(rule.Advice(result.Facts), func(line string) { c.world.info(line, nil) })
}

// showStatus replaces the status of a wait, beside row unless that is "". A read cannot be given as its own row, because a log call waits for its URN.
func (c *call) showStatus(text string, row resource.URN) {
	args := &pulumi.LogArgs{Ephemeral: true}
	if row != "" {
		args.Resource = sdk.ByURN(row)
	}
	_ = c.ctx.Log.Info(text, args) // If the engine has gone, the run's next request reports that.
}

// announce prints the one line of a read that does not happen, or is partly unknown, beside row if that is not nil.
func (c *call) announce(result reader.Result, row pulumi.Resource) {
	label, verdict := result.Label, result.Verdict
	switch {
	case verdict.Action == rule.Defer:
		c.world.deferred(c.name)
		c.announceDeferral(result, row)
	case verdict.Action == rule.Omit:
		c.world.info(fmt.Sprintf("%s is left out: %s", label, verdict.Reason), nil)
	case verdict.Action == rule.UseFallback && verdict.Reason != "":
		c.world.warn(fmt.Sprintf("%s: %s", label, verdict.Reason), row)
	case result.Doubt != "":
		c.world.info(run.Clip(fmt.Sprintf("read %s: %s", redact.Quote(c.name), result.Doubt)), row)
	}
}

// announceDeferral leaves the line to the run, so that the reads which are deferred for one cause can share it.
func (c *call) announceDeferral(result reader.Result, row pulumi.Resource) {
	label, reason := result.Label.String(), result.Verdict.Reason
	cause := reason
	if rule.Hindrances(result.Facts) == nil && !result.Facts.Offline {
		cause += label // The reason is about this object alone.
	}
	c.program.run.Deferrals.Add(cause, run.Deferral{Name: c.name, Label: label, Reason: reason, Row: row})
}
