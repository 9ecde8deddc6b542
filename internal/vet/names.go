package vet

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// lookup returns what name means at pos, or nil.
func (f *files) lookup(name string, pos token.Pos) types.Object {
	_, o := cmp.Or(f.Pkg.Scope().Innermost(pos), f.Pkg.Scope()).LookupParent(name, pos)
	return o
}

// imported returns the qualifier of a package that the file imports, unless that is hidden at pos.
func (f *files) imported(path string, pos token.Pos) (string, bool) {
	for _, spec := range f.fileAt(pos).Imports {
		name := f.info.PkgNameOf(spec)
		switch {
		case name == nil || name.Imported().Path() != path:
		case name.Name() == ".":
			return "", !slices.ContainsFunc([]string{"Get", "After", "WithState", "Context", "Output", "Known", "To", "Tracked", "Wait", "On", "Sprintf", "Any"}, func(member string) bool {
				o := f.lookup(member, pos)
				return o != nil && name.Imported().Scope().Lookup(member) != nil && o.Pkg() != name.Imported()
			})
		case f.lookup(name.Name(), pos) == name:
			return name.Name() + ".", true
		}
	}
	return "", false
}

// importAt returns a qualifier for the package at path, and the edit that imports it if one is needed.
func (f *files) importAt(pkg string, pos token.Pos) (string, *edit) {
	if qualifier, ok := f.imported(pkg, pos); ok {
		return qualifier, nil
	}
	file := f.fileAt(pos)
	added, ok := f.imports[file][pkg]
	if !ok {
		added.name = f.freeName(file, path.Base(pkg))
		spec := strconv.Quote(pkg)
		if added.name != path.Base(pkg) {
			spec = added.name + " " + spec
		}
		added.edit = f.importEdit(file, spec, pkg)
		if f.imports[file] == nil {
			f.imports[file] = map[string]addedImport{}
		}
		f.imports[file][pkg] = added
	}
	return added.name + ".", &added.edit
}

// freeName returns a name that the package and the file do not declare, and that no function with something to rewrite does.
func (f *files) freeName(file *ast.File, wanted string) string {
	taken, seen := map[string]bool{}, map[*types.Scope]bool{}
	var take func(*types.Scope)
	take = func(s *types.Scope) {
		for _, name := range s.Names() {
			taken[name] = true
		}
		for child := range s.Children() {
			take(child)
		}
	}
	top := f.info.Scopes[file]
	var places []token.Pos
	for _, found := range f.findings {
		if found.fix != nil {
			places = append(places, found.at.Pos())
		}
	}
	for _, r := range f.reads {
		places = append(places, r.call.Pos())
		for _, l := range r.applies {
			places = append(places, l.apply.Node().Pos(), l.apply.Node().End()-2) // The second is in the callback.
		}
	}
	for _, pos := range places {
		s := top.Innermost(pos)
		for s != nil && s.Parent() != top {
			s = s.Parent()
		}
		if s != nil && !seen[s] {
			seen[s] = true
			take(s)
		}
	}
	return fresh(wanted, func(name string) bool {
		_, o := top.LookupParent(name, token.NoPos)
		return o != nil || taken[name] || f.elsewhere()[name]
	})
}

// fresh returns wanted, with a number after it if that is taken.
func fresh(wanted string, taken func(string) bool) string {
	name := wanted
	for n := 2; taken(name); n++ {
		name = wanted + strconv.Itoa(n)
	}
	return name
}

// importEdit adds spec, which imports the package at path. Each package has a place of its own, or drivers would repeat them.
func (f *files) importEdit(file *ast.File, spec, path string) edit {
	var last *ast.GenDecl
	for _, d := range file.Decls {
		if d, ok := d.(*ast.GenDecl); ok && d.Tok == token.IMPORT && len(d.Specs) > 0 {
			last = d
		}
	}
	insert := func(pos token.Pos, text string) edit { return edit{pos, pos, text} }
	if last == nil || !last.Lparen.IsValid() {
		// With no list to add to, each is a declaration of its own.
		switch {
		case path == readPath:
			return insert(startOf(file.Decls[0]), "import "+spec+"\n")
		case path == depsPath && last != nil:
			return insert(last.End(), "\nimport "+spec)
		default:
			return insert(file.Name.End(), "\n\nimport "+spec)
		}
	}
	final := last.Specs[len(last.Specs)-1].(*ast.ImportSpec)
	switch path {
	case readPath:
		if !strings.HasSuffix(f.source(last.Lparen, last.Rparen), "\n") {
			return insert(last.Rparen, "\n\t"+spec+"\n")
		}
		return insert(last.Rparen, "\t"+spec+"\n")
	case depsPath:
		if final.Comment != nil {
			return insert(final.Comment.End(), "\n\t"+spec)
		}
		return insert(final.End(), "\n\t"+spec)
	case "time":
		// The standard library's packages come first, in a group of their own.
		if strings.Contains(last.Specs[0].(*ast.ImportSpec).Path.Value, ".") {
			return insert(last.Lparen+1, "\n\t"+spec+"\n")
		}
		return insert(last.Lparen+1, "\n\t"+spec)
	}
	return insert(start(final, final.Doc), spec+"\n\t")
}

func start(n ast.Node, doc *ast.CommentGroup) token.Pos {
	if doc != nil {
		return doc.Pos()
	}
	return n.Pos()
}

// startOf returns where a declaration's comment starts.
func startOf(d ast.Decl) token.Pos {
	if fn, ok := d.(*ast.FuncDecl); ok {
		return start(fn, fn.Doc)
	}
	return start(d, d.(*ast.GenDecl).Doc)
}

func (f *files) namesElsewhere() map[string]bool {
	names, own := map[string]bool{}, map[string]bool{}
	for _, file := range f.Files {
		own[filepath.Base(f.Fset.File(file.Pos()).Name())] = true
	}
	dir := filepath.Dir(f.Fset.Position(f.Files[0].Package).Filename)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if own[entry.Name()] || filepath.Ext(entry.Name()) != ".go" {
			continue
		}
		file, _ := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, entry.Name()), nil, parser.SkipObjectResolution)
		if file == nil || file.Name.Name != f.Pkg.Name() {
			continue
		}
		for n := range ast.Preorder(file) {
			if id, ok := n.(*ast.Ident); ok && !names[id.Name] {
				names[id.Name] = false
			}
		}
		for _, id := range topLevel(file) {
			names[id.Name] = true
		}
	}
	return names
}

func topLevel(file *ast.File) (names []*ast.Ident) {
	for _, d := range file.Decls {
		switch d := d.(type) {
		case *ast.FuncDecl:
			if d.Recv == nil {
				names = append(names, d.Name)
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				switch spec := spec.(type) {
				case *ast.ValueSpec:
					names = append(names, spec.Names...)
				case *ast.TypeSpec:
					names = append(names, spec.Name)
				}
			}
		}
	}
	return names
}
