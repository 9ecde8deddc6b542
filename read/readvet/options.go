package readvet

import (
	"go/ast"
	"go/types"
	"strings"
)

// checkOptions reports the options that a call cannot honour.
func (c *checker) checkOptions(call *ast.CallExpr) {
	s := c.signature(call)
	if !endsIn(s, "ResourceOption") || len(call.Args) < s.Params().Len() {
		return
	}
	getter := c.isGetter(call) || c.readsDirectly(call)
	stock := c.isGetter(call) && ownsItsResult(c.callee(call)) || c.readsDirectly(call) || c.isConstructor(call)
	reads := getter || c.calls(call, readPath, "Get", "Find", "Keep")
	if !stock && !reads {
		return
	}
	seen := map[ast.Expr]bool{}
	for _, arg := range call.Args[s.Params().Len()-1:] {
		for _, option := range c.options(arg, seen) {
			switch path := pathOf(c.callee(option)); {
			case reads && c.calls(option, pulumiPath, "Timeouts"):
				c.report(arg, "option", "pulumi.Timeouts does not make %s wait, so a late object fails the run at once: use read.Get with read.Wait", nameOf(call))
			case stock && (path == readPath || strings.HasPrefix(path, readPath+"/")):
				c.report(arg, "option", "%s cannot honour %s, and will fail the run: give that option to read.Get, read.Find, read.Keep, read.Lookup or read.Func",
					nameOf(call), nameOf(option))
			}
		}
	}
}

// options returns the calls that made the options that e may hold.
func (c *checker) options(e ast.Expr, seen map[ast.Expr]bool) (made []*ast.CallExpr) {
	if seen[e] {
		return nil
	}
	seen[e] = true
	var parts []ast.Expr
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		parts = c.values(e)
	case *ast.CompositeLit:
		parts = e.Elts
	case *ast.CallExpr:
		_, builtin := c.callee(e).(*types.Builtin)
		switch results := c.results(e); {
		case builtin, c.calls(e, pulumiPath, "Composite"), c.calls(e, "slices", "Concat", "Clone", "Clip"):
			parts = e.Args
		case results != nil:
			parts = results
		default:
			return []*ast.CallExpr{e}
		}
	}
	for _, part := range parts {
		made = append(made, c.options(part, seen)...)
	}
	return made
}
