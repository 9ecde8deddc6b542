package reader

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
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
	script(name string) []step
}

// Script answers for reads, by their names.
type Script interface {
	// Scripted reports whether the read has a script.
	Scripted(name string) bool
	// Try returns nil, wait.ErrMissing, another *wait.NotYet or a final error.
	Try(name string) error
}

type scriptKey struct{}

// WithScript returns a context whose reads ask s.
func WithScript(ctx *pulumi.Context, s Script) *pulumi.Context { return ctx.WithValue(scriptKey{}, s) }

func worldOf(ctx *pulumi.Context) world {
	if !ctx.RunningWithMocks() {
		return engineWorld{run.Of(ctx).Ledger}
	}
	mocks := mockWorld{upstream.Trusting{Ctx: ctx}}
	if s, ok := ctx.Value(scriptKey{}).(Script); ok {
		return scriptWorld{mocks, s}
	}
	return mocks
}

type engineWorld struct{ *upstream.Ledger }

func (engineWorld) real() bool                           { return true }
func (engineWorld) defers() bool                         { return true }
func (engineWorld) dialect(token string) dialect.Dialect { return dialect.Of(token) }
func (engineWorld) script(string) []step                 { return nil }

type mockWorld struct{ upstream.Trusting }

func (mockWorld) real() bool                     { return false }
func (mockWorld) defers() bool                   { return false }
func (mockWorld) dialect(string) dialect.Dialect { return dialect.Plain{} }
func (mockWorld) script(string) []step           { return nil }

type scriptWorld struct {
	mockWorld
	Script
}

func (scriptWorld) defers() bool { return true }

func (w scriptWorld) script(name string) []step {
	if !w.Scripted(name) {
		return nil
	}
	return []step{{what: "it to be ready", try: func(context.Context, bool) error { return w.Try(name) }}}
}
