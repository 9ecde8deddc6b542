package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// checkOptions reports our options on a stock getter or constructor, which cannot honour them.
func (c *checker) checkOptions(call *ast.CallExpr) {
	if stock := c.isGetter(call) && ownsItsResult(c.callee(call)) || c.readsDirectly(call) || c.isConstructor(call); !stock {
		return
	}
	seen := map[ast.Expr]bool{}
	for _, arg := range c.optionArgs(call) {
		for _, option := range c.options(arg, seen) {
			if isOfReads(c.callee(option)) {
				c.report(arg, "option", "%s cannot honour %s, and will fail the run: give that option to read.Get, read.Find, read.Keep, read.Lookup or read.Func",
					nameOf(call), nameOf(option))
			}
		}
	}
}

// optionArgs returns the arguments of a call that are resource options.
func (c *checker) optionArgs(call *ast.CallExpr) []ast.Expr {
	s := c.signature(call)
	if !endsIn(s, "ResourceOption") || len(call.Args) < s.Params().Len() {
		return nil
	}
	return call.Args[s.Params().Len()-1:]
}

// optionsOf returns the calls that made the options that a call may be given.
func (c *checker) optionsOf(call *ast.CallExpr) (made []*ast.CallExpr) {
	seen := map[ast.Expr]bool{}
	for _, arg := range c.optionArgs(call) {
		made = append(made, c.options(arg, seen)...)
	}
	return made
}

// dependsOnSomething reports whether a getter is told to wait for something that may make its object.
func (c *checker) dependsOnSomething(call *ast.CallExpr) bool {
	return slices.ContainsFunc(c.optionsOf(call), func(option *ast.CallExpr) bool { return len(c.upstreamsIn(option)) > 0 })
}

// upstreamsIn returns what an option says to wait for, less what makes no object. The option may come from a function in another package.
func (c *checker) upstreamsIn(option *ast.CallExpr) (upstreams []ast.Expr) {
	s := c.summaryOf(option)
	if s.DependsOnOther {
		return []ast.Expr{option.Fun}
	}
	isDependsOn := c.calls(option, pulumiPath, "DependsOn", "DependsOnInputs") || c.calls(option, depsPath, "On")
	for i, arg := range option.Args {
		if !isDependsOn && (!s.GivesOptions || !slices.Contains(s.DependsOnParams, min(i, c.signature(option).Params().Len()-1))) {
			continue
		}
		if lit, ok := ast.Unparen(arg).(*ast.CompositeLit); ok {
			upstreams = append(upstreams, lit.Elts...)
		} else {
			upstreams = append(upstreams, arg)
		}
	}
	return slices.DeleteFunc(upstreams, func(e ast.Expr) bool {
		t := c.info.TypeOf(e)
		return c.info.Types[e].IsNil() || isStackReference(t) || isProvider(t)
	})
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
		parts = slices.Concat(c.values(e), c.passed(e), c.stored(e))
	case *ast.SelectorExpr:
		parts = c.stored(e.Sel)
	case *ast.IndexExpr:
		parts = []ast.Expr{e.X}
	case *ast.SliceExpr:
		parts = []ast.Expr{e.X}
	case *ast.KeyValueExpr:
		parts = []ast.Expr{e.Value}
	case *ast.CompositeLit:
		parts = e.Elts
	case *ast.CallExpr:
		_, builtin := c.callee(e).(*types.Builtin)
		given := slices.DeleteFunc(slices.Clone(e.Args), func(arg ast.Expr) bool { return !c.holdsOptions(arg) })
		switch results := c.results(e); {
		case builtin, c.info.Types[e.Fun].IsType(), c.calls(e, pulumiPath, "Composite"), c.calls(e, "slices", "Concat", "Clone", "Clip", "Insert"):
			parts = e.Args
		case results != nil:
			parts = slices.Concat(results, given)
			fn, _ := c.function(e.Fun)
			c.withoutCallers(fn, seen)
		case c.summaryOf(e).GivesOptions:
			made, parts = []*ast.CallExpr{e}, given
		default:
			return []*ast.CallExpr{e}
		}
	}
	for _, part := range parts {
		made = append(made, c.options(part, seen)...)
	}
	return made
}

// withoutCallers marks a function's parameters as seen, and returns seen. What other calls pass to it says nothing of one call.
func (c *checker) withoutCallers(fn inspector.Cursor, seen map[ast.Expr]bool) map[ast.Expr]bool {
	for at := range fn.Preorder((*ast.Ident)(nil)) {
		if id := at.Node().(*ast.Ident); c.parameter(fn, id) >= 0 && c.values(id) == nil {
			seen[id] = true
		}
	}
	return seen
}

func (c *checker) holdsOptions(e ast.Expr) bool { return isOptions(c.info.TypeOf(e)) }

func isOptions(t types.Type) bool {
	if list, ok := t.Underlying().(*types.Slice); ok {
		t = list.Elem()
	}
	return isPulumi(t, "ResourceOption") || isPulumi(t, "ResourceOrInvokeOption")
}

// passed returns what the package's calls pass for a parameter, unless the function has replaced that by the time of id.
func (c *checker) passed(id *ast.Ident) (args []ast.Expr) {
	v := c.variable(id)
	def, ok := c.index().defs[v]
	if !ok || v.Kind() != types.ParamVar || slices.ContainsFunc(c.index().writes[v], func(write inspector.Cursor) bool {
		return write.Parent().Node().End() <= id.Pos() && within(id, write.Parent().Parent().Node())
	}) {
		return nil
	}
	for fn := range def.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		i, s := c.parameter(fn, id), c.signatureAt(fn)
		refs, _ := c.references(fn)
		for _, ref := range refs {
			if first := argument(ref, i); first != nil && s.Variadic() && i == s.Params().Len()-1 {
				args = append(args, ref.Parent().Node().(*ast.CallExpr).Args[i:]...)
			} else if first != nil {
				args = append(args, first)
			}
		}
		break
	}
	return args
}

// stored returns what the package puts in the field that id names, or in an element of the variable that it names.
func (c *checker) stored(id *ast.Ident) (values []ast.Expr) {
	v := c.variable(id)
	if v == nil {
		return nil
	}
	for _, use := range c.index().uses[v] {
		switch kind := use.ParentEdgeKind(); {
		case kind == edge.KeyValueExpr_Key && v.IsField():
			values = append(values, use.Parent().Node().(*ast.KeyValueExpr).Value)
		case (kind == edge.SelectorExpr_Sel || kind == edge.IndexExpr_X) && use.Parent().ParentEdgeKind() == edge.AssignStmt_Lhs:
			values = append(values, written(use.Parent()))
		}
	}
	return values
}
