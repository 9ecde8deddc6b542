package dialect

import (
	"context"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// AwaitDeletion has no way to watch.
func (Plain) AwaitDeletion(context.Context, *Session, Address, bool) error {
	return &wait.NotYet{Reason: rule.StillThere}
}

// AwaitDeletion watches, if the run has a connection that is known to reach the provider's cluster.
func (kubernetes) AwaitDeletion(ctx context.Context, x *Session, at Address, block bool) error {
	o, err := ParseObject(at.Type, at.Shown)
	if c, ok := x.ownConnection(at.Provider); ok && err == nil && c.Certain() {
		return c.AwaitDeletion(ctx, o, block)
	}
	return Plain{}.AwaitDeletion(ctx, x, at, block)
}
