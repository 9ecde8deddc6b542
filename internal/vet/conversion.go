package vet

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// dropConversions takes the conversions to an ID out of the rewritten reads, each of which has its patch in fixed.
//
// A variable or a function may serve several reads. If it serves nothing else, it goes in a larger
// patch that rewrites them all, and that is returned for the first of them.
func (f *files) dropConversions(fixed map[inspector.Cursor]*patch) map[inspector.Cursor]*patch {
	var (
		reads  []inspector.Cursor
		sets   partition[inspector.Cursor]
		shared = map[inspector.Cursor]*patch{}
		// users has, for each function that converts, a read for each call of it that goes.
		users = map[inspector.Cursor][]inspector.Cursor{}
		seen  = map[*types.Var]bool{}
	)
	extra := func(read inspector.Cursor) *patch {
		shared[read] = cmp.Or(shared[read], &patch{files: f})
		return shared[read]
	}
	for _, r := range f.reads {
		p, ok := fixed[r.at]
		if !ok {
			continue
		}
		reads = append(reads, r.at)
		if p.collapsed {
			continue
		}
		id := r.call.Args[2]
		if v := f.variable(id); v != nil && !seen[v] {
			seen[v] = true
			if value, others := f.soleUse(v, fixed); value != nil && f.converted(value, nil) != value {
				id, p = value, extra(r.at)
				for _, other := range others {
					sets.join(other, r.at)
				}
			}
		}
		p.unwrap(id, f.converted(id, func(fn inspector.Cursor) { users[fn] = append(users[fn], r.at) }))
	}
	for fn, calls := range users {
		if d, ok := fn.Node().(*ast.FuncDecl); ok && f.isSpent(fn, len(calls)) {
			p := extra(calls[0])
			p.edits = append(p.edits, edit{startOf(d), d.End(), ""})
			for _, call := range calls {
				sets.join(call, calls[0])
			}
		}
	}
	whole := map[inspector.Cursor]*patch{}
	for _, set := range sets.split(reads) {
		all, included := &patch{files: f}, map[*patch]bool{nil: true}
		for _, read := range set {
			for _, p := range []*patch{fixed[read], shared[read]} {
				if !included[p] {
					included[p] = true
					all.include(p)
				}
			}
		}
		whole[set[0]] = all
	}
	return whole
}

// soleUse returns the value of a local variable that is the ID of rewritten reads and nothing else, and those reads.
func (f *files) soleUse(v *types.Var, fixed map[inspector.Cursor]*patch) (value ast.Expr, reads []inspector.Cursor) {
	def, ok := f.index().defs[v]
	if !ok || v.Parent() == f.pkg.Scope() {
		return nil, nil
	}
	switch d := def.Parent().Node().(type) {
	case *ast.AssignStmt:
		ok = len(d.Lhs) == len(d.Rhs)
	case *ast.ValueSpec:
		ok = d.Type == nil && len(d.Names) == len(d.Values)
	default:
		ok = false
	}
	for _, use := range f.index().uses[v] {
		ok = ok && use.ParentEdgeKind() == edge.CallExpr_Args && use.ParentEdgeIndex() == 2 && fixed[use.Parent()] != nil && !fixed[use.Parent()].collapsed
		reads = append(reads, use.Parent())
	}
	if !ok {
		return nil, nil
	}
	return written(def), reads
}

// isSpent reports whether a function has no use but the calls that go.
func (f *files) isSpent(fn inspector.Cursor, calls int) bool {
	d := fn.Node().(*ast.FuncDecl)
	refs, all := f.references(fn)
	_, elsewhere := f.elsewhere()[d.Name.Name]
	return all && len(refs) == calls && d.Recv == nil && !elsewhere
}

// converted returns what e only converts to an ID, or else e. It tells through of each of the package's functions on the way.
// A conversion with a comment in it stays.
func (f *files) converted(e ast.Expr, through func(fn inspector.Cursor)) ast.Expr {
	inner, fn := f.conversion(e, 0)
	if inner == nil || f.comments(e.Pos(), inner.Pos()) != nil || f.comments(inner.End(), e.End()) != nil {
		return e
	}
	if fn.Valid() && through != nil {
		through(fn)
	}
	return f.converted(inner, through)
}

// deepest is how many functions a conversion may pass through. It ends a recursion too.
const deepest = 4

// conversion returns the input that e converts in one step, or nil, and the function of the package that does it.
func (f *files) conversion(e ast.Expr, depth int) (inner ast.Expr, fn inspector.Cursor) {
	if assertion, ok := ast.Unparen(e).(*ast.TypeAssertExpr); ok {
		e = assertion.X
	}
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || depth > deepest {
		return nil, fn
	}
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	switch {
	case isMethod && f.calls(call, pulumiPath, "ToIDOutput"):
		return method.X, fn
	case len(call.Args) != 1:
		return nil, fn
	case isMethod && f.isApply(call) && method.Sel.Name == "ApplyT":
		if lit, ok := call.Args[0].(*ast.FuncLit); ok && f.onlyCasts(lit) {
			return method.X, fn
		}
		return nil, fn
	}
	helper, ok := f.function(call.Fun)
	if _, declared := f.callee(call).(*types.Func); !ok || !declared || isMethod {
		return nil, fn
	}
	result := soleResult(bodyOf(helper))
	for result != nil && f.parameter(helper, result) != 0 {
		if step, ok := result.(*ast.CallExpr); ok && f.calls(step, pulumiPath, "ToStringOutput", "ToStringPtrOutput") {
			result = step.Fun.(*ast.SelectorExpr).X
		} else {
			result, _ = f.conversion(result, depth+1)
		}
	}
	if result == nil || !isInput(f.info.TypeOf(call.Args[0])) {
		return nil, fn
	}
	return call.Args[0], helper
}

// soleResult returns the first result of a body that is one return statement, or nil.
func soleResult(body *ast.BlockStmt) ast.Expr {
	if len(body.List) != 1 {
		return nil
	}
	r, ok := body.List[0].(*ast.ReturnStmt)
	if !ok || len(r.Results) == 0 || slices.ContainsFunc(r.Results[1:], func(e ast.Expr) bool { return types.ExprString(e) != "nil" }) {
		return nil
	}
	return ast.Unparen(r.Results[0])
}

// onlyCasts is true of func(s string) pulumi.ID { return pulumi.ID(s) }, and of its forms for a pointer and for any.
func (f *files) onlyCasts(lit *ast.FuncLit) bool {
	cast, ok := soleResult(lit.Body).(*ast.CallExpr)
	if !ok || !f.info.Types[cast.Fun].IsType() || !isPulumi(f.info.TypeOf(cast), "ID") || !isString(f.info.TypeOf(cast.Args[0])) {
		return false
	}
	from := ast.Unparen(cast.Args[0])
	switch e := from.(type) {
	case *ast.StarExpr:
		from = e.X
	case *ast.TypeAssertExpr:
		from = e.X
	}
	v := f.variable(from)
	return v != nil && declaredIn(v, lit.Type)
}
