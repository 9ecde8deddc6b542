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

// world is what a read runs against: the engine, a user's mocks, or a readtest script.
type world interface {
	upstream.Judge
	// real reports whether there are providers, and time passes.
	real() bool
	// defers reports whether a read may be deferred or wait at all.
	defers() bool
	dialect(token string) dialect.Dialect
	// script stands in for the steps of the named read, where there are no providers.
	script(name string) Try
	// decided is told what became of the named read.
	decided(name string, action rule.Action)
	// slot opens the place where Keep stores a value. It is nil where there is no stack.
	slot(object, plan) (*kept.Slot, error)

	// These are the methods of engine.Engine and upstream.Ledger that have the like names.
	provider(engine.Use) (engine.Provider, error)
	narrowed(refusal error) resource.URN
	stored() engine.Stored
	doubt([]rule.Upstream)
	storable([]rule.Upstream) []rule.Upstream
	outputs(rule.Upstream) resource.PropertyMap

	// info and warn print a line, beside row if that is not nil.
	info(text string, row pulumi.Resource)
	warn(text string, row pulumi.Resource)
}

func worldOf(ctx *pulumi.Context) world {
	if !ctx.RunningWithMocks() {
		r := run.Of(ctx)
		r.Idle.Note()
		return engineWorld{r.Ledger, r.Engine, ctx.Log}
	}
	mocks := mockWorld{upstream.Trusting{Ctx: ctx}}
	if s, ok := ctx.Value(scriptKey{}).(Script); ok {
		return scriptWorld{mocks, s}
	}
	return mocks
}

type engineWorld struct {
	*upstream.Ledger
	engine *engine.Engine
	log    pulumi.Log
}

func (engineWorld) real() bool                                       { return true }
func (engineWorld) defers() bool                                     { return true }
func (engineWorld) dialect(token string) dialect.Dialect             { return dialect.Of(token) }
func (engineWorld) script(string) Try                                { return nil }
func (engineWorld) decided(string, rule.Action)                      {}
func (w engineWorld) provider(u engine.Use) (engine.Provider, error) { return w.engine.ProviderOf(u) }
func (w engineWorld) narrowed(refusal error) resource.URN            { return w.engine.IsTargetedRun(refusal) }
func (w engineWorld) stored() engine.Stored                          { return w.engine.Stored() }
func (w engineWorld) doubt(upstreams []rule.Upstream)                { w.VerifyPreviewIDs(upstreams) }
func (w engineWorld) storable(all []rule.Upstream) []rule.Upstream   { return w.Storable(all) }
func (w engineWorld) outputs(u rule.Upstream) resource.PropertyMap   { return w.Outputs(u) }

func (w engineWorld) info(text string, row pulumi.Resource) {
	_ = w.log.Info(text, &pulumi.LogArgs{Resource: row})
}

func (w engineWorld) warn(text string, row pulumi.Resource) {
	_ = w.log.Warn(text, &pulumi.LogArgs{Resource: row})
}

type mockWorld struct{ upstream.Trusting }

func (mockWorld) real() bool                                   { return false }
func (mockWorld) defers() bool                                 { return false }
func (mockWorld) dialect(string) dialect.Dialect               { return dialect.Plain{} }
func (mockWorld) script(string) Try                            { return nil }
func (mockWorld) decided(string, rule.Action)                  {}
func (mockWorld) slot(object, plan) (*kept.Slot, error)        { return nil, nil }
func (mockWorld) narrowed(error) resource.URN                  { return "" }
func (mockWorld) stored() engine.Stored                        { return nil }
func (mockWorld) doubt([]rule.Upstream)                        {}
func (mockWorld) storable(all []rule.Upstream) []rule.Upstream { return all }
func (mockWorld) outputs(rule.Upstream) resource.PropertyMap   { return nil }
func (mockWorld) info(string, pulumi.Resource)                 {}
func (mockWorld) warn(string, pulumi.Resource)                 {}

func (mockWorld) provider(u engine.Use) (engine.Provider, error) {
	return engine.Provider{Resource: u.Explicit(), Config: engine.Config{Known: true}}, nil
}
