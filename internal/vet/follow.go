package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// afterIsSafe reports whether read.After can stand for each apply around a read. Inside read.After on a secret
// every read.Get fails, which is right only if its ID is built from that secret.
func (c *checker) afterIsSafe(r *unsafeRead) bool {
	return !slices.ContainsFunc(r.applies, func(l link) bool {
		call := l.apply.Node().(*ast.CallExpr)
		lit, ok := call.Args[len(call.Args)-1].(*ast.FuncLit)
		if !ok {
			return false
		}
		isParameter := func(n ast.Node) bool {
			id, ok := n.(*ast.Ident)
			return ok && c.variable(id) != nil && declaredIn(c.variable(id), lit.Type.Params) && !isPulumi(c.info.TypeOf(id), "Context")
		}
		inputs := c.inputsOf(l.apply)
		// A list or a map that was put together elsewhere is secret as a whole if any part is.
		if len(inputs) == 1 && (isPulumi(c.info.TypeOf(inputs[0]), "ArrayOutput") || isPulumi(c.info.TypeOf(inputs[0]), "MapOutput")) {
			return true
		}
		for i, input := range inputs {
			isElement := func(n ast.Node) bool {
				element, ok := n.(*ast.IndexExpr)
				if len(inputs) == 1 {
					return isParameter(n)
				}
				if !ok {
					return false
				}
				index, constant := c.constantIndex(element)
				return constant && index == i && c.mentions(element.X, isParameter)
			}
			if !c.isNeverSecret(input) && !c.drawsOn(r.call.Args[2], isElement, map[ast.Node]bool{}) {
				return true
			}
		}
		return false
	})
}

// drawsOn is mentions, but it also follows a parameter to what the package's calls pass for it.
func (c *checker) drawsOn(e ast.Expr, is func(ast.Node) bool, seen map[ast.Node]bool) bool {
	return c.mentions(e, func(n ast.Node) bool {
		if is(n) {
			return true
		}
		id, ok := n.(*ast.Ident)
		if !ok || seen[n] {
			return false
		}
		seen[n] = true
		return slices.ContainsFunc(c.passed(id), func(arg ast.Expr) bool { return c.drawsOn(arg, is, seen) })
	})
}

// follow leaves the applies around the reads as they are. It returns, for each read, the options that give it their edges.
func (p *patch) follow(reads []*unsafeRead) map[*unsafeRead][]string {
	options, hoisted := map[*unsafeRead][]string{}, map[inspector.Cursor]string{}
	for _, r := range reads {
		for _, l := range r.applies {
			inputs := p.inputsOf(l.apply)
			if method, ok := l.apply.Node().(*ast.CallExpr).Fun.(*ast.SelectorExpr); ok && p.info.Selections[method] != nil &&
				slices.ContainsFunc(inputs, func(e ast.Expr) bool { return !isOutput(p.info.TypeOf(e)) }) {
				inputs = []ast.Expr{method.X}
			}
			statement, hoistable := p.statementOf(l.apply)
			hidden := slices.ContainsFunc(inputs, func(e ast.Expr) bool { return p.hiddenName(e, r.call.Pos()) != "" })
			switch {
			case !within(r.call, l.apply.Node()) || p.calls(l.apply.Node(), readPath, "After") || hidden && !hoistable ||
				slices.ContainsFunc(inputs, func(e ast.Expr) bool { return !p.isRepeatable(e) }):
				p.refuse("the callback's input may be secret, which fails a read inside read.After, so give read.Get that input with deps.On")
			case !hidden:
				options[r] = append(options[r], p.dependsOn(inputs, r.call.Pos()))
			default:
				if hoisted[l.apply] == "" {
					wanted := fresh("upstream", func(name string) bool { return uses(l.apply.Node(), name) })
					hoisted[l.apply] = p.newVariable(wanted, statement)
					p.open(statement.Node().Pos(), hoisted[l.apply]+" := "+p.dependsOn(inputs, statement.Node().Pos())+"\n")
				}
				options[r] = append(options[r], hoisted[l.apply])
			}
		}
	}
	return options
}

func (p *patch) dependsOn(inputs []ast.Expr, pos token.Pos) string {
	var texts []string
	for _, input := range inputs {
		texts = append(texts, p.text(input))
	}
	return p.qualifier(depsPath, pos) + "On(" + strings.Join(texts, ", ") + ")"
}

// hiddenName returns a name in e that means something else at pos, or "".
func (p *patch) hiddenName(e ast.Expr, pos token.Pos) string {
	for _, id := range find[*ast.Ident](e) {
		if o := p.lookup(id.Name, e.Pos()); o != nil && o == p.info.Uses[id] && p.lookup(id.Name, pos) != o {
			return id.Name
		}
	}
	return ""
}

// typeAt returns the text of a type, for use at pos.
func (p *patch) typeAt(typ ast.Expr, pos token.Pos) string {
	if name := p.hiddenName(typ, pos); name != "" {
		p.refuse("the name " + name + " is hidden where the fix needs it")
	}
	return p.text(typ)
}

// scopeOf returns the scope in which a statement declares its variables.
func (p *patch) scopeOf(statement inspector.Cursor) *types.Scope {
	block := statement.Parent()
	switch fn := block.Parent().Node().(type) {
	case *ast.FuncDecl:
		return p.info.Scopes[fn.Type]
	case *ast.FuncLit:
		return p.info.Scopes[fn.Type]
	}
	return p.info.Scopes[block.Node()]
}

// newVariable returns a name that can be declared before a statement, and that no other fix declares there.
func (p *patch) newVariable(wanted string, statement inspector.Cursor) string {
	scope := p.scopeOf(statement)
	name := fresh(wanted, func(name string) bool {
		return p.lookup(name, statement.Node().Pos()) != nil || scope.Lookup(name) != nil || p.declared[variable{scope, name}] || slices.Contains(p.variables, variable{scope, name})
	})
	p.variables = append(p.variables, variable{scope, name})
	return name
}
