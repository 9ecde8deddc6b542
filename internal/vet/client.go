package vet

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// checkClient reports a Kubernetes client's Get or List that a Pulumi program repeats, or keeps out of its previews.
// The call may be that of a function which makes the request in another package.
func (c *checker) checkClient(at inspector.Cursor) {
	call := at.Node().(*ast.CallExpr)
	use := c.clientUse(call)
	if use.Reads == "" || use.Writes || !c.isInProgram(call) {
		return
	}
	subject := "this client-go " + use.Reads
	if !c.isClient(call) {
		subject = "the client-go " + use.Reads + " in " + nameOf(call)
	}
	replacement := "read.Get with kube.Ready or kube.Until, or read.Gone for a deletion"
	if use.Reads == "List" {
		replacement = "kube.List with kube.Ready, kube.Until or kube.AtLeast"
	}
	// What changes the cluster has to be kept out of previews, and no read can stand for it.
	isGuardedRead := func(place inspector.Cursor) bool {
		return c.guarded(place) && !c.writes(functionAround(place), map[ast.Node]bool{})
	}
	switch {
	case use.Polls || len(c.pollers(at)) > 0:
		c.report(call, "poll", "%s is in a retry loop, which runs before the object is made or else is left out of previews, "+
			"and does not go through the stack's provider: use %s", subject, replacement)
	case slices.ContainsFunc(c.callers(at), isGuardedRead):
		c.report(call, "dryrun", "%s depends on ctx.DryRun(), so a preview and its up differ: "+
			"drop the guard and use %s, and give that pulumi.DependsOn of what makes the object", subject, replacement)
	}
}

// pollers returns the loops that repeat a client's request and change nothing. One that does is retrying a conflict.
func (c *checker) pollers(at inspector.Cursor) []ast.Node {
	call := at.Node().(*ast.CallExpr)
	return slices.DeleteFunc(c.retriers(at, append([]ast.Expr{call.Fun}, call.Args...)), func(loop ast.Node) bool {
		return c.writes(loop, map[ast.Node]bool{})
	})
}

// clientUse says what a call does with a Kubernetes client.
func (c *checker) clientUse(call *ast.CallExpr) summary {
	if !c.isClient(call) {
		return c.summaryOf(call)
	}
	name := c.callee(call).Name()
	if name == "Get" || name == "List" {
		return summary{Reads: name}
	}
	isVerb := func(verb string) bool { return strings.HasPrefix(name, verb) }
	return summary{Writes: slices.ContainsFunc([]string{"Create", "Update", "Patch", "Apply", "Delete", "Evict"}, isVerb)}
}

func (c *checker) isClient(call *ast.CallExpr) bool {
	path := pathOf(c.callee(call))
	return strings.HasPrefix(path, "k8s.io/client-go/kubernetes/") || path == "k8s.io/client-go/dynamic" ||
		path == "sigs.k8s.io/controller-runtime/pkg/client"
}

// writes reports whether anything under root, or a function that it calls, has a Kubernetes client change something.
func (c *checker) writes(root ast.Node, seen map[ast.Node]bool) bool {
	if seen[root] {
		return false
	}
	seen[root] = true
	for n := range ast.Preorder(root) {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			continue
		}
		if fn, isOwn := c.function(call.Fun); c.clientUse(call).Writes || isOwn && c.writes(fn.Node(), seen) {
			return true
		}
	}
	return false
}

// functionAround returns the innermost function that holds at, or at itself if there is none.
func functionAround(at inspector.Cursor) ast.Node {
	for fn := range at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		return fn.Node()
	}
	return at.Node()
}

// isInProgram is false in a test, and in a package that knows nothing of Pulumi, such as an operator in the same module.
func (c *checker) isInProgram(n ast.Node) bool {
	return c.sdk() != nil && !strings.HasSuffix(c.Fset.File(n.Pos()).Name(), "_test.go")
}
