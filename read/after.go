package read

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/hold"
)

// After is ApplyT for a callback that reads: our reads made with f's context follow
// whatever in derives from, even if their IDs are plain strings.
//
// As with ApplyT, a preview skips f while in is unknown. If in is secret, any ID
// built in f could reveal it, so [Get] and [Find] fail there.
func After[A any, O pulumi.Output](ctx *pulumi.Context, in pulumi.Input, f func(*pulumi.Context, A) (O, error)) O {
	return hold.After(ctx, in, f)
}

// Settled is o, but unknown until all that o derives from exists. It hides a value
// that a provider guessed in a preview, before the server had its say.
func Settled[O pulumi.Output](ctx *pulumi.Context, o O) O {
	return hold.Settled(ctx, o)
}
