package vet

import (
	"go/ast"
	"go/token"
	"iter"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// before yields the statements that come before at, in each block around it.
func before(at inspector.Cursor) iter.Seq[ast.Stmt] {
	return func(yield func(ast.Stmt) bool) {
		for around := range at.Enclosing() {
			if kind := around.ParentEdgeKind(); kind != edge.BlockStmt_List && kind != edge.CaseClause_Body && kind != edge.CommClause_Body {
				continue
			}
			for prior, ok := around.PrevSibling(); ok; prior, ok = prior.PrevSibling() {
				if s, isStatement := prior.Node().(ast.Stmt); isStatement && !yield(s) {
					return
				}
			}
		}
	}
}

// conditions yields what has been tested on the way to at, and how it came out.
func (f *flow) conditions(at inspector.Cursor) iter.Seq2[ast.Expr, bool] {
	return func(yield func(ast.Expr, bool) bool) {
		for around := range at.Enclosing() {
			switch around.ParentEdgeKind() {
			case edge.IfStmt_Body, edge.IfStmt_Else:
				if !yield(around.Parent().Node().(*ast.IfStmt).Cond, around.ParentEdgeKind() == edge.IfStmt_Body) {
					return
				}
			case edge.CaseClause_Body:
				if !cases(around.Parent(), yield) {
					return
				}
			}
		}
		for s := range before(at) {
			for test, ok := s.(*ast.IfStmt); ok; test, ok = test.Else.(*ast.IfStmt) {
				otherwise, _ := test.Else.(*ast.BlockStmt)
				if f.leaves(test.Body) && !yield(test.Cond, false) || f.leaves(otherwise) && !yield(test.Cond, true) {
					return
				}
			}
		}
	}
}

// cases yields the tests of a switch that lead to one of its clauses.
func cases(clause inspector.Cursor, yield func(ast.Expr, bool) bool) bool {
	s, ok := clause.Parent().Parent().Node().(*ast.SwitchStmt)
	if !ok {
		return true
	}
	own := clause.Node().(*ast.CaseClause)
	for _, other := range s.Body.List {
		for _, test := range other.(*ast.CaseClause).List {
			if s.Tag != nil {
				test = &ast.BinaryExpr{X: s.Tag, Op: token.EQL, Y: test}
			}
			if (own.List == nil || other.Pos() <= own.Pos()) && !yield(test, other == own) {
				return false
			}
		}
	}
	return true
}

// leaves reports whether a block skips what follows it, and not by failing.
func (f *flow) leaves(block *ast.BlockStmt) bool {
	if block == nil || len(block.List) == 0 {
		return false
	}
	switch last := block.List[len(block.List)-1].(type) {
	case *ast.BranchStmt:
		return true
	case *ast.ReturnStmt:
		if len(last.Results) == 0 {
			return true
		}
		result := last.Results[len(last.Results)-1]
		return !f.calls(result, "fmt", "Errorf") && !f.calls(result, "errors", "New")
	}
	return false
}
