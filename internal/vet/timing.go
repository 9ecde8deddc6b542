package vet

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// checkTiming reports a getter or a lookup whose time the program picks by hand, and returns whether it did.
func (c *checker) checkTiming(at inspector.Cursor, getter bool) bool {
	call := at.Node().(*ast.CallExpr)
	subject, replacement := call.Args[1:], "read.Lookup"
	if getter {
		subject, replacement = call.Args[2:3], "read.Get"
	}
	places := c.callers(at)
	retried := c.retriers(at, subject) != nil
	switch {
	case retried && getter:
		c.report(call, "wait", "%s is in a retry loop, but returns before it reads, so the loop never sees a miss and the run fails: "+
			"use read.Get with read.Wait", nameOf(call))
	case retried:
		c.report(call, "wait", "%s is in a retry loop, which also runs in previews, before the object is made, and so holds them up or fails them: "+
			"use read.Lookup with read.Wait", nameOf(call))
	case slices.ContainsFunc(places, c.follows) || getter && c.mentions(call.Args[2], c.sleeps):
		c.report(call, "wait", "%s comes after a sleep, which slows every run and is too short for some: use %s with read.Wait", nameOf(call), replacement)
	case slices.ContainsFunc(places, c.guarded):
		c.report(call, "dryrun", "%s depends on ctx.DryRun(), so a preview and its up differ, and what is left out shows as deleted: "+
			"drop the guard and %s", nameOf(call), c.inPlaceOfGuard(at, subject, replacement))
	default:
		return false
	}
	return true
}

// inPlaceOfGuard says how to use the replacement of a guarded call. That defers only behind an upstream, which a constant does not bring.
func (c *checker) inPlaceOfGuard(at inspector.Cursor, subject []ast.Expr, replacement string) string {
	call := at.Node().(*ast.CallExpr)
	draws := func(args []ast.Expr, is func(ast.Node) bool) bool {
		return slices.ContainsFunc(args, func(arg ast.Expr) bool { return c.drawsOn(arg, is, map[ast.Node]bool{}) })
	}
	holdsOutput := func(n ast.Node) bool {
		e, ok := n.(ast.Expr)
		return ok && !c.info.Types[e].IsType() && isOutput(c.info.TypeOf(e))
	}
	isDependsOn := func(n ast.Node) bool { return c.calls(n, pulumiPath, "DependsOn", "DependsOnInputs") }
	switch {
	case slices.ContainsFunc(c.appliesAround(at, call.Args[0], map[route]bool{}), func(l link) bool { return c.namesInput(subject, l.apply) }):
		return "the callback, and give its input to " + replacement + ", which defers by itself"
	case draws(subject, holdsOutput), draws(call.Args, isDependsOn), c.dependsOnSomething(call):
		return "use " + replacement + ", which defers by itself"
	}
	return "use " + replacement + " with pulumi.DependsOn of what makes the object, or the first preview will fail"
}

func (c *checker) guarded(at inspector.Cursor) bool {
	for test := range c.conditions(at) {
		if c.mentions(test, func(n ast.Node) bool { return c.calls(n, pulumiPath, "DryRun") }) {
			return true
		}
	}
	return false
}

func (c *checker) sleeps(n ast.Node) bool {
	if receive, ok := n.(*ast.UnaryExpr); ok && receive.Op == token.ARROW {
		return c.calls(receive.X, "time", "After") || c.isTicks(receive.X)
	}
	if loop, ok := n.(*ast.RangeStmt); ok {
		return c.isTicks(loop.X)
	}
	return c.calls(n, "time", "Sleep")
}

// isTicks is true of the channel of a ticker.
func (c *checker) isTicks(e ast.Expr) bool {
	if field, ok := e.(*ast.SelectorExpr); ok {
		owner := typeName(c.info.TypeOf(field.X))
		return pathOf(owner) == "time" && owner.Name() == "Ticker"
	}
	return c.calls(c.only(e), "time", "Tick")
}

// follows reports whether at comes after a sleep. One in a loop or a select is that loop's own.
func (c *checker) follows(at inspector.Cursor) bool {
	for s := range before(at) {
		switch s.(type) {
		case *ast.ExprStmt, *ast.IfStmt, *ast.BlockStmt:
			if slices.ContainsFunc(find[ast.Node](s), c.sleeps) {
				return true
			}
		}
	}
	return false
}

// retriers returns the loops that repeat a call for the same subject, directly or through the package's functions.
func (c *checker) retriers(at inspector.Cursor, subject []ast.Expr) (loops []ast.Node) {
	for _, place := range c.callers(at) {
		switch {
		case place == at:
		case place.ParentEdgeKind() == edge.CallExpr_Fun:
			place = place.Parent()
			call := place.Node().(*ast.CallExpr)
			subject = append([]ast.Expr{call.Fun}, call.Args...)
		case c.isRetrier(place.Parent().Node().(*ast.CallExpr)):
			loops = append(loops, place.Parent().Node())
			continue
		default:
			continue
		}
		if loop := c.retrier(place, subject); loop != nil {
			loops = append(loops, loop)
		}
	}
	return loops
}

// retrier returns what repeats a call for the same subject, with a pause or until it succeeds. It is nil if nothing around the call does.
func (c *checker) retrier(at inspector.Cursor, subject []ast.Expr) ast.Node {
	for around := range at.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.FuncLit)(nil)) {
		loop := around.Node()
		if _, isFunc := loop.(*ast.FuncLit); isFunc {
			if call, ok := callerOf(around); ok && c.isRetrier(call.Node().(*ast.CallExpr)) {
				return call.Node()
			}
			continue
		}
		if c.variesIn(loop, subject) {
			return nil
		}
		if slices.ContainsFunc(find[ast.Node](loop), c.sleeps) || c.endsOnResult(loop, at) {
			return loop
		}
	}
	return nil
}

// isRetrier goes by the usual names of the packages that call a function until it succeeds.
func (c *checker) isRetrier(call *ast.CallExpr) bool {
	callee := c.callee(call)
	return pathOf(callee) != "" && slices.Contains([]string{"retry", "backoff", "wait"}, callee.Pkg().Name())
}

// variesIn reports whether a loop asks of another subject in each round.
func (c *checker) variesIn(loop ast.Node, subject []ast.Expr) bool {
	return slices.ContainsFunc(subject, func(e ast.Expr) bool { return c.mentions(e, func(n ast.Node) bool { return c.changesIn(loop, n) }) })
}

// changesIn reports whether n is a variable that a loop gives a new value from one round to the next.
func (c *checker) changesIn(loop, n ast.Node) bool {
	id, ok := n.(*ast.Ident)
	if !ok || c.variable(id) == nil {
		return false
	}
	// A list is paged through by setting a field of its options.
	setsField := slices.ContainsFunc(c.index().uses[c.variable(id)], func(use inspector.Cursor) bool {
		return within(use.Node(), loop) && use.ParentEdgeKind() == edge.SelectorExpr_X && use.Parent().ParentEdgeKind() == edge.AssignStmt_Lhs
	})
	return setsField || slices.ContainsFunc(c.index().writes[c.variable(id)], func(write inspector.Cursor) bool {
		return within(write.Node(), loop) && (isRanged(write) || write != c.index().defs[c.variable(id)])
	})
}

// endsOnResult reports whether what the call at gives decides if the loop goes on, other than by a plain return of its error.
func (c *checker) endsOnResult(loop ast.Node, at inspector.Cursor) bool {
	assignment, ok := at.Parent().Node().(*ast.AssignStmt)
	if !ok {
		return false
	}
	usesResult := func(test ast.Expr) bool {
		return test != nil && slices.ContainsFunc(find[*ast.Ident](test), func(id *ast.Ident) bool {
			return c.variable(id) != nil && slices.ContainsFunc(assignment.Lhs, func(e ast.Expr) bool { return c.variable(e) == c.variable(id) })
		})
	}
	if plain, ok := loop.(*ast.ForStmt); ok && usesResult(plain.Cond) {
		return true
	}
	return slices.ContainsFunc(find[*ast.IfStmt](loop), func(test *ast.IfStmt) bool {
		succeeded := slices.ContainsFunc(find[*ast.BinaryExpr](test.Cond), func(e *ast.BinaryExpr) bool {
			return e.Op == token.EQL && isError(c.info.TypeOf(e.X))
		})
		return usesResult(test.Cond) && (len(find[*ast.BranchStmt](test)) > 0 || succeeded && c.leaves(test.Body))
	})
}
