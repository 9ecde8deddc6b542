package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// collapse does away with a callback that only builds an ID, reads, and picks a field. The read goes before
// the statement that held the callback. It reports whether it could, and the patch is of no use if not.
func (p *patch) collapse(r *unsafeRead) bool {
	if len(r.applies) != 1 || !within(r.call, r.applies[0].apply.Node()) {
		return false
	}
	c, ok := p.callbackOf(r.applies[0].apply)
	if !ok {
		return false
	}
	o, simple := c.outline(r.call)
	statement, hoistable := p.statementOf(c.apply)
	isBound := func(e ast.Expr) bool { return !c.isFree(e, append([]*types.Var{o.result}, o.steps...)...) }
	if !simple || !hoistable || p.holdsFinding(c.apply.Node(), r.call) || slices.ContainsFunc(c.parts(o), isBound) {
		return false
	}
	name := "object"
	if o.result != nil {
		name = o.result.Name()
	}
	name = p.newVariable(name, statement)
	pick, picked := c.picked(r.call, o, name)
	err, check, checked := c.errorCheck(o, statement)
	start := name + ", " + err + " := "
	read, ok := c.plainRead(r, p.indent(statement.Node().Pos())+len(start))
	if !ok || !picked || !checked || !c.replaceApply(pick) {
		return false
	}
	above, beside := p.movedComments(c.apply.Node(), r.call, slices.Concat(c.parts(o), r.call.Args[3:]))
	p.open(statement.Node().Pos(), above+start+read+beside+"\n"+check)
	p.forget(c.apply.Node())
	return p.doubt == ""
}

// holdsFinding reports whether something under n, other than the call, is to be fixed too.
func (p *patch) holdsFinding(n ast.Node, call *ast.CallExpr) bool {
	return slices.ContainsFunc(p.findings, func(f finding) bool { return f.fix != nil && f.at != call && within(f.at, n) }) ||
		slices.ContainsFunc(p.reads, func(r *unsafeRead) bool { return r.call != call && within(r.call, n) })
}

// statementOf returns the statement that holds at, if that always evaluates at, and another statement can go before it.
func (p *patch) statementOf(at inspector.Cursor) (inspector.Cursor, bool) {
	for around := range at.Enclosing() {
		switch kind := around.ParentEdgeKind(); kind {
		case edge.BlockStmt_List, edge.CaseClause_Body:
			return around, true
		case edge.BinaryExpr_Y, edge.File_Decls:
			return around, false
		default:
			// Of the parts of a statement with a body, only the first is sure to run, once.
			switch around.Parent().Node().(type) {
			case *ast.IfStmt:
				if kind != edge.IfStmt_Init {
					return around, false
				}
			case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.CaseClause, *ast.CommClause, *ast.LabeledStmt:
				return around, false
			}
		}
	}
	return at, false
}

// plainRead returns the call of read.Get that does the getter's work outside the callback, written to start at a column.
func (c *callback) plainRead(r *unsafeRead, column int) (string, bool) {
	call, pos := r.call, c.apply.Node().Pos()
	for _, e := range slices.Concat([]ast.Expr{call.Fun}, call.Args[:2], call.Args[3:]) {
		if !c.isFree(e) {
			return "", false
		}
	}
	id := c.text(call.Args[2])
	switch value := c.resolve(call.Args[2]); {
	case c.isFree(call.Args[2]):
	case c.isFree(value) && isString(c.info.TypeOf(value)):
		id = c.qualifier(pulumiPath, pos) + "ID(" + c.text(value) + ")"
	default:
		l, ok := c.stringOutput(call.Args[2])
		if !ok || c.mentions(c.input, c.isSecret) {
			return "", false
		}
		id = l.text
	}
	// What comes out of a callback is secret if any input is, and must stay so.
	unused := c.unused()
	if slices.ContainsFunc(unused, func(e ast.Expr) bool { return !c.isNeverSecret(e) }) {
		return "", false
	}
	replaced := map[ast.Node]string{}
	added := c.replaceTimeouts(call, r.timeouts, func(n ast.Node, text string) {
		if replaced[n] = text; !within(n, call) {
			c.replaceNode(n, text)
		}
	})
	if len(unused) > 0 {
		added = append(added, c.dependsOn(unused, pos))
	}
	var options []string
	for _, option := range call.Args[4:] {
		options = append(options, c.copy(option, replaced))
	}
	switch {
	case !call.Ellipsis.IsValid():
		options = append(added, options...)
	case added == nil:
		options[0] += "..."
	default:
		options[0] = c.prependOptions(added, pos) + options[0] + "...)..."
	}
	args := append([]string{c.text(call.Args[0]), c.getterOf(r), c.text(call.Args[1]), id}, options...)
	return callText(column, c.qualifier(readPath, pos)+"Get", args), true
}

// picked returns what the callback returns, with the resource under a new name.
func (c *callback) picked(call *ast.CallExpr, o outline, name string) (lifted, bool) {
	if o.pick != nil && c.variable(o.pick) != o.result {
		replaced := c.renamed(o.result, name)
		for _, step := range o.steps {
			replaced[c.index().uses[step][0].Node()] = c.copy(written(c.index().defs[step]), replaced)
		}
		t := c.info.TypeOf(o.pick)
		return lifted{c.copy(o.pick, replaced), t}, isOutput(t) && slices.ContainsFunc(c.parts(o), func(e ast.Expr) bool { return uses(e, o.result.Name()) })
	}
	// A generated resource has a method that gives the output that ApplyT would.
	resource := c.signature(call).Results().At(0).Type()
	if typeName(resource) == nil {
		return lifted{}, false
	}
	method, ok := member(resource, "To"+typeName(resource).Name()+"Output").(*types.Func)
	if !ok || method.Signature().Results().Len() != 1 {
		return lifted{}, false
	}
	return lifted{name + "." + method.Name() + "()", method.Signature().Results().At(0).Type()}, true
}

func (c *callback) renamed(v *types.Var, name string) map[ast.Node]string {
	replaced := map[ast.Node]string{}
	for _, use := range c.index().uses[v] {
		replaced[use.Node()] = name
	}
	return replaced
}

// errorCheck returns a name for the read's error, and the statement that returns it from the function around the callback.
func (c *callback) errorCheck(o outline, statement inspector.Cursor) (err, check string, ok bool) {
	if o.result != nil && o.err == nil {
		return "_", "", true
	}
	results, ok := c.zeroResults(statement)
	if !ok {
		return "", "", false
	}
	err = "err"
	if !c.canDeclareErr(statement) {
		err = c.newVariable("getErr", statement)
	}
	failure := err
	if o.failure != nil && c.isFree(o.failure, o.err) {
		failure = c.copy(o.failure, c.renamed(o.err, err))
	}
	return err, "if " + err + " != nil {\nreturn " + strings.Join(append(results, failure), ", ") + "\n}\n", true
}

// zeroResults returns what the function around a statement returns beside an error. It is false if that returns none.
func (p *patch) zeroResults(statement inspector.Cursor) (zeros []string, ok bool) {
	for fn := range statement.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		var results *ast.FieldList
		if lit, ok := fn.Node().(*ast.FuncLit); ok {
			results = lit.Type.Results
		} else {
			results = fn.Node().(*ast.FuncDecl).Type.Results
		}
		if results.NumFields() == 0 || !isError(p.info.TypeOf(results.List[len(results.List)-1].Type)) {
			return nil, false
		}
		for _, field := range results.List {
			zeros = append(zeros, slices.Repeat([]string{p.zero(field.Type, statement.Node().Pos())}, max(1, len(field.Names)))...)
		}
		return zeros[:len(zeros)-1], true
	}
	return nil, false
}

// zero returns the zero value of a type, as it is written at pos.
func (p *patch) zero(typ ast.Expr, pos token.Pos) string {
	t := p.info.TypeOf(typ)
	if _, generic := t.(*types.TypeParam); generic {
		return "*new(" + p.typeAt(typ, pos) + ")"
	}
	switch t := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return p.typeAt(typ, pos) + "{}"
	case *types.Basic:
		switch {
		case isString(t):
			return `""`
		case t.Info()&types.IsBoolean != 0:
			return "false"
		}
		return "0"
	}
	return "nil"
}

// canDeclareErr reports whether "x, err :=" can go before a statement and leave the meaning of every later err as it is.
func (c *callback) canDeclareErr(statement inspector.Cursor) bool {
	pos, block := statement.Node().Pos(), statement.Parent().Node()
	scope := c.scopeOf(statement)
	own, visible := scope.Lookup("err"), c.lookup("err", pos)
	switch {
	case own != nil && !isError(own.Type()):
		return false
	case own != nil && own != visible:
		// The later declaration must still declare something.
		a, ok := c.index().defs[own].Parent().Node().(*ast.AssignStmt)
		if !ok || !slices.ContainsFunc(a.Lhs, func(e ast.Expr) bool {
			o := c.info.Defs[e.(*ast.Ident)]
			return o != nil && o != own && o.Name() != "_"
		}) {
			return false
		}
	}
	v, ok := visible.(*types.Var)
	if !ok {
		return visible == nil
	}
	later := slices.DeleteFunc(slices.Clone(c.index().uses[v]), func(use inspector.Cursor) bool { return use.Node().Pos() < pos || !within(use.Node(), block) })
	if own == visible {
		return len(later) == 0 || later[0].ParentEdgeKind() == edge.AssignStmt_Lhs
	}
	return len(later) == 0 && v.Kind() != types.ResultVar
}

// movedComments returns the comments under n that are in none of the copied expressions: those for the lines above the call, and those for its own.
func (p *patch) movedComments(n ast.Node, call *ast.CallExpr, copied []ast.Expr) (above, beside string) {
	for _, comment := range p.comments(n.Pos(), n.End()) {
		switch {
		case slices.ContainsFunc(copied, func(e ast.Expr) bool { return within(comment, e) }):
		case beside == "" && p.Fset.Position(comment.Pos()).Line == p.Fset.Position(call.Pos()).Line:
			beside = " " + comment.Text
		default:
			above += comment.Text + "\n"
		}
	}
	return above, beside
}
