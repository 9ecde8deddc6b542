// Package inproc runs Go programs on Pulumi's real engine, in this process and with no CLI.
package inproc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/display"
	"github.com/pulumi/pulumi/pkg/v3/engine"
	lifecycle "github.com/pulumi/pulumi/pkg/v3/engine/lifecycletest/framework"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy/deploytest"
	"github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/pkg/v3/secrets/b64"
	"github.com/pulumi/pulumi/pkg/v3/util/cancel"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

const (
	project   = "app"
	stackName = "dev"
)

// Stack is a stack and its providers.
type Stack struct {
	// State is the state file. Secrets in it are in base64.
	State  []byte
	Config config.Map
	// Patience is how long a run may take before it counts as hung.
	Patience time.Duration
	// BeforeLoad is called when a program asks the backend for the stack, and can refuse.
	BeforeLoad func() error
	// AfterLoad is called once the backend has its answer, which no later write changes.
	AfterLoad func()
	// SkipCheckpoints hides a run's own writes from it, as PULUMI_SKIP_CHECKPOINTS does.
	SkipCheckpoints bool

	loaders []*deploytest.ProviderLoader
}

// New returns an empty stack.
func New(loaders ...*deploytest.ProviderLoader) *Stack {
	return &Stack{loaders: loaders, Config: config.Map{}, Patience: time.Minute}
}

// Option is a flag of the CLI.
type Option func(*engine.UpdateOptions)

func named(names []string) deploy.UrnTargets {
	var globs []string
	for _, name := range names {
		globs = append(globs, "**::"+name)
	}
	return deploy.NewUrnTargets(globs)
}

// Target is --target, by resource name.
func Target(names ...string) Option {
	return func(o *engine.UpdateOptions) { o.Targets = named(names) }
}

// Exclude is --exclude, by resource name.
func Exclude(names ...string) Option {
	return func(o *engine.UpdateOptions) { o.Excludes = named(names) }
}

// ContinueOnError is --continue-on-error.
func ContinueOnError() Option { return func(o *engine.UpdateOptions) { o.ContinueOnError = true } }

// Replace is --replace, by resource name.
func Replace(names ...string) Option {
	return func(o *engine.UpdateOptions) { o.ReplaceTargets = named(names) }
}

// TargetDependents is --target-dependents.
func TargetDependents() Option { return func(o *engine.UpdateOptions) { o.TargetDependents = true } }

// WithRefresh is --refresh.
func WithRefresh() Option { return func(o *engine.UpdateOptions) { o.Refresh = true } }

// SavePlan is --save-plan.
func SavePlan() Option { return func(o *engine.UpdateOptions) { o.GeneratePlan = true } }

// Plan is --plan.
func Plan(p *deploy.Plan) Option { return func(o *engine.UpdateOptions) { o.Plan = p.Clone() } }

// Preview is pulumi preview.
func (s *Stack) Preview(program pulumi.RunFunc, opts ...Option) *Result {
	return s.run(engine.Update, true, program, opts)
}

// Up is pulumi up --skip-preview.
func (s *Stack) Up(program pulumi.RunFunc, opts ...Option) *Result {
	return s.run(engine.Update, false, program, opts)
}

// Refresh is pulumi refresh, which runs no program.
func (s *Stack) Refresh() *Result { return s.run(engine.Refresh, false, nil, nil) }

// Destroy is pulumi destroy, which runs no program.
func (s *Stack) Destroy() *Result { return s.run(engine.Destroy, false, nil, nil) }

// RefreshWith is pulumi refresh --run-program.
func (s *Stack) RefreshWith(program pulumi.RunFunc) *Result {
	return s.run(engine.RefreshV2, false, program, nil)
}

// DestroyWith is pulumi destroy --run-program.
func (s *Stack) DestroyWith(program pulumi.RunFunc) *Result {
	return s.run(engine.DestroyV2, false, program, nil)
}

type operation func(engine.UpdateInfo, *engine.Context, engine.UpdateOptions, bool) (*deploy.Plan, display.ResourceChanges, error)

func (s *Stack) run(op operation, preview bool, program pulumi.RunFunc, opts []Option) *Result {
	r := &Result{preview: preview}
	base, err := s.snapshot()
	if err != nil {
		r.Err, r.Broken = err, err
		return r
	}
	h := &host{program: program, loaders: s.loaders}
	options := engine.UpdateOptions{Parallel: 64, HostFactory: h.start}
	for _, opt := range opts {
		opt(&options)
	}
	signals, source := cancel.NewContext(context.Background())
	defer source.Terminate()
	events := make(chan engine.Event)
	journal := newBackend(s, base)
	ctx := &engine.Context{Cancel: signals, Events: events, PluginManager: lifecycle.NopPluginManager{}, BackendClient: journal}
	if !preview {
		journal.TestJournal = engine.NewTestJournal()
		ctx.SnapshotManager = journal
	}
	info := lifecycle.NewUpdateInfo(
		workspace.Project{Name: project, Runtime: workspace.NewProjectRuntimeInfo("go", nil)},
		deploy.Target{Name: tokens.MustParseStackName(stackName), Config: s.Config, Decrypter: config.NopDecrypter, Snapshot: base})

	var wg sync.WaitGroup
	wg.Go(func() {
		for e := range events {
			r.events = append(r.events, e)
		}
	})
	wg.Go(func() {
		r.Plan, _, r.Err = op(info, ctx, options, preview)
		h.stop()
		close(events)
	})
	if err := await(&wg, s.Patience); err != nil {
		return &Result{Err: err, Broken: err}
	}
	if !preview {
		r.Broken = errors.Join(journal.Close(), s.save(base, journal.Entries()))
	}
	return r
}

// ErrHangs is in the Broken of a run that did not end.
var ErrHangs = errors.New("the run hangs")

func await(wg *sync.WaitGroup, patience time.Duration) error {
	done := make(chan struct{})
	go func() {
		wg.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-time.After(patience):
		stacks := make([]byte, 1<<23)
		return fmt.Errorf("%w:\n%s", ErrHangs, stacks[:runtime.Stack(stacks, true)])
	}
}

// save checks every snapshot that a crash could have left, and keeps the last.
func (s *Stack) save(base *deploy.Snapshot, entries engine.JournalEntries) error {
	var snap *deploy.Snapshot
	for i := range len(entries) + 1 {
		var err error
		if snap, err = entries[:i].Snap(base); err == nil {
			err = snap.VerifyIntegrity()
		}
		if err != nil {
			return fmt.Errorf("the snapshot fails its integrity check: %w", err)
		}
	}
	snap.SecretsManager = b64.NewBase64SecretsManager()
	deployment, err := stack.SerializeDeployment(context.Background(), snap, false)
	if err != nil {
		return err
	}
	s.State, err = json.MarshalIndent(deployment, "", "  ")
	return err
}

func (s *Stack) snapshot() (*deploy.Snapshot, error) {
	if s.State == nil {
		return nil, nil
	}
	var deployment apitype.DeploymentV3
	if err := json.Unmarshal(s.State, &deployment); err != nil {
		return nil, err
	}
	return stack.DeserializeDeploymentV3(context.Background(), deployment, stack.Base64SecretsProvider{})
}

// Resources returns the records in the state file, by name.
func (s *Stack) Resources() map[string]apitype.ResourceV3 {
	var deployment apitype.DeploymentV3
	_ = json.Unmarshal(s.State, &deployment) // An empty stack has none.
	return ByName(deployment)
}

// ByName indexes the resources of a deployment.
func ByName(deployment apitype.DeploymentV3) map[string]apitype.ResourceV3 {
	all := map[string]apitype.ResourceV3{}
	for _, r := range deployment.Resources {
		all[r.URN.Name()] = r
	}
	return all
}

// Edges names what a resource in the state file depends on.
func (s *Stack) Edges(name string) []string { return Names(s.Resources()[name].Dependencies) }

// Names returns the last part of each URN, sorted.
func Names(urns []resource.URN) []string {
	var names []string
	for _, urn := range urns {
		names = append(names, urn.Name())
	}
	slices.Sort(names)
	return names
}
