package hold

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/source"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/output"
)

// List is a call for all the objects of a type that a selector stands for. isSecret makes the result secret whatever it holds.
// misuse is an error in the call, or nil.
func List[T any](ctx *pulumi.Context, token, name string, selector pulumi.Input, isSecret bool, misuse error, opts []pulumi.ResourceOption,
) output.Output[[]T] {
	id, badSelector := newIdentifier(selector)
	return startValue[output.Output[[]T]](ctx, valueCall{
		kind: rule.List, name: name, token: token, opts: opts, resultType: reflect.TypeFor[[]T](), misuse: cmp.Or(misuse, badSelector),
		request: func(c *call) (reader.Request, error) { return c.listRequest(id) },
		convert: func(got sdk.Value) (sdk.Value, error) {
			got.Secret = got.Secret || isSecret
			return decodeList[T](got)
		},
	})
}

// listRequest waits for the selector, the upstreams and the provider.
func (c *call) listRequest(selector identifier) (reader.Request, error) {
	in := c.inherited()
	id, err := selector.await(c, &in)
	if err != nil {
		return reader.Request{}, err
	}
	script, facts := c.world.script(c.name), c.facts()
	facts.HasOwnCheck, facts.HasScript, facts.IDSecret = true, script != nil, in.flags.Secret
	s, err := c.follow(facts, in, c.lookupUse(c.token), nil)
	if err != nil {
		return reader.Request{}, err
	}

	target, subject := c.target("", s.provider), c.subject(s)
	target.Query, subject.IsList = id.query, true
	list := &source.List{Own: source.OwnCheck{Check: cmp.Or(c.settings.Ready, &id.exists), Target: target}}
	request := c.newRequest(s, target, c.world.stack(subject), "")
	request.Source, request.Awaits = list, list.Own.Check.What
	if script != nil {
		request.Source = source.ScriptedList{List: list, Script: script, Name: c.name}
	}
	return request, nil
}

// decodeList turns the objects of a list into the user's type.
func decodeList[T any](got sdk.Value) (sdk.Value, error) {
	if !got.Known {
		return got, nil
	}
	objects, decoded := got.V, []T{}
	if err := redact.Call(got.Secret, func() error { return value.ThroughJSON(objects, &decoded) }); err != nil {
		if got.Secret {
			err = redact.Error(err, objects)
		}
		return got, fmt.Errorf("its objects do not fit %v: %w\n  change the type argument", reflect.TypeFor[T](), err)
	}
	got.V = decoded
	return got, nil
}
