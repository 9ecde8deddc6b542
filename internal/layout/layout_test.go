package layout

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/golden"
)

const module = "github.com/readafter/readafter/"

// list runs go list with a template, and returns the words that it prints.
func list(t *testing.T, template string, args ...string) []string {
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list", "-f", template}, args...)...)
	cmd.Dir = golden.Root()
	out, err := cmd.Output()
	require.NoError(t, err)
	require.NotEmpty(t, out)
	return strings.Fields(string(out))
}

// sources returns the text of the packages' files, without their tests, by path.
func sources(t *testing.T, packages ...string) map[string]string {
	texts := map[string]string{}
	for _, path := range list(t, `{{range .GoFiles}}{{$.Dir}}/{{.}} {{end}}`, packages...) {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		texts[path] = string(text)
	}
	return texts
}

func TestRuleImportsOnlyTheStandardLibrary(t *testing.T) {
	assert.Equal(t, []string{module + "internal/rule"}, list(t, "{{if not .Standard}}{{.ImportPath}}{{end}}", "-deps", "./internal/rule"))
}

func TestTheCoreCompilesNoKubernetesPackage(t *testing.T) {
	for _, path := range list(t, "{{.ImportPath}}", "-deps", "./read", "./read/readtest", "./deps", "./output/...") {
		assert.NotRegexp(t, `k8s|kubernetes|pulumi/pkg/`, path)
	}
}

// After the analyzer's fixes a program must build with the go.sum that it has.
func TestTheCoreNeedsOnlyTheModulesThatTheSDKDoes(t *testing.T) {
	const modules = "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}"
	assert.Subset(t, list(t, modules, "-deps", "github.com/pulumi/pulumi/sdk/v3/go/pulumi"), list(t, modules, "-deps", "./read", "./deps", "./output"))
}

func TestThePluginDoesNotImportPulumisEngine(t *testing.T) {
	for _, path := range list(t, "{{.ImportPath}}", "-deps", "./cmd/pulumi-resource-readafter") {
		assert.NotContains(t, path, "pulumi/pkg/")
	}
}

func TestOnlyTheKubernetesPackagesImportClientGo(t *testing.T) {
	for _, edge := range list(t, `{{range .Imports}}{{$.ImportPath}}>{{.}} {{end}}`, "./...") {
		if from, to, _ := strings.Cut(edge, ">"); strings.Contains(to, "k8s.io/") {
			assert.Regexp(t, `^(internal/k8s(/\w+)?|read/kube)$`, strings.TrimPrefix(from, module), to)
		}
	}
}

func TestThePartsOfK8sKnowNothingOfReads(t *testing.T) {
	for _, path := range list(t, "{{.ImportPath}}", "-deps", "./internal/k8s/health", "./internal/k8s/expr", "./internal/k8s/cluster") {
		assert.NotRegexp(t, `readafter/internal/(option|reader|hold|run)$`, path)
	}
	for _, path := range list(t, `{{join .Imports " "}}`, "./internal/k8s/health") {
		assert.NotRegexp(t, `^(context|net|os)\b|pulumi/sdk|internal/wait$`, path)
	}
}

func TestTheCoreDoesNotNameKubernetes(t *testing.T) {
	for path, text := range sources(t, "./internal/rule", "./internal/reader") {
		assert.Empty(t, regexp.MustCompile(`(?i).*(kube|k8s).*`).FindAllString(text, -1), path)
	}
}

func TestOneLineAsksAboutMocks(t *testing.T) {
	asks := 0
	for _, text := range sources(t, "./...") {
		asks += strings.Count(text, "RunningWithMocks")
	}
	assert.Equal(t, 1, asks)
}

func TestReadHoldsNoMachinery(t *testing.T) {
	lines := 0
	for _, text := range sources(t, "./read") {
		lines += len(regexp.MustCompile(`(?m)^\s*[^\s/]`).FindAllString(text, -1))
	}
	assert.LessOrEqual(t, lines, 400)
}

func TestTheAnalyzerKnowsOnlyGoAnalysis(t *testing.T) {
	for _, path := range list(t, "{{if not .Standard}}{{.ImportPath}}{{end}}", "-deps", "./cmd/readafter-vet") {
		assert.Regexp(t, `^golang\.org/x/|/read/readvet$|/internal/vet$|/cmd/readafter-vet$`, path)
	}
}

func TestEveryExportedFunctionHasAnExample(t *testing.T) {
	// Other packages call these, through an interface.
	implied := []string{"String", "Format", "LogValue", "MarshalJSON", "ElementType", "ApplyTWithContext"}
	for _, dir := range list(t, "{{.Dir}}", "./deps", "./output/...", "./read/...") {
		paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
		require.NoError(t, err)
		positions, files := token.NewFileSet(), make([]*ast.File, len(paths))
		for i, path := range paths {
			files[i], err = parser.ParseFile(positions, path, nil, parser.ParseComments)
			require.NoError(t, err)
		}
		p, err := doc.NewFromFiles(positions, files, dir)
		require.NoError(t, err)
		functions := p.Funcs
		for _, typ := range p.Types {
			functions = slices.Concat(functions, typ.Funcs, typ.Methods)
		}
		for _, f := range functions {
			assert.True(t, len(f.Examples) > 0 || f.Recv != "" && slices.Contains(implied, f.Name), "%s.%s has none", p.Name, f.Name)
		}
	}
}

func TestThePipelineKnowsNothingOfTheGoSDKsContextsAndOutputs(t *testing.T) {
	assert.NotContains(t, list(t, `{{join .Imports " "}}`, "./internal/reader"), "github.com/pulumi/pulumi/sdk/v3/go/pulumi")
}
