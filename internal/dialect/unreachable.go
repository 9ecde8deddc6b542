package dialect

import (
	"context"
	"errors"
	"strings"

	"github.com/readafter/readafter/internal/engine"
)

// The Kubernetes provider tries its cluster once, when it starts. If that fails, so does every read, with advice to edit the state.

var errUnreachable = errors.New("the cluster was unreachable when its provider started, and a provider never tries again\n" +
	"  if the cluster is new, make the provider from the result of kube.Reachable; otherwise check the provider's kubeconfig and the network")

// saysUnreachable reports whether err is the answer of such a provider.
func saysUnreachable(err error) bool {
	return err != nil && strings.Contains(err.Error(), "failed to read resource state due to unreachable cluster")
}

// noName is one that the provider's client refuses to send. It does so only once it has found where the kind is served.
const noName = "%"

// CheckReachable returns an error if p is a Kubernetes provider that has given up on its cluster. The error of a read never reaches
// the program, so this asks before the first. The question costs the cluster no request.
func (x *Session) CheckReachable(ctx context.Context, p engine.Provider) error {
	if p.Key.Package != Kubernetes {
		return nil
	}
	_, err := x.reachable.Get(p.Key, func() (struct{}, error) {
		namespace := Object{APIVersion: "v1", Kind: "Namespace", Name: noName}
		answer, err := x.AskFor(context.WithoutCancel(ctx), p, namespace.Token(), namespace)
		// With deleteUnreachable, such a provider reports a miss of everything instead.
		deletes := err == nil && answer == engine.Nothing && enabled(p.Config, "deleteUnreachable", "DELETE_UNREACHABLE")
		if deletes || errors.Is(err, errUnreachable) {
			return struct{}{}, errUnreachable
		}
		return struct{}{}, nil // Any other error is the refusal of the name, or that of an engine that cannot ask.
	})
	return err
}
