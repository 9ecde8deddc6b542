package vet

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"sync"
)

// files has the text of a package's files, and the names that are free in them.
type files struct {
	*checker
	texts map[*ast.File][]byte
	// imports are those that fixes add, by file and path.
	imports map[*ast.File]map[string]addedImport
	// isShared is true of the edits that several fixes make, and declared of the variables that one declares.
	isShared map[edit]bool
	declared map[variable]bool
	// tracksByHand is callsTrackUpdates, asked once.
	tracksByHand func() bool
	// elsewhere has the identifiers in the package's other files: its tests, and those for other platforms. It is true of those that they declare.
	elsewhere func() map[string]bool
}

type addedImport struct {
	name string
	edit edit
}

func newFiles(c *checker) *files {
	f := &files{
		checker: c, texts: map[*ast.File][]byte{}, imports: map[*ast.File]map[string]addedImport{},
		isShared: map[edit]bool{}, declared: map[variable]bool{},
	}
	f.tracksByHand = sync.OnceValue(f.callsTrackUpdates)
	f.elsewhere = sync.OnceValue(f.namesElsewhere)
	return f
}

func (f *files) fileAt(pos token.Pos) *ast.File {
	return f.Files[slices.IndexFunc(f.Files, func(file *ast.File) bool { return file.FileStart <= pos && pos <= file.FileEnd })]
}

// source returns the text between two places, or "" if the file is not what was parsed.
func (f *files) source(pos, end token.Pos) string {
	file, positions := f.fileAt(pos), f.Fset.File(pos)
	text, ok := f.texts[file]
	if !ok {
		text, _ = f.ReadFile(positions.Name())
		f.texts[file] = text
	}
	if len(text) != positions.Size() {
		return ""
	}
	return string(text[positions.Offset(pos):positions.Offset(end)])
}

func (f *files) text(n ast.Node) string { return f.source(n.Pos(), n.End()) }

func (f *files) comments(pos, end token.Pos) (found []*ast.Comment) {
	groups := f.fileAt(pos).Comments
	first, _ := slices.BinarySearchFunc(groups, pos, func(g *ast.CommentGroup, pos token.Pos) int { return cmp.Compare(g.End(), pos) })
	for _, group := range groups[first:] {
		if group.Pos() >= end {
			break
		}
		for _, comment := range group.List {
			if pos <= comment.Pos() && comment.Pos() < end {
				found = append(found, comment)
			}
		}
	}
	return found
}
