// Package vet is the machinery of the analyzer: it finds unsafe reads in one package, and writes their fixes.
// Package readvet, which users import, says what it reports.
package vet

import (
	"cmp"
	"fmt"
	"go/ast"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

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

// Run checks one package. The analyzer that calls it must require [Summaries].
func Run(pass *analysis.Pass) (any, error) {
	c := &checker{Pass: pass, flow: pass.ResultOf[Summaries].(*flow)}
	if c.flow == nil {
		return nil, nil
	}
	for at := range c.root.Preorder((*ast.CallExpr)(nil)) {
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
	c.checkClient(at)
	switch {
	case c.isGetter(call) && !c.passesOn(at):
		if c.checkTiming(at, true) || c.checkFallback(at) || !c.checkRead(at) {
			c.checkTimeouts(call)
		}
	case c.calls(call, readPath, "Get"):
		c.checkFallback(at)
		c.checkOnStatus(at, true)
		c.checkTimeouts(call)
	case c.calls(call, readPath, "Find"):
		c.checkOnStatus(at, true)
		c.checkTimeouts(call)
	case c.calls(call, readPath, "Keep"):
		c.checkKeep(at)
		c.checkTimeouts(call)
	case c.isGetter(call), c.readsDirectly(call):
		c.checkTimeouts(call)
	case c.isConstructor(call):
		c.checkOnStatus(at, false)
	case c.isLookup(call):
		if !c.checkTiming(at, false) && !c.checkLookupOrCreate(at) {
			c.checkLookup(at)
		}
	}
}

func (c *checker) report(at ast.Node, category, format string, args ...any) {
	c.findings = append(c.findings, finding{at: at, category: category, message: fmt.Sprintf(format, args...)})
}
