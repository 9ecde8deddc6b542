package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// Call is what a function of ours is told of the request that calls it.
type Call struct {
	Target   option.Target
	Use      engine.Use
	Provider engine.Provider
}

// attempter makes one try at a value.
type attempter func(context.Context, Call) (sdk.Value, error)

// fetch is a request that registers nothing, and whose last step gives its value.
type fetch struct {
	kind rule.Kind
	name string
	// token is the type of the objects in a list, and otherwise "".
	token string
	// args has the outputs that the request waits for.
	args any
	opts []pulumi.ResourceOption
	// resultType is that of the value.
	resultType reflect.Type
	// misuse is an error in the call itself, or nil.
	misuse error
	// run does the work, on a goroutine of its own.
	run func(request) (sdk.Value, error)
}

// startFetch returns the output that f settles.
func startFetch[O pulumi.Output](ctx *pulumi.Context, f fetch) O {
	if err := sdk.CheckContext(ctx); err != nil {
		return sdk.Rejected[O](fmt.Errorf("read %s: %w", redact.Quote(f.name), err))
	}
	r, badOption := newRequest(ctx, f.kind, f.name, f.opts)
	r, badSetting := r.withType(f.token, f.token)
	if err := cmp.Or(f.misuse, badOption, badSetting, r.checkWhen(f.resultType)); err != nil {
		return sdk.Rejected[O](run.Fail(ctx, r.label(""), err))
	}
	r.origin.WaitsFor(value.OutputsSoFar(f.args))
	r.run.Deferrals.Begin()
	return inBackground[O](r, func() (sdk.Value, error) {
		defer r.run.Deferrals.End()
		return f.run(r)
	})
}

// checkWhen returns an error for a read.When whose function cannot take the result.
func (r request) checkWhen(resultType reflect.Type) error {
	for _, condition := range r.settings.OnResult {
		if sdk.Fits(resultType, condition.Takes) != nil {
			return fmt.Errorf("read.When: its function takes a %v, but the result is a %v: write func(result %[2]v) error", condition.Takes, resultType)
		}
	}
	return nil
}

// source is where the value of a lookup or of a function comes from.
type source struct {
	inputs     inputs
	use        engine.Use
	resultType reflect.Type
	attempt    attempter
	// isFunc is true of a user's own code. Any other source is a provider's lookup, and args are its arguments.
	isFunc bool
	args   any
}

// fetch returns the value of from. That is nil if a miss gives nil, and unknown unless the verdict was that or to read.
func (r request) fetch(from source) (result sdk.Value, err error) {
	facts := r.facts()
	facts.LooksAtAnything = from.isFunc
	facts.Waits = facts.Waits || from.isFunc // The user's function may say "not yet" without any option.
	s, err := r.gather(facts, from.inputs, from.use, nil)
	if err != nil {
		return result, err
	}
	q, err := r.search(s, "")
	if err != nil {
		return result, err
	}
	if rule.SortsErrors(s.facts, len(r.settings.RetryIf) > 0) {
		q.retries = func(err error) rule.Sighting {
			if errors.As(err, new(refusal)) {
				return rule.Unseen
			}
			return dialect.SortError(err.Error(), from.inputs.words)
		}
	}
	secrets, err := r.upstreamSecrets(s.facts.Upstreams)
	if err != nil {
		return result, err
	}
	var got atomic.Pointer[sdk.Value]
	attempt := scriptedAttempt(r.world.script(r.name), from.resultType, from.attempt)
	last := r.lastStep(from, func(ctx context.Context) error {
		v, err := attempt(ctx, Call{q.target, from.use, s.provider})
		if err != nil {
			return redact.Usable(err)
		}
		v.Secret = v.Secret || s.flags.Secret || holdsAny(v.V, secrets)
		got.Store(&v)
		return r.checkResult(from, v)
	})
	verdict, facts, err := q.resolve(slices.Concat(q.producers(), q.conditions(), []step{last}))
	if err != nil {
		return result, err
	}
	r.announce(q.String(), verdict, facts, nil)
	result.Known = verdict.Action == rule.UseFallback
	if verdict.Action == rule.Read {
		if result, err = r.withNewLabels(facts, *got.Load()); err != nil {
			return result, err
		}
		result.Secret = result.Secret || holdsAny(result.V, secrets) // A new label may be one.
	}
	// A saved plan needs the same dependencies in the preview as in the up, so uncreated upstreams count too.
	result.Absorb(sdk.Value{Known: true, Secret: s.flags.Secret, Deps: upstream.Edges(facts.Upstreams)})
	return result, nil
}

// lastStep is the step that gets the value. A lookup gets the time of our own checks, so that its provider's start does not count against a short wait.
func (r request) lastStep(from source, try func(context.Context) error) step {
	const what = "the lookup to succeed"
	if from.isFunc {
		return userStep(what, r.limit.timeout, try)
	}
	return step{what: what, asksProvider: true, mayWaitItself: true, try: func(ctx context.Context, _ bool) error { return try(ctx) }}
}

// refusal is the failure of a read.When. Its words are the user's, so it is never taken for a miss.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// checkResult returns nil if the request is done with v, and else a *wait.NotYet or a final error.
func (r request) checkResult(from source, v sdk.Value) error {
	if !v.Known {
		return nil
	}
	// With only a read.When, an empty result may be the very one that the program waits for.
	emptyIsMiss := r.settings.Timeout > 0 || r.settings.WaitsForObject && r.settings.OnResult == nil
	if !from.isFunc && emptyIsMiss && dialect.FoundNothing(v.V, from.args) {
		return &wait.NotYet{Reason: "the lookup has found nothing", Saw: rule.Missing}
	}
	var secrets []any
	if v.Secret {
		secrets = []any{v.V}
	}
	for _, condition := range r.settings.OnResult {
		seen, err := wait.Observe(redact.Call(v.Secret, func() error { return condition.Holds(v.V) }))
		if err != nil {
			return refusal{mask(err, secrets)}
		}
		if seen.Sighting != rule.Ready {
			return &wait.NotYet{Reason: redact.Text(seen.Reason, secrets)}
		}
	}
	return nil
}
