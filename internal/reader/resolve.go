// Package reader is the one pipeline through which every read goes. Start at [Resolve].
//
// It works on plain values: URNs, property maps and the facts of package rule. A front end, such as package hold, turns
// the user's words into a [Request], and the [Result] into whatever its language has for a value. What differs between
// a getter, a lookup, a list and a unit test is in the request's [Source].
package reader

import (
	"context"
	"errors"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/secrecy"
)

// read is a request on its way through the pipeline. Its ID and its facts are completed as they are learnt.
type read struct {
	Request
	upstreamSecrets secrecy.Set
	// added are the upstreams that a decision has added to those of the request.
	added []rule.Upstream
}

// Resolve carries out a request, and blocks until it is read, deferred or left out. ctx ends its checks and waits.
// With an error, the result has only its label and its facts.
func Resolve(ctx context.Context, request Request) (Result, error) {
	r := &read{Request: request}

	// Gather: what this run does to the upstreams, and whether a stored value could stand in for the object.
	if err := r.gather(ctx); err != nil {
		return r.failed(err)
	}

	// Decide, and check or wait for as long as the decision is to do so.
	verdict, err := r.settle(ctx, r.checks())
	if err != nil {
		return r.failed(err)
	}

	// Fetch. A read that is deferred may be sent too, so that the engine registers it. So may its witness.
	if verdict.Action == rule.Defer && rule.RenewsWitness(r.Facts) {
		if err := r.Stack.RenewWitness(ctx); err != nil {
			return r.failed(err)
		}
	}
	sending := rule.ToSend(r.Facts, verdict.Action)
	if sending == rule.SendNothing {
		return r.result(verdict), nil
	}
	reply, err := r.Source.Fetch(ctx, Order{ID: r.Label.ID, Action: verdict.Action, Sending: sending, Facts: r.Facts, Secrets: r.upstreamSecrets})
	if err != nil {
		return r.failed(r.mask(err))
	}

	// Judge the reply. Only a real object reaches the program.
	verdict = rule.AfterReply(r.Facts, verdict, reply.Kind)
	switch {
	case verdict.Action == rule.Fail && verdict.Reason == "":
		return r.failed(reply.Refusal)
	case verdict.Action == rule.Fail:
		return r.failed(errors.New(verdict.Reason))
	case verdict.Action != rule.Read:
		return r.result(verdict), nil
	}
	result := r.result(verdict)
	result.Object, result.Doubt, err = r.asPlanned(reply.Object)
	if err != nil {
		return r.failed(err)
	}
	result.Object = r.withSecrets(result.Object)
	return result, nil
}

func (r *read) result(verdict rule.Verdict) Result {
	return Result{Label: r.Label, Verdict: verdict, Facts: r.Facts, Added: r.added}
}

func (r *read) failed(err error) (Result, error) { return r.result(rule.Verdict{}), err }
