package ref

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Tree expands the strings in nested maps and slices, such as decoded YAML. A map
// becomes a pulumi.Map and a slice a pulumi.Array, so an unknown or secret leaf
// affects only itself. A leaf that is one whole reference keeps the type of its
// value. Outputs and other inputs that are not strings, maps or slices stay as they are.
//
// A bad reference fails its leaf. A cyclic value, or one past the limits, fails the whole.
func Tree(v any, s Scope) pulumi.Input {
	b := builder{scope: s}
	in, err := b.build(v, true)
	if err != nil {
		return sdk.Rejected[pulumi.AnyOutput](fmt.Errorf("ref.Tree: %w", err))
	}
	if in == nil {
		return sdk.Resolved[pulumi.AnyOutput](sdk.Known(nil))
	}
	return in
}

type builder struct {
	scope  Scope
	budget value.Budget
	at     resource.PropertyPath
}

// build converts v. Strings that a reference brought in are not expanded.
func (b *builder) build(v any, expand bool) (pulumi.Input, error) {
	if err := b.budget.Spend(len(b.at)); err != nil || sdk.IsNil(v) {
		return nil, err
	}
	switch v := v.(type) {
	case pulumi.Output:
		if sdk.IsZero(v) {
			return b.bad(sdk.ErrZero), nil
		}
		return v, nil
	case pulumi.Resource:
		return b.bad(value.ErrResource), nil
	case json.Number:
		n, err := v.Float64()
		if err != nil {
			return b.bad(errors.New("the json.Number is not a number")), nil //nolint:nilerr // The leaf fails.
		}
		return pulumi.Float64(n), nil
	}
	rv := reflect.ValueOf(v)
	in, isInput := v.(pulumi.Input)
	switch kind := rv.Kind(); {
	case kind == reflect.String && expand:
		return b.text(rv.String())
	case kind == reflect.Map:
		return b.object(rv, expand)
	case kind == reflect.Slice || kind == reflect.Array:
		list := make(pulumi.Array, rv.Len())
		for i := range list {
			var err error
			if list[i], err = b.child(i, rv.Index(i).Interface(), expand); err != nil {
				return nil, err
			}
		}
		return list, nil
	case kind == reflect.Pointer && (!isInput || rv.Elem().Kind() == reflect.String):
		return b.child(nil, rv.Elem().Interface(), expand)
	case isInput:
		return in, nil
	case kind == reflect.String:
		return pulumi.String(rv.String()), nil
	case kind == reflect.Bool:
		return pulumi.Bool(rv.Bool()), nil
	case rv.CanInt():
		return pulumi.Int(rv.Int()), nil
	case rv.CanUint():
		return pulumi.Float64(rv.Uint()), nil
	case rv.CanFloat():
		return pulumi.Float64(rv.Float()), nil
	}
	return b.bad(fmt.Errorf("a %T cannot be in a tree: use maps, slices, strings, numbers and bools", v)), nil
}

// child builds v one level down. A nil step is a pointer, which adds depth but no name.
func (b *builder) child(step, v any, expand bool) (pulumi.Input, error) {
	b.at = append(b.at, step)
	defer func() { b.at = b.at[:len(b.at)-1] }()
	return b.build(v, expand)
}

func (b *builder) object(rv reflect.Value, expand bool) (pulumi.Input, error) {
	object := make(pulumi.Map, rv.Len())
	for k, e := range rv.Seq2() {
		key := reflect.ValueOf(k.Interface())
		if key.Kind() != reflect.String {
			return b.bad(fmt.Errorf("a key is a %T: quote it, so that it is a string", k.Interface())), nil
		}
		name := key.String()
		if expand && strings.Contains(name, opening) {
			pieces, err := parse(name)
			if err != nil || len(pieces) != 1 || pieces[0].path != nil {
				return b.bad(fmt.Errorf("the key %s has a reference: only values can", redact.Quote(name))), nil //nolint:nilerr // The leaf fails.
			}
			name = pieces[0].text
		}
		var err error
		if object[name], err = b.child(name, e.Interface(), expand); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func (b *builder) text(text string) (pulumi.Input, error) {
	pieces, err := parse(text)
	switch {
	case err != nil:
		return b.bad(err), nil
	case len(pieces) == 0:
		return pulumi.String(""), nil
	case len(pieces) > 1:
		return join(pieces, b.scope), nil
	case pieces[0].path == nil:
		return pulumi.String(pieces[0].text), nil
	}
	t, err := locate(pieces[0], b.scope)
	if err != nil {
		return b.bad(err), nil
	}
	if _, isProperty := t.root.(property.Value); len(t.rest) == 0 && !isProperty {
		return b.build(t.root, false)
	}
	return sdk.Go[pulumi.AnyOutput](t.anchors, func() (sdk.Value, error) {
		v, err := t.await()
		if err != nil || !v.Known {
			return v, err
		}
		// A component's field may be a plain map with outputs inside.
		if inner, _ := value.Outputs(v.V); len(inner) > 0 {
			whole, err := target{source: t.source, root: pulumi.ToOutput(v.V)}.await()
			whole.Absorb(v)
			return whole, err
		}
		return v, nil
	}), nil
}

// bad is a leaf that fails with err and says where it is.
func (b *builder) bad(err error) pulumi.Input {
	where := "the root"
	if path := b.at.String(); path != "" {
		where = redact.Line(path)
	}
	return sdk.Rejected[pulumi.AnyOutput](fmt.Errorf("ref.Tree, at %s: %w", where, err))
}
