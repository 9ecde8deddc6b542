package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// checkLookup reports a lookup, inside a callback, of a name that a preview knows before the object is made.
func (c *checker) checkLookup(at inspector.Cursor) {
	call := at.Node().(*ast.CallExpr)
	// A policy document is computed from its arguments, and reads no object.
	if strings.Contains(nameOf(call), "Document") {
		return
	}
	links := c.appliesAround(at, call.Args[0], map[route]bool{})
	if !slices.ContainsFunc(links, func(l link) bool { return c.isKnownEarly(c.inputsOf(l.apply)) && c.namesInput(call.Args[1:], l.apply) }) {
		return
	}
	c.findings = append(c.findings, finding{
		at: call, category: "lookup", title: "Use read.Lookup",
		message: nameOf(call) + " is inside a callback on a name that previews know, so a preview looks before the object is made, and fails: use read.Lookup",
		fix: func(p *patch) {
			if len(links) != 1 || !p.rewriteLookup(call, links[0].apply) {
				p.refuse("the callback does more than look up a name and pick a field")
			}
		},
	})
}

// namesInput reports whether the arguments of a call draw on the value that an apply gives its callback.
func (c *checker) namesInput(arguments []ast.Expr, apply inspector.Cursor) bool {
	args := apply.Node().(*ast.CallExpr).Args
	fn, ok := c.function(args[len(args)-1])
	isParameter := func(n ast.Node) bool {
		id, isName := n.(*ast.Ident)
		return isName && c.parameter(fn, id) >= 0
	}
	return ok && slices.ContainsFunc(arguments, func(arg ast.Expr) bool {
		return !c.holdsOptions(arg) && c.drawsOn(arg, isParameter, map[ast.Node]bool{})
	})
}

// rewriteLookup puts read.Lookup, with the form of the lookup that takes inputs, in the place of an apply. It reports whether it could.
func (p *patch) rewriteLookup(call *ast.CallExpr, apply inspector.Cursor) bool {
	c, ok := p.callbackOf(apply)
	switch {
	case !ok || !within(call, c.lit) || len(call.Args) < 2:
		return false
	case call.Ellipsis.IsValid():
		p.refuse("its options are a slice of a type that read.Lookup does not take")
	case p.comments(apply.Node().Pos(), call.Pos()) != nil:
		p.refuse("it would lose a comment")
	}
	o, simple := c.outline(call)
	name, isQualified := call.Fun.(*ast.SelectorExpr)
	if !simple || o.pick == nil || o.steps != nil || !isQualified || pathOf(p.callee(call)) == "" || !c.isFree(call.Args[0]) {
		return false
	}
	generated, ok := p.callee(call).Pkg().Scope().Lookup(name.Sel.Name + "Output").(*types.Func)
	if !ok || !takes(generated.Signature(), "InvokeOption") || generated.Signature().Params().Len() != 3 || generated.Signature().Results().Len() != 1 {
		return false
	}
	args, ok := c.lookupArgs(call.Args[1], p.text(name.X), generated.Signature().Params().At(1).Type())
	if !ok || len(c.unused()) > 0 {
		p.refuse("its arguments cannot be written as outputs of all the callback's inputs")
		return false
	}
	label := strings.TrimPrefix(strings.TrimPrefix(name.Sel.Name, "Lookup"), "Get")
	texts := []string{p.text(call.Args[0]), p.text(name) + "Output", strconv.Quote(strings.ToLower(label)), args}
	for _, option := range call.Args[2:] {
		if p.isNil(option) {
			continue
		}
		if !isPulumi(p.info.TypeOf(option), "ResourceOrInvokeOption") || !c.isFree(option) {
			p.refuse("read.Lookup cannot be given the option " + p.text(option) + " as it stands")
			return false
		}
		texts = append(texts, p.text(option))
	}
	pos := apply.Node().Pos()
	whole := lifted{callText(p.indent(pos), p.qualifier(readPath, pos)+"Lookup", texts), generated.Signature().Results().At(0).Type()}
	pick, ok := c.field(o.pick, o.result, whole)
	if !ok || !c.replaceApply(pick) {
		return false
	}
	if statement, ok := p.statementOf(apply); ok {
		above, beside := p.movedComments(apply.Node(), call, nil)
		p.open(statement.Node().Pos(), above)
		p.closeWith(statement.Node().End(), beside)
	} else if p.comments(apply.Node().Pos(), apply.Node().End()) != nil {
		p.refuse("it would lose a comment")
	}
	p.forget(apply.Node())
	p.track(apply)
	return true
}

// lookupArgs writes a lookup's arguments as a literal of t, the struct of inputs that is generated beside them.
func (c *callback) lookupArgs(args ast.Expr, qualifier string, t types.Type) (string, bool) {
	lit := c.literalOf(args)
	if lit == nil || !within(lit, c.lit) || typeName(t) == nil {
		return "", false
	}
	var fields []string
	for _, element := range lit.Elts {
		pair, ok := element.(*ast.KeyValueExpr)
		if !ok {
			return "", false
		}
		field := member(t, types.ExprString(pair.Key))
		value, ok := c.argument(pair.Value)
		if !ok || field == nil || !types.AssignableTo(value.t, field.Type()) {
			return "", false
		}
		fields = append(fields, field.Name()+": "+value.text)
	}
	return qualifier + "." + typeName(t).Name() + "{" + strings.Join(fields, ", ") + "}", true
}

// argument returns an input for one argument of a lookup, which is a string, a bool, an int, or a pointer to one.
func (c *callback) argument(e ast.Expr) (lifted, bool) {
	if address, ok := e.(*ast.UnaryExpr); ok && address.Op == token.AND {
		e = address.X
	} else if ref, ok := e.(*ast.CallExpr); ok && c.calls(ref, pulumiPath, "StringRef", "BoolRef", "IntRef") {
		e = ref.Args[0]
	}
	if !c.isFree(e) {
		return c.stringOutput(e)
	}
	pulumi, named := c.imported(pulumiPath, c.apply.Node().Pos())
	name := strings.TrimSuffix(outputNameOf(types.Default(c.info.TypeOf(e))), "Output")
	if !named || !slices.Contains([]string{"String", "Bool", "Int"}, name) {
		return lifted{}, false
	}
	return lifted{pulumi + name + "(" + c.text(e) + ")", c.sdkType(name)}, true
}

// field returns the output of e, which is a field of the variable result, given the output of that variable.
func (c *callback) field(e ast.Expr, result *types.Var, whole lifted) (lifted, bool) {
	selector, ok := e.(*ast.SelectorExpr)
	if !ok {
		return whole, c.variable(e) == result
	}
	outer, ok := c.field(selector.X, result, whole)
	if !ok {
		return outer, false
	}
	return outer.accessor(selector.Sel.Name)
}
