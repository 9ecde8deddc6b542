package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests run the real go command on small stand-ins for the modules, so that no other version of Pulumi is compiled.

const (
	library        = "github.com/readafter/readafter"
	providerModule = "github.com/pulumi/pulumi-go-provider"
)

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

// serveModules sets up a proxy. Its newer SDK has dropped a function, which the older pkg and the only provider library call.
func serveModules(t *testing.T) {
	proxy := t.TempDir()
	publish := func(path, version, requires, file, source string) {
		var archive bytes.Buffer
		w, mod := zip.NewWriter(&archive), fmt.Sprintf("module %s\n\ngo 1.24\n\nrequire (\n%s\n)\n", path, requires)
		for name, text := range map[string]string{"go.mod": mod, file: source, "read/read.go": "package read\n"} {
			f, err := w.Create(path + "@" + version + "/" + name)
			require.NoError(t, err)
			_, err = f.Write([]byte(text))
			require.NoError(t, err)
		}
		require.NoError(t, w.Close())
		for ending, text := range map[string]string{".zip": archive.String(), ".mod": mod, ".info": fmt.Sprintf(`{"Version":%q}`, version)} {
			write(t, filepath.Join(proxy, path, "@v", version+ending), text)
		}
	}
	calling := func(function string) string {
		return fmt.Sprintf("package p\n\nimport sdk %q\n\nvar _ = sdk.%s\n", sdkModule, function)
	}
	publish(sdkModule, "v3.1.0", "", "sdk.go", "package sdk\n\nfunc Old() {}\n")
	publish(sdkModule, "v3.2.0", "", "sdk.go", "package sdk\n\nfunc New() {}\n")
	publish(pkgModule, "v3.1.0", sdkModule+" v3.1.0", "p.go", calling("Old"))
	publish(pkgModule, "v3.2.0", sdkModule+" v3.2.0", "p.go", calling("New"))
	publish(providerModule, "v0.1.0", sdkModule+" v3.1.0", "p.go", calling("Old"))
	publish(library, "v1.0.0", sdkModule+" v3.2.0", "cmd/readafter-vet/main.go", "package main\n\nfunc main() {}\n")
	for name, value := range map[string]string{
		"GOPROXY": "file://" + filepath.ToSlash(proxy), "GONOPROXY": "none", "GOSUMDB": "off", "GOMODCACHE": t.TempDir(),
		"GOFLAGS": os.Getenv("GOFLAGS") + " -modcacherw",
	} {
		t.Setenv(name, value)
	}
}

func goRun(t *testing.T, args ...string) error {
	if out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// enterProgram makes a module in which one file imports the old version of another, and goes into it.
func enterProgram(t *testing.T, file, module, version string) {
	t.Chdir(t.TempDir())
	write(t, "go.mod", fmt.Sprintf("module example.com/app\n\ngo 1.24\n\nrequire %s %s\n", module, version))
	write(t, "doc.go", "package app\n")
	write(t, file, fmt.Sprintf("package app\n\nimport _ %q\n", module))
	require.NoError(t, goRun(t, "mod", "tidy"))
}

func moduleFiles(t *testing.T) (all string) {
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		all += string(text)
	}
	return all
}

func TestInstall(t *testing.T) {
	serveModules(t)
	var log strings.Builder

	t.Run("go get alone breaks a module that requires pkg", func(t *testing.T) {
		enterProgram(t, "app.go", pkgModule, "v3.1.0")
		require.NoError(t, goRun(t, "get", "-tool", tool+"@v1.0.0"))
		require.NoError(t, goRun(t, "mod", "tidy"))
		assert.ErrorContains(t, goRun(t, "build", "."), "undefined: sdk.Old")
	})
	t.Run("pkg follows the SDK, in a vendored module too", func(t *testing.T) {
		enterProgram(t, "app.go", pkgModule, "v3.1.0")
		require.NoError(t, goRun(t, "mod", "vendor"))
		require.NoError(t, install("v1.0.0", "", &log), log.String())
		assert.Contains(t, moduleFiles(t), pkgModule+" v3.2.0\n")
		assert.NoError(t, goRun(t, "build", "-mod=vendor", ".", tool))

		write(t, "fixed.go", fmt.Sprintf("package app\n\nimport _ %q\n", library+"/read"))
		assert.Error(t, goRun(t, "build", "-mod=vendor", "."))
		require.NoError(t, revendor(&log), log.String())
		assert.NoError(t, goRun(t, "build", "-mod=vendor", "."))
	})
	t.Run("a module without pkg gains neither that nor a vendor folder", func(t *testing.T) {
		enterProgram(t, "app.go", sdkModule, "v3.1.0")
		write(t, "sub/sub.go", "package sub\n")
		t.Chdir("sub")
		require.NoError(t, install("v1.0.0", "", &log), log.String())
		t.Chdir("..")
		assert.Contains(t, moduleFiles(t), "tool "+tool)
		assert.NotContains(t, moduleFiles(t), pkgModule)
		assert.NoDirExists(t, "vendor")
	})
	for _, file := range []string{"app.go", "app_test.go"} {
		t.Run("nothing changes if what "+file+" imports cannot follow", func(t *testing.T) {
			enterProgram(t, file, providerModule, "v0.1.0")
			before := moduleFiles(t)
			log.Reset()
			assert.ErrorContains(t, install("v1.0.0", "", &log), "nothing has changed")
			assert.Contains(t, log.String(), "# "+providerModule)
			assert.Equal(t, before, moduleFiles(t))
		})
	}
	t.Run("outside a module", func(t *testing.T) {
		t.Chdir(t.TempDir())
		assert.ErrorContains(t, install("v1.0.0", "", &log), "there is no go.mod")
	})
}
