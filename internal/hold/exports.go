package hold

import (
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// spareExports has an up that leaves reads out keep the stack's stored output in place of each export that is unknown, as the
// engine keeps a resource that is no target. Otherwise the engine would store its marker for an unknown value, for other stacks to read.
//
// Call it on the body's goroutine once that has returned. It waits for the exports, but only in such an up.
func (p *program) spareExports(w world) error {
	if !w.isReal || p.ctx.DryRun() || os.Getenv(rule.LeaveOutVariable) == "" {
		return nil
	}
	stored, err := p.run.Engine.StoredExports()
	if err != nil {
		return err
	}
	revealed := value.Reveal(stored)
	for name, export := range p.ctx.GetCurrentExportMap() {
		old, wasExported := stored[resource.PropertyKey(name)]
		if !wasExported || sdk.IsNil(export) {
			continue
		}
		pending, err := sdk.ToOutput(export)
		if err != nil {
			return fmt.Errorf("export %q: %w", name, err)
		}
		now, err := sdk.Await(p.ctx.Context(), pending)
		if err != nil {
			return err
		}
		if !now.Known {
			p.ctx.Export(name, sdk.Resolved[pulumi.AnyOutput](sdk.Value{V: revealed[name], Known: true, Secret: old.ContainsSecrets()}))
		}
	}
	return nil
}
