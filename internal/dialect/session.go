package dialect

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"golang.org/x/sync/semaphore"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/wait"
)

// maxProbes is the most existence checks that a run has in flight.
const maxProbes = 16

// Session is what the dialects share for a run.
type Session struct {
	ctx    *pulumi.Context
	engine *engine.Engine
	probes *semaphore.Weighted

	connections memo.Map[engine.ProviderKey, Connection]
	reachable   memo.Map[engine.ProviderKey, bool]
	storedIDs   memo.Map[string, map[string]bool]
}

// NewSession returns the session of a run.
func NewSession(ctx *pulumi.Context, e *engine.Engine) *Session {
	return &Session{ctx: ctx, engine: e, probes: semaphore.NewWeighted(maxProbes)}
}

// OldEngineRemedy is for a user whose engine cannot check whether an object exists.
const OldEngineRemedy = `upgrade the CLI; or, to wait for a Kubernetes object, add kube.Until("create")`

// probe asks a provider about an ID, in its turn. A fault that may pass is a NotYet.
func (x *Session) probe(ctx context.Context, p engine.Provider, token, id string, props pulumi.Input) (engine.Answer, error) {
	if err := wait.Queue(ctx, func(ctx context.Context) error { return x.probes.Acquire(ctx, 1) }); err != nil {
		return engine.Nothing, err
	}
	defer x.probes.Release(1)
	answer, err := x.engine.AskProvider(ctx, p, token, id, props)
	if errors.Is(context.Cause(ctx), wait.ErrSilent) {
		_ = x.ctx.Log.Warn(fmt.Sprintf("the provider has not answered about %s %s, and Pulumi cannot end the run until it does: "+
			"check the network, or interrupt the run", redact.Line(token), redact.Quote(id)), nil)
	}
	if err != nil && mayPass(without(err.Error(), []string{id})) {
		return answer, wait.Unsuref("%v", err)
	}
	return answer, err
}

// A provider's error is only text. These match what HTTP clients and cloud SDKs say of a fault that passes, and of one that does not.
var (
	passing = regexp.MustCompile(`(?i)(status|code|http|error)\D{0,12}(408|429|50[0234])\b|too many requests|internal (server )?error|` +
		`bad gateway|service unavailable|gateway time-?out|(currently|temporarily) unable|request time-?out|throttl(ed|ing)exception|rate exceeded|` +
		`an error on the server|unable to return a response in the time|Get "https?://`)
	lasting = regexp.MustCompile(`(?i)x509|tls:|getting credentials|forbidden|unauthori[sz]ed|no such host`)
)

func mayPass(message string) bool {
	return passing.MatchString(message) && !lasting.MatchString(message)
}
