package vet

import (
	"fmt"
	"go/ast"
	"go/constant"
	"regexp"
	"slices"
	"strings"
)

var (
	// kubectlWait matches one command of a script. Flags may come before the verb.
	kubectlWait = regexp.MustCompile(`\bkubectl(?:\s+-\S+(?:\s+[^-\s]\S*)??)*\s+(wait|rollout\s+status)\b(?:\\\n|[^\n;&|])*`)
	overSSH     = regexp.MustCompile(`\bssh\s`)
	waitsFor    = regexp.MustCompile(`--for[= ]\s*(\S+)`)
	waitsOnMany = regexp.MustCompile(`\s(-l|--selector|--all)\b`)
	unquote     = strings.NewReplacer(`'`, "")
)

// checkCommand reports a command that runs kubectl wait or kubectl rollout status.
func (c *checker) checkCommand(call *ast.CallExpr) {
	callee := c.callee(call)
	isCommand := c.calls(call, "os/exec", "Command", "CommandContext") ||
		callee != nil && (callee.Name() == "NewCommand" && c.isConstructor(call) || strings.HasPrefix(callee.Name(), "Run") && c.isLookup(call))
	if !isCommand || pathOf(callee) == "" || !c.isInProgram(call) {
		return
	}
	script := strings.Join(c.words(call.Args), " ")
	// On another host, kubectl may reach a cluster that no provider of the program can.
	isRemote := callee.Pkg().Name() == "remote" || overSSH.MatchString(script)
	if match := kubectlWait.FindStringSubmatch(script); match != nil && !isRemote {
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
