package cluster

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/readafter/readafter/internal/bench"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/read/readvet"
)

const (
	legacy = "testdata/legacy/main.go"
	// legacyReads is how many getters it has.
	legacyReads = 8
)

func TestAnalyzerOnTheKubernetesSDK(t *testing.T) {
	t.Parallel()
	analysistest.RunWithSuggestedFixes(t, "..", readvet.Analyzer, "./cluster/"+filepath.Dir(legacy))
}

// project is a user's module, outside the checkout.
type project struct {
	t   testing.TB
	dir string
	env []string
}

func (p project) run(args ...string) string { return command(p.t, p.dir, p.env, "go", args...) }

func (p project) build(name string) cli.Program {
	p.run("build", "-ldflags=-s -w", "-o", name, ".")
	return cli.Binary(filepath.Join(p.dir, name))
}

func (p project) moduleFiles() string {
	return string(must(os.ReadFile(filepath.Join(p.dir, "go.mod")))) + string(must(os.ReadFile(filepath.Join(p.dir, "go.sum"))))
}

// install takes the manual's first step.
func (p project) install(version string) {
	p.run("run", library+"/cmd/readafter-vet@"+version, "-install")
}

// newProject has the legacy program and what that needs, and nothing of the library.
func newProject(t testing.TB, env []string) project {
	p := project{t, t.TempDir(), env}
	writeFile(t, filepath.Join(p.dir, "main.go"), must(os.ReadFile(legacy)))
	p.run("mod", "init", "example.com/app")
	for _, module := range []string{"github.com/pulumi/pulumi-kubernetes/sdk/v4", "github.com/pulumi/pulumi/sdk/v3"} {
		p.run("get", module+"@"+strings.TrimSpace(command(t, filepath.Join(golden.Root(), "examples"), nil, "go", "list", "-m", "-f", "{{.Version}}", module)))
	}
	p.run("get", ".")
	return p
}

func TestAdoption(t *testing.T) {
	for name, source := range sources {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			repo, version := release(t)
			p := newProject(t, source(t, repo, version))
			// The first look is at a project without the library. It keeps the versions that the library
			// raises, or the Kubernetes SDK would compile once more.
			p.install(version)
			p.run("mod", "edit", "-droptool="+library+"/cmd/readafter-vet", "-droprequire="+library)
			untouched := p.moduleFiles()
			assert.Contains(t, p.run("run", library+"/cmd/readafter-vet@"+version, "-diff", "./..."), "read.Get(")
			assert.Equal(t, untouched, p.moduleFiles())

			p.install(version)
			original := p.build("original")

			var found map[string]map[string][]struct{ Message string }
			require.NoError(t, json.Unmarshal([]byte(p.run("tool", "readafter-vet", "-json", "./...")), &found))
			assert.Len(t, found["example.com/app"]["readafter"], legacyReads)
			assert.Contains(t, p.run("tool", "readafter-vet", "-fix", "-diff", "./..."), `+	live, err := read.Get(ctx, k8score.GetConfigMap, "live", id)`)
			vet := exec.CommandContext(t.Context(), "go", "vet", "-vettool="+strings.TrimSpace(p.run("tool", "-n", "readafter-vet")), "./...")
			vet.Dir, vet.Env = p.dir, append(os.Environ(), p.env...)
			out, err := vet.CombinedOutput()
			require.Error(t, err)
			assert.Equal(t, legacyReads, strings.Count(string(out), "use read.Get"), string(out))

			p.run("tool", "readafter-vet", "-fix", "./...")
			assert.Equal(t, string(must(os.ReadFile(legacy+".golden"))), string(must(os.ReadFile(filepath.Join(p.dir, "main.go")))))
			assert.Empty(t, p.run("tool", "readafter-vet", "./..."))
			rewritten := p.build("rewritten")

			w.fails(w.tryPreview(original), "does not exist")
			assert.Contains(t, w.preview(rewritten).Text, `is deferred: it follows "settings"`)
			before := w.up(original).Outputs()
			assert.Equal(t, object{"value": "v"}, before["any"])
			assert.Equal(t, before, w.clean(rewritten).Outputs())
			assert.Equal(t, before, w.up(rewritten).Outputs())
			for _, read := range []string{"live", "home", "all", "resource", "any", "map", "nil", "mirror-source"} {
				assert.Equal(t, []string{"settings"}, w.Edges(read), read)
			}
			w.clean(rewritten)
		})
	}
}

// BenchmarkAnalyzer has 200 getters in 25 packages. Each round changes them all, or go vet would answer from its cache.
func BenchmarkAnalyzer(b *testing.B) {
	repo, version := release(b)
	p := newProject(b, fromZip(b, repo, version))
	p.install(version)
	round := 0
	side := func(name string, args ...string) bench.Side {
		s := bench.Side{Name: name, Go: func() bench.Cost {
			round++
			for i := range 25 {
				writeFile(b, filepath.Join(p.dir, fmt.Sprint("copy", i), "main.go"), fmt.Appendf(must(os.ReadFile(legacy)), "\nconst _ = %d\n", round))
			}
			return bench.Cost{Time: bench.Of(name, func() { p.run(args...) }).Go().Time}
		}}
		s.Go() // What the packages import is compiled once.
		return s
	}
	bench.Compare(b, side("readafter", "tool", "readafter-vet", "-json", "./..."), side("vet", "vet", "./..."))
}
