package random

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/golden"
)

// mutant is the library with a statement put at the start of one function. In the
// statement, %s is the function's receiver or else its first parameter.
type mutant struct {
	name, pkg, function, statement string
	fault                          Fault
}

// overlay writes the mutant's file, and returns the argument of go's -overlay flag.
func (m mutant) overlay(t *testing.T) string {
	paths, err := filepath.Glob(filepath.Join(golden.Root(), m.pkg, "*.go"))
	require.NoError(t, err)
	dir := t.TempDir()
	broken, overlay := filepath.Join(dir, "broken.go"), filepath.Join(dir, "overlay.json")
	for _, path := range paths {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, source, 0)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			f, ok := declaration.(*ast.FuncDecl)
			if !ok || f.Name.Name != m.function {
				continue
			}
			statement := fmt.Sprintf(m.statement+";", cmp.Or(f.Recv, f.Type.Params).List[0].Names[0])
			source = slices.Insert(source, positions.Position(f.Body.Lbrace).Offset+1, []byte(statement)...)
			replace, err := json.Marshal(map[string]map[string]string{"Replace": {path: broken}})
			require.NoError(t, errors.Join(err, os.WriteFile(overlay, replace, 0o600), os.WriteFile(broken, source, 0o600)))
			return overlay
		}
	}
	require.Failf(t, "nothing to break", "%s has no function %s", m.pkg, m.function)
	return ""
}

func TestSuiteCatchesMutants(t *testing.T) {
	for _, m := range []mutant{
		{"dropped edge", "internal/upstream", "Edges", "%s = nil", EdgeMissing},
		{"dropped secret flag", "internal/sdk", "Absorb", "%s.Secret = false", SecretShown},
		{"skipped deferral", "internal/rule", "Decide", "if %[1]s.Preview { %[1]s.Upstreams = nil }", PreviewLies},
	} {
		t.Run(m.name, func(t *testing.T) {
			out, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", m.overlay(t), "-vet=off",
				"-run", "TestRandomProgramsTracked|TestKeptCases", ".", "-shrink=0").CombinedOutput()
			assert.Error(t, err)
			assert.Contains(t, string(out), m.fault)
		})
	}
}
