package vet

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

// patch is the edits of one fix. They are as small as can be, so that comments and layout stay, and so that they nest.
type patch struct {
	*files
	edits []edit
	// doubt says why the patch must not be applied, or is "".
	doubt string
	// collapsed is true if the patch moves reads out of a callback, and after is true if it turns callbacks into read.After.
	collapsed, after bool
	// variables are those that it declares.
	variables []variable
}

// variable is a name in a scope.
type variable struct {
	scope *types.Scope
	name  string
}

type edit struct {
	pos, end token.Pos
	text     string
}

func (p *patch) refuse(why string) { p.doubt = cmp.Or(p.doubt, why) }

func (p *patch) replace(pos, end token.Pos, text string) {
	if p.comments(pos, end) != nil {
		p.refuse("it would lose a comment")
	}
	p.edits = append(p.edits, edit{pos, end, text})
}

func (p *patch) replaceNode(n ast.Node, text string) { p.replace(n.Pos(), n.End(), text) }

// copy returns the text of root, with other texts for some of the nodes under it.
func (p *patch) copy(root ast.Node, replaced map[ast.Node]string) string {
	var b strings.Builder
	next := root.Pos()
	ast.Inspect(root, func(n ast.Node) bool {
		text, ok := replaced[n]
		if ok {
			b.WriteString(p.source(next, n.Pos()) + text)
			next = n.End()
		}
		return !ok
	})
	return b.String() + p.source(next, root.End())
}

// share adds an edit that other fixes make too. Drivers apply equal edits once.
func (p *patch) share(e edit) {
	p.isShared[e] = true
	if !slices.Contains(p.edits, e) {
		p.edits = append(p.edits, e)
	}
}

// open inserts text after what is inserted at pos already, and closeWith before it. So wrap from the outside in.
func (p *patch) open(pos token.Pos, text string) { p.edits = append(p.edits, edit{pos, pos, text}) }

func (p *patch) closeWith(pos token.Pos, text string) {
	p.edits = slices.Insert(p.edits, 0, edit{pos, pos, text})
}

func (p *patch) wrap(n ast.Node, prefix, suffix string) {
	p.open(n.Pos(), prefix)
	p.closeWith(n.End(), suffix)
}

// unwrap leaves only inner of outer.
func (p *patch) unwrap(outer, inner ast.Node) {
	p.replace(outer.Pos(), inner.Pos(), "")
	p.replace(inner.End(), outer.End(), "")
}

// qualifier returns what goes before a name of the package at path, at pos, and imports that if need be.
func (p *patch) qualifier(path string, pos token.Pos) string {
	qualifier, imported := p.importAt(path, pos)
	if imported != nil {
		p.share(*imported)
		if name := strings.TrimSuffix(qualifier, "."); p.lookup(name, pos) != nil {
			p.refuse("the name " + name + " is taken")
		}
	}
	return qualifier
}

// dropImportsOf deletes the imports that were used only under the nodes, which the patch has replaced.
func (p *patch) dropImportsOf(nodes ...ast.Node) {
	for _, spec := range p.fileAt(nodes[0].Pos()).Imports {
		name := p.info.PkgNameOf(spec)
		uses := p.index().uses[name]
		if len(uses) == 0 || slices.ContainsFunc(uses, func(use inspector.Cursor) bool { return !isInAny(use.Node(), nodes) }) ||
			slices.ContainsFunc(p.edits, func(e edit) bool { return strings.Contains(e.text, name.Name()+".") }) {
			continue
		}
		var gone ast.Node = spec
		if at, _ := p.root.FindNode(spec); !at.Parent().Node().(*ast.GenDecl).Lparen.IsValid() {
			gone = at.Parent().Node()
		}
		p.edits = append(p.edits, edit{gone.Pos(), gone.End(), ""})
	}
}

// forget is for nodes that the patch has replaced. It drops the imports that only they used, and refuses if a variable would be left unused.
func (p *patch) forget(nodes ...ast.Node) {
	p.dropImportsOf(nodes...)
	for _, root := range nodes {
		for n := range ast.Preorder(root) {
			id, _ := n.(*ast.Ident)
			v, ok := p.info.Uses[id].(*types.Var)
			if !ok || v.Kind() != types.LocalVar || slices.ContainsFunc(nodes, func(gone ast.Node) bool { return declaredIn(v, gone) }) {
				continue
			}
			isKept := slices.ContainsFunc(p.index().uses[v], func(use inspector.Cursor) bool { return isRead(use) && !isInAny(use.Node(), nodes) })
			mention := regexp.MustCompile(`(^|[^\pL\pN_.])` + v.Name() + `($|[^\pL\pN_])`)
			if !isKept && !slices.ContainsFunc(p.edits, func(e edit) bool { return mention.MatchString(e.text) }) {
				p.refuse("it would leave " + v.Name() + " unused")
			}
		}
	}
}

// include adds the edits of another patch.
func (p *patch) include(other *patch) {
	for _, e := range other.edits {
		if !p.isShared[e] || !slices.Contains(p.edits, e) {
			p.edits = append(p.edits, e)
		}
	}
}

// textEdits has at most one insertion at a place, because drivers do not keep the order of several.
func (p *patch) textEdits() (all []analysis.TextEdit) {
	edits := slices.Clone(p.edits)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.pos, b.pos), cmp.Compare(a.end, b.end)) })
	for _, e := range edits {
		switch last := len(all) - 1; {
		case e.pos == e.end && e.text == "":
		case last >= 0 && e.pos == e.end && all[last].Pos == e.pos:
			all[last].NewText = append(all[last].NewText, e.text...)
		default:
			all = append(all, analysis.TextEdit{Pos: e.pos, End: e.end, NewText: []byte(e.text)})
		}
	}
	return all
}
