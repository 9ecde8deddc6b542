package hold

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

// valueCall describes a call that has no getter, and whose result is one value: a lookup, a function or a list.
type valueCall struct {
	kind rule.Kind
	name string
	// token is the type of the objects in a list, and otherwise "".
	token string
	opts  []pulumi.ResourceOption
	// resultType is the one that the call's read.When must take.
	resultType reflect.Type
	// misuse is an error in the call itself, or nil.
	misuse error
	// request waits for the call's inputs and upstreams.
	request func(*call) (reader.Request, error)
	// convert, if it is set, turns the value into what the output holds. It is also called for one that is unknown.
	convert func(sdk.Value) (sdk.Value, error)
}

// startValue returns the output of a call. That holds nil if a miss gives nil, and is unknown unless the verdict was that or to read.
func startValue[O pulumi.Output](ctx *pulumi.Context, v valueCall) O {
	if err := checkContext(ctx, v.name); err != nil {
		return sdk.Rejected[O](err)
	}
	c, badOption := newCall(ctx, v.kind, v.name, v.opts)
	badSetting := c.applyOptions(v.token, v.token)
	if err := cmp.Or(v.misuse, badOption, badSetting, c.checkWhen(v.resultType)); err != nil {
		return sdk.Rejected[O](c.program.fail(c.label("").String(), err))
	}
	done := c.program.begin()
	return inBackground[O](c, func() (sdk.Value, error) {
		defer done()
		request, err := v.request(c)
		if err != nil {
			return sdk.Value{}, err
		}
		result, err := reader.Resolve(c.program.waits, request)
		if err != nil {
			return sdk.Value{}, err
		}
		c.advise(result)
		c.announce(result, nil)

		action, object := result.Verdict.Action, result.Object
		got := sdk.Value{
			V: object.Value, Known: action == rule.UseFallback || action == rule.Read && !object.Unknown,
			Secret: object.Secret || len(request.Secrets) > 0, Deps: edgesOf(result),
		}
		if v.convert == nil {
			return got, nil
		}
		return v.convert(got)
	})
}

// checkWhen returns an error for a read.When whose function cannot take the result.
func (c *call) checkWhen(resultType reflect.Type) error {
	for _, condition := range c.settings.OnResult {
		if sdk.Fits(resultType, condition.Takes) != nil {
			return fmt.Errorf("read.When: its function takes a %v, but the result is a %v: write func(result %[2]v) error", condition.Takes, resultType)
		}
	}
	return nil
}
