package dialect

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/wait"
)

// This file has what a run's connections share to learn whether they reach the clusters of their providers.

// sighting is an object that the connection of a provider has seen, while it was not known to reach that provider's cluster.
type sighting struct {
	provider engine.ProviderKey
	uid      string
}

// awaitTurnToAsk records a sighting, and blocks until the provider may be asked about it. It is asked about
// one at a time, because the read that follows the first answer proves the connection, and so spares the rest.
func (x *Session) awaitTurnToAsk(ctx context.Context, seen sighting, by Connection) (done func(), err error) {
	x.sightings.Store(seen, by)
	err = wait.Queue(ctx, func(ctx context.Context) error { return x.doubt.Acquire(ctx, 1) })
	return func() { x.doubt.Release(1) }, err
}

// NoteRead is told of each object that a provider has read. One with the UID of a sighting proves the connection that made that.
func (x *Session) NoteRead(p engine.Provider, outputs resource.PropertyMap) {
	if by, ok := x.sightings.LoadAndDelete(sighting{p.Key, uidOf(outputs)}); ok {
		by.(Connection).NoteSameUID()
	}
}

// FreeName returns wanted, with a number after it if it has been given out for that type before.
func (x *Session) FreeName(token, wanted string) string {
	name := wanted
	for n := 2; ; n++ {
		if _, taken := x.names.LoadOrStore([2]string{token, name}, true); !taken {
			return name
		}
		name = fmt.Sprint(wanted, "-", n)
	}
}
