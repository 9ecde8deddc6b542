package vet

import (
	"fmt"
	"go/ast"
	"go/constant"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// checkPolling reports a Kubernetes client's Get or List that a Pulumi program repeats with pauses.
func (c *checker) checkPolling(at inspector.Cursor) {
	call := at.Node().(*ast.CallExpr)
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || method.Sel.Name != "Get" && method.Sel.Name != "List" || !c.isClient(call) || !c.isInProgram(call) {
		return
	}
	polls := func(place inspector.Cursor) bool {
		if place != at {
			place = place.Parent()
		}
		repeated, ok := place.Node().(*ast.CallExpr)
		return ok && c.isPolled(place, append([]ast.Expr{repeated.Fun}, repeated.Args...))
	}
	if !slices.ContainsFunc(c.callers(at), polls) {
		return
	}
	replacement := "read.Get with kube.Ready or kube.Until, or read.Gone for a deletion"
	if method.Sel.Name == "List" {
		replacement = "kube.List with kube.Ready, kube.Until or kube.AtLeast"
	}
	c.report(call, "poll", "this client-go %s is in a loop that sleeps, which also runs in previews, before the object is made, "+
		"and not through the stack's provider: use %s", method.Sel.Name, replacement)
}

func (c *checker) isClient(call *ast.CallExpr) bool {
	path := pathOf(c.callee(call))
	return strings.HasPrefix(path, "k8s.io/client-go/kubernetes/") || path == "k8s.io/client-go/dynamic" ||
		path == "sigs.k8s.io/controller-runtime/pkg/client"
}

// isInProgram is false in a test, and in a package that knows nothing of Pulumi, such as an operator in the same module.
func (c *checker) isInProgram(n ast.Node) bool {
	return c.sdk() != nil && !strings.HasSuffix(c.Fset.File(n.Pos()).Name(), "_test.go")
}

// isPolled reports whether a call is repeated for the same subject, with a pause between the tries.
func (c *checker) isPolled(at inspector.Cursor, subject []ast.Expr) bool {
	for around := range at.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.CallExpr)(nil)) {
		if call, ok := around.Node().(*ast.CallExpr); ok {
			if pathOf(c.callee(call)) == "k8s.io/apimachinery/pkg/util/wait" {
				return true
			}
			continue
		}
		if c.variesIn(around.Node(), subject) {
			return false
		}
		if slices.ContainsFunc(find[ast.Node](around.Node()), c.sleeps) {
			return true
		}
	}
	return false
}

var (
	// kubectlWait matches one command of a script. Flags may come before the verb.
	kubectlWait = regexp.MustCompile(`\bkubectl(?:\s+-\S+(?:\s+[^-\s]\S*)??)*\s+(wait|rollout\s+status)\b(?:\\\n|[^\n;&|])*`)
	waitsFor    = regexp.MustCompile(`--for[= ]\s*(\S+)`)
	waitsOnMany = regexp.MustCompile(`\s(-l|--selector|--all)\b`)
	unquote     = strings.NewReplacer(`'`, "")
)

// checkCommand reports a command that runs kubectl wait or kubectl rollout status.
func (c *checker) checkCommand(call *ast.CallExpr) {
	callee := c.callee(call)
	isCommand := c.calls(call, "os/exec", "Command", "CommandContext") ||
		callee != nil && (callee.Name() == "NewCommand" && c.isConstructor(call) || strings.HasPrefix(callee.Name(), "Run") && c.isLookup(call))
	if !isCommand || !c.isInProgram(call) {
		return
	}
	if match := kubectlWait.FindStringSubmatch(strings.Join(c.words(call.Args), " ")); match != nil {
		c.report(call, "poll", "%s runs kubectl %s, which needs kubectl and a kubeconfig of its own, and gives no value: use %s",
			nameOf(call), match[1], replacementOf(match[0]))
	}
}

// words returns the constant strings in a command's arguments. It leaves out what runs at deletion, when no read does.
func (c *checker) words(args []ast.Expr) (words []string) {
	var skipped []ast.Node
	collect := func(n ast.Node) bool {
		if pair, ok := n.(*ast.KeyValueExpr); ok {
			if key, ok := pair.Key.(*ast.Ident); ok && key.Name == "Delete" {
				skipped = append(skipped, pair)
			}
		}
		e, ok := n.(ast.Expr)
		if !ok || slices.ContainsFunc(skipped, func(outer ast.Node) bool { return within(n, outer) }) {
			return false
		}
		if value := c.info.Types[e].Value; value != nil && value.Kind() == constant.String {
			words = append(words, constant.StringVal(value))
			skipped = append(skipped, e)
		}
		return false
	}
	for _, arg := range args {
		c.mentions(arg, collect)
	}
	return words
}

// replacementOf names the call that does what a kubectl command does.
func replacementOf(command string) string {
	function := "read.Get"
	if waitsOnMany.MatchString(command) {
		function = "kube.List"
	}
	match := waitsFor.FindStringSubmatch(command)
	if match == nil {
		return function + " with kube.Ready"
	}
	switch condition := strings.Trim(unquote.Replace(match[1]), `"`); condition {
	case "delete":
		return "read.Gone"
	case "create":
		return function + " with read.Wait"
	default:
		return fmt.Sprintf("%s with kube.Until(%q)", function, condition)
	}
}
