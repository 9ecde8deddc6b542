//go:build plugin

package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/golden"
)

// The test compiles all of golangci-lint, so only make test-plugin has it.
func TestThePluginInACustomGolangciLint(t *testing.T) {
	manual := string(must(os.ReadFile(filepath.Join(golden.Root(), "docs", "migrating.md"))))
	files := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual, -1)
	require.Len(t, files, 2)
	custom, settings := files[0][1], files[1][1]
	assert.Contains(t, custom, "import: "+library+"/read/readvet/golangci\n")

	repo, version := release(t)
	linter := project{t, t.TempDir(), fromZip(t, repo, version)}
	writeFile(t, filepath.Join(linter.dir, "main.go"), must(os.ReadFile("testdata/linter/main.go")))
	linter.run("mod", "init", "example.com/linter")
	linter.run("get", library+"@"+version, "github.com/golangci/golangci-lint/v2@"+regexp.MustCompile(`(?m)^version: (\S+)`).FindStringSubmatch(custom)[1])
	linter.run("build", "-mod=mod", "-ldflags=-s -w", "-o", "custom-gcl", ".")

	p := newProject(t, linter.env)
	p.install(version)
	writeFile(t, filepath.Join(p.dir, ".golangci.yml"), []byte(settings))
	lint := func(flags ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), filepath.Join(linter.dir, "custom-gcl"), "run", "--enable-only=readafter", "--max-same-issues=0")
		cmd.Args = append(cmd.Args, flags...)
		cmd.Dir, cmd.Env = p.dir, append(append(os.Environ(), p.env...), "GOLANGCI_LINT_CACHE="+linter.dir+"/cache")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	out, err := lint()
	require.Error(t, err)
	assert.Equal(t, legacyReads, strings.Count(out, "(readafter)"), out)
	out, err = lint("--fix")
	require.NoError(t, err, out)
	p.build("rewritten")
	assert.Empty(t, p.run("tool", "readafter-vet", "./..."))
}
