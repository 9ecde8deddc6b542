package dialect

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/value"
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
		certain = c.Certain()
	}
	if seen == Present && !certain {
		// If the last up read an object with this UID through the provider, then we are on its cluster, and need not ask it too.
		if certain, err = x.wasReadBefore(at.URN, text); err != nil {
			return err
		}
	}
	switch {
	case seen == Silent, certain && seen == Faulty:
		return wait.Unsuref("%s", text)
	case certain && seen == Present:
		return nil
	case certain && seen == Absent && !confirm:
		return cmp.Or(o.CheckMiss(), wait.ErrMissing)
	}
	if err := x.ask(ctx, at); !errors.Is(err, wait.ErrMissing) {
		return err
	}
	if err := cmp.Or(o.CheckMiss(), x.checkReachable(ctx, at.Provider)); err != nil {
		return err
	}
	switch {
	case !confirm || seen == Absent:
		return wait.ErrMissing
	case seen == Present:
		return wait.Unsuref("the provider says that it is missing, but the cluster of this process's kubeconfig has it")
	}
	return x.confirmByProvider(ctx, at, o)
}

// wasReadBefore reports whether the stack has the read with an object of the given UID.
func (x *Session) wasReadBefore(read resource.URN, uid string) (bool, error) {
	snapshot, err := x.engine.Snapshot()
	if err != nil {
		return false, err
	}
	stored, err := snapshot.Outputs(read)
	return uid != "" && uidOf(stored) == uid, err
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

// checkReachable returns an error if the provider's "not found" means that it has no
// cluster. With deleteUnreachable it says so of everything, even the namespace that cannot be deleted.
func (x *Session) checkReachable(ctx context.Context, p engine.Provider) error {
	if !enabled(p.Config, "deleteUnreachable", "DELETE_UNREACHABLE") {
		return nil
	}
	reachable, _ := x.reachable.Get(p.Key, func() (bool, error) {
		answer, err := x.AskFor(context.WithoutCancel(ctx), p, "kubernetes:core/v1:Namespace", Object{APIVersion: "v1", Kind: "Namespace", Name: "default"})
		return answer != engine.Nothing || err != nil, nil // A denial is an answer too.
	})
	if !reachable {
		return errors.New("the cluster is unreachable: check the provider's kubeconfig and the network")
	}
	return nil
}

// confirmByProvider checks a miss with more questions to the provider. It is for a run that cannot ask the cluster itself.
func (x *Session) confirmByProvider(ctx context.Context, at Address, o Object) error {
	// The provider's client refuses this name, but only once it has found where the kind is served.
	control := Object{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: "%"}
	if _, refused := x.AskFor(ctx, at.Provider, at.Token, control); refused == nil {
		service := Object{APIVersion: "apiregistration.k8s.io/v1", Kind: "APIService", Name: strings.TrimPrefix(o.APIVersion, o.group()+"/") + "." + o.group()}
		answer, err := x.AskFor(ctx, at.Provider, "kubernetes:apiregistration.k8s.io/v1:APIService", service)
		if err != nil || answer != engine.Nothing {
			return wait.Unsuref("the provider finds no kind %s in %s, which may be a fault of discovery", o.Kind, o.APIVersion)
		}
	}
	if err := x.ask(ctx, at); !errors.Is(err, wait.ErrMissing) {
		return err
	}
	inStack, err := x.isInStack(at, o)
	if err != nil {
		return err
	}
	if inStack {
		return errors.New("the provider says that it is missing, but the stack holds it, and the provider says that of any 404, a proxy's too\n" +
			"  if it is gone, run pulumi refresh; or import read/kube, with which Find asks the cluster itself")
	}
	return wait.ErrMissing
}

// isInStack reports whether the stack holds the read, or any resource that is its object.
func (x *Session) isInStack(at Address, o Object) (bool, error) {
	snapshot, err := x.engine.Snapshot()
	if err != nil {
		return false, err
	}
	ids, err := x.storedIDs.Get(at.Token, func() (map[string]bool, error) {
		ids := map[string]bool{}
		for _, urn := range snapshot.OfType(tokens.Type(at.Token)) {
			outputs, err := snapshot.Outputs(urn)
			if err != nil {
				return nil, err
			}
			metadata, _ := value.Reveal(outputs)["metadata"].(map[string]any)
			namespace, _ := metadata["namespace"].(string)
			name, _ := metadata["name"].(string)
			ids[cmp.Or(namespace, "default")+"/"+name] = true
		}
		return ids, nil
	})
	return snapshot.Has(at.URN) || ids[cmp.Or(o.Namespace, "default")+"/"+o.Name], err
}
