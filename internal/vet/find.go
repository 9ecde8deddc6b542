package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// checkFind reports the resources that the callback of an apply declares only where read.Find gave nil.
func (c *checker) checkFind(at inspector.Cursor) {
	apply := at.Node().(*ast.CallExpr)
	if len(apply.Args) == 0 || !c.isApply(apply) && !c.calls(apply, readPath, "After") {
		return
	}
	inputs := slices.Clone(apply.Args[:len(apply.Args)-1])
	if method, ok := apply.Fun.(*ast.SelectorExpr); ok && c.info.Selections[method] != nil {
		inputs = append(inputs, method.X)
	}
	// A callback's parameters end in the values of the inputs.
	for back, input := range slices.Backward(inputs) {
		if !c.isFound(input) {
			continue
		}
		if fn, ok := c.function(apply.Args[len(apply.Args)-1]); ok {
			params := c.signatureAt(fn).Params()
			if i := params.Len() - (len(inputs) - back); i >= 0 {
				c.checkNilBranch(fn, params.At(i))
			}
		}
	}
}

func (c *checker) isFound(e ast.Expr) bool {
	call, ok := c.only(e).(*ast.CallExpr)
	return ok && (c.calls(call, readPath, "Find") ||
		slices.ContainsFunc(c.results(call), func(result ast.Expr) bool { return c.calls(c.only(result), readPath, "Find") }))
}

func (c *checker) checkNilBranch(fn inspector.Cursor, found *types.Var) {
	var ifNil, otherwise []*ast.CallExpr
	for at := range fn.Preorder((*ast.CallExpr)(nil)) {
		call := at.Node().(*ast.CallExpr)
		if !c.makesResource(call) {
			continue
		}
		list := &otherwise
		for test, outcome := range c.conditions(at) {
			if c.provesNil(test, outcome, found) {
				list = &ifNil
			}
		}
		*list = append(*list, call)
	}
	// A call is told from another by its function and by what may be the resource's name.
	key := func(call *ast.CallExpr) string {
		return types.ExprString(&ast.CallExpr{Fun: call.Fun, Args: call.Args[:min(2, len(call.Args))]})
	}
	for _, call := range ifNil {
		if !slices.ContainsFunc(otherwise, func(other *ast.CallExpr) bool { return key(other) == key(call) }) {
			c.report(call, "find", "%s declares a resource only where read.Find gave nil, so the second up finds the object, skips this, and deletes it: "+
				"always declare it, and let Find choose a value", nameOf(call))
		}
	}
}

// makesResource is true of a constructor, and of a function of the package that calls one.
func (c *checker) makesResource(call *ast.CallExpr) bool {
	return c.makes(call, func(*ast.CallExpr) bool { return true })
}

// makes is makesResource for the constructors of which is holds.
func (c *checker) makes(call *ast.CallExpr, is func(constructor *ast.CallExpr) bool) bool {
	seen := map[ast.Node]bool{}
	var search func(*ast.CallExpr) bool
	search = func(call *ast.CallExpr) bool {
		if c.isConstructor(call) {
			return is(call)
		}
		fn, ok := c.function(call.Fun)
		if !ok || seen[fn.Node()] {
			return false
		}
		seen[fn.Node()] = true
		return slices.ContainsFunc(find[*ast.CallExpr](bodyOf(fn)), search)
	}
	return search(call)
}

// provesNil reports whether v must be nil for test to have the outcome.
func (c *checker) provesNil(test ast.Expr, outcome bool, v *types.Var) bool {
	switch e := c.only(test).(type) {
	case *ast.UnaryExpr:
		return e.Op == token.NOT && c.provesNil(e.X, !outcome, v)
	case *ast.BinaryExpr:
		switch {
		case e.Op == token.LAND && outcome, e.Op == token.LOR && !outcome:
			return c.provesNil(e.X, outcome, v) || c.provesNil(e.Y, outcome, v)
		case e.Op == token.EQL && outcome, e.Op == token.NEQ && !outcome:
			return c.holds(e.X, v) && c.info.Types[e.Y].IsNil() || c.holds(e.Y, v) && c.info.Types[e.X].IsNil()
		}
	}
	return false
}

func (c *checker) holds(e ast.Expr, v *types.Var) bool {
	e = c.only(e)
	if assertion, ok := e.(*ast.TypeAssertExpr); ok {
		e = assertion.X
	}
	return c.variable(e) == v
}
