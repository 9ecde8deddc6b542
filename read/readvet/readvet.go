// Package readvet is an analyzer that finds the reads of a Pulumi program that will fail or mislead.
//
// It rewrites a getter whose ID is an output:
//
//	live, err := corev1.GetService(ctx, "live", toID(id), nil)
//	live, err := read.Get(ctx, corev1.GetService, "live", id)
//
// and a getter inside ApplyT, which becomes read.Get inside read.After. It reports, and does not rewrite:
//
//   - a getter under, or after an early return on, ctx.DryRun();
//   - a getter or a lookup in a retry loop, or after time.Sleep;
//   - pulumi.Timeouts on a getter;
//   - one of readafter's options on a stock getter or constructor;
//   - a resource that is declared only where read.Find gave nil.
//
// It knows a getter by its type, and follows values and calls within one package.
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
		"With -fix, a getter whose ID is an output, or that is inside ApplyT, becomes read.Get.",
	URL:      "https://pkg.go.dev/" + readPath + "/readvet",
	Requires: []*analysis.Analyzer{inspect.Analyzer},
	Run:      run,
}

// checker is one pass over a package.
type checker struct {
	*analysis.Pass
	*flow
	// reads are the getters to rewrite, and reports all else that is wrong.
	reads   []*unsafeRead
	reports []analysis.Diagnostic
}

func run(pass *analysis.Pass) (any, error) {
	root := pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root()
	c := &checker{Pass: pass, flow: &flow{info: pass.TypesInfo, pkg: pass.Pkg, root: root}}
	for at := range root.Preorder((*ast.CallExpr)(nil)) {
		call := at.Node().(*ast.CallExpr)
		c.checkOptions(call)
		c.checkFind(at)
		switch {
		case c.isGetter(call) && !c.passesOn(at):
			if !c.checkTiming(at, true) {
				c.checkRead(at)
			}
		case c.isLookup(call):
			c.checkTiming(at, false)
		}
	}
	all := slices.Concat(c.reports, c.rewrite())
	slices.SortStableFunc(all, func(a, b analysis.Diagnostic) int { return cmp.Compare(a.Pos, b.Pos) })
	for _, d := range all {
		pass.Report(d)
	}
	return nil, nil
}

func (c *checker) report(at ast.Node, category, format string, args ...any) {
	c.reports = append(c.reports, analysis.Diagnostic{Pos: at.Pos(), End: at.End(), Category: category, Message: fmt.Sprintf(format, args...)})
}
