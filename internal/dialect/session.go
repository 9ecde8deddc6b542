package dialect

import (
	"context"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"golang.org/x/sync/semaphore"

	"github.com/readafter/readafter/internal/absence"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// maxProbes is the most existence checks that a run has in flight.
const maxProbes = 16

// Session is what the dialects share for a run.
type Session struct {
	engine *engine.Engine
	probes *semaphore.Weighted

	connections memo.Map[engine.ProviderKey, Connection]
	reachable   memo.Map[engine.ProviderKey, struct{}]
	// accounts has what each cloud's provider has said of itself.
	accounts memo.Map[engine.ProviderKey, *account]
	// stored has, for each type, the stack's resources by the IDs of their objects.
	stored memo.Map[string, map[string][]storedResource]

	// sightings has the Connection of each sighting that a read may yet confirm. doubt is held while a provider is asked about one.
	sightings sync.Map
	doubt     *semaphore.Weighted
	// names has the types and names that FreeName has given out.
	names sync.Map
}

// NewSession returns the session of a run.
func NewSession(e *engine.Engine) *Session {
	return &Session{engine: e, probes: semaphore.NewWeighted(maxProbes), doubt: semaphore.NewWeighted(1)}
}

// OldEngineRemedy is for a user whose engine cannot check whether an object exists.
const OldEngineRemedy = `upgrade the CLI; or, to wait for a Kubernetes object, add kube.Until("create")`

// probe asks a provider about an ID, in its turn. A fault that may pass is a NotYet.
func (x *Session) probe(ctx context.Context, p engine.Provider, token, id string, props resource.PropertyMap) (engine.Answer, error) {
	if err := wait.Queue(ctx, func(ctx context.Context) error { return x.probes.Acquire(ctx, 1) }); err != nil {
		return engine.Nothing, err
	}
	defer x.probes.Release(1)
	stop := wait.OnSilence(ctx, func() {
		x.engine.Warn(fmt.Sprintf("the provider has not answered about %s %s, and Pulumi cannot end the run until it does: "+
			"check the network, or interrupt the run", redact.Line(token), redact.Quote(id)))
	})
	defer stop()
	answer, err := x.engine.AskProvider(ctx, p, token, id, props)
	if saysUnreachable(err) {
		return answer, errUnreachable
	}
	if err != nil && absence.OfCheck(err.Error(), token, id) == rule.PassingFault {
		return answer, wait.Unsuref("%v", err)
	}
	return answer, err
}

// Engine returns that of the run.
func (x *Session) Engine() *engine.Engine { return x.engine }

// WouldFailRun reports whether the provider misses the object in a way at which the engine ends the run.
// It is false if that cannot be told, as for a getter that has state, which only the read itself can send.
func (x *Session) WouldFailRun(ctx context.Context, at Address) bool {
	if at.Hints == nil && len(at.State) > 0 {
		return false
	}
	answer, err := x.probe(ctx, at.Provider, at.Token, at.ID, at.Hints)
	if err != nil {
		wording := absence.OfCheck(err.Error(), at.Token, at.ID)
		return wording == rule.KnownMiss || wording == rule.LikeMiss
	}
	return answer == engine.Nothing
}
