package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// flow answers where a package's values come from, and where its functions are called.
type flow struct {
	info *types.Info
	pkg  *types.Package
	root inspector.Cursor
	// summaries are those of the functions in the user's other packages.
	summaries map[types.Object]summary
	// built is made at the first question, which most packages never ask.
	built *index
}

type index struct {
	// uses has the identifiers that refer to each of the package's objects, and defs the one that declares it.
	uses map[types.Object][]inspector.Cursor
	defs map[types.Object]inspector.Cursor
	// writes has those of both that give a variable a value, in order.
	writes map[types.Object][]inspector.Cursor
}

func (f *flow) index() *index {
	if f.built != nil {
		return f.built
	}
	x := &index{map[types.Object][]inspector.Cursor{}, map[types.Object]inspector.Cursor{}, map[types.Object][]inspector.Cursor{}}
	for at := range f.root.Preorder((*ast.Ident)(nil)) {
		id := at.Node().(*ast.Ident)
		o := f.info.ObjectOf(id)
		if fn, ok := o.(*types.Func); ok {
			o = fn.Origin()
		}
		if o == nil || o.Pkg() != f.pkg {
			continue
		}
		if f.info.Defs[id] != nil {
			x.defs[o] = at
		} else {
			x.uses[o] = append(x.uses[o], at)
		}
		if kind := at.ParentEdgeKind(); kind == edge.AssignStmt_Lhs || kind == edge.ValueSpec_Names || kind == edge.IncDecStmt_X ||
			kind == edge.RangeStmt_Key || kind == edge.RangeStmt_Value {
			x.writes[o] = append(x.writes[o], at)
		}
	}
	f.built = x
	return x
}

// variable returns the variable that e names, or nil.
func (f *flow) variable(e ast.Expr) *types.Var {
	id, ok := ast.Unparen(e).(*ast.Ident)
	if !ok {
		return nil
	}
	v, _ := f.info.ObjectOf(id).(*types.Var)
	return v
}

// written returns what a write assigns: a call, if that has several results; what is ranged over; or nil.
func written(write inspector.Cursor) ast.Expr {
	var values []ast.Expr
	switch n := write.Parent().Node().(type) {
	case *ast.AssignStmt:
		values = n.Rhs
	case *ast.ValueSpec:
		values = n.Values
	case *ast.RangeStmt:
		return n.X
	}
	if len(values) == 0 {
		return nil
	}
	return values[min(write.ParentEdgeIndex(), len(values)-1)]
}

// isRanged reports whether a write is that of a range clause, which gives a new value in each round.
func isRanged(write inspector.Cursor) bool {
	_, ranged := write.Parent().Node().(*ast.RangeStmt)
	return ranged
}

// values returns what a variable may hold where e names it. Of a local one, a write that is sure to have run hides those before it.
func (f *flow) values(e ast.Expr) (values []ast.Expr) {
	v := f.variable(e)
	if v == nil {
		return nil
	}
	local := v.Parent() != f.pkg.Scope()
	for _, write := range slices.Backward(f.index().writes[v]) {
		ordered := local && !isRanged(write)
		if ordered && write.Parent().Node().End() > e.Pos() {
			continue
		}
		if value := written(write); value != nil {
			values = append(values, value)
		}
		if ordered && within(e, write.Parent().Parent().Node()) {
			break
		}
	}
	return values
}

// only returns the value of a variable that is written once and whose address is never taken, or else e.
func (f *flow) only(e ast.Expr) ast.Expr {
	v := f.variable(e)
	if v == nil {
		return ast.Unparen(e)
	}
	writes := f.index().writes[v]
	addressed := slices.ContainsFunc(f.index().uses[v], func(use inspector.Cursor) bool {
		op, ok := use.Parent().Node().(*ast.UnaryExpr)
		return ok && op.Op == token.AND
	})
	if len(writes) != 1 || writes[0] != f.index().defs[v] || addressed || written(writes[0]) == nil || isRanged(writes[0]) {
		return ast.Unparen(e)
	}
	return f.only(written(writes[0]))
}

func within(inner, outer ast.Node) bool {
	return outer != nil && outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

func declaredIn(o types.Object, n ast.Node) bool { return n.Pos() <= o.Pos() && o.Pos() < n.End() }

// mentions reports whether is holds of any node of e, or of what its variables may hold, or its calls of the package's functions return.
// It does not look into what makes a resource, or an error.
func (f *flow) mentions(e ast.Node, is func(ast.Node) bool) bool {
	seen := map[ast.Node]bool{}
	var search func(ast.Node) bool
	search = func(root ast.Node) (found bool) {
		ast.Inspect(root, func(n ast.Node) bool {
			if found || n == nil || seen[n] {
				return false
			}
			seen[n] = true
			var behind []ast.Expr
			switch n := n.(type) {
			case *ast.Ident:
				if t := f.info.TypeOf(n); t != nil && !isResource(t) && !isError(t) {
					behind = f.values(n)
				}
			case *ast.CallExpr:
				behind = f.results(n)
			}
			found = is(n) || slices.ContainsFunc(behind, func(e ast.Expr) bool { return search(e) })
			return !found
		})
		return found
	}
	return e != nil && search(e)
}

// function returns the declaration or literal of the function that e names, if the package has it.
func (f *flow) function(e ast.Expr) (inspector.Cursor, bool) {
	var o types.Object
	switch e := f.only(e).(type) {
	case *ast.FuncLit:
		return f.root.FindNode(e)
	case *ast.Ident:
		o = f.info.Uses[e]
	case *ast.SelectorExpr:
		o = f.info.Uses[e.Sel]
	}
	fn, ok := o.(*types.Func)
	if !ok || fn.Pkg() != f.pkg {
		return inspector.Cursor{}, false
	}
	def, ok := f.index().defs[fn.Origin()]
	if !ok || def.ParentEdgeKind() != edge.FuncDecl_Name || bodyOf(def.Parent()) == nil {
		return inspector.Cursor{}, false
	}
	return def.Parent(), true
}

func bodyOf(fn inspector.Cursor) *ast.BlockStmt {
	if lit, ok := fn.Node().(*ast.FuncLit); ok {
		return lit.Body
	}
	return fn.Node().(*ast.FuncDecl).Body
}

func (f *flow) signatureAt(fn inspector.Cursor) *types.Signature {
	if lit, ok := fn.Node().(*ast.FuncLit); ok {
		return signatureOf(f.info.TypeOf(lit))
	}
	return signatureOf(f.info.TypeOf(fn.Node().(*ast.FuncDecl).Name))
}

// results returns the first results of the function that is called, if the package has it.
func (f *flow) results(call *ast.CallExpr) []ast.Expr {
	if fn, ok := f.function(call.Fun); ok {
		return firstResults(fn)
	}
	return nil
}

func firstResults(fn inspector.Cursor) (results []ast.Expr) {
	for _, r := range find[*ast.ReturnStmt](bodyOf(fn)) {
		results = append(results, r.Results[:min(1, len(r.Results))]...)
	}
	return results
}

// find returns the nodes of a type under root, but not those of the functions in it.
func find[N ast.Node](root ast.Node) (found []N) {
	ast.Inspect(root, func(n ast.Node) bool {
		if n, ok := n.(N); ok {
			found = append(found, n)
		}
		_, nested := n.(*ast.FuncLit)
		return !nested
	})
	return found
}

// references returns the expressions that stand for a function, and whether those are all: no other package can name it.
func (f *flow) references(fn inspector.Cursor) (refs []inspector.Cursor, all bool) {
	var name ast.Node
	switch parent := fn.Parent().Node().(type) {
	case *ast.File:
		name = fn.Node().(*ast.FuncDecl).Name
	case *ast.AssignStmt:
		name = parent.Lhs[min(fn.ParentEdgeIndex(), len(parent.Lhs)-1)]
	case *ast.ValueSpec:
		name = parent.Names[min(fn.ParentEdgeIndex(), len(parent.Names)-1)]
	}
	id, ok := name.(*ast.Ident)
	if !ok {
		return nil, false
	}
	for _, use := range f.index().uses[f.info.ObjectOf(id)] {
		if use.ParentEdgeKind() == edge.SelectorExpr_Sel {
			use = use.Parent()
		}
		if use.ParentEdgeKind() != edge.AssignStmt_Lhs {
			refs = append(refs, unparen(use))
		}
	}
	return refs, !id.IsExported() || f.pkg.Name() == "main"
}

// parameter returns the place of the variable that e names among a function's parameters, or -1.
func (f *flow) parameter(fn inspector.Cursor, e ast.Expr) int {
	v, s := f.variable(e), f.signatureAt(fn)
	if v == nil || s == nil {
		return -1
	}
	return slices.Index(slices.Collect(s.Params().Variables()), v)
}

// argument returns the i-th argument of the call that ref is the function of, or nil.
func argument(ref inspector.Cursor, i int) ast.Expr {
	if ref.ParentEdgeKind() != edge.CallExpr_Fun || i < 0 || i >= len(ref.Parent().Node().(*ast.CallExpr).Args) {
		return nil
	}
	return ref.Parent().Node().(*ast.CallExpr).Args[i]
}

// callers returns at, and the places in the package that lead there through the functions around it.
func (f *flow) callers(at inspector.Cursor) []inspector.Cursor {
	places, seen := []inspector.Cursor{at}, map[inspector.Cursor]bool{}
	for i := 0; i < len(places); i++ {
		for fn := range places[i].Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
			if seen[fn] {
				break
			}
			seen[fn] = true
			refs, _ := f.references(fn)
			for _, ref := range refs {
				if kind := ref.ParentEdgeKind(); kind == edge.CallExpr_Fun || kind == edge.CallExpr_Args {
					places = append(places, ref)
				}
			}
		}
	}
	return places
}
