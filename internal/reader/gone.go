package reader

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/wait"
	"github.com/readafter/readafter/output"
)

// Gone is read.Gone. It calls the getter only to learn the type and the provider, and never sends its read.
func Gone[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[bool] {
	_, o, err := start(ctx, rule.Gone, get, name, id, opts)
	if err != nil {
		return output.Failed[bool](err)
	}
	return inBackground[output.Output[bool]](o.request, func() (sdk.Value, error) {
		out, err := o.release(o.plan())
		return sdk.Value{V: true, Known: out.verdict.Action == rule.Read, Deps: out.published.Deps}, err
	})
}

const goneStep = "it to be gone"

// reversed turns the result of a check for existence into that of a check for absence.
func reversed(result error) error {
	seen, err := wait.Observe(result)
	if err != nil {
		return err
	}
	seen, refusal := rule.Reversed(seen)
	switch {
	case refusal != "":
		return errors.New(refusal)
	case seen.Sighting == rule.Ready:
		return nil
	}
	return &wait.NotYet{Reason: seen.Reason, Saw: seen.Sighting}
}

// goneSteps is steps for a Gone.
func (o object) goneSteps(q search, p plan, script Try) []step {
	switch q.checks.Object {
	case rule.Scripted:
		return []step{{what: goneStep, try: func(context.Context, bool) error {
			_, err := script()
			return reversed(err)
		}}}
	case rule.OwnCheck:
		return []step{o.untilGone(p, func(ctx context.Context, block bool, found func(string)) error {
			t := q.target
			t.Found = found
			return o.ownCheck(p).Run(ctx, t, block)
		})}
	case rule.Provider:
		exists := o.askProvider(p.at, q.checks.ConfirmMiss)
		s := o.untilGone(p, func(ctx context.Context, block bool, found func(string)) error {
			if err := reversed(exists.try(ctx, false)); wait.Saw(err) != rule.Unready {
				return err
			}
			found(p.at.Shown)
			if err := o.dialect().AwaitDeletion(ctx, o.run.Dialects, p.at, block); err != nil {
				return err
			}
			return reversed(exists.try(ctx, false))
		})
		s.asksProvider = true
		return []step{s}
	}
	return nil
}

// untilGone is the step that repeats check, which calls found for each object that is left. The first try also asks whether any could ever go.
func (o object) untilGone(p plan, check func(ctx context.Context, block bool, found func(id string)) error) step {
	var asked atomic.Bool
	return step{what: goneStep, try: func(ctx context.Context, block bool) error {
		if asked.Load() {
			return check(ctx, block, func(string) {})
		}
		var left []string
		result := check(ctx, false, func(id string) { left = append(left, id) })
		if wait.Saw(result) != rule.Unready {
			return result
		}
		asked.Store(true)
		for _, id := range left {
			if err := o.checkCanGo(ctx, p, id); err != nil {
				return err
			}
		}
		return result
	}}
}

// checkCanGo returns an error if the stack manages an object, and the request does not follow the resource that does.
func (o object) checkCanGo(ctx context.Context, p plan, id string) error {
	at := p.at
	at.Shown = id
	manager, err := o.dialect().StoredManager(ctx, o.run.Dialects, at)
	if err != nil || manager == "" {
		return err
	}
	for _, u := range p.facts.Upstreams {
		for _, followed := range append(o.world.KnownChildren(u), u) {
			// A replacement has the URN of what it replaces, and another ID.
			if isSame, err := o.isObject(p, followed.URN, id); isSame || err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("%s would never go: the stack has it as %s, and Pulumi deletes what a program drops only after that program has ended\n"+
		"  drop it in one up, and wait for it in the next; if the program keeps it and something else deletes it, name it in deps.On",
		redact.Quote(id), redact.Quote(manager.Name()))
}
