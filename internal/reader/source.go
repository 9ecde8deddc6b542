package reader

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/secrecy"
)

// Source is where an object comes from: a provider, a cluster, a user's function or the script of a unit test.
type Source interface {
	// Check returns nil if the object is there and ready, and else a *wait.NotYet or a final error.
	// If a selector stands for the object, a check that passes also returns the ID that it has found.
	//
	// A check that gives no answer in time is left behind, so it may still be running when the next begins.
	Check(ctx context.Context, look Look) (id string, err error)
	// Fetch gets the object, at most once. Package rule may have it do so with no check before.
	Fetch(ctx context.Context, order Order) (Reply, error)
}

// Look is what one try of a check is told.
type Look struct {
	// ID is the object's, or "".
	ID              string
	Upstreams       []rule.Upstream
	UpstreamSecrets secrecy.Set
	// MayBlock is true if the check may watch until the object changes.
	MayBlock bool
	// ConfirmMiss is true if a miss will be acted on, and not just waited out or failed.
	ConfirmMiss bool
}

// Order is what a source is to fetch.
type Order struct {
	ID string
	// Action is rule.Read, or rule.Defer for a read that the engine is only to register.
	Action  rule.Action
	Sending rule.Sending
	Facts   rule.Facts
	// Secrets are those of the upstreams. The source must keep them out of the state, and the pipeline marks them for the program.
	Secrets secrecy.Set
}

// Reply is what a source has fetched.
type Reply struct {
	Kind rule.Reply
	// Refusal is the error behind a reply of the kind rule.Refused, if there is one.
	Refusal error
	Object  Object
}

// Object is what is read. A resource has outputs, and anything else has a value.
type Object struct {
	// Outputs each have their own flags.
	Outputs resource.PropertyMap
	// Value is the result of a lookup, a function or a list. It is unknown or secret as a whole.
	Value           any
	Unknown, Secret bool
}

// Check is one thing that must hold before a read.
type Check struct {
	// What completes "waiting for".
	What string
	Asks Answerer
	// Try returns nil, a *wait.NotYet or a final error.
	Try func(context.Context, Look) error
}

// Answerer is who answers a check. That decides how long a try may take, and whether it counts against the run's budget.
type Answerer int

// The answerers.
const (
	// Library is our own code, which blocks only when it is told that it may.
	Library Answerer = iota
	// Provider is asked whether an object exists.
	Provider
	// Lookup is a provider's function, which may itself try again for a long time.
	Lookup
	// Condition and Function are the user's code. It cannot be told not to block, so an up runs it only inside the wait.
	Condition
	Function
)

func (a Answerer) isUsers() bool     { return a == Condition || a == Function }
func (a Answerer) isProviders() bool { return a == Provider || a == Lookup }

// mayWaitItself reports whether a try that gives no answer may just be waiting. From anyone else, silence is a fault.
func (a Answerer) mayWaitItself() bool { return a == Lookup || a.isUsers() }
