package hold

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
)

// announce prints the one line of a read that does not happen, beside row if that is not nil.
func (c *call) announce(result reader.Result, row pulumi.Resource) {
	label, verdict := result.Label.String(), result.Verdict
	switch {
	case verdict.Action == rule.Defer:
		c.world.deferred(c.name)
		c.announceDeferral(result, row)
	case verdict.Action == rule.Omit:
		c.world.info(fmt.Sprintf("%s is left out: %s", label, verdict.Reason), nil)
	case verdict.Action == rule.UseFallback && verdict.Reason != "":
		c.world.warn(fmt.Sprintf("%s: %s", label, verdict.Reason), row)
	}
}

// announceDeferral leaves the line to the run, so that the reads which are deferred for one cause can share it.
func (c *call) announceDeferral(result reader.Result, row pulumi.Resource) {
	label, reason := result.Label.String(), result.Verdict.Reason
	cause := reason
	if rule.Hindrances(result.Facts) == nil && !result.Facts.Offline {
		cause += label // The reason is about this object alone.
	}
	c.program.run.Deferrals.Add(cause, run.Deferral{Name: c.name, Row: row, Line: func(others []string) string {
		shared := ""
		if len(others) > 0 {
			shared = "; the same goes for " + redact.List(others)
		}
		return fmt.Sprintf("%s is deferred: %s%s; %s", label, reason, shared, rule.Advice(result.Facts))
	}})
}
