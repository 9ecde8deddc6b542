package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// keepType gives the rewritten call the type that the code around it expects.
func (p *patch) keepType(at inspector.Cursor, result types.Type, plain bool, pulumi string) {
	call := at.Node()
	if assertion, ok := unparen(at).Parent().Node().(*ast.TypeAssertExpr); ok && p.dropAssertion(assertion, result, plain) {
		return
	}
	if kind := at.ParentEdgeKind(); kind != edge.ExprStmt_X && !p.isSDKArgument(at) {
		p.wrap(call, pulumi+"Output(", ")")
	}
	switch name := outputNameOf(result); {
	case !plain || p.isOpaque(at, map[inspector.Cursor]bool{}):
	case name != "":
		// Code further on may assert the type that ApplyT gave.
		p.wrap(call, p.qualifier(outputPath, call.Pos())+"To["+pulumi+name+"](", ")")
	default:
		p.refuse("the type of the output may matter")
	}
}

// dropAssertion gives the rewritten call the type that is asserted of it, and reports whether it could.
func (p *patch) dropAssertion(assertion *ast.TypeAssertExpr, result types.Type, plain bool) bool {
	want := p.info.TypeOf(assertion)
	if _, commaOK := want.(*types.Tuple); commaOK || assertion.Type == nil {
		return false
	}
	switch {
	case !plain && types.Identical(want, result):
	case !plain && types.AssignableTo(result, want):
		p.wrap(assertion.X, p.text(assertion.Type)+"(", ")")
	case plain && isOutput(want) && !types.IsInterface(want):
		p.wrap(assertion.X, p.qualifier(outputPath, assertion.Pos())+"To["+p.text(assertion.Type)+"](", ")")
	default:
		return false
	}
	p.replace(assertion.X.End(), assertion.End(), "")
	return true
}

func (p *patch) isSDKArgument(at inspector.Cursor) bool {
	call, ok := callerOf(at)
	return ok && p.calls(call.Node(), pulumiPath, "Export", "All", "Sprintf")
}

// isOpaque reports whether an output is used only in ways to which its Go type makes no difference.
func (p *patch) isOpaque(at inspector.Cursor, seen map[inspector.Cursor]bool) bool {
	if at = unparen(at); seen[at] {
		return true
	}
	seen[at] = true
	switch parent := at.Parent().Node().(type) {
	case *ast.ExprStmt:
		return true
	case *ast.SelectorExpr:
		return parent.Sel.Name == "ApplyT"
	case *ast.KeyValueExpr:
		return isPulumi(p.info.TypeOf(at.Parent().Parent().Node().(*ast.CompositeLit)), "Map")
	case *ast.AssignStmt:
		if at.ParentEdgeKind() == edge.AssignStmt_Lhs {
			return true
		}
		target := parent.Lhs[at.ParentEdgeIndex()]
		v := p.variable(target)
		return types.ExprString(target) == "_" || v != nil && v.Kind() == types.LocalVar &&
			!slices.ContainsFunc(p.index().uses[v], func(use inspector.Cursor) bool { return !p.isOpaque(use, seen) })
	}
	return p.isSDKArgument(at)
}

// rewriteResults makes a callback return an output and an error. A plain value goes into output.Known.
func (p *patch) rewriteResults(lit *ast.FuncLit, plain bool) {
	results := lit.Type.Results
	first, single := results.List[0], results.NumFields() == 1
	if first.Names != nil {
		p.refuse("the callback's results have names")
		return
	}
	if single {
		if o := p.lookup("error", first.Pos()); o == nil || o.Pkg() != nil {
			p.refuse("the name error is taken")
		}
		if results.Opening.IsValid() {
			p.closeWith(first.End(), ", error")
		} else {
			p.wrap(first, "(", ", error)")
		}
	}
	if plain {
		p.wrap(first.Type, p.qualifier(outputPath, first.Pos())+"Output[", "]")
	}
	for _, r := range find[*ast.ReturnStmt](lit.Body) {
		if single {
			p.closeWith(r.End(), ", nil")
		}
		if plain {
			p.returnKnown(r, first.Type, !single && len(r.Results) == 1)
		}
	}
}

// returnKnown wraps the first result of r, which is one call with both results if tuple is true.
func (p *patch) returnKnown(r *ast.ReturnStmt, result ast.Expr, tuple bool) {
	got := p.info.TypeOf(r.Results[0])
	if tuple {
		got = got.(*types.Tuple).At(0).Type()
	}
	known := p.qualifier(outputPath, r.Pos()) + "Known"
	if t := p.info.Types[r.Results[0]]; t.Value != nil && !types.Identical(got, types.Typ[types.String]) || !types.Identical(got, p.info.TypeOf(result)) || t.IsNil() {
		known += "[" + p.typeAt(result, r.Pos()) + "]"
	}
	if !tuple {
		p.wrap(r.Results[0], known+"(", ")")
		return
	}
	value := fresh("got", func(name string) bool { return p.lookup(name, r.Pos()) != nil })
	err := fresh("err", func(name string) bool {
		o := p.lookup(name, r.Pos())
		return o != nil && !isError(o.Type())
	})
	p.replace(r.Pos(), r.Results[0].Pos(), value+", "+err+" := ")
	p.closeWith(r.End(), "\nreturn "+known+"("+value+"), "+err)
}
