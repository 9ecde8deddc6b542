package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// hoist moves the reads of one callback to before the statement that holds it, as collapse does, and leaves the rest of the
// callback as it is. It is for a callback that previews skip. It reports whether it could, and the patch is of no use if not.
func (p *patch) hoist(reads []*unsafeRead) bool {
	apply := reads[0].applies
	if slices.ContainsFunc(reads, func(r *unsafeRead) bool { return len(r.applies) != 1 || r.applies[0].apply != apply[0].apply }) {
		return false
	}
	c, isCallback := p.callbackOf(apply[0].apply)
	statement, hoistable := p.statementOf(apply[0].apply)
	if !isCallback || !hoistable {
		return false
	}
	var gone []ast.Node
	texts := map[ast.Node]string{}
	for _, r := range reads {
		read, statements, ok := c.hoistRead(r, statement)
		if !ok {
			return false
		}
		texts[statements[0]], gone = read, append(gone, statements...)
	}
	gone, declarations, ok := c.withUnused(gone)
	if !ok {
		return false
	}
	for _, s := range gone {
		c.dropStatement(s, declarations[s], statement)
		p.open(statement.Node().Pos(), texts[s])
	}
	p.forget(gone...)
	return p.doubt == ""
}

// hoistRead returns the text of one read for the place before statement, and the callback's statements that this makes needless.
func (c *callback) hoistRead(r *unsafeRead, statement inspector.Cursor) (text string, gone []ast.Node, ok bool) {
	at, body := r.at.Parent(), c.lit.Body.List
	a, assigns := at.Node().(*ast.AssignStmt)
	if !assigns || a.Tok != token.DEFINE || at.Parent().Node() != c.lit.Body || slices.ContainsFunc(body[:at.ParentEdgeIndex()], c.mayReturnEarly) {
		return "", nil, false
	}
	o := outline{result: c.named(a.Lhs[0]), err: c.named(a.Lhs[1])}
	if o.result == nil || len(c.index().writes[o.result]) != 1 || !declaredIn(o.result, a) {
		return "", nil, false
	}
	gone = []ast.Node{a}
	if rest := body[at.ParentEdgeIndex()+1:]; len(rest) > 0 {
		if failure, checks := c.failureOf(rest[0], o.err); checks {
			o.failure, gone = failure, append(gone, rest[0])
		}
	}

	clear(c.used)
	name := c.newVariable(o.result.Name(), statement)
	err, check, checked := c.errorCheck(o, statement)
	start := name + ", " + err + " := "
	read, ok := c.plainRead(r, c.indent(statement.Node().Pos())+len(start))
	if !ok || !checked || name != o.result.Name() && uses(c.lit, name) {
		return "", nil, false
	}
	for use := range c.renamed(o.result, name) {
		if name != o.result.Name() && !isInAny(use, gone) {
			c.replaceNode(use, name)
		}
	}
	return start + read + "\n" + check, gone, true
}

// mayReturnEarly reports whether a statement can keep the next from running, other than by giving up on an error.
func (c *callback) mayReturnEarly(s ast.Stmt) bool {
	if test, ok := s.(*ast.IfStmt); ok && test.Else == nil {
		if e, compares := test.Cond.(*ast.BinaryExpr); compares && e.Op == token.NEQ && isError(c.info.TypeOf(e.X)) {
			return false
		}
	}
	return len(find[*ast.ReturnStmt](s))+len(find[*ast.BranchStmt](s)) > 0
}

func isInAny(n ast.Node, nodes []ast.Node) bool {
	return slices.ContainsFunc(nodes, func(outer ast.Node) bool { return within(n, outer) })
}

// withUnused adds to the statements that go those that only gave a name to something for them, and sorts them. declarations
// has what must stay of one that declares an error which is still used. ok is false if what is left would not compile.
func (c *callback) withUnused(gone []ast.Node) (all []ast.Node, declarations map[ast.Node]string, ok bool) {
	declarations = map[ast.Node]string{}
	for _, s := range slices.Backward(c.lit.Body.List) {
		declared := c.declaredBy(s)
		isUnused := func(v *types.Var) bool { return !slices.ContainsFunc(c.usesOutside(v, gone), isRead) }
		switch {
		case slices.Contains(gone, ast.Node(s)):
			for _, v := range slices.DeleteFunc(declared, func(v *types.Var) bool { return !isError(v.Type()) }) {
				switch left := c.usesOutside(v, gone); {
				case len(left) == 0:
				case isUnused(v):
					return nil, nil, false
				case !c.declaresAnew(left[0]):
					declarations[s] = "var " + v.Name() + " error\n"
				}
			}
		case !slices.ContainsFunc(declared, isUnused):
			continue
		case c.onlyNames(s) && !slices.ContainsFunc(declared, func(v *types.Var) bool { return len(c.usesOutside(v, gone)) > 0 }):
			gone = append(gone, s)
		default:
			return nil, nil, false
		}
		all = slices.Insert(all, 0, ast.Node(s))
	}
	return all, declarations, true
}

// declaredBy returns the variables that a statement of the callback adds to its scope.
func (c *callback) declaredBy(s ast.Stmt) (declared []*types.Var) {
	for _, id := range find[*ast.Ident](s) {
		if v, ok := c.info.Defs[id].(*types.Var); ok && v.Parent() == c.info.Scopes[c.lit.Type] && v.Name() != "_" {
			declared = append(declared, v)
		}
	}
	return declared
}

func (c *callback) usesOutside(v *types.Var, nodes []ast.Node) []inspector.Cursor {
	return slices.DeleteFunc(slices.Clone(c.index().uses[v]), func(use inspector.Cursor) bool { return isInAny(use.Node(), nodes) })
}

func isRead(use inspector.Cursor) bool { return use.ParentEdgeKind() != edge.AssignStmt_Lhs }

// declaresAnew reports whether a use of a variable would declare it, if nothing before it did.
func (c *callback) declaresAnew(use inspector.Cursor) bool {
	a, ok := use.Parent().Node().(*ast.AssignStmt)
	return ok && !isRead(use) && a.Tok == token.DEFINE && use.Parent().Parent().Node() == c.lit.Body
}

// dropStatement puts text in the place of one of the callback's statements. Its comments go before the statement that holds the callback.
func (c *callback) dropStatement(s ast.Node, text string, holder inspector.Cursor) {
	body := c.lit.Body.List
	i := slices.Index(body, s.(ast.Stmt))
	pos, end := c.startOfLines(s.Pos()), c.lit.Body.Rbrace
	if i+1 < len(body) {
		end = c.startOfLines(body[i+1].Pos())
	}
	for _, comment := range c.comments(pos, end) {
		c.open(holder.Node().Pos(), comment.Text+"\n")
	}
	c.edits = append(c.edits, edit{pos, end, text})
}

// startOfLines returns where the comments start that stand on the lines just above pos, or else pos.
func (c *callback) startOfLines(pos token.Pos) token.Pos {
	for _, comment := range slices.Backward(c.comments(c.lit.Body.Lbrace, pos)) {
		above, own := c.Fset.Position(comment.Pos()), c.Fset.Position(pos)
		if above.Line != own.Line-1 || above.Column != own.Column {
			break
		}
		pos = comment.Pos()
	}
	return pos
}
