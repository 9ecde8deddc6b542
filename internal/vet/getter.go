package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// rewriteGetter turns get(ctx, name, id, state, opts...) into read.Get(ctx, get, name, id, opts...), with more options if need be.
func (p *patch) rewriteGetter(r *unsafeRead, options []string) {
	call := r.call
	function, getter := p.qualifier(readPath, call.Pos())+"Get", p.getterOf(r)
	options = append(options, p.replaceTimeouts(call, r.timeouts, p.replaceNode)...)
	p.replace(call.Fun.Pos(), call.Fun.End(), function)
	p.closeWith(call.Args[0].End(), ", "+getter)
	p.addOptions(call, call.Args[2], options)
	p.dropState(call)
	p.dropImportsOf(call.Args[3])
	p.breakIfLong(call, append(options, function+getter)...)
}

// getterOf returns the getter to give read.Get, and refuses a read that must not become one.
func (p *patch) getterOf(r *unsafeRead) string {
	call := r.call
	id, state := call.Args[2], call.Args[3]
	switch {
	case r.escaped:
		p.refuse("the ID is not an output here")
	case p.text(call) == "":
		p.refuse("the file is not compiled as it stands")
	case !p.isPlainGetter(call.Fun):
		p.refuse("this may not be a generated getter")
	case p.mentions(id, p.isSecret):
		p.refuse("the ID is secret, which read.Get refuses")
	}
	if p.isEmpty(state) {
		return p.text(call.Fun)
	}
	// The state moves, so it must not hold another edit, and inference needs it to have the very type.
	if !types.Identical(p.info.TypeOf(state), p.signature(call).Params().At(3).Type()) || len(find[*ast.FuncLit](state)) > 0 {
		p.refuse("its state cannot be moved as it is")
	}
	return p.qualifier(readPath, call.Pos()) + "WithState(" + p.text(call.Fun) + ", " + p.text(state) + ")"
}

// addOptions puts options before those that a read has. id is its last argument that stays, before the options.
func (p *patch) addOptions(call *ast.CallExpr, id ast.Expr, options []string) {
	switch {
	case len(options) == 0:
	case call.Ellipsis.IsValid():
		p.open(call.Args[len(call.Args)-1].Pos(), p.prependOptions(options, call.Pos()))
		p.closeWith(call.Ellipsis, "...)")
	default:
		p.closeWith(id.End(), ", "+strings.Join(options, ", "))
	}
}

// prependOptions returns the start of a call that appends a slice to the options. To append them to it could change the caller's.
func (p *patch) prependOptions(options []string, pos token.Pos) string {
	return "append([]" + p.qualifier(pulumiPath, pos) + "ResourceOption{" + strings.Join(options, ", ") + "}, "
}

func (p *patch) isNil(e ast.Expr) bool {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && p.info.Types[call.Fun].IsType() {
		e = call.Args[0]
	}
	return p.info.Types[e].IsNil()
}

// isEmpty is true of a state that sends nothing: nil, or the address of a literal with no fields.
func (p *patch) isEmpty(state ast.Expr) bool {
	if address, ok := ast.Unparen(state).(*ast.UnaryExpr); ok {
		lit, isLit := address.X.(*ast.CompositeLit)
		return isLit && len(lit.Elts) == 0
	}
	return p.isNil(state)
}

// isSecret is true of the SDK's calls that make a secret, such as ToSecret and RequireSecret.
func (p *patch) isSecret(n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	if !ok {
		return false
	}
	callee := p.callee(call)
	return strings.HasPrefix(pathOf(callee), sdkPath) && strings.Contains(callee.Name(), "Secret") && isOutput(p.info.TypeOf(call))
}

// isPlainGetter reports whether e is a generated getter, or a function of the package that hands its ID and its options to one.
func (p *patch) isPlainGetter(e ast.Expr) bool {
	var name *ast.Ident
	switch named := p.only(e).(type) {
	case *ast.Ident:
		name = named
	case *ast.SelectorExpr:
		name = named.Sel
	}
	_, generic := p.info.Instances[name]
	if _, unnamed := types.Unalias(p.info.TypeOf(e)).(*types.Signature); generic || !unnamed {
		return false
	}
	if ownsItsResult(p.info.Uses[name]) {
		return true
	}
	fn, ok := p.function(e)
	if !ok {
		return false
	}
	returns := find[*ast.ReturnStmt](bodyOf(fn))
	if len(returns) != 1 || len(returns[0].Results) != 1 {
		return false
	}
	inner, ok := returns[0].Results[0].(*ast.CallExpr)
	return ok && p.isGetter(inner) && ownsItsResult(p.callee(inner)) && p.parameter(fn, inner.Args[1]) == 1 && p.parameter(fn, inner.Args[2]) == 2 &&
		inner.Ellipsis.IsValid() && p.mentions(inner.Args[4], func(n ast.Node) bool {
		id, ok := n.(*ast.Ident)
		return ok && p.parameter(fn, id) == 4
	})
}

// dropState deletes the fourth argument and one comma, and leaves the comments around it.
func (p *patch) dropState(call *ast.CallExpr) {
	id, state, next := call.Args[2], call.Args[3], call.Rparen
	if len(call.Args) > 4 {
		next = call.Args[4].Pos()
	}
	pos, end := state.Pos(), state.End()
	switch comma := p.comma(end, next); {
	case p.comments(id.End(), pos) == nil && (p.comments(end, next) == nil || !strings.Contains(p.source(id.End(), pos), "\n")):
		pos = id.End()
	case comma.IsValid():
		p.replace(comma, comma+1, "")
	case p.Fset.Position(call.Lparen).Line == p.Fset.Position(id.End()).Line:
		p.open(id.Pos(), "\n") // gofmt makes a mess of a list on one line that ends in a comment.
	}
	if p.isEmpty(state) {
		p.replace(pos, end, "")
	} else {
		p.edits = append(p.edits, edit{pos, end, ""}) // Its comments have moved with it.
	}
}

// comma returns the place of the comma between two expressions, if there is one.
func (p *patch) comma(pos, end token.Pos) token.Pos {
	comments := p.comments(pos, end)
	for i, r := range p.source(pos, end) {
		at := pos + token.Pos(i)
		if r == ',' && !slices.ContainsFunc(comments, func(c *ast.Comment) bool { return c.Pos() <= at && at < c.End() }) {
			return at
		}
	}
	return token.NoPos
}
