package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
)

const (
	tool = "github.com/readafter/readafter/cmd/readafter-vet"
	// Pulumi releases these two together, and pkg compiles only with the SDK of its own version.
	sdkModule = "github.com/pulumi/pulumi/sdk/v3"
	pkgModule = "github.com/pulumi/pulumi/pkg/v3"
)

// ownVersion is the version of this program, or "latest" if it was built from a checkout.
func ownVersion() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Sum == "" {
		return "latest"
	}
	return info.Main.Version
}

// install adds a version of the tool to the module around the working directory. It works on copies
// of go.mod and go.sum, and puts those in place only if the module and its tests compile with them.
func install(version, tags string, log io.Writer) error {
	g, err := inModule(log)
	if err != nil {
		return err
	}
	if g.dir == "" {
		return errors.New("there is no go.mod here or above: run this in your program's folder")
	}
	trial, err := os.MkdirTemp("", "readafter")
	if err != nil {
		return err
	}
	defer os.RemoveAll(trial) //nolint:errcheck // Only copies are left behind.

	if err := copyModuleFiles(g.dir, trial); err != nil {
		return err
	}
	if err := g.try("-modfile="+filepath.Join(trial, "go.mod"), version, tags); err != nil {
		return fmt.Errorf("%w\n  nothing has changed, because the module does not build with the versions that readafter needs\n"+
			"  upgrade the dependency that the errors above name, and run this again", err)
	}
	if err := copyModuleFiles(trial, g.dir); err != nil {
		return err
	}
	return revendor(log)
}

// revendor brings the vendor folder up to date, if the module has one. That holds only the packages that are imported, and a fix adds imports.
func revendor(log io.Writer) error {
	g, err := inModule(log)
	if err != nil || g.dir == "" {
		return err
	}
	if _, err := os.Stat(filepath.Join(g.dir, "vendor", "modules.txt")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	_, err = g.run("mod", "vendor")
	return err
}

// try adds the tool to the go.mod that the flag modfile names, and compiles the module with that.
func (g goCommand) try(modfile, version, tags string) error {
	if _, err := g.run("get", modfile, "-tool", tool+"@"+version); err != nil {
		return err
	}
	required, err := g.requirements(modfile)
	if err != nil {
		return err
	}
	if required[pkgModule] != "" {
		if _, err := g.run("get", modfile, pkgModule+"@"+required[sdkModule]); err != nil {
			return err
		}
	}
	if _, err := g.run("mod", "tidy", modfile); err != nil {
		return err
	}
	_, _ = fmt.Fprintln(g.log, "readafter-vet: compiling the module with the new versions, which can take minutes")
	// This compiles as go build and go test do, and links nothing.
	_, err = g.run("list", modfile, "-mod=mod", "-tags="+tags, "-export", "-test", "./...")
	return err
}

// requirements returns the version of each module that a go.mod lists.
func (g goCommand) requirements(modfile string) (map[string]string, error) {
	text, err := g.run("mod", "edit", modfile, "-json")
	if err != nil {
		return nil, err
	}
	var file struct {
		Require []struct{ Path, Version string }
	}
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		return nil, fmt.Errorf("cannot read the output of go mod edit: %w", err)
	}
	versions := map[string]string{}
	for _, r := range file.Require {
		versions[r.Path] = r.Version
	}
	return versions, nil
}

// copyModuleFiles copies go.sum, if there is one, and then go.mod.
func copyModuleFiles(from, to string) error {
	for _, name := range []string{"go.sum", "go.mod"} {
		text, err := os.ReadFile(filepath.Join(from, name)) //nolint:gosec // It is the user's own module.
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, name), text, 0o644); err != nil { //nolint:gosec // These are source files.
			return err
		}
	}
	return nil
}

// goCommand runs go in a folder, and passes on what that says of its work.
type goCommand struct {
	dir string
	log io.Writer
}

// inModule returns a command for the root of the module around the working directory. Its dir is "" if there is none.
func inModule(log io.Writer) (goCommand, error) {
	g := goCommand{log: log}
	path, err := g.run("env", "GOMOD")
	if path != "" && path != os.DevNull {
		g.dir = filepath.Dir(path)
	}
	return g, err
}

func (g goCommand) run(args ...string) (string, error) {
	var out bytes.Buffer
	cmd := exec.CommandContext(context.Background(), "go", args...) //nolint:gosec // The arguments are this file's.
	// A workspace allows no other go.mod than its own.
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = g.dir, append(os.Environ(), "GOWORK=off"), &out, g.log
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("go %s has failed: %v", args[0], err) //nolint:errorlint // main prints no error that wraps an exit status.
	}
	return strings.TrimSpace(out.String()), nil
}
