package reader

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/kept"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/upstream"
)

// world is where a request gets its facts: from the engine, from a user's mocks, or from a readtest script.
type world interface {
	upstream.Inspector
	// mode is a fact for package rule. Nothing here goes by it.
	mode() rule.Mode
	dialect(token string) dialect.Dialect
	// script returns the script of the named read, or nil.
	script(name string) Try
	// scripts is script as a function, or nil where nothing has a script.
	scripts() func(name string) Try
	// decided is told what became of the named read.
	decided(name string, action rule.Action)
	// lacks reports whether the stack is known not to hold urn, and holds whether it is known to.
	lacks(urn resource.URN) (bool, error)
	holds(urn resource.URN) (bool, error)
	// slot opens the place where Keep stores a value. It is nil where there is no stack.
	slot(object, plan) (*kept.Slot, error)
	// guardKeptValues is called when the body of a program has returned.
	guardKeptValues()
	// watcher is for upstream.Track.
	watcher() upstream.Watcher

	// These are as for engine.Engine.

	ProviderOf(engine.Use) (engine.Provider, error)
	CanCheckExistence() (bool, error)
	IsTargetedRun(refusal error) (bool, resource.URN, error)

	// These are as for upstream.Ledger.

	Foresee([]rule.Upstream, *upstream.Tracker) ([]rule.Upstream, error)
	ForeseeChild(component, child rule.Upstream, tracker *upstream.Tracker) (rule.Upstream, error)
	KnownChildren(rule.Upstream) []rule.Upstream
	ThroughReads([]rule.Upstream) ([]rule.Upstream, error)
	Secrets(rule.Upstream) ([]string, error)
	Storable([]rule.Upstream) ([]rule.Upstream, error)
	Outputs(rule.Upstream) (resource.PropertyMap, error)
	WasSkipped(read resource.URN, upstreams []rule.Upstream) (bool, error)

	// info and warn print a line, beside row if that is not nil.
	info(text string, row pulumi.Resource)
	warn(text string, row pulumi.Resource)
}

// worldOf is the one place that asks whether the program is under test.
func worldOf(ctx *pulumi.Context) world {
	if !ctx.RunningWithMocks() {
		r := run.Of(ctx)
		return engineWorld{r.Ledger, r.Engine, ctx}
	}
	mocks := mockWorld{upstream.Mocked{Ctx: ctx}}
	if s, ok := ctx.Value(scriptKey{}).(Script); ok {
		return scriptWorld{mocks, s}
	}
	return mocks
}

type engineWorld struct {
	*upstream.Ledger
	*engine.Engine
	ctx *pulumi.Context
}

func (engineWorld) mode() rule.Mode                      { return rule.Engine }
func (engineWorld) dialect(token string) dialect.Dialect { return dialect.Of(token) }
func (engineWorld) script(string) Try                    { return nil }
func (engineWorld) scripts() func(string) Try            { return nil }
func (engineWorld) decided(string, rule.Action)          {}

// EnsureBuiltinProvider chooses between the two embedded methods, which do the same.
func (w engineWorld) EnsureBuiltinProvider() error { return w.Engine.EnsureBuiltinProvider() }

func (w engineWorld) holds(urn resource.URN) (bool, error) {
	snapshot, err := w.Snapshot()
	return err == nil && snapshot.Has(urn), err
}

func (w engineWorld) lacks(urn resource.URN) (bool, error) {
	holds, err := w.holds(urn)
	return !holds, err
}

// watcher tells of all registrations only in a preview. The state of an up would get the names of the hooks.
func (w engineWorld) watcher() upstream.Watcher {
	return upstream.Watcher{Tells: w.ctx.DryRun(), Start: func(l engine.Listener) error {
		if err := run.Of(w.ctx).Kept.WatchUpstreams(); err != nil || !w.ctx.DryRun() {
			return err
		}
		return w.WatchRegistrations(l)
	}}
}

// A line that cannot be printed means that the engine has gone, which the run's next request reports.

func (w engineWorld) info(text string, row pulumi.Resource) {
	_ = w.ctx.Log.Info(text, &pulumi.LogArgs{Resource: row})
}

func (w engineWorld) warn(text string, row pulumi.Resource) {
	_ = w.ctx.Log.Warn(text, &pulumi.LogArgs{Resource: row})
}

// mockWorld has no stack and no providers, and prints nothing.
type mockWorld struct{ upstream.Mocked }

func (mockWorld) mode() rule.Mode                                        { return rule.Mocks }
func (mockWorld) dialect(string) dialect.Dialect                         { return dialect.Plain{} }
func (mockWorld) script(string) Try                                      { return nil }
func (mockWorld) scripts() func(string) Try                              { return nil }
func (mockWorld) decided(string, rule.Action)                            {}
func (mockWorld) lacks(resource.URN) (bool, error)                       { return false, nil }
func (mockWorld) holds(resource.URN) (bool, error)                       { return false, nil }
func (mockWorld) slot(object, plan) (*kept.Slot, error)                  { return nil, nil }
func (mockWorld) guardKeptValues()                                       {}
func (mockWorld) CanCheckExistence() (bool, error)                       { return true, nil }
func (mockWorld) IsTargetedRun(error) (bool, resource.URN, error)        { return false, "", nil }
func (mockWorld) KnownChildren(rule.Upstream) []rule.Upstream            { return nil }
func (mockWorld) Storable(all []rule.Upstream) ([]rule.Upstream, error)  { return all, nil }
func (mockWorld) Outputs(rule.Upstream) (resource.PropertyMap, error)    { return nil, nil }
func (mockWorld) WasSkipped(resource.URN, []rule.Upstream) (bool, error) { return false, nil }
func (mockWorld) ThroughReads([]rule.Upstream) ([]rule.Upstream, error)  { return nil, nil }
func (mockWorld) Secrets(rule.Upstream) ([]string, error)                { return nil, nil }
func (mockWorld) info(string, pulumi.Resource)                           {}
func (mockWorld) warn(string, pulumi.Resource)                           {}

func (mockWorld) ProviderOf(u engine.Use) (engine.Provider, error) {
	return engine.Provider{Resource: u.Explicit(), Config: engine.Config{Known: true}}, nil
}

func (mockWorld) watcher() upstream.Watcher {
	return upstream.Watcher{Start: func(engine.Listener) error { return nil }}
}

func (mockWorld) Foresee(all []rule.Upstream, _ *upstream.Tracker) ([]rule.Upstream, error) {
	return all, nil
}

func (mockWorld) ForeseeChild(_, child rule.Upstream, _ *upstream.Tracker) (rule.Upstream, error) {
	return child, nil
}
