// Package script is how readtest stands in for the world that reads look at.
package script

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// World answers for reads, by their names.
type World interface {
	// Scripted reports whether the read has a script.
	Scripted(name string) bool
	// Try returns nil, wait.ErrMissing, another *wait.NotYet or a final error.
	Try(name string) error
}

type key struct{}

// With returns a context whose reads ask w.
func With(ctx *pulumi.Context, w World) *pulumi.Context { return ctx.WithValue(key{}, w) }

// Of returns the world of ctx, or nil.
func Of(ctx *pulumi.Context) World {
	w, _ := ctx.Value(key{}).(World)
	return w
}
