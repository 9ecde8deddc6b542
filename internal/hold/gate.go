package hold

import (
	"context"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/rule"
)

// Gate is a call that gives its own input, once check has passed on that. awaits completes "waiting for".
// check returns nil, a *wait.NotYet or a final error. It is not made in a unit test, which has no world for it to look at.
func Gate(ctx *pulumi.Context, awaits string, check func(context.Context, string) error,
	name string, input pulumi.StringInput, opts []pulumi.ResourceOption,
) pulumi.StringOutput {
	v := valueCall{kind: rule.Func, name: name, opts: opts, resultType: reflect.TypeFor[string]()}
	v.request = func(c *call) (reader.Request, error) {
		text, flags, err := awaitInput[string](ctx, input)
		if err != nil {
			return reader.Request{}, err
		}
		in, facts := c.inherited(), c.facts()
		in.add("its input", flags)
		facts.GivesItsInput, facts.Waits = true, true
		s, err := c.follow(facts, in, engine.Use{}, nil)
		if err != nil {
			return reader.Request{}, err
		}
		request, _ := c.functionRequest(s, v.resultType, func(waiting context.Context, _ reader.Look) (reader.Object, error) {
			if !rule.PlanChecks(s.facts).Conditions {
				return reader.Object{Value: text}, nil
			}
			return reader.Object{Value: text}, check(waiting, text)
		})
		request.Awaits = awaits
		return request, nil
	}
	return startValue[pulumi.StringOutput](ctx, v)
}
