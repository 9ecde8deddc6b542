package source

import (
	"context"
	"sync/atomic"

	"github.com/readafter/readafter/internal/absence"
	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// Call makes one try at the value of a lookup or of a function.
type Call func(context.Context, reader.Look) (reader.Object, error)

// Function is a provider's lookup, or a user's function. There is no way to check it but to call it, so the check that passes gives the value.
type Function struct {
	Call Call
	// Lookup is nil for a user's function.
	Lookup *Lookup
	// When are the conditions on the result.
	When []option.ResultCondition
	// InputIsSecret makes every result secret.
	InputIsSecret bool

	// got is nil until a call has succeeded.
	got atomic.Pointer[reader.Object]
}

// Lookup is what is needed to read a provider's answers to a lookup.
type Lookup struct {
	// Args are the lookup's arguments, and Words the texts in them.
	Args  any
	Words []string
	// EmptyIsMiss is true if a search that finds nothing has not found what the request waits for.
	EmptyIsMiss bool
}

// Check calls the function, and passes if the request is done with its result.
func (f *Function) Check(ctx context.Context, look reader.Look) (string, error) {
	result, err := f.Call(ctx, look)
	if err != nil {
		return "", f.sorted(redact.Usable(err))
	}
	result.Secret = result.Secret || f.InputIsSecret || look.UpstreamSecrets.Holds(result.Value)
	if err := f.judge(result); err != nil {
		return "", err
	}
	f.got.Store(&result)
	return "", nil
}

// sorted marks the error of a lookup with what its text says.
func (f *Function) sorted(err error) error {
	if f.Lookup == nil || wait.Saw(err) != rule.Unseen {
		return err
	}
	return absence.Error{Err: err, Wording: absence.OfLookup(err.Error(), f.Lookup.Words)}
}

// judge returns nil if the result will do, and else a *wait.NotYet or a final error.
func (f *Function) judge(result reader.Object) error {
	if result.Unknown {
		return nil
	}
	if f.Lookup != nil && f.Lookup.EmptyIsMiss && dialect.FoundNothing(result.Value, f.Lookup.Args) {
		return &wait.NotYet{Reason: "the lookup has found nothing", Saw: rule.Missing}
	}
	var secrets []any
	if result.Secret {
		secrets = []any{result.Value}
	}
	for _, condition := range f.When {
		seen, err := wait.Observe(redact.Call(result.Secret, func() error { return condition.Holds(result.Value) }))
		if err != nil {
			return redact.MaskAll(err, secrets)
		}
		if seen.Sighting != rule.Ready {
			return &wait.NotYet{Reason: redact.Text(seen.Reason, secrets)}
		}
	}
	return nil
}

// Fetch gives the result on which the last check passed.
func (f *Function) Fetch(context.Context, reader.Order) (reader.Reply, error) {
	return reader.Reply{Object: *f.got.Load()}, nil
}

// Nothing is the source of a request that only asks whether its upstreams would let a read go ahead.
type Nothing struct{}

// Check passes.
func (Nothing) Check(context.Context, reader.Look) (string, error) { return "", nil }

// Fetch gives an object that has neither outputs nor a value.
func (Nothing) Fetch(context.Context, reader.Order) (reader.Reply, error) { return reader.Reply{}, nil }
