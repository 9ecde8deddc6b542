package vet

import (
	"cmp"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// rewriteApplies turns each ApplyT that leads to one of the reads into read.After.
func (p *patch) rewriteApplies(reads []*unsafeRead) {
	contexts := map[inspector.Cursor][]ast.Expr{}
	for _, r := range reads {
		for _, l := range r.applies {
			if !slices.Contains(contexts[l.apply], l.ctx) {
				contexts[l.apply] = append(contexts[l.apply], l.ctx)
			}
		}
	}
	replaced := map[ast.Expr]bool{}
	for _, at := range slices.SortedFunc(maps.Keys(contexts), func(a, b inspector.Cursor) int { return cmp.Compare(a.Index(), b.Index()) }) {
		call := at.Node().(*ast.CallExpr)
		method, isMethod := call.Fun.(*ast.SelectorExpr)
		lit, isLit := call.Args[len(call.Args)-1].(*ast.FuncLit)
		switch {
		case !isLit || slices.Contains(contexts[at], nil):
			p.refuse("the callback's context would not reach the getter")
		case p.calls(call, readPath, "After"):
			if slices.ContainsFunc(contexts[at], func(ctx ast.Expr) bool { return p.variable(ctx) == nil || !declaredIn(p.variable(ctx), lit.Type) }) {
				p.refuse("the callback's context would not reach the getter")
			}
		case !isMethod || method.Sel.Name != "ApplyT" || len(call.Args) != 1:
			p.refuse("only ApplyT has a sure rewrite")
		case p.mentions(method.X, p.isSecret):
			p.refuse("the callback's input is secret, and read.Get refuses an ID that is built from one")
		default:
			outer, inner := p.contextNames(call, lit, contexts[at], replaced)
			p.rewriteApply(at, outer, inner)
		}
	}
}

// contextNames returns the context to give read.After, and the name of the callback's own, which takes its place there.
func (p *patch) contextNames(call *ast.CallExpr, lit *ast.FuncLit, contexts []ast.Expr, replaced map[ast.Expr]bool) (outer, inner string) {
	outer = p.text(contexts[0])
	for _, ctx := range contexts {
		root := ctx
		for field, ok := root.(*ast.SelectorExpr); ok; field, ok = root.(*ast.SelectorExpr) {
			root = field.X
		}
		if v := p.variable(root); v == nil || p.text(ctx) != outer || p.lookup(v.Name(), call.Pos()) != v ||
			slices.ContainsFunc(p.index().writes[v], func(w inspector.Cursor) bool { return within(w.Node(), lit) }) {
			p.refuse("the getter's context is not one that the callback can be given")
		}
	}
	if p.variable(contexts[0]) != nil {
		if p.info.Scopes[lit.Type].Lookup(outer) != nil {
			p.refuse("the callback declares " + outer)
		}
		return outer, outer
	}
	inner = fresh("ctx", func(name string) bool { return uses(lit, name) })
	for _, ctx := range contexts {
		if replaced[ctx] {
			p.refuse("the callbacks nest, and their context is a field")
		}
		replaced[ctx] = true
		p.replace(ctx.Pos(), ctx.End(), inner)
	}
	return outer, inner
}

// uses reports whether name stands alone anywhere under root.
func uses(root ast.Node, name string) (found bool) {
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			found = found || uses(n.X, name)
			return false
		case *ast.Ident:
			found = found || n.Name == name
		}
		return !found
	})
	return found
}

// rewriteApply turns in.ApplyT(func(v T) R {...}) into read.After(ctx, in, func(ctx *pulumi.Context, v T) (O, error) {...}).
func (p *patch) rewriteApply(at inspector.Cursor, outer, inner string) {
	call := at.Node().(*ast.CallExpr)
	input, lit := call.Fun.(*ast.SelectorExpr).X, call.Args[0].(*ast.FuncLit)
	s := signatureOf(p.info.TypeOf(lit))
	pulumi, ok := p.imported(pulumiPath, call.Pos())
	switch n := s.Results().Len(); {
	case !ok:
		p.refuse("package pulumi has no name here")
		return
	case s.Params().Len() != 1 || s.Variadic() || n < 1 || n > 2 || n == 2 && !isError(s.Results().At(1).Type()):
		p.refuse("ApplyT does not take such a callback")
		return
	}
	result := s.Results().At(0).Type()
	plain := !isOutput(result) || types.IsInterface(result)
	if !plain && slices.ContainsFunc(find[*ast.ReturnStmt](lit.Body), p.returnsNothing) {
		p.refuse("the callback can return an empty output with no error, which read.After refuses")
	}
	p.keepType(at, result, plain, pulumi)

	p.open(input.Pos(), p.qualifier(readPath, call.Pos())+"After("+outer+", ")
	var between strings.Builder
	for _, comment := range p.comments(input.End(), call.Lparen) {
		between.WriteString(" " + comment.Text + "\n")
	}
	p.edits = append(p.edits, edit{input.End(), call.Lparen + 1, "," + cmp.Or(between.String(), " ")})
	param := lit.Type.Params.List[0]
	if p.open(param.Pos(), inner+" *"+pulumi+"Context, "); param.Names == nil {
		p.open(param.Pos(), "_ ")
	}
	if plain || s.Results().Len() == 1 {
		p.rewriteResults(lit, plain)
	}
}

func (p *patch) returnsNothing(r *ast.ReturnStmt) bool {
	if len(r.Results) == 0 {
		return false
	}
	empty, ok := r.Results[0].(*ast.CompositeLit)
	return ok && len(empty.Elts) == 0 && (len(r.Results) == 1 || p.isNil(r.Results[1]))
}
