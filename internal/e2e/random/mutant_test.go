package random

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/golden"
)

// Each mutant is the library with one line broken, compiled through an overlay.
func TestSuiteCatchesMutants(t *testing.T) {
	for _, m := range []struct {
		name, file, right, wrong string
		fault                    Fault
	}{
		{"dropped edge", "read/get.go", "upstream.Edges(g.facts.upstreams)", "upstream.Edges(nil)", EdgeMissing},
		{"dropped secret flag", "internal/sdk/await.go", "v.Secret = v.Secret || other.Secret", "v.Secret = other.Secret", SecretShown},
		{"skipped deferral", "read/verdict.go", "f.preview && changing != nil:", "f.preview && changing != nil && false:", PreviewLies},
	} {
		t.Run(m.name, func(t *testing.T) {
			path, dir := filepath.Join(golden.Root(), m.file), t.TempDir()
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, 1, strings.Count(string(source), m.right), "the line to break has changed")
			broken, overlay := filepath.Join(dir, "broken.go"), filepath.Join(dir, "overlay.json")
			replace, err := json.Marshal(map[string]map[string]string{"Replace": {path: broken}})
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(overlay, replace, 0o600))
			require.NoError(t, os.WriteFile(broken, []byte(strings.Replace(string(source), m.right, m.wrong, 1)), 0o600))

			out, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet=off",
				"-run", "TestRandomPrograms", ".", "-shrink=0").CombinedOutput()
			assert.Error(t, err)
			assert.Contains(t, string(out), m.fault)
		})
	}
}
