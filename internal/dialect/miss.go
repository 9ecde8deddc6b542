package dialect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// CheckExists asks the cluster itself where it can, for two reasons. The provider reports a miss for any 404, even a
// proxy's, and for every kind whose discovery fails. And if one of its requests is never answered, the run hangs.
func (kubernetes) CheckExists(ctx context.Context, x *Session, at Address, confirm bool) error {
	o, err := ParseObject(at.Type, at.Shown)
	if err != nil {
		return err
	}
	seen, text, certain := CannotAsk, "", false
	if c, ok := x.ownConnection(at.Provider); ok {
		seen, text = c.CheckExists(ctx, o)
		if seen == Present && !c.Certain() {
			done, err := x.awaitTurnToAsk(ctx, sighting{at.Provider.Key, text}, c)
			if err != nil {
				return err
			}
			defer done()
		}
		certain = c.Certain()
	}
	switch {
	case seen == Silent, certain && seen == Faulty:
		return wait.Unsuref("%s", text)
	case certain && seen == WrongKind && confirm:
		return errors.New(text)
	// An operator may be about to add the version to its CRD.
	case certain && seen == WrongKind:
		return &wait.NotYet{Reason: text}
	case certain && seen == Present:
		return nil
	case certain && seen == Absent && !confirm:
		return cmp.Or(o.CheckMiss(), wait.ErrMissing)
	}
	if err := x.ask(ctx, at); !errors.Is(err, wait.ErrMissing) {
		return err
	}
	if err := cmp.Or(o.CheckMiss(), x.CheckReachable(ctx, at.Provider)); err != nil {
		return err
	}
	switch {
	// That is of a cluster which may not be the provider's, so it decides nothing. But it is the likely reason.
	case !confirm && seen == WrongKind:
		return &wait.NotYet{Reason: text, Saw: rule.Missing}
	case !confirm || seen == Absent:
		return wait.ErrMissing
	case seen == Present:
		return wait.Unsuref("the provider says that it is missing, but the cluster of this process's kubeconfig has it")
	}
	err = x.confirmByProvider(ctx, at, o)
	if seen == WrongKind && wait.Saw(err) == rule.Unsure {
		return wait.Unsuref("%s", text)
	}
	return err
}

// ask has the provider check whether the object exists.
func (x *Session) ask(ctx context.Context, at Address) error {
	props := at.State
	if at.Hints != nil {
		props = at.Hints
	}
	answer, err := x.probe(ctx, at.Provider, at.Token, at.ID, props)
	if err == nil && answer == engine.Nothing {
		return wait.ErrMissing
	}
	return err
}

// AskFor has a provider check whether an object of the type token exists.
func (x *Session) AskFor(ctx context.Context, p engine.Provider, token string, o Object) (engine.Answer, error) {
	return x.probe(ctx, p, token, o.ID(), o.hints())
}

// confirmByProvider checks a miss with more questions to the provider. It is for a run that cannot ask the cluster itself.
func (x *Session) confirmByProvider(ctx context.Context, at Address, o Object) error {
	if err := x.checkKindByProvider(ctx, at, o); err != nil {
		return err
	}
	if err := x.ask(ctx, at); !errors.Is(err, wait.ErrMissing) {
		return err
	}
	holding, err := x.holdingOf(at, o)
	switch {
	case err != nil:
		return err
	case holding == rule.Held:
		return errors.New("the provider says that it is missing, but the stack holds it, and the provider says that of any 404, a proxy's too\n" +
			"  if it is gone, run pulumi refresh; or import read/kube, with which Find asks the cluster itself")
	// The stack's object may be another cluster's. Then the miss counts, if the provider does find what every cluster has.
	case holding == rule.MayBeHeld:
		lasting := Object{APIVersion: "v1", Kind: "Namespace", Name: "default"}
		if answer, refused := x.AskFor(ctx, at.Provider, lasting.Token(), lasting); refused == nil && answer == engine.Nothing {
			return wait.Unsuref("the provider finds not even the namespace \"default\", so something other than its cluster answers it")
		}
	}
	return wait.ErrMissing
}

// checkKindByProvider returns an error if the provider's miss only means that it cannot find the kind in that version.
func (x *Session) checkKindByProvider(ctx context.Context, at Address, o Object) error {
	findsKindIn := func(apiVersion string) (bool, error) {
		_, refused := x.AskFor(ctx, at.Provider, at.Token, Object{APIVersion: apiVersion, Kind: o.Kind, Namespace: o.Namespace, Name: noName})
		return refused != nil, ctx.Err()
	}
	if found, err := findsKindIn(o.APIVersion); found || err != nil {
		return err
	}
	service := Object{APIVersion: "apiregistration.k8s.io/v1", Kind: "APIService", Name: strings.TrimPrefix(o.APIVersion, o.group()+"/") + "." + o.group()}
	if answer, err := x.AskFor(ctx, at.Provider, service.Token(), service); err != nil || answer != engine.Nothing {
		return wait.Unsuref("the provider finds no kind %s in %s, which may be a fault of discovery", o.Kind, o.APIVersion)
	}
	for _, group := range GroupsWithObjectsOf(o.group()) {
		// Given no version, the provider's client takes any that is served.
		found, err := findsKindIn(group + "/")
		if err != nil {
			return err
		}
		if found {
			return fmt.Errorf("the cluster serves %s in another version of %s, and not in %s: read it through that version", o.Kind, group, o.APIVersion)
		}
	}
	return nil
}
