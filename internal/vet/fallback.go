package vet

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// checkFallback reports a getter whose error or nil result is taken to mean that the object is absent, and returns whether it did.
func (c *checker) checkFallback(at inspector.Cursor) bool {
	if !slices.ContainsFunc(c.missTests(at, map[inspector.Cursor]bool{}), c.fallsBack) {
		return false
	}
	call := at.Node().(*ast.CallExpr)
	c.report(call, "fallback", "%s returns before it reads, so the branch for a missing object never runs, and a miss fails the run: "+
		"use read.Find, and let it choose a value; never declare a resource only where it gives nil, or the second up deletes that resource", nameOf(call))
	return true
}

// missTest is an if statement that tells whether a call has found its object.
type missTest struct {
	at   inspector.Cursor
	call *ast.CallExpr
	// missed is true if its condition holds for a miss, and false if that holds for a hit.
	missed bool
}

// missTests returns the tests of a call's results. If a function returns those as they are, it looks at that one's callers.
func (c *checker) missTests(at inspector.Cursor, seen map[inspector.Cursor]bool) (tests []missTest) {
	if seen[at] {
		return nil
	}
	seen[at] = true
	if at.ParentEdgeKind() == edge.ReturnStmt_Results {
		for _, caller := range c.callsAround(at) {
			tests = append(tests, c.missTests(caller, seen)...)
		}
	}
	call := at.Node().(*ast.CallExpr)
	for _, test := range c.testsOf(at) {
		if missed, ok := c.meansMiss(test.Node().(*ast.IfStmt).Cond, call); ok {
			tests = append(tests, missTest{test, call, missed})
		}
	}
	return tests
}

// testsOf returns the if statements whose conditions mention what the call at assigns, or a flag that is set from that.
func (c *checker) testsOf(at inspector.Cursor) (tests []inspector.Cursor) {
	assignment, ok := at.Parent().Node().(*ast.AssignStmt)
	if !ok {
		return nil
	}
	for _, target := range assignment.Lhs {
		for _, use := range c.usesHolding(c.variable(target), at.Node()) {
			for around := range use.Enclosing() {
				switch around.ParentEdgeKind() {
				case edge.IfStmt_Cond:
					tests = append(tests, around.Parent())
				case edge.AssignStmt_Rhs:
					if _, compares := around.Node().(*ast.BinaryExpr); compares {
						tests = append(tests, c.testsOf(around)...)
					}
				case edge.ReturnStmt_Results:
					if c.comparesToNil(around.Node()) {
						tests = append(tests, c.testsOfFlag(around)...)
					}
				}
			}
		}
	}
	return tests
}

// testsOfFlag returns the if statements that test the result of the function which returns the flag at.
func (c *checker) testsOfFlag(at inspector.Cursor) (tests []inspector.Cursor) {
	for _, call := range c.callsAround(at) {
		tests = append(tests, c.testsOf(call)...)
		for around := range call.Enclosing() {
			if around.ParentEdgeKind() == edge.IfStmt_Cond {
				tests = append(tests, around.Parent())
			}
		}
	}
	return tests
}

// callsAround returns the package's calls of the innermost function that holds at.
func (c *checker) callsAround(at inspector.Cursor) (calls []inspector.Cursor) {
	for fn := range at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		refs, _ := c.references(fn)
		for _, ref := range refs {
			if ref.ParentEdgeKind() == edge.CallExpr_Fun {
				calls = append(calls, ref.Parent())
			}
		}
		break
	}
	return calls
}

// comparesToNil is true of an error that is compared with nil.
func (c *checker) comparesToNil(n ast.Node) bool {
	e, ok := n.(*ast.BinaryExpr)
	return ok && c.info.Types[e.Y].IsNil() && isError(c.info.TypeOf(e.X))
}

// usesHolding returns the uses of v from the place that gives it a value up to the next place that may give it another.
func (c *checker) usesHolding(v *types.Var, value ast.Node) (uses []inspector.Cursor) {
	if v == nil {
		return nil
	}
	all := c.index().uses[v]
	first, _ := slices.BinarySearchFunc(all, value.End(), func(use inspector.Cursor, pos token.Pos) int { return int(use.Node().Pos() - pos) })
	for _, use := range all[first:] {
		if use.ParentEdgeKind() == edge.AssignStmt_Lhs {
			break
		}
		uses = append(uses, use)
	}
	return uses
}

// fallsBack reports whether a test makes do without the result of its call.
func (c *checker) fallsBack(t missTest) bool {
	test := t.at.Node().(*ast.IfStmt)
	if !t.missed && test.Else == nil && !c.leaves(test.Body) {
		// What the branch assigns has a default from before.
		return c.assignsOutside(test.Body) && !c.isPassedOn(t.at, t.call)
	}
	return c.makesDo(c.onMiss(t))
}

// onMiss returns the statements that run after a miss, and not after a hit. If a hit leaves, that is also what comes after the test.
func (c *checker) onMiss(t missTest) *ast.BlockStmt {
	test := t.at.Node().(*ast.IfStmt)
	miss, hit := test.Body, blockOf(test.Else, test)
	if !t.missed {
		miss, hit = hit, miss
	}
	if !c.leaves(hit) || endsInReturn(miss) {
		return miss
	}
	all := &ast.BlockStmt{Lbrace: miss.Pos(), List: slices.Clip(miss.List)}
	_, returns := hit.List[len(hit.List)-1].(*ast.ReturnStmt)
	for around := range t.at.Enclosing() {
		if kind := around.ParentEdgeKind(); kind == edge.BlockStmt_List || kind == edge.CaseClause_Body {
			// The other clauses of a switch do not come after this one.
			if _, isClause := around.Node().(*ast.CaseClause); isClause {
				continue
			}
			rest := after(around)
			all.List, all.Rbrace = append(all.List, rest.List...), rest.Rbrace
			// A break or a continue skips only the rest of its own block.
			if !returns || endsInReturn(all) {
				break
			}
		}
		if _, isFunction := around.Node().(*ast.FuncLit); isFunction {
			break
		}
	}
	return all
}

// blockOf returns the else branch of test as a block, which is empty if there is none.
func blockOf(branch ast.Stmt, test *ast.IfStmt) *ast.BlockStmt {
	switch branch := branch.(type) {
	case nil:
		return &ast.BlockStmt{Lbrace: test.End(), Rbrace: test.End()}
	case *ast.BlockStmt:
		return branch
	}
	return &ast.BlockStmt{Lbrace: branch.Pos(), List: []ast.Stmt{branch}, Rbrace: branch.End()}
}

func endsInReturn(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	_, returns := block.List[len(block.List)-1].(*ast.ReturnStmt)
	return returns
}

// after returns the statements that follow one in its block.
func after(at inspector.Cursor) *ast.BlockStmt {
	rest := &ast.BlockStmt{Lbrace: at.Node().End(), Rbrace: at.Parent().Node().End()}
	switch at.ParentEdgeKind() {
	case edge.BlockStmt_List:
		rest.List = at.Parent().Node().(*ast.BlockStmt).List[at.ParentEdgeIndex()+1:]
	case edge.CaseClause_Body:
		rest.List = at.Parent().Node().(*ast.CaseClause).Body[at.ParentEdgeIndex()+1:]
	}
	return rest
}

// isPassedOn reports whether the call's error is returned after the statement at.
func (c *checker) isPassedOn(at inspector.Cursor, call *ast.CallExpr) bool {
	return slices.ContainsFunc(find[*ast.ReturnStmt](after(at)), func(r *ast.ReturnStmt) bool {
		return slices.ContainsFunc(r.Results, func(e ast.Expr) bool { return isError(c.info.TypeOf(e)) && c.holdsResult(e, call) })
	})
}

// holdsResult reports whether e is a variable that may have its value from the call.
func (c *checker) holdsResult(e ast.Expr, call *ast.CallExpr) bool {
	return slices.Contains(c.values(e), ast.Expr(call))
}

// meansMiss reports whether a condition holds for a miss, or else for a hit. ok is false if it says nothing of the call.
func (c *checker) meansMiss(test ast.Expr, call *ast.CallExpr) (missed, ok bool) {
	switch e := c.only(test).(type) {
	case *ast.UnaryExpr:
		missed, ok = c.meansMiss(e.X, call)
		return !missed, ok && e.Op == token.NOT
	case *ast.BinaryExpr:
		if e.Op == token.LAND || e.Op == token.LOR {
			if missed, ok = c.meansMiss(e.X, call); ok {
				return missed, true
			}
			return c.meansMiss(e.Y, call)
		}
		return isError(c.info.TypeOf(e.X)) == (e.Op == token.NEQ), c.info.Types[e.Y].IsNil() && c.holdsResult(e.X, call)
	case *ast.CallExpr:
		if results := c.results(e); len(results) == 1 && c.comparesToNil(results[0]) {
			return c.meansMiss(results[0], call)
		}
		// This is a test such as IsNotFound(err).
		return true, slices.ContainsFunc(find[*ast.Ident](e), func(id *ast.Ident) bool { return isError(c.info.TypeOf(id)) && c.holdsResult(id, call) })
	}
	return false, false
}

// makesDo reports whether a branch creates a resource or supplies a value, where another would give up.
func (c *checker) makesDo(branch ast.Stmt) bool {
	returns := find[*ast.ReturnStmt](branch)
	if slices.ContainsFunc(returns, c.returnsDefault) ||
		slices.ContainsFunc(find[*ast.CallExpr](branch), func(call *ast.CallExpr) bool {
			return c.makesResource(call) || c.calls(call, pulumiPath, "Export")
		}) {
		return true
	}
	block, ok := branch.(*ast.BlockStmt)
	return c.assignsOutside(branch) && (!ok || !c.givesUp(block))
}

// givesUp reports whether a block ends by returning an error, or by ending the program.
func (c *checker) givesUp(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	switch last := block.List[len(block.List)-1].(type) {
	case *ast.ReturnStmt:
		return len(last.Results) == 0 || isError(c.info.TypeOf(last.Results[len(last.Results)-1]))
	case *ast.ExprStmt:
		call, ok := last.X.(*ast.CallExpr)
		return ok && (nameOf(call) == "panic" || strings.Contains(nameOf(call), ".Fatal") || c.calls(call, "os", "Exit"))
	}
	return false
}

// assignsOutside reports whether a branch gives a value, other than an error, to something that outlives the branch.
func (c *checker) assignsOutside(branch ast.Stmt) bool {
	return slices.ContainsFunc(find[*ast.AssignStmt](branch), func(a *ast.AssignStmt) bool {
		return slices.ContainsFunc(a.Lhs, func(target ast.Expr) bool {
			t, v := c.info.TypeOf(target), c.variable(target)
			if list, ok := t.(*types.Slice); ok {
				t = list.Elem()
			}
			return types.ExprString(target) != "_" && t != nil && !isError(t) && (v == nil || !declaredIn(v, branch))
		})
	})
}

// returnsDefault is true of a return with no error, and with a value that is not a zero.
func (c *checker) returnsDefault(r *ast.ReturnStmt) bool {
	if len(r.Results) == 0 || c.isZero(r.Results[0]) {
		return false
	}
	last := c.info.Types[r.Results[len(r.Results)-1]]
	_, tuple := last.Type.(*types.Tuple)
	return !tuple && !types.AssignableTo(last.Type, errorType()) || len(r.Results) > 1 && last.IsNil()
}

func (c *checker) isZero(e ast.Expr) bool {
	if lit, ok := ast.Unparen(e).(*ast.CompositeLit); ok {
		return len(lit.Elts) == 0
	}
	t := c.info.Types[e]
	if t.Value != nil && t.Value.Kind() != constant.Bool {
		return slices.Contains([]string{`""`, "0"}, t.Value.ExactString())
	}
	return t.IsNil()
}
