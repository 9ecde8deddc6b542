package vet

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// callback is an ApplyT with a function literal. Its methods write what the literal computes from values as outputs, for use outside it.
type callback struct {
	*patch
	apply inspector.Cursor
	input ast.Expr
	lit   *ast.FuncLit
	// used are the inputs that those outputs derive from.
	used map[ast.Expr]bool
}

func (p *patch) callbackOf(apply inspector.Cursor) (*callback, bool) {
	call := apply.Node().(*ast.CallExpr)
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	if !isMethod || method.Sel.Name != "ApplyT" || len(call.Args) != 1 {
		return nil, false
	}
	lit, isLit := call.Args[0].(*ast.FuncLit)
	if !isLit || lit.Type.Params.NumFields() != 1 || lit.Type.Results.NumFields() == 0 || !p.isRepeatable(method.X) || p.text(call) == "" {
		return nil, false
	}
	return &callback{p, apply, method.X, lit, map[ast.Expr]bool{}}, true
}

// isRepeatable reports whether it makes no difference how often e is evaluated.
func (f *flow) isRepeatable(e ast.Expr) bool {
	return !slices.ContainsFunc(find[ast.Node](e), func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return true
		case *ast.UnaryExpr:
			return n.Op == token.ARROW
		case *ast.CallExpr:
			method, ok := n.Fun.(*ast.SelectorExpr)
			accessor := ok && f.info.Selections[method] != nil && isOutput(f.info.TypeOf(method.X)) && !f.isApply(n)
			return !accessor && !f.info.Types[n.Fun].IsType() && !f.calls(n, "fmt", "Sprintf") &&
				!f.calls(n, pulumiPath, "All", "Sprintf", "ID", "URN", "ToSecret", "Stack", "Project", "Organization")
		}
		return false
	})
}

// isFree reports whether n means the same outside the callback, and at once. It may use the variables that are allowed.
func (c *callback) isFree(n ast.Node, allowed ...*types.Var) bool {
	for n := range ast.Preorder(n) {
		id, ok := n.(*ast.Ident)
		if !ok {
			continue
		}
		o := c.info.Uses[id]
		v, _ := o.(*types.Var)
		if o == nil || o.Pkg() != c.Pkg || slices.Contains(allowed, v) || v != nil && v.IsField() {
			continue
		}
		writtenLater := slices.ContainsFunc(c.index().writes[o], func(write inspector.Cursor) bool {
			return write.Node().Pos() > c.apply.Node().Pos() && !declaredIn(o, c.lit) && write != c.index().defs[o]
		})
		if writtenLater || declaredIn(o, c.lit) && !c.isInInnerFunction(o) {
			return false
		}
	}
	return true
}

func (c *callback) isInInnerFunction(o types.Object) bool {
	return slices.ContainsFunc(find[*ast.FuncLit](c.lit.Body), func(inner *ast.FuncLit) bool { return declaredIn(o, inner) })
}

// resolve looks through the callback's own variables, and through conversions from one kind of string to another.
func (c *callback) resolve(e ast.Expr) ast.Expr {
	e = ast.Unparen(e)
	if v := c.variable(e); v != nil && declaredIn(v, c.lit.Body) && len(c.index().writes[v]) == 1 {
		if value := written(c.index().writes[v][0]); value != nil {
			return c.resolve(value)
		}
	}
	if call, ok := e.(*ast.CallExpr); ok && c.info.Types[call.Fun].IsType() && isString(c.info.TypeOf(call)) && isString(c.info.TypeOf(call.Args[0])) {
		return c.resolve(call.Args[0])
	}
	return e
}

// lifted is the text of an expression outside the callback, and its type.
type lifted struct {
	text string
	t    types.Type
}

// accessor returns the output of a field of what l holds.
func (l lifted) accessor(name string) (lifted, bool) {
	method, ok := member(l.t, name).(*types.Func)
	if !ok || !isOutput(l.t) || method.Signature().Params().Len() != 0 || method.Signature().Results().Len() != 1 {
		return l, false
	}
	return lifted{l.text + "." + name + "()", method.Signature().Results().At(0).Type()}, true
}

// part returns the output that holds e, which is the callback's parameter or a part of that. The output may hold a pointer to e.
func (c *callback) part(e ast.Expr) (lifted, bool) {
	switch e := c.resolve(e).(type) {
	case *ast.Ident:
		if v := c.variable(e); v != nil && declaredIn(v, c.lit.Type.Params) && c.index().writes[v] == nil {
			return c.use(c.input), true
		}
	case *ast.TypeAssertExpr:
		return c.part(e.X)
	case *ast.StarExpr:
		return c.part(e.X)
	case *ast.SelectorExpr:
		if whole, ok := c.part(e.X); ok {
			return whole.accessor(e.Sel.Name)
		}
	case *ast.IndexExpr:
		all, isAll := c.joined(c.input)
		i, isConstant := c.constantIndex(e)
		if whole, ok := c.part(e.X); ok && isAll && isConstant && i < len(all) && whole.text == c.text(c.input) {
			return c.use(all[i]), true
		}
	}
	return lifted{}, false
}

func (f *flow) constantIndex(e *ast.IndexExpr) (int, bool) {
	value := f.info.Types[e.Index].Value
	if value == nil || value.Kind() != constant.Int {
		return 0, false
	}
	i, exact := constant.Int64Val(value)
	return int(i), exact
}

func (c *callback) use(input ast.Expr) lifted {
	c.used[input] = true
	return lifted{c.text(input), c.info.TypeOf(input)}
}

// unused returns the inputs, other than plain ones, that no output has been derived from.
func (c *callback) unused() []ast.Expr {
	return slices.DeleteFunc(slices.Clone(c.inputsOf(c.apply)), func(e ast.Expr) bool { return c.used[e] || !mayHoldOutput(c.info.TypeOf(e)) })
}

// scalar returns a string or a number, as an input that holds that very value.
func (c *callback) scalar(e ast.Expr) (lifted, bool) {
	if _, basic := c.info.TypeOf(e).Underlying().(*types.Basic); !basic {
		return lifted{}, false
	}
	if value := c.resolve(e); c.isFree(value) {
		return lifted{c.text(value), c.info.TypeOf(value)}, true
	}
	l, ok := c.part(e)
	switch {
	case !ok:
		return l, false
	case isPulumi(l.t, "StringPtrOutput"), isPulumi(l.t, "IntPtrOutput"):
		return l.accessor("Elem")
	}
	return l, !mayHoldOutput(l.t) ||
		slices.ContainsFunc([]string{"StringOutput", "StringInput", "IDOutput", "IntOutput"}, func(name string) bool { return isPulumi(l.t, name) })
}

// format returns a format and arguments for Sprintf that give the string e.
func (c *callback) format(e ast.Expr) (format string, args []lifted, ok bool) {
	switch e := c.resolve(e).(type) {
	case *ast.BasicLit:
		return strings.ReplaceAll(constant.StringVal(c.info.Types[e].Value), "%", "%%"), nil, true
	case *ast.BinaryExpr:
		left, leftArgs, leftOK := c.format(e.X)
		right, rightArgs, rightOK := c.format(e.Y)
		return left + right, slices.Concat(leftArgs, rightArgs), leftOK && rightOK
	case *ast.CallExpr:
		if !c.calls(e, "fmt", "Sprintf") || e.Ellipsis.IsValid() {
			break
		}
		// A verb that names its argument would name another in a longer format.
		value := c.info.Types[e.Args[0]].Value
		if value == nil || strings.Contains(constant.StringVal(value), "[") {
			return "", nil, false
		}
		for _, arg := range e.Args[1:] {
			l, ok := c.scalar(arg)
			if !ok {
				return "", nil, false
			}
			args = append(args, l)
		}
		return constant.StringVal(value), args, true
	}
	l, ok := c.scalar(e)
	return "%s", []lifted{l}, ok
}

// stringOutput returns an output that holds the string e, which must draw on the callback's parameter.
func (c *callback) stringOutput(e ast.Expr) (lifted, bool) {
	pulumi, named := c.imported(pulumiPath, c.apply.Node().Pos())
	if !named || !isString(c.info.TypeOf(c.resolve(e))) {
		return lifted{}, false
	}
	format, args, ok := c.format(e)
	if ok && format == "%s" && len(args) == 1 && isInput(args[0].t) {
		return args[0], true
	}
	texts := []string{strconv.Quote(format)}
	for _, arg := range args {
		texts = append(texts, arg.text)
	}
	return lifted{pulumi + "Sprintf(" + strings.Join(texts, ", ") + ")", c.sdkType("StringOutput")}, ok
}

// sdkType returns a type of package pulumi, which the package must import.
func (f *flow) sdkType(name string) types.Type { return f.sdk().Scope().Lookup(name).Type() }
