// Package value looks inside the Go values and property values that the SDK deals
// in: it searches them, follows paths through them and converts between them.
package value

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
)

// Limits on any one value that is walked.
const (
	MaxDepth = 200
	MaxNodes = 1_000_000
)

// The errors past those limits.
var (
	ErrTooDeep  = fmt.Errorf("the value is cyclic or nested more than %d deep: flatten it", MaxDepth)
	ErrTooLarge = fmt.Errorf("the value has more than %d parts: split it", MaxNodes)
)

// Budget counts the parts of one walk.
type Budget struct{ nodes int }

// Spend accounts for one part at the given depth.
func (b *Budget) Spend(depth int) error {
	if b.nodes++; b.nodes > MaxNodes {
		return ErrTooLarge
	}
	if depth > MaxDepth {
		return ErrTooDeep
	}
	return nil
}

// Elements returns what a slice, array or map holds.
func Elements(v any) ([]any, bool) {
	rv := reflect.ValueOf(v)
	if k := rv.Kind(); k != reflect.Slice && k != reflect.Array && k != reflect.Map {
		return nil, false
	}
	elements := make([]any, 0, rv.Len())
	for _, e := range rv.Seq2() {
		elements = append(elements, e.Interface())
	}
	return elements, true
}

// Outputs finds the outputs in v, through pointers, exported fields, slices and
// maps. A resource is represented by its URN. A zero output is an error.
func Outputs(v any) ([]pulumi.Output, error) {
	found, err := findOutputs(v)
	if err == nil && slices.ContainsFunc(found, sdk.IsZero) {
		err = sdk.ErrZero
	}
	if err != nil {
		return nil, err
	}
	return found, nil
}

// OutputsSoFar is Outputs for values that are not ours to refuse. It keeps
// zero outputs, and of a value that is too large it gives those that it got to.
func OutputsSoFar(values ...any) []pulumi.Output {
	found, _ := findOutputs(values)
	return found
}

func findOutputs(v any) (found []pulumi.Output, err error) {
	var (
		budget Budget
		walk   func(v any, depth int) error
	)
	walk = func(v any, depth int) error {
		if err := budget.Spend(depth); err != nil || sdk.IsNil(v) {
			return err
		}
		if r, ok := v.(pulumi.Resource); ok {
			v = r.URN()
		}
		if o, ok := v.(pulumi.Output); ok {
			found = append(found, o)
			return nil
		}
		for _, part := range parts(v) {
			if err := walk(part, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	err = walk(v, 0)
	return found, err
}

func parts(v any) []any {
	rv := reflect.ValueOf(v)
	switch rv.Kind() {
	case reflect.Pointer:
		return []any{rv.Elem().Interface()}
	case reflect.Struct:
		var fields []any
		for field, fv := range rv.Fields() {
			if field.IsExported() {
				fields = append(fields, fv.Interface())
			}
		}
		return fields
	case reflect.Slice:
		if rv.Type().Elem().Kind() == reflect.Uint8 {
			return nil
		}
	}
	elements, _ := Elements(v)
	return elements
}

// Resources returns the resources that an output's value holds: itself, or those in
// its slices and in its maps of resources. A nil where a resource could be is an error.
func Resources(v any) ([]pulumi.Resource, error) {
	var (
		found  []pulumi.Resource
		budget Budget
		walk   func(v any, depth int) error
	)
	walk = func(v any, depth int) error {
		if err := budget.Spend(depth); err != nil {
			return err
		}
		if r, ok := v.(pulumi.Resource); ok || v == nil {
			if sdk.IsNil(r) {
				return errors.New("an output holds nil in place of a resource: check the lookup that gave it")
			}
			found = append(found, r)
			return nil
		}
		if !mayHoldResources(reflect.TypeOf(v)) {
			return nil
		}
		elements, _ := Elements(v)
		for _, e := range elements {
			if err := walk(e, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	if err := walk(v, 0); err != nil {
		return nil, err
	}
	return found, nil
}

func mayHoldResources(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Map:
		return t.Elem().Implements(reflect.TypeFor[pulumi.Resource]())
	case reflect.Slice, reflect.Array:
		return sdk.Nillable(t.Elem())
	}
	return false
}
