package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// unsafeRead is a getter that should be read.Get.
type unsafeRead struct {
	at   inspector.Cursor
	call *ast.CallExpr
	// applies are the calls whose callbacks lead to the getter.
	applies []link
	// escaped is true if the ID is a plain value that a callback assigns.
	escaped bool
	// vanishes is true if some previews skip its callback, so that only a read outside of that is a cure.
	vanishes bool
	// timeouts are those that read.Wait replaces.
	timeouts timeouts
	// fault says what is wrong, after the getter's name.
	fault string
}

// link is the way from a callback to a getter.
type link struct {
	// apply is the call that takes the callback.
	apply inspector.Cursor
	// ctx is what, in the callback, becomes the getter's context. It is nil if that comes by another way.
	ctx ast.Expr
}

// checkRead notes a getter that should be read.Get. It returns whether that rewrite deals with the getter's Timeouts.
func (c *checker) checkRead(at inspector.Cursor) bool {
	call := at.Node().(*ast.CallExpr)
	r := &unsafeRead{at: at, call: call, timeouts: c.timeoutsOf(call)}
	r.applies = slices.DeleteFunc(c.appliesAround(at, call.Args[0], map[route]bool{}), func(l link) bool {
		return c.isFromOtherStacks(c.inputsOf(l.apply)...)
	})
	id := call.Args[2]
	isDerived := c.mayBeOutput(id, map[ast.Node]bool{}) && !c.isFromOtherStacks(id)
	switch {
	case c.waitsFor(r.applies, c.isReleaseStatus):
		r.vanishes = true
		r.fault = "is inside a callback on a release's Status, so it has no edge to the release, and vanishes from the previews of an update to it"
	case c.waitsFor(r.applies, c.isResourceID):
		r.vanishes = true
		r.fault = "is inside a callback on an ID(), so it has no edge to that resource, and vanishes from the previews that replace it"
	case len(r.applies) > 0:
		r.fault = "is inside a callback, and has no edge to what that waits for, so a preview can read before the object is made, and fail"
	case isDerived && c.mentions(id, c.isReleaseStatus):
		r.fault = "forgets where its ID comes from, so it has no edge to the release"
	case isDerived:
		r.fault = "forgets where its ID comes from, so a preview can read before the object is made, and fail"
	case c.mentions(id, c.isSetInCallback):
		r.escaped = true
		r.fault = "has an ID that a callback assigns, so it can run before that, or before the object is made"
	case c.dependsOnSomething(call):
		r.fault = "does not defer behind an update of its DependsOn, so a preview can read an old value, or fail before the object is made"
	case r.timeouts.wait == 0:
		return false
	}
	c.reads = append(c.reads, r)
	return r.timeouts.wait > 0
}

// message ends in the remedy. It names read.After unless the fix does without.
func (r *unsafeRead) message(after bool) string {
	remedy := "use read.Get"
	if r.timeouts.wait > 0 {
		remedy += " with read.Wait in place of pulumi.Timeouts"
	}
	switch {
	case r.fault == "":
		return timeoutsMessage(r.call)
	case r.escaped:
		remedy = "give the output to read.Get"
	case r.vanishes:
		remedy += " outside the callback"
	case after && len(r.applies) > 0:
		remedy += " inside read.After"
	}
	return nameOf(r.call) + " " + r.fault + ": " + remedy
}

// route is a function, and the parameter by which the context passes through it, or -1.
type route struct {
	fn    inspector.Cursor
	param int
}

// appliesAround follows the functions around at, and their callers, to the applies that run them.
func (c *checker) appliesAround(at inspector.Cursor, ctx ast.Expr, seen map[route]bool) (links []link) {
	for fn := range at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		if call, ok := c.applyOf(fn); ok {
			links = append(links, link{call, ctx})
			if after := call.Node().(*ast.CallExpr); c.calls(after, readPath, "After") {
				ctx = after.Args[0]
			}
			continue
		}
		way := route{fn, c.parameter(fn, ctx)}
		if seen[way] {
			continue
		}
		seen[way] = true
		refs, _ := c.references(fn)
		for _, ref := range refs {
			if call, ok := c.applyOf(ref); ok {
				links = append(links, link{apply: call})
			} else if ref.ParentEdgeKind() == edge.CallExpr_Fun {
				// What a closure captures is the same on both sides of a call in the callback that holds it.
				passed := argument(ref, way.param)
				if way.param < 0 && c.innermostApply(ref) == c.innermostApply(fn) {
					passed = ctx
				}
				links = append(links, c.appliesAround(ref, passed, seen)...)
			}
		}
	}
	return links
}

// applyOf returns the apply, or the read.After, whose callback is at.
func (c *checker) applyOf(at inspector.Cursor) (inspector.Cursor, bool) {
	caller, ok := callerOf(at)
	if !ok {
		return caller, false
	}
	call := caller.Node().(*ast.CallExpr)
	return caller, c.isApply(call) || c.calls(call, readPath, "After")
}

// innermostApply returns the callback that holds at, or nil.
func (c *checker) innermostApply(at inspector.Cursor) ast.Node {
	for fn := range at.Enclosing((*ast.FuncLit)(nil)) {
		if _, ok := c.applyOf(fn); ok {
			return fn.Node()
		}
	}
	return nil
}

func (c *checker) isSetInCallback(n ast.Node) bool {
	id, ok := n.(*ast.Ident)
	if !ok || c.variable(id) == nil {
		return false
	}
	return slices.ContainsFunc(c.index().writes[c.variable(id)], func(write inspector.Cursor) bool {
		callback := c.innermostApply(write)
		return callback != nil && !declaredIn(c.variable(id), callback)
	})
}

// mayBeOutput is true of an output, and of an input unless all that it can hold is known to be plain.
func (c *checker) mayBeOutput(e ast.Expr, seen map[ast.Node]bool) bool {
	if e == nil {
		return true
	}
	t := c.info.TypeOf(e)
	if _, tuple := t.(*types.Tuple); !tuple && (isOutput(t) || !types.IsInterface(t)) {
		return isOutput(t)
	}
	if seen[e] {
		return false
	}
	seen[e] = true
	sources, all := c.sources(e)
	return !all || slices.ContainsFunc(sources, func(source ast.Expr) bool { return c.mayBeOutput(source, seen) })
}

// sources returns what e may have its value from, and whether that is all.
func (c *checker) sources(e ast.Expr) (sources []ast.Expr, all bool) {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if c.info.Types[call.Fun].IsType() {
			return call.Args, true
		}
		sources = c.results(call)
		return sources, sources != nil
	}
	v := c.variable(e)
	def, ok := c.index().defs[v]
	if !ok || v.Exported() {
		return nil, false
	}
	for _, write := range c.index().writes[v] {
		if isRanged(write) {
			return nil, false
		}
		if value := written(write); value != nil {
			sources = append(sources, value)
		}
	}
	for fn := range def.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		if i := c.parameter(fn, e); i >= 0 {
			refs, all := c.references(fn)
			for _, ref := range refs {
				sources = append(sources, argument(ref, i))
			}
			return sources, all && refs != nil
		}
	}
	return sources, sources != nil
}
