package readvet_test

import (
	"cmp"
	"encoding/json"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/read/readvet"
)

func TestAnalyzer(t *testing.T) {
	var patterns []string
	for _, name := range []string{"cloud", "ids", "callbacks", "names", "reports", "depends", "lookups", "meaning", "elsewhere"} {
		patterns = append(patterns, "./read/readvet/testdata/"+name)
	}
	results := analysistest.RunWithSuggestedFixes(t, golden.Root(), readvet.Analyzer, patterns...)
	loaded := sync.OnceValue(func() importer {
		all := importer{}
		for _, r := range results {
			packages.Visit([]*packages.Package{r.Action.Package}, nil, func(p *packages.Package) { all[p.PkgPath] = p.Types })
		}
		return all
	})
	for _, r := range results {
		original := r.Action.Package
		t.Run(original.Name+"/each fix compiles alone", func(t *testing.T) {
			for _, d := range r.Action.Diagnostics {
				if d.Category == "read" || d.Category == "lookup" {
					assert.Equal(t, !strings.Contains(d.Message, "no fix"), len(d.SuggestedFixes) == 1, d.Message)
				}
				for _, fix := range d.SuggestedFixes {
					compile(t, original, loaded(), func(name string) []byte { return apply(t, original.Fset, name, fix) })
				}
			}
		})
		t.Run(original.Name+"/nothing is left for a second run", func(t *testing.T) {
			fixed := compile(t, original, loaded(), func(name string) []byte {
				text, err := os.ReadFile(name + ".golden")
				if err != nil {
					return readFile(t, name)
				}
				formatted, err := format.Source(text)
				require.NoError(t, err)
				assert.Equal(t, string(formatted), string(text))
				return text
			})
			assert.Equal(t, comments(original, "toID serves"), comments(fixed, "toID serves"))
			again, err := checker.Analyze([]*analysis.Analyzer{readvet.Analyzer}, []*packages.Package{fixed}, nil)
			require.NoError(t, err)
			unfixed := slices.DeleteFunc(slices.Clone(r.Action.Diagnostics), func(d analysis.Diagnostic) bool { return d.SuggestedFixes != nil })
			assert.Len(t, again.Roots[0].Diagnostics, len(unfixed))
			for _, d := range again.Roots[0].Diagnostics {
				assert.Empty(t, d.SuggestedFixes, d.Message)
			}
		})
	}
}

func TestAProgramDoesTheSameAfterItsFixes(t *testing.T) {
	source, err := filepath.Abs("testdata/meaning/main.go")
	require.NoError(t, err)
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {source: source + ".golden"}})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "overlay.json")
	require.NoError(t, os.WriteFile(path, overlay, 0o600))
	run := func(flags ...string) string {
		out, err := exec.CommandContext(t.Context(), "go", slices.Concat([]string{"run"}, flags, []string{"./testdata/meaning"})...).CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	before := run()
	assert.Contains(t, before, "read all: id blog/wordpress-1a-web")
	assert.Contains(t, before, "value provider: string(name-of-blog/web), known true, secret true")
	assert.Equal(t, before, run("-overlay", path))
}

type importer map[string]*types.Package

func (i importer) Import(path string) (*types.Package, error) {
	if p, ok := i[path]; ok {
		return p, nil
	}
	return nil, os.ErrNotExist
}

func readFile(t *testing.T, name string) []byte {
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return text
}

// apply returns the file with the edits that the fix has for it.
func apply(t *testing.T, positions *token.FileSet, name string, fix analysis.SuggestedFix) []byte {
	text, edits := readFile(t, name), slices.Clone(fix.TextEdits)
	slices.SortFunc(edits, func(a, b analysis.TextEdit) int { return cmp.Or(cmp.Compare(b.Pos, a.Pos), cmp.Compare(b.End, a.End)) })
	for _, e := range edits {
		if file := positions.File(e.Pos); file.Name() == name {
			text = slices.Replace(text, file.Offset(e.Pos), file.Offset(e.End), e.NewText...)
		}
	}
	return text
}

// compile type-checks a package with other texts for its files.
func compile(t *testing.T, like *packages.Package, imports importer, text func(name string) []byte) *packages.Package {
	p := *like
	p.Syntax, p.TypesInfo = nil, &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{},
		Scopes: map[ast.Node]*types.Scope{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	p.CompiledGoFiles, p.GoFiles = nil, nil
	for _, name := range like.CompiledGoFiles {
		source, copied := text(name), t.TempDir()+"/copy.go"
		require.NoError(t, os.WriteFile(copied, source, 0o600))
		file, err := parser.ParseFile(p.Fset, copied, source, parser.ParseComments)
		require.NoError(t, err, string(source))
		p.Syntax = append(p.Syntax, file)
	}
	var err error
	p.Types, err = (&types.Config{Importer: imports}).Check(p.PkgPath, p.Fset, p.Syntax, p.TypesInfo)
	require.NoError(t, err)
	return &p
}

// comments returns a package's comments in order of their text, but for those that hold except.
func comments(p *packages.Package, except string) (all []string) {
	for _, file := range p.Syntax {
		for _, group := range file.Comments {
			for _, c := range group.List {
				if !strings.Contains(c.Text, except) {
					all = append(all, c.Text)
				}
			}
		}
	}
	slices.Sort(all)
	return all
}
