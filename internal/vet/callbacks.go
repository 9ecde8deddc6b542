package vet

import (
	"go/ast"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// This file reports what must not stand in a callback, and is no stock getter.

// checkKeep reports a read.Keep inside a callback, other than that of read.After.
func (c *checker) checkKeep(at inspector.Cursor) {
	call := at.Node().(*ast.CallExpr)
	links := c.appliesAround(at, call.Args[0], map[route]bool{})
	if slices.ContainsFunc(links, func(l link) bool { return !c.calls(l.apply.Node(), readPath, "After") }) {
		c.report(call, "keep", "%s is inside a plain callback, so a run that skips the callback would delete the kept value: "+
			"give it an output as its ID, or use read.After", nameOf(call))
	}
}

// checkOnStatus reports one of our reads, or a resource that uses a read, inside a callback on a release's Status.
// A preview of any update to the release skips that callback, even if it is a read.After.
func (c *checker) checkOnStatus(at inspector.Cursor, isRead bool) {
	call := at.Node().(*ast.CallExpr)
	if len(call.Args) == 0 || !isRead && !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return c.mentions(arg, c.holdsRead) }) {
		return
	}
	if !c.waitsFor(c.appliesAround(at, call.Args[0], map[route]bool{}), c.isReleaseStatus) {
		return
	}
	remedy := "declare it outside the callback, with outputs as its arguments"
	if isRead {
		remedy = "read outside the callback, with an output as the ID"
	}
	c.report(call, "status", "%s is inside a callback on a release's Status, so the previews of an update to the release show it as deleted: %s", nameOf(call), remedy)
}

// holdsRead is true of a variable that holds the result of a getter, or of read.Get.
func (c *checker) holdsRead(n ast.Node) bool {
	id, ok := n.(*ast.Ident)
	if !ok || c.variable(id) == nil || !isResource(c.info.TypeOf(id)) {
		return false
	}
	call, ok := c.only(id).(*ast.CallExpr)
	return ok && (c.isGetter(call) || c.calls(call, readPath, "Get"))
}

// waitsFor reports whether is holds of something that the input of one of the applies derives from.
func (c *checker) waitsFor(applies []link, is func(ast.Node) bool) bool {
	return slices.ContainsFunc(applies, func(l link) bool {
		return slices.ContainsFunc(c.inputsOf(l.apply), func(input ast.Expr) bool { return c.mentions(input, is) })
	})
}
