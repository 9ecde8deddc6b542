package ref

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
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
// A bad reference fails its leaf. A cyclic value, or one past the limits, fails the whole;
// if it passes them only with values that arrive later, the leaves that come too late fail.
func Tree(v any, s Scope) pulumi.Input {
	b := builder{scope: s, budget: new(budget), parsed: map[string]parsedText{}}
	// The whole tree is measured before anything is built.
	if b.budget.spend(0, 0) == nil {
		b.budget.measure(reflect.ValueOf(v), 0, b.measureReferences)
	}
	if err := b.budget.err; err != nil {
		return sdk.Rejected[pulumi.AnyOutput](fmt.Errorf("ref.Tree: %w", err))
	}
	if in := b.build(v, true); in != nil {
		return in
	}
	return sdk.Resolved[pulumi.AnyOutput](sdk.Known(nil))
}

// builder makes the inputs of a tree that is within the limits.
type builder struct {
	scope  Scope
	budget *budget
	at     resource.PropertyPath
	// parsed has each text that has been parsed.
	parsed map[string]parsedText
}

type parsedText struct {
	pieces []piece
	err    error
}

// parse parses each text that has a reference once, although it is both measured and built.
func (b *builder) parse(text string) ([]piece, error) {
	if !strings.Contains(text, opening) {
		return parse(text)
	}
	p, ok := b.parsed[text]
	if !ok {
		p.pieces, p.err = parse(text)
		b.parsed[text] = p
	}
	return p.pieces, p.err
}

// measureReferences spends on the plain values that text refers to. References in those are not expanded.
func (b *builder) measureReferences(text string, depth int) {
	if b.scope == nil || !strings.Contains(text, opening) {
		return
	}
	pieces, _ := b.parse(text) // A bad text fails only its leaf.
	var onText func(string, int)
	if len(pieces) == 1 {
		onText = func(string, int) {} // What a whole leaf refers to is built in its place.
	}
	for _, p := range pieces {
		if p.path != nil && b.budget.err == nil {
			root, _, _ := value.Descend(b.scope, p.path, false)
			b.budget.measure(reflect.ValueOf(root), depth, onText)
		}
	}
}

// build converts v. Strings that a reference brought in are not expanded.
func (b *builder) build(v any, expand bool) pulumi.Input {
	if sdk.IsNil(v) {
		return nil
	}
	switch v := v.(type) {
	case pulumi.Output:
		if sdk.IsZero(v) {
			return b.bad(sdk.ErrZero)
		}
		return v
	case pulumi.Resource:
		return b.bad(value.ErrResource)
	case json.Number:
		n, err := v.Float64()
		if err != nil {
			return b.bad(errors.New("the json.Number is not a number"))
		}
		return pulumi.Float64(n)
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
			list[i] = b.child(i, rv.Index(i).Interface(), expand)
		}
		return list
	case kind == reflect.Pointer && (!isInput || rv.Elem().Kind() == reflect.String):
		return b.build(rv.Elem().Interface(), expand)
	case isInput:
		return in
	case kind == reflect.String:
		return pulumi.String(rv.String())
	case kind == reflect.Bool:
		return pulumi.Bool(rv.Bool())
	case rv.CanInt():
		return pulumi.Int(rv.Int())
	case rv.CanUint():
		return pulumi.Float64(rv.Uint())
	case rv.CanFloat():
		return pulumi.Float64(rv.Float())
	}
	return b.bad(fmt.Errorf("a %T cannot be in a tree: use maps, slices, strings, numbers and bools", v))
}

// child builds v one level down.
func (b *builder) child(step, v any, expand bool) pulumi.Input {
	b.at = append(b.at, step)
	defer func() { b.at = b.at[:len(b.at)-1] }()
	return b.build(v, expand)
}

func (b *builder) object(rv reflect.Value, expand bool) pulumi.Input {
	object := make(pulumi.Map, rv.Len())
	for k, e := range rv.Seq2() {
		key := reflect.ValueOf(k.Interface())
		if key.Kind() != reflect.String {
			return b.bad(fmt.Errorf("a key is a %T: quote it, so that it is a string", k.Interface()))
		}
		name := key.String()
		if expand && strings.Contains(name, opening) {
			pieces, err := parse(name)
			if err != nil || len(pieces) != 1 || pieces[0].path != nil {
				return b.bad(fmt.Errorf("the key %s has a reference: only values can", redact.Quote(name)))
			}
			name = pieces[0].text
		}
		object[name] = b.child(name, e.Interface(), expand)
	}
	return object
}

func (b *builder) text(text string) pulumi.Input {
	pieces, err := b.parse(text)
	switch {
	case err != nil:
		return b.bad(err)
	case len(pieces) == 0:
		return pulumi.String("")
	case len(pieces) > 1:
		return join(pieces, b.scope, b.budget)
	case pieces[0].path == nil:
		return pulumi.String(pieces[0].text)
	}
	t, err := locate(pieces[0], b.scope)
	if err != nil {
		return b.bad(err)
	}
	plain, anchors := t.plain()
	_, isResource := t.root.(pulumi.Resource)
	if plain || isResource && len(t.rest) == 0 || slices.ContainsFunc(anchors, sdk.IsZero) {
		return b.build(t.root, false)
	}
	if o, ok := t.root.(pulumi.Output); ok && len(t.rest) == 0 {
		return o
	}
	return sdk.Go[pulumi.AnyOutput](anchors, func() (sdk.Value, error) {
		v, err := t.await(b.budget)
		if err != nil || !v.Known {
			return v, err
		}
		// A component's field may be a plain map with outputs inside.
		if inner, _ := value.Outputs(v.V); len(inner) > 0 {
			whole, err := target{source: t.source, root: pulumi.ToOutput(v.V)}.await(nil)
			whole.Absorb(v)
			return whole, err
		}
		return v, nil
	})
}

// bad is a leaf that fails with err and says where it is.
func (b *builder) bad(err error) pulumi.Input {
	where := "the root"
	if path := b.at.String(); path != "" {
		where = redact.Line(path)
	}
	return sdk.Rejected[pulumi.AnyOutput](fmt.Errorf("ref.Tree, at %s: %w", where, err))
}
