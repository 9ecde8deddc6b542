package cluster

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/golden"
)

// This file builds the plugin and its SDKs, and runs programs in TypeScript and Python as those languages' own plugins would.

var allLanguages = flag.Bool("languages.all", false, "run all the tests of the plugin's languages, as make test-languages does")

// onlyWithAllLanguages is for a test that CI has no time for.
func onlyWithAllLanguages(t *testing.T) {
	if !*allLanguages {
		t.Skip("make test-languages runs this")
	}
}

const (
	pluginName    = "pulumi-resource-readafter"
	pluginVersion = "1.2.3"
	// kubernetesSDK is the version of the provider's SDKs for Node and Python.
	kubernetesSDK = "4.32.0"
)

// built returns a function that fills a folder at its first call, and gives its path. If that fails, so does each later call.
func built(name string, fill func(t testing.TB, dir string)) func(testing.TB) string {
	var (
		once   sync.Once
		isDone bool
	)
	return func(t testing.TB) string {
		t.Helper()
		dir := filepath.Join(filepath.Dir(bin), name)
		once.Do(func() {
			require.NoError(t, os.Mkdir(dir, 0o700))
			fill(t, dir)
			isDone = true
		})
		require.True(t, isDone, "an earlier test could not build %s", name)
		return dir
	}
}

func inRepository(path ...string) string {
	return filepath.Join(append([]string{golden.Root()}, path...)...)
}

func languageFile(path ...string) string {
	return inRepository(append([]string{"internal", "e2e", "languages"}, path...)...)
}

// pluginDir has the plugin behind a script that notes its process ID, and its schema.
var pluginDir = built("plugin", func(t testing.TB, dir string) {
	program := filepath.Join(dir, "program")
	command(t, golden.Root(), nil, "go", "build", "-ldflags=-s -w -X main.release="+pluginVersion, "-o", program, "./cmd/"+pluginName)
	wrapper := fmt.Sprintf("#!/bin/sh\necho $$ > plugin.pid\nexec '%s' \"$@\"\n", program)
	require.NoError(t, os.WriteFile(filepath.Join(dir, pluginName), []byte(wrapper), 0o700)) //nolint:gosec // It is a program.
	writeFile(t, filepath.Join(dir, "schema.json"), []byte(command(t, dir, nil, program, "--schema")))
})

// generate runs a command of a module that turns the schema into SDKs in dir.
func generate(t testing.TB, module, pkg, dir string) {
	cmd := exec.CommandContext(t.Context(), "go", "run", "-ldflags=-s -w", pkg, dir)
	cmd.Dir, cmd.Stdin = module, strings.NewReader(readSchema(t))
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func readSchema(t testing.TB) string {
	return string(must(os.ReadFile(filepath.Join(pluginDir(t), "schema.json"))))
}

var sdkDir = built("sdks", func(t testing.TB, dir string) {
	generate(t, inRepository("internal", "e2e"), "./languages/sdkgen", dir)
})

// nodeDir has the programs in TypeScript, compiled in strict mode with the SDK and with the examples in the schema.
var nodeDir = built("node", func(t testing.TB, dir string) {
	need(t, "node", "readafter-tsc")
	compiler := must(filepath.EvalSymlinks(must(exec.LookPath("readafter-tsc"))))
	// Node looks for a package in each folder above the program.
	require.NoError(t, os.Symlink(filepath.Join(compiler, "..", "..", ".."), filepath.Join(dir, "node_modules")))
	app := filepath.Join(dir, "app")
	for to, from := range map[string]fs.FS{
		app: os.DirFS(languageFile("typescript")), filepath.Join(app, "node_modules", "@pulumi", "readafter"): os.DirFS(filepath.Join(sdkDir(t), "nodejs")),
	} {
		require.NoError(t, os.CopyFS(to, from))
	}
	require.NoError(t, os.CopyFS(app, os.DirFS(inRepository("examples", "typescript"))))
	writeFile(t, filepath.Join(app, "schema.ts"), []byte(examplesInSchema(t)))
	command(t, app, nil, "node", compiler)
})

// examplesInSchema returns a program that has the example of each component, and gives each input its own.
func examplesInSchema(t testing.TB) string {
	var schema struct {
		Resources map[string]struct {
			Description     string
			InputProperties map[string]struct{ Description string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(readSchema(t)), &schema))
	var b strings.Builder
	b.WriteString(`import * as pulumi from "@pulumi/pulumi"; import * as readafter from "@pulumi/readafter";
declare const api: pulumi.CustomResource, job: typeof api, cert: typeof api, sealed: typeof api, release: typeof api;
declare const cluster: { kubeconfig: pulumi.Output<string> };
`)
	ofComponent, ofInput := regexp.MustCompile("(?s)```typescript\n(.*?)```"), regexp.MustCompile("Example: `(.*)`$")
	for token, r := range schema.Resources {
		fmt.Fprintf(&b, "{ %s }\n", ofComponent.FindStringSubmatch(r.Description)[1])
		for name, in := range r.InputProperties {
			fmt.Fprintf(&b, "{ const args: Partial<readafter.%sArgs> = { %s: %s }; }\n",
				strings.TrimPrefix(token, "readafter:index:"), name, ofInput.FindStringSubmatch(in.Description)[1])
		}
	}
	return b.String()
}

// pythonDir has the SDK, installed.
var pythonDir = built("python", func(t testing.TB, dir string) {
	need(t, "readafter-python")
	command(t, dir, nil, "readafter-python", "-m", "pip", "install", "-q", "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check",
		"--target", dir, filepath.Join(sdkDir(t), "python"))
})

// withReadafter puts the plugin on the PATH of the world's commands, and gives the project a runtime.
func (w *world) withReadafter(runtime string) *world {
	w.Env = append(w.Env, "PATH="+pluginDir(w.t)+string(os.PathListSeparator)+os.Getenv("PATH"), "PULUMI_DISABLE_REGISTRY_RESOLVE=true",
		cli.Requires(kubernetesPackage))
	writeFile(w.t, filepath.Join(w.Dir, "Pulumi.yaml"), []byte("name: app\nruntime: "+runtime+"\n"))
	return w
}

var kubernetesPackage = &pulumirpc.PackageDependency{Kind: "resource", Name: "kubernetes", Version: kubernetesSDK}

// asInline has the engine know no more of the world's programs than of an inline one of the Automation API.
func (w *world) asInline() *world {
	w.Env = append(w.Env, cli.Requires(), "PULUMI_AUTOMATION_API=true")
	return w
}

// inNode returns a program of the folder languages/typescript, or "index" for the manual's. Node's SDK has the script that starts it.
func (w *world) inNode(name string) cli.Program {
	dir := nodeDir(w.t)
	return cli.Process(w.Dir, func(info pulumi.RunInfo) []string {
		return []string{
			"node", filepath.Join(dir, "node_modules", "@pulumi", "pulumi", "cmd", "run"), "--monitor", info.MonitorAddr, "--engine", info.EngineAddr,
			"--organization", "organization", "--project", info.Project, "--stack", info.Stack, "--parallel", fmt.Sprint(info.Parallel),
			fmt.Sprint("--dry-run=", info.DryRun), filepath.Join(dir, "app", name+".js"),
		}
	})
}

// nodeCase returns one of the programs in cases.ts, and makes it the one that the world's commands run.
func (w *world) nodeCase(name string) cli.Program {
	w.Env = append(w.Env, "CASE="+name, "NAMESPACE="+w.ns)
	return w.inNode("cases")
}

func (w *world) inPython(path string) cli.Program {
	w.Env = append(w.Env, "PYTHONPATH="+pythonDir(w.t))
	return cli.Process(w.Dir, func(info pulumi.RunInfo) []string {
		return []string{"readafter-python", languageFile("python", "run.py"), path, info.MonitorAddr, info.EngineAddr}
	})
}
