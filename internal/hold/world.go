package hold

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/kept"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/source"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// Script answers for the reads of a unit test, by their names.
type Script interface {
	// Begin is told of every read, and returns nil for one that has no script.
	Begin(name string) source.Script
	// Defer is told of a read that is deferred.
	Defer(name string)
	// Updated returns what a preview does to the resource with a name, or nil.
	Updated(name string) *upstream.MockUpdate
	// Stored returns the value, as JSON, that the stack has for the Keep with a name, or "".
	Stored(name string) string
}

type scriptKey struct{}

// WithScript returns a context whose reads ask s.
func WithScript(ctx *pulumi.Context, s Script) *pulumi.Context { return ctx.WithValue(scriptKey{}, s) }

// world is what a call runs against: the engine, a user's mocks, or those with the scripts of package readtest.
// Mocks have no stack and no providers, so each method here gives the engine's answer, or else the one that needs none.
type world struct {
	program *program
	isReal  bool
	// test is nil outside package readtest.
	test Script
}

// worldOf is the one place that asks whether the program is under test.
func worldOf(ctx *pulumi.Context, p *program) world {
	w := world{program: p, isReal: !ctx.RunningWithMocks()}
	if !w.isReal {
		w.test, _ = ctx.Value(scriptKey{}).(Script)
	}
	return w
}

func (w world) mode() rule.Mode {
	switch {
	case w.isReal:
		return rule.Engine
	case w.test != nil:
		return rule.Script
	}
	return rule.Mocks
}

func (w world) dialect(token string) dialect.Dialect {
	if !w.isReal {
		return dialect.Plain{}
	}
	return dialect.Of(token)
}

// inspector says whether the resources that a call follows exist.
func (w world) inspector() upstream.Inspector {
	switch {
	case w.isReal:
		return w.program.run.Ledger
	case w.test != nil && w.program.ctx.DryRun():
		return upstream.Mocked{Ctx: w.program.ctx.Context(), Reads: &w.program.run.Reads}
	}
	return upstream.Mocked{Ctx: w.program.ctx.Context()}
}

// stack says what the run does to those resources, and how that bears on the subject.
func (w world) stack(subject upstream.Subject) reader.Stack {
	if w.isReal {
		return w.program.run.Ledger.View(subject)
	}
	mocked := upstream.Mocked{Ctx: w.program.ctx.Context(), Subject: subject}
	if w.test != nil {
		mocked.Updated = w.test.Updated
	}
	return mocked
}

// providerOf waits for the provider of a use.
func (w world) providerOf(use engine.Use) (engine.Provider, error) {
	if !w.isReal {
		return engine.Provider{Resource: use.Explicit(), Config: engine.Config{Known: true}}, nil
	}
	return w.program.run.Engine.ProviderOf(use)
}

// packageRef is as for sdk.PackageRef.
func (w world) packageRef(token string, versions []string) string {
	if !w.isReal {
		return ""
	}
	return sdk.PackageRef(w.program.ctx, sdk.Package(token), versions)
}

// Untyped is a getter's resource whose Go type may not declare the outputs of what is read, as the plugin's does not.
type Untyped interface{ IsUntyped() bool }

// provider returns the source that asks the provider of a getter, or nil.
func (w world) provider(o *ObjectCall, s settled, at dialect.Address, askedSecret []string) *source.Provider {
	if !w.isReal {
		return nil
	}
	r := w.program.run
	untyped, _ := o.getter.resource.(Untyped)
	return &source.Provider{
		Getter: o.getter, Dialect: dialect.Of(o.objectType), Session: r.Dialects, View: r.Ledger.View(o.subject(s)), At: at,
		Declared: value.OutputNames(o.getter.resource, nil), AskedSecret: askedSecret, IsUntyped: untyped != nil && untyped.IsUntyped(),
		Warn: func(text string) { w.warn(o.label(at.Shown).String()+": "+text, nil) },
	}
}

// keeper returns the place where the named Keep has its value, or nil.
func (w world) keeper(name string, request kept.Request, subject upstream.Subject) keeper {
	if w.test != nil && w.test.Stored(name) != "" {
		return kept.Mocked{Value: kept.Value{JSON: w.test.Stored(name)}}
	}
	if !w.isReal {
		return nil
	}
	r := w.program.run
	return r.Kept.Keep(request, r.Ledger.View(subject))
}

// rescueKeptValues is as for kept.Store.Rescue.
func (w world) rescueKeptValues() error {
	if !w.isReal {
		return nil
	}
	return w.program.run.Kept.Rescue()
}

func (w world) canCheckExistence() (bool, error) {
	if !w.isReal {
		return true, nil
	}
	return w.program.run.Engine.CanCheckExistence()
}

// loadStack loads the stack now, where a later question would.
func (w world) loadStack() error {
	if !w.isReal {
		return nil
	}
	_, err := w.program.run.Engine.Snapshot()
	return err
}

// stored says whether the last up left urn in the stack.
func (w world) stored(urn resource.URN) (rule.Presence, error) {
	if !w.isReal {
		return rule.NotLookedUp, nil
	}
	snapshot, err := w.program.run.Engine.Snapshot()
	switch {
	case err != nil:
		return rule.NotLookedUp, err
	case snapshot.Has(urn):
		return rule.InStack, nil
	}
	return rule.NewToStack, nil
}

// newTracker returns one that the engine tells of registrations only in a preview. The state of an up would get the names of the hooks.
func (w world) newTracker() *upstream.Tracker {
	return upstream.NewTracker(&w.program.run.Reads, w.isReal && w.program.ctx.DryRun())
}

// listen comes before the program's first resource. An up then loads the stack, and a preview has the engine tell the tracker of what is registered.
func (w world) listen(tracker *upstream.Tracker) error {
	if !w.isReal {
		return nil
	}
	e := w.program.run.Engine
	if err := e.LoadFirst(); err != nil || !e.IsPreview() {
		return err
	}
	return e.WatchRegistrations(tracker)
}

// script returns the script of the named read, or nil.
func (w world) script(name string) source.Script {
	if w.test == nil {
		return nil
	}
	return w.test.Begin(name)
}

// scripts is script as a function, or nil where nothing has a script.
func (w world) scripts() func(name string) source.Script {
	if w.test == nil {
		return nil
	}
	return w.test.Begin
}

// deferred is told of each read that is.
func (w world) deferred(name string) {
	if w.test != nil {
		w.test.Defer(name)
	}
}

// info prints a line, beside row if that is not nil. If it cannot, the engine has gone, which the run's next request reports.
func (w world) info(text string, row pulumi.Resource) {
	if w.isReal {
		_ = w.program.ctx.Log.Info(text, &pulumi.LogArgs{Resource: row})
	}
}

// warn is info for a warning.
func (w world) warn(text string, row pulumi.Resource) {
	if w.isReal {
		_ = w.program.ctx.Log.Warn(text, &pulumi.LogArgs{Resource: row})
	}
}
