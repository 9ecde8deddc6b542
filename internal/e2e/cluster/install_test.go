package cluster

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/golden"
)

const library = "github.com/readafter/readafter"

func writeFile(t testing.TB, path string, contents []byte) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, contents, 0o600))
}

// release tags a copy of the working tree in a new repository. The version is new
// each time, because the module cache is shared to spare a build of the Kubernetes SDK.
func release(t testing.TB) (repo, version string) {
	repo, version = t.TempDir(), fmt.Sprintf("v0.0.%d", time.Now().UnixMicro())
	for name := range strings.Lines(command(t, golden.Root(), nil, "git", "ls-files", "--cached", "--others", "--exclude-standard")) {
		name = strings.TrimSpace(name)
		if contents, err := os.ReadFile(filepath.Join(golden.Root(), name)); !os.IsNotExist(err) {
			writeFile(t, filepath.Join(repo, name), must(contents, err))
		}
	}
	for _, args := range []string{"init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm release", "tag " + version} {
		command(t, repo, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}, "git", strings.Fields(args)...)
	}
	t.Cleanup(forget(goEnv(t, "GOMODCACHE"), version))
	return repo, version
}

func goEnv(t testing.TB, name string) string {
	return strings.TrimSpace(command(t, "", nil, "go", "env", name))
}

// forget takes a version out of the module cache, with the clone that has its tag.
func forget(cache, version string) func() {
	return func() {
		downloads := filepath.Join(cache, "cache", "download", library, "@v")
		paths := append(must(filepath.Glob(filepath.Join(downloads, version+".*"))), filepath.Join(downloads, "list"))
		for _, tag := range must(filepath.Glob(filepath.Join(cache, "cache", "vcs", "*", "refs", "tags", version))) {
			paths = append(paths, must(filepath.Glob(filepath.Join(tag, "..", "..", "..")+"*"))...)
		}
		for _, path := range append(paths, filepath.Join(cache, library+"@"+version)) {
			_ = filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error { return os.Chmod(path, 0o700) }) //nolint:gosec // Folders need it.
			_ = os.RemoveAll(path)
		}
	}
}

func fromGit(_ testing.TB, repo, _ string) []string {
	return []string{
		"GOPRIVATE=" + library, "GONOPROXY=" + library, "GONOSUMDB=" + library, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repo + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + library,
	}
}

func fromZip(t testing.TB, repo, version string) []string {
	var archive bytes.Buffer
	require.NoError(t, zip.CreateFromVCS(&archive, module.Version{Path: library, Version: version}, repo, version, ""))
	proxy := t.TempDir()
	for name, contents := range map[string][]byte{
		"list":            []byte(version),
		version + ".zip":  archive.Bytes(),
		version + ".info": fmt.Appendf(nil, `{"Version":%q}`, version),
		version + ".mod":  must(os.ReadFile(filepath.Join(repo, "go.mod"))),
	} {
		writeFile(t, filepath.Join(proxy, library, "@v", name), contents)
	}
	return []string{"GOPROXY=file://" + proxy + "," + goEnv(t, "GOPROXY"), "GONOPROXY=none", "GONOSUMDB=" + library}
}

// sources give the environment in which the go command gets a release.
var sources = map[string]func(t testing.TB, repo, version string) []string{"git": fromGit, "zip": fromZip}

func TestInstall(t *testing.T) {
	const sdk = "github.com/pulumi/pulumi-kubernetes/sdk/v4"
	for name, source := range sources {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			repo, version := release(t)
			app, env := t.TempDir(), source(t, repo, version)
			run := func(args ...string) string { return command(t, app, env, "go", args...) }
			run("mod", "init", "example.com/app")
			run("get", library+"@"+version)

			writeFile(t, filepath.Join(app, "main.go"), []byte("package main\n\nimport _ \""+library+"/read\"\n\nfunc main() {}\n"))
			compiled := run("list", "-mod=mod", "-deps", ".")
			require.Contains(t, compiled, library+"/read\n")
			assert.NotRegexp(t, `(?m)^\S*(k8s\.io|kubernetes|pulumi/pkg/)`, compiled)

			examples := filepath.Join(repo, "examples")
			writeFile(t, filepath.Join(app, "main.go"), must(os.ReadFile(filepath.Join(examples, "service", "main.go"))))
			run("get", sdk+"@"+strings.TrimSpace(command(t, examples, nil, "go", "list", "-m", "-f", "{{.Version}}", sdk)))
			run("build", "-mod=mod", "-ldflags=-s -w", "-o", "app", ".")
			assert.NotContains(t, string(must(os.ReadFile(filepath.Join(app, "go.mod")))), "replace")

			program := cli.Binary(filepath.Join(app, "app"))
			assert.Contains(t, w.preview(program).Text, `is deferred: it follows "api"`)
			assert.Regexp(t, `^10\.`, w.up(program).Outputs()["ip"])
			assert.Equal(t, []string{"api"}, w.Edges("live"))
			w.clean(program)
		})
	}
}
