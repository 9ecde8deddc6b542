package reader

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/wait"
	"github.com/readafter/readafter/output"
)

// List is a request for all the objects of a type that a selector stands for. isSecret makes the result secret whatever it holds.
// misuse is an error in the call, or nil.
func List[T any](ctx *pulumi.Context, token, name string, selector pulumi.Input, isSecret bool, misuse error, opts []pulumi.ResourceOption,
) output.Output[[]T] {
	id, badSelector := newIdentifier(selector)
	return startFetch[output.Output[[]T]](ctx, fetch{
		kind: rule.List, name: name, token: token, args: id.outputs, opts: opts, resultType: reflect.TypeFor[[]T](),
		misuse: cmp.Or(misuse, badSelector),
		run: func(r request) (sdk.Value, error) {
			v, err := r.list(id)
			v.Secret = v.Secret || isSecret
			if err != nil || !v.Known {
				return v, err
			}
			objects, decoded := v.V, []T{}
			if err := redact.Call(v.Secret, func() error { return throughJSON(objects, &decoded) }); err != nil {
				if v.Secret {
					err = redact.Error(err, objects)
				}
				return v, fmt.Errorf("its objects do not fit %v: %w\n  change the type argument", reflect.TypeFor[T](), err)
			}
			v.V = decoded
			return v, nil
		},
	})
}

func throughJSON[T any](from any, to *T) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

// list returns the objects as a []map[string]any, which is unknown unless the verdict was to read them.
func (r request) list(id identifier) (result sdk.Value, err error) {
	in := r.inputs()
	found, err := id.await(r.ctx.Context(), r.objectType, &in)
	if err := cmp.Or(err, r.checkEvery()); err != nil {
		return result, err
	}
	in.words = selectorWords(found.query)
	script, facts := r.world.script(r.name), r.facts()
	facts.HasOwnCheck, facts.HasScript, facts.IDSecret = true, script != nil, in.flags.Secret
	s, err := r.gather(facts, in, r.lookupUse(r.token), nil)
	if err != nil {
		return result, err
	}
	s.facts.Upstreams, _ = withBearings(s.facts.Upstreams, func(_ rule.Upstream, update rule.Update, b *rule.Bearing) error {
		b.IsObject = r.dialect().Manages(string(resource.URN(update.URN).Type()), r.token)
		return nil
	})
	q, err := r.search(s, "")
	if err != nil {
		return result, err
	}
	var listed atomic.Pointer[[]map[string]any]
	listed.Store(&[]map[string]any{})
	q.target.Query, q.target.Listed = found.query, func(objects []map[string]any) { listed.Store(&objects) }
	verdict, facts, err := q.resolve(slices.Concat(q.producers(), q.listSteps(cmp.Or(r.settings.Ready, &found.exists), script), q.conditions()))
	if err != nil {
		return result, err
	}
	r.announce(q.String(), verdict, facts, nil)
	secrets, err := r.upstreamSecrets(facts.Upstreams)
	objects := *listed.Load()
	return sdk.Value{V: objects, Known: verdict.Action == rule.Read, Secret: holdsAny(objects, secrets), Deps: upstream.Edges(facts.Upstreams)}, err
}

// listSteps returns the step that runs check, on the real objects or on those of the script. With neither, the list is empty.
func (q search) listSteps(check *option.Check, script Try) []step {
	switch q.checks.Object {
	case rule.OwnCheck:
		return []step{q.stepOf(check)}
	case rule.Scripted:
		return []step{{what: check.What, try: func(ctx context.Context, _ bool) error {
			t := q.target
			objects, err := scriptedList(script)
			if objects == nil {
				return err
			}
			t.Scripted = objects
			for i, fields := range objects {
				objects[i] = dialect.Of(q.objectType).Stage(q.objectType, fmt.Sprint(q.name, "-", i), fields)
			}
			return check.Run(ctx, t, false)
		}}}
	}
	return nil
}

// scriptedList returns the objects that one try of a script gives. If it gives none, they are nil, and the error is the try's result.
func scriptedList(script Try) ([]map[string]any, error) {
	objects := []map[string]any{}
	fields, err := script()
	given, isResult := errors.AsType[ScriptedResult](err)
	switch {
	case isResult:
		if err := throughJSON(given.V, &objects); err != nil {
			return nil, fmt.Errorf("readtest.Results: a result is not a list of objects: %w", err)
		}
		return append([]map[string]any{}, objects...), nil
	case fields != nil:
		return append(objects, fields), nil
	case wait.Saw(err) == rule.Missing:
		return objects, nil
	}
	return nil, err
}
