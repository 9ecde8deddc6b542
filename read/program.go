package read

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/hold"
)

// Tracked is the library's set-up. It wraps a program's body, as in pulumi.Run(read.Tracked(body)).
//
// It does what [Program] does, and gives every read of the run the option of [TrackUpdates]. It also lets a member of a
// local component use a read that follows that component.
func Tracked(body pulumi.RunFunc) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error { return hold.Tracked(ctx, body) }
}

// TrackUpdates is one half of [Tracked], for a program that tracks only some reads.
//
// It returns an option with which a preview also sees what comparing outputs cannot show: an update
// that leaves the outputs equal, a change to a child of any remote component, and the creation of something that
// the read's ancestors depend on. Call it before any resource. It is an error in a provider.
//
// It cannot see what a stock getter's result derives from. A preview warns of that, once.
func TrackUpdates(ctx *pulumi.Context) (pulumi.ResourceOption, error) {
	return hold.TrackUpdates(ctx)
}

// Program is the other half of [Tracked]. It wraps a program's body so that an error from it, or a failed export, ends all waits at once.
// Without it, Pulumi reports that error only when they have ended by themselves.
func Program(body pulumi.RunFunc) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error { return hold.Program(ctx, body) }
}
