package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// outline is a callback that makes one call, and returns a part of the result.
type outline struct {
	// result and err are the call's variables. Either is nil if there is none.
	result, err *types.Var
	// failure is the error that is returned if the call fails, or nil.
	failure ast.Expr
	// pick is what is returned otherwise. It is nil if that is the call itself.
	pick ast.Expr
	// steps are the variables through which pick comes from the result. Each holds an output.
	steps []*types.Var
}

// outline is false if the callback does anything but name values, make the call, return its error, and return a value.
func (c *callback) outline(call *ast.CallExpr) (o outline, ok bool) {
	rest := c.lit.Body.List
	for ; len(rest) > 0 && !within(call, rest[0]); rest = rest[1:] {
		if !c.onlyNames(rest[0]) {
			return o, false
		}
	}
	if len(rest) == 1 {
		r, ok := rest[0].(*ast.ReturnStmt)
		return o, ok && len(r.Results) == 1 && r.Results[0] == call
	}
	if len(rest) == 0 {
		return o, false
	}
	a, assigns := rest[0].(*ast.AssignStmt)
	last, returns := rest[len(rest)-1].(*ast.ReturnStmt)
	if !assigns || !returns || a.Tok != token.DEFINE || len(a.Lhs) != 2 || a.Rhs[0] != call || len(last.Results) != c.lit.Type.Results.NumFields() {
		return o, false
	}
	o.result, o.err, o.pick = c.named(a.Lhs[0]), c.named(a.Lhs[1]), last.Results[0]
	for i, s := range rest[1 : len(rest)-1] {
		if step := c.stepOf(s); step != nil {
			o.steps = append(o.steps, step)
		} else if o.failure, ok = c.failureOf(s, o.err); !ok || i > 0 {
			return o, false
		}
	}
	return o, o.result != nil && (len(last.Results) == 1 || c.isNil(last.Results[1]) || o.err != nil && c.variable(last.Results[1]) == o.err)
}

// onlyNames reports whether a statement does nothing but give names to values.
func (c *callback) onlyNames(s ast.Stmt) bool {
	a, ok := s.(*ast.AssignStmt)
	return ok && a.Tok == token.DEFINE && len(a.Lhs) == len(a.Rhs) && !slices.ContainsFunc(a.Rhs, func(e ast.Expr) bool { return !c.isRepeatable(e) })
}

// stepOf returns the variable of a statement that only gives an output a name, or nil.
func (c *callback) stepOf(s ast.Stmt) *types.Var {
	a, ok := s.(*ast.AssignStmt)
	if !ok || a.Tok != token.DEFINE || len(a.Lhs) != 1 || !isOutput(c.info.TypeOf(a.Rhs[0])) || len(c.index().uses[c.variable(a.Lhs[0])]) != 1 {
		return nil
	}
	return c.variable(a.Lhs[0])
}

// parts returns the expressions that the pick is made of, with the pick itself last.
func (c *callback) parts(o outline) (parts []ast.Expr) {
	for _, step := range o.steps {
		parts = append(parts, written(c.index().defs[step]))
	}
	if o.pick != nil {
		parts = append(parts, o.pick)
	}
	return parts
}

// named returns the variable that an assignment gives a value, or nil for the blank one.
func (c *callback) named(target ast.Expr) *types.Var {
	if types.ExprString(target) == "_" {
		return nil
	}
	return c.variable(target)
}

// failureOf is true of an "if err != nil" that only returns or panics. It gives the error that is returned there, or nil.
func (c *callback) failureOf(s ast.Stmt, err *types.Var) (ast.Expr, bool) {
	test, ok := s.(*ast.IfStmt)
	if !ok || err == nil || test.Init != nil || test.Else != nil || len(test.Body.List) != 1 || types.ExprString(test.Cond) != err.Name()+" != nil" {
		return nil, false
	}
	r, ok := test.Body.List[0].(*ast.ReturnStmt)
	if !ok || len(r.Results) != 2 || c.isNil(r.Results[1]) {
		return nil, ok || c.givesUp(test.Body)
	}
	return r.Results[1], true
}

// replaceApply puts an output in the place of the apply, and of an assertion on it, if it can have the type that is expected there.
func (c *callback) replaceApply(l lifted) bool {
	result := signatureOf(c.info.TypeOf(c.lit)).Results().At(0).Type()
	pulumi, _ := c.imported(pulumiPath, c.apply.Node().Pos())
	// The output must be of the type that ApplyT gives. An AnyOutput can be made of any.
	exact := types.Identical(result, l.t) || isPulumi(l.t, outputNameOf(result))
	typed := l
	if !exact && outputNameOf(result) == "AnyOutput" {
		typed, exact = lifted{pulumi + "Any(" + l.text + ")", c.sdkType("AnyOutput")}, true
	}
	replaced, text := c.apply.Node(), pulumi+"Output("+typed.text+")"
	assertion, asserted := c.apply.Parent().Node().(*ast.TypeAssertExpr)
	switch kind := c.apply.ParentEdgeKind(); {
	case kind == edge.ExprStmt_X:
		return false
	case asserted && types.Identical(c.info.TypeOf(assertion), typed.t):
		replaced, text = assertion, typed.text
	case asserted && exact && assertion.Type != nil && types.AssignableTo(typed.t, c.info.TypeOf(assertion)):
		replaced, text = assertion, c.text(assertion.Type)+"("+typed.text+")"
	case !asserted && c.isOpaque(c.apply, map[inspector.Cursor]bool{}) && !c.isReassigned(c.apply):
		text = l.text
	case !exact:
		return false
	}
	c.edits = append(c.edits, edit{replaced.Pos(), replaced.End(), text})
	return true
}

// isReassigned reports whether at is the value of a variable that is given another one too, which may be of another type.
func (c *callback) isReassigned(at inspector.Cursor) bool {
	a, ok := at.Parent().Node().(*ast.AssignStmt)
	return ok && a.Tok == token.DEFINE && len(c.index().writes[c.variable(a.Lhs[at.ParentEdgeIndex()])]) > 1
}
