// Package readvet is an analyzer that finds the reads of a Pulumi program that will fail or mislead.
//
// It rewrites a getter whose ID is an output:
//
//	live, err := corev1.GetService(ctx, "live", toID(id), nil)
//	live, err := read.Get(ctx, corev1.GetService, "live", id)
//
// It does the same for a getter inside ApplyT, and for one with DependsOn or Timeouts. A lookup inside
// ApplyT, on a name that previews know, becomes read.Lookup. It reports, and does not rewrite:
//
//   - a getter or a lookup under, or after an early return on, ctx.DryRun();
//   - a getter or a lookup in a retry loop, or after time.Sleep;
//   - a branch that takes a getter's error or nil result for a miss;
//   - a resource that is declared only where its lookup fails;
//   - a client-go request in a retry loop or under ctx.DryRun(), and kubectl wait in a local command;
//   - a read, or a resource that uses one, inside a callback on a Helm release's Status;
//   - read.Keep inside ApplyT;
//   - one of readafter's options on a stock getter or constructor;
//   - a resource that is declared only where read.Find gave nil.
//
// A comment on a finding's line, or on the line above, silences it:
//
//	//readafter:ignore the bucket is made by hand
//
// The analyzer knows a getter by its type, and follows values and calls within one package. From the module's
// other packages it knows the functions that wrap a Kubernetes client or that build resource options.
package readvet

import (
	"golang.org/x/tools/go/analysis"

	"github.com/readafter/readafter/internal/vet"
)

// Analyzer is the check that the command readafter-vet runs.
var Analyzer = &analysis.Analyzer{
	Name: "readafter",
	Doc: "find Pulumi reads that run before their object is made\n\n" +
		"With -fix, a getter becomes read.Get if its ID is an output, if it is inside ApplyT, or if it has DependsOn or Timeouts.",
	URL:      "https://pkg.go.dev/github.com/readafter/readafter/read/readvet",
	Requires: []*analysis.Analyzer{vet.Summaries},
	Run:      vet.Run,
}
