package reader

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/secrecy"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// Request is one read, once all of its inputs have settled.
type Request struct {
	Label Label
	// Facts are those that the front end has learnt. Their upstreams are known to exist or not, and [Stack.Foresee] adds the rest.
	Facts rule.Facts
	// Secrets are the values of the request's secret inputs. No message may show them.
	Secrets []any

	Source Source
	// Awaits completes "waiting for" while the source's check does not pass, and Asks says who answers that check.
	Awaits string
	Asks   Answerer
	// AbsentIf names more errors of a lookup that mean that there is no such object.
	AbsentIf []func(error) bool
	// Before and After are the checks that must pass before and after that of the source.
	Before, After []Check
	// Guard runs beside a wait, and never passes. It ends the wait by finding a failure. It may be nil.
	Guard func(context.Context, Look) error
	// Explain returns lines that say why a check has not passed, the most telling first. It may be nil.
	Explain func(context.Context, Look) []string

	Stack Stack
	// Store may have a value that stands in for a missing object. It is nil if the request keeps none.
	Store   Store
	Waiting Waiting
}

// Label names a read in messages.
type Label struct {
	// Name is the one that the program gave.
	Name string
	// Type is "" for a lookup or a function. ID is "" if it is unknown or secret, or if a selector has yet to find it.
	Type, ID string
	// Function is set in place of all the rest for a call that has no name, such as read.After.
	Function string
}

func (l Label) String() string {
	name := "read " + redact.Quote(l.Name)
	switch {
	case l.Function != "":
		return l.Function
	case l.Type == "":
		return name
	case l.ID == "":
		return fmt.Sprintf("%s (%s)", name, redact.Line(l.Type))
	}
	return fmt.Sprintf("%s (%s %s)", name, redact.Line(l.Type), redact.Quote(l.ID))
}

// Stack tells the pipeline what this run does to the rest of the stack.
type Stack interface {
	// Foresee returns the upstreams with what this run does to each, and with how that bears on
	// the object that has the given ID. The ID is "" if it is not known.
	Foresee(upstreams []rule.Upstream, id string) ([]rule.Upstream, error)
	// Secrets returns those of the upstreams, and of anything behind them.
	Secrets(upstreams []rule.Upstream) (secrecy.Set, error)
	// Outputs returns what this run has made, or plans to make, of an upstream. The caller must not change the map.
	Outputs(rule.Upstream) (resource.PropertyMap, error)
	// Edits returns what an update will do to the object that has the given ID, and that has the outputs live now.
	Edits(update rule.Update, id string, live resource.PropertyMap) ([]value.Edit, error)
	// RenewWitness reads the witness of the request's provider again, if the stack has one.
	RenewWitness(ctx context.Context) error
	// IsTargetedRun reports whether this up leaves alone what it was not told to touch. If so, it also returns a resource
	// that the up has left uncreated. If not, the run has failed with refusal.
	IsTargetedRun(refusal error) (targeted bool, uncreated resource.URN, err error)
}

// Store is where a value is kept for the time when its object has gone.
type Store interface {
	// Open is called once in every run, whatever becomes of the read.
	Open(rule.Facts) error
	// Locate says where the read would be made now. It is called only if the read may go ahead, and again after a
	// *wait.NotYet. A call that takes too long is left running, so it must change nothing.
	Locate(context.Context, rule.Facts) (rule.Provenance, error)
	// Recall is given what Locate has found, and says whether a stored value counts there.
	Recall(rule.Provenance) (Recollection, error)
}

// Recollection is what a [Store] has for a read.
type Recollection struct {
	// Counts is true if there is a stored value that may stand in for the object.
	Counts bool
	// CheckSawObject is true if a check found the object when that value was read.
	CheckSawObject bool
}

// Waiting says how a request waits, if it comes to that.
type Waiting struct {
	Limit Limit
	// Every is the least time between two tries.
	Every time.Duration
	// RetryIf names the errors that the user wants to be tried again.
	RetryIf []func(error) bool
	// IsMetered is true if the provider's requests count against an account's limit.
	IsMetered bool
	// Crowd is the waits of the run.
	Crowd *wait.Crowd
	// Begin is called when a wait begins, and its result when that ends.
	Begin func() (end func())
	// Show replaces the wait's status line. An empty text takes the line away.
	Show func(text string)
}

// Result is what became of a request.
type Result struct {
	// Label has the object's ID, even if a selector stood for that.
	Label   Label
	Verdict rule.Verdict
	Facts   rule.Facts
	// Added are those of the upstreams that the request did not have. The engine refuses a target that depends on one.
	Added []rule.Upstream
	// Object is what the program may see. It is set only if the verdict is to read.
	Object Object
	// Doubt says which fields of the object a preview cannot know, although it has read the object. It may be "".
	Doubt string
}
