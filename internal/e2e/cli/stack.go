// Package cli runs programs with the real Pulumi CLI, on a state backend in a folder.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
)

// patience is how long a command may take before it is killed, unless its stack says otherwise.
const patience = 3 * time.Minute

// Leftovers is a file in a stack's folder, and LeftoversVariable has its path in each command's environment. A plugin that
// the CLI would leave running adds its process ID to the file, and is killed when the command ends.
const (
	Leftovers         = "leftovers.txt"
	LeftoversVariable = "READAFTER_TEST_LEFTOVERS"
)

// Stack is the stack "dev" of the project "app".
type Stack struct {
	Dir string
	// Env is added to this process's environment.
	Env []string
	// Patience, if it is set, is how long a command may take before it is killed.
	Patience time.Duration
}

// New makes a project and a stack in dir.
func New(dir string, config map[string]string) (*Stack, error) {
	s := &Stack{Dir: dir, Env: []string{
		"PULUMI_BACKEND_URL=file://" + dir, "PULUMI_HOME=" + filepath.Join(dir, "home"), "PULUMI_CONFIG_PASSPHRASE=test",
		"PULUMI_SKIP_UPDATE_CHECK=true", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		"PULUMI_IGNORE_AMBIENT_PLUGINS=false", "PULUMI_DEBUG_COMMANDS=true", LeftoversVariable + "=" + filepath.Join(dir, Leftovers),
	}}
	settings, err := json.Marshal(map[string]any{"config": config})
	if err != nil {
		return nil, err
	}
	for name, text := range map[string][]byte{"Pulumi.yaml": []byte("name: app\nruntime: go\n"), "Pulumi.dev.yaml": settings} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			return nil, err
		}
	}
	if r := s.Run(nil, "stack", "init", "dev"); r.Err != nil {
		return nil, fmt.Errorf("%w: %s", r.Err, r.Text)
	}
	return s, nil
}

// Command is a CLI that has been started.
type Command struct {
	Process *os.Process
	// Wait returns its result.
	Wait func() *Result
}

// Run runs the CLI to its end.
func (s *Stack) Run(program Program, args ...string) *Result { return s.Start(program, args...).Wait() }

// Start starts the CLI. The program is nil for a command that runs none, and for one that a language plugin runs.
func (s *Stack) Start(program Program, args ...string) Command {
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(s.Patience, patience))
	failed := func(err error) Command {
		cancel()
		return Command{Wait: func() *Result { return &Result{Err: err} }}
	}
	env := slices.Concat(os.Environ(), s.Env)
	screen, events := filepath.Join(s.Dir, "screen.txt"), filepath.Join(s.Dir, "events.json")
	args = append(slices.Clip(args), "--non-interactive", "--color=never")
	hasEvents := slices.Contains([]string{"preview", "up", "refresh", "destroy"}, args[0])
	if hasEvents {
		args = append(args, "--event-log="+events)
	}
	if program != nil {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return failed(err)
		}
		server := grpc.NewServer(grpc.WaitForHandlers(true))
		pulumirpc.RegisterLanguageRuntimeServer(server, &language{program: program, env: env})
		go func() { _ = server.Serve(listener) }()
		// A program that outlives its CLI blocks here, and so hangs the test.
		cancel = after(cancel, server.Stop)
		args = append(args, "--client="+listener.Addr().String())
	}
	out, err := os.Create(screen)
	if err != nil {
		return failed(err)
	}
	cancel = after(cancel, func() { _ = out.Close() })
	cmd := exec.CommandContext(ctx, "pulumi", args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.Dir, env, out, out
	if err := cmd.Start(); err != nil {
		return failed(err)
	}
	return Command{Process: cmd.Process, Wait: func() *Result {
		defer s.KillLeftovers()
		defer cancel()
		r := &Result{Err: cmd.Wait(), Text: s.Screen(), Hung: ctx.Err() != nil}
		if hasEvents {
			r.events = readEvents(events)
		}
		return r
	}}
}

// KillLeftovers ends the processes that are listed in Leftovers.
func (s *Stack) KillLeftovers() {
	path := filepath.Join(s.Dir, Leftovers)
	list, _ := os.ReadFile(path) // With no file, there are none.
	for _, word := range strings.Fields(string(list)) {
		if pid, err := strconv.Atoi(word); err == nil {
			if p, err := os.FindProcess(pid); err == nil {
				_ = p.Kill() // It may have ended by itself.
			}
		}
	}
	_ = os.Remove(path)
}

func after(first, second func()) func() {
	return func() {
		first()
		second()
	}
}

// Screen is what the latest command has printed so far.
func (s *Stack) Screen() string {
	text, _ := os.ReadFile(filepath.Join(s.Dir, "screen.txt"))
	return string(text)
}

// State is the backend's file, with secrets as they are stored.
func (s *Stack) State() string {
	text, _ := os.ReadFile(filepath.Join(s.Dir, ".pulumi", "stacks", "app", "dev.json"))
	return string(text)
}

// Deployment returns what the state file holds.
func (s *Stack) Deployment() apitype.DeploymentV3 {
	var file struct {
		Checkpoint struct{ Latest apitype.DeploymentV3 }
	}
	_ = json.Unmarshal([]byte(s.State()), &file) // A stack with no file has none.
	return file.Checkpoint.Latest
}

// Resources returns the records in the state file, by name, but for those that have been replaced and await their deletion.
func (s *Stack) Resources() map[string]apitype.ResourceV3 {
	all := map[string]apitype.ResourceV3{}
	for _, r := range s.Deployment().Resources {
		if !r.Delete {
			all[r.URN.Name()] = r
		}
	}
	return all
}

// Edges names what a resource in the state file depends on, sorted.
func (s *Stack) Edges(name string) []string {
	var names []string
	for _, urn := range s.Resources()[name].Dependencies {
		names = append(names, urn.Name())
	}
	slices.Sort(names)
	return names
}
