package dialect

import (
	"context"

	"github.com/readafter/readafter/internal/engine"
)

// Connection reaches a cluster without its provider.
type Connection interface {
	// CheckExists gets an object once. If that is present, the string is its UID. Otherwise it says what went wrong.
	CheckExists(ctx context.Context, at Object) (Existence, string)
	// AwaitDeletion does the work of the Dialect's method of this name, with a watch.
	AwaitDeletion(ctx context.Context, at Object, block bool) error
	// LastingUID returns the UID of an object, or "" if the object is being deleted or the request fails.
	LastingUID(ctx context.Context, at Object) string
	// Identify returns the UIDs of the cluster and of one of its namespaces, by what each is of. It leaves out
	// what the user may not get, and returns an error unless the connection is known to reach the provider's cluster.
	Identify(ctx context.Context, namespace string) (map[string]string, error)
	// HelmInstallation returns when a release was installed, or "" if that cannot be told.
	HelmInstallation(ctx context.Context, namespace, name string) (string, error)
	// HelmRevision returns Helm's record of one revision of a release, or nil if there is none.
	HelmRevision(ctx context.Context, namespace, name string, number int) (*HelmRevision, error)
	// RenewWitness reads the provider's witness again, if the stack has one.
	RenewWitness(ctx context.Context) error
	// Certain reports whether the connection is known to reach the provider's cluster.
	Certain() bool
	// NoteSameUID makes that known: the provider has read an object with a UID that the connection has seen.
	NoteSameUID()
}

// Existence is what a connection found of an object.
type Existence int

// The answers.
const (
	// CannotAsk means that the request was refused, or could not be made.
	CannotAsk Existence = iota
	Present
	// Absent means that the API server itself has said that there is no such object.
	Absent
	// WrongKind means that the kind is served in another version, or looks misspelt. So the object that was meant may exist.
	WrongKind
	// Faulty means that the request met a fault that may pass.
	Faulty
	// Silent means that the cluster answers other requests, but not the one for this object.
	Silent
)

// Connect makes a connection. Package k8s sets it, so it is nil in a program that does not import read/kube.
var Connect func(x *Session, p engine.Provider) (Connection, error)

// Connection returns the run's connection through the settings of p. Connect must be set.
func (x *Session) Connection(p engine.Provider) (Connection, error) {
	return x.connections.Get(p.Key, func() (Connection, error) { return Connect(x, p) })
}

// ownConnection returns a connection for a caller that can ask the provider instead. ok is false if the program does not
// import read/kube, or if this process has no usable kubeconfig. If the provider has none either, it reports that itself.
func (x *Session) ownConnection(p engine.Provider) (c Connection, ok bool) {
	if Connect == nil {
		return nil, false
	}
	c, err := x.Connection(p)
	return c, err == nil
}

// RenewWitness is as for the Connection of p, if there is one.
func (x *Session) RenewWitness(ctx context.Context, p engine.Provider) error {
	if c, ok := x.ownConnection(p); ok {
		return c.RenewWitness(ctx)
	}
	return nil
}
