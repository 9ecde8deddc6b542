package cluster

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/blang/semver"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/aws"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/internal/e2e/postgres"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/internal/rule"
)

var (
	server *kubernetes.Server
	// bin comes first on PATH.
	bin string
	// modernCLI is whether the CLI can say that an object exists.
	modernCLI bool
)

func TestMain(m *testing.M) {
	run := func() error { return withCluster(m) }
	if os.Getenv(lifeScriptVariable) != "" {
		run = runLifeProgram
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err) // Pulumi's SDK silences package log.
		os.Exit(1)
	}
}

func withCluster(m *testing.M) error {
	if err := onPath("pulumi", "pulumi-resource-kubernetes", "etcd", "kube-apiserver", "kube-controller-manager"); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "readafter-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := prepare(dir); err != nil {
		return err
	}
	if server, err = kubernetes.Start(dir); err != nil {
		return err
	}
	defer server.Stop()
	defer stopAll()
	m.Run()
	return nil
}

// onPath returns an error that names the first of the programs that is missing.
func onPath(programs ...string) error {
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("%s is not on PATH: run these tests with make test-cluster, which gets it", name)
		}
	}
	return nil
}

// need fails the test unless the programs are on PATH.
func need(t testing.TB, programs ...string) {
	t.Helper()
	require.NoError(t, onPath(programs...))
}

// started has the function that stops each server that onDemand has started.
var started struct {
	sync.Mutex
	stops []func()
}

func stopAll() {
	started.Lock()
	defer started.Unlock()
	for _, stop := range started.stops {
		stop()
	}
}

// onDemand returns a function that gives a server, and fails its test if there can be none.
// The first test that calls it starts the server, which then runs until the last test has ended.
func onDemand[S any](start func() (S, error), stop func(S), programs ...string) func(testing.TB) S {
	once := sync.OnceValues(func() (S, error) {
		s, err := start()
		if err == nil {
			started.Lock()
			defer started.Unlock()
			started.stops = append(started.stops, func() { stop(s) })
		}
		return s, err
	})
	return func(t testing.TB) S {
		t.Helper()
		need(t, programs...)
		s, err := once()
		require.NoError(t, err)
		return s
	}
}

var (
	database = onDemand(postgres.Start, (*postgres.Server).Stop,
		"postgres", "psql", "terraform-provider-postgresql", "pulumi-resource-terraform-provider")
	emulator = onDemand(func() (*aws.Server, error) { return aws.Start(filepath.Dir(bin)) }, (*aws.Server).Stop,
		"moto_server", "terraform-provider-aws", "pulumi-resource-terraform-provider")
)

func prepare(dir string) error {
	bin = filepath.Join(dir, "bin")
	if err := os.Mkdir(bin, 0o700); err != nil {
		return err
	}
	// These programs note their process IDs: the first for the tests that kill it, and the others because the bridge leaves them running.
	leftovers := `>> "$` + cli.LeftoversVariable + `"`
	for name, file := range map[string]string{
		"pulumi-resource-kubernetes": "> provider.pid", "terraform-provider-postgresql": leftovers, "terraform-provider-aws": leftovers,
	} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue // A test that needs it says so.
		}
		wrapper := fmt.Sprintf("#!/bin/sh\necho $$ %s\nexec '%s' \"$@\"\n", file, path)
		if err := os.WriteFile(filepath.Join(bin, name), []byte(wrapper), 0o700); err != nil { //nolint:gosec // It is a program.
			return err
		}
	}
	for key, value := range map[string]string{
		"PATH": bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		// The ambient kubeconfig leads nowhere, so no test can reach another cluster.
		"KUBECONFIG": filepath.Join(dir, "nowhere"), "KUBERNETES_SERVICE_HOST": "", "PULUMI_SKIP_UPDATE_CHECK": "true",
	} {
		if err := os.Setenv(key, value); err != nil {
			return err
		}
	}
	version, err := exec.CommandContext(context.Background(), "pulumi", "version").Output()
	if err != nil {
		return fmt.Errorf("pulumi version: %w", err)
	}
	modernCLI = must(semver.ParseTolerant(strings.TrimSpace(string(version)))).GTE(must(semver.ParseTolerant(rule.OldestEngineWithChecks)))
	return nil
}

var (
	building        sync.Mutex
	examplesModFile = flag.String("examples-modfile", "go.mod", "the go.mod with which to build the examples")
)

// build compiles a folder of examples/ to a file in bin, once.
func build(t testing.TB, example, file string) string {
	building.Lock()
	defer building.Unlock()
	path := filepath.Join(bin, file)
	if _, err := os.Stat(path); err != nil {
		command(t, filepath.Join(golden.Root(), "examples"), nil, "go", "build", "-modfile="+*examplesModFile, "-ldflags=-s -w", "-o", path, "./"+example)
	}
	return path
}

func example(t testing.TB, name string) cli.Program { return cli.Binary(build(t, name, name)) }

func command(t testing.TB, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s %s: %s", name, args, out)
	return string(out)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
