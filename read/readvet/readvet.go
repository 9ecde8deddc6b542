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
//   - a client-go loop that sleeps, and kubectl wait in a command;
//   - one of readafter's options on a stock getter or constructor;
//   - a resource that is declared only where read.Find gave nil.
//
// A comment on a finding's line, or on the line above, silences it:
//
//	//readafter:ignore the bucket is made by hand
//
// The analyzer knows a getter by its type, and follows values and calls within one package.
package readvet

import (
	"cmp"
	"fmt"
	"go/ast"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"
)

// Analyzer is the check that the command readafter-vet runs.
var Analyzer = &analysis.Analyzer{
	Name: "readafter",
	Doc: "find Pulumi reads that run before their object is made\n\n" +
		"With -fix, a getter becomes read.Get if its ID is an output, if it is inside ApplyT, or if it has DependsOn or Timeouts.",
	URL:      "https://pkg.go.dev/" + readPath + "/readvet",
	Requires: []*analysis.Analyzer{inspect.Analyzer},
	Run:      run,
}

// checker is one pass over a package.
type checker struct {
	*analysis.Pass
	*flow
	// reads are the getters to rewrite, and findings are all else that is wrong.
	reads    []*unsafeRead
	findings []finding
}

// finding is a fault that has no fix, or a fix that touches no other.
type finding struct {
	at                ast.Node
	category, message string
	// fix may be nil. Otherwise title says what it does.
	fix   func(*patch)
	title string
}

func run(pass *analysis.Pass) (any, error) {
	root := pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root()
	c := &checker{Pass: pass, flow: &flow{info: pass.TypesInfo, pkg: pass.Pkg, root: root}}
	for at := range root.Preorder((*ast.CallExpr)(nil)) {
		c.check(at)
	}
	c.dropIgnored()
	all := c.diagnostics()
	slices.SortStableFunc(all, func(a, b analysis.Diagnostic) int { return cmp.Compare(a.Pos, b.Pos) })
	for _, d := range all {
		pass.Report(d)
	}
	return nil, nil
}

func (c *checker) check(at inspector.Cursor) {
	call := at.Node().(*ast.CallExpr)
	c.checkOptions(call)
	c.checkFind(at)
	c.checkCommand(call)
	c.checkPolling(at)
	switch {
	case c.isGetter(call) && !c.passesOn(at):
		if c.checkTiming(at, true) || c.checkFallback(at) || !c.checkRead(at) {
			c.checkTimeouts(call)
		}
	case c.calls(call, readPath, "Get"):
		c.checkFallback(at)
		c.checkTimeouts(call)
	case c.isGetter(call), c.readsDirectly(call), c.calls(call, readPath, "Find", "Keep"):
		c.checkTimeouts(call)
	case c.isLookup(call):
		if !c.checkTiming(at, false) {
			c.checkLookup(at)
		}
	}
}

func (c *checker) report(at ast.Node, category, format string, args ...any) {
	c.findings = append(c.findings, finding{at: at, category: category, message: fmt.Sprintf(format, args...)})
}
