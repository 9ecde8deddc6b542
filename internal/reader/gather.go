package reader

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// gather completes the facts that do not depend on the object's state.
func (r *read) gather(ctx context.Context) (err error) {
	if err := r.foresee(); err != nil {
		return err
	}
	r.upstreamSecrets, err = r.Stack.Secrets(r.Facts.SecretHolders())
	if err != nil {
		return err
	}
	r.Facts.UpstreamsWithSecrets = r.upstreamSecrets.Upstreams()
	// The record of a stored value has the ID in plain text. The decision refuses a secret one.
	if r.Store == nil || r.Facts.IDSecret {
		return nil
	}
	return r.recall(ctx)
}

// foresee finds out what this run does to each upstream. It is called again once a selector has found the object.
func (r *read) foresee() error {
	id := r.Label.ID
	if r.Facts.ProviderUnknown || r.Facts.IDMalformed != "" {
		id = "" // Such an ID names no object with which an upstream could be compared.
	}
	upstreams, err := r.Stack.Foresee(r.Facts.Upstreams, id)
	if err == nil {
		r.Facts.Upstreams = upstreams
	}
	return err
}

// recall asks the store whether its value counts, which changes what a miss means.
func (r *read) recall(ctx context.Context) error {
	if err := r.Store.Open(r.Facts); err != nil {
		return err
	}
	if verdict, err := r.decide(); err != nil || verdict.Action != rule.Read {
		return err
	}

	// The store may have to ask a provider. The request waits out a fault there for as long as one in a check of its object.
	var answer atomic.Pointer[rule.Provenance]
	store, facts := r.Store, r.Facts
	ask := Check{What: "its provider to say where it leads", Try: func(ctx context.Context, _ Look) error {
		now, err := store.Locate(ctx, facts)
		if notYet, ok := errors.AsType[*wait.NotYet](err); ok {
			return wait.Unsuref("%s", notYet.Reason) // No answer here is news of the object.
		}
		if err == nil {
			answer.Store(&now)
		}
		return err
	}}
	asking := *r
	asking.Guard = nil
	if _, err := asking.settle(ctx, checkList{all: []Check{ask}}); err != nil {
		return err
	}
	// There is no answer if a preview has met an error that the user wants to be tried again.
	now := answer.Load()
	if now == nil {
		r.Facts.Object = asking.Facts.Object
		return nil
	}
	recalled, err := store.Recall(*now)
	if recalled.Counts {
		r.Facts.OnMiss, r.Facts.CheckSawObjectBefore = rule.MissIsStored, recalled.CheckSawObject
	}
	return err
}
