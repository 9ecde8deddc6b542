package sdk

import (
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Fits returns an error unless a value of type from may turn out to be a to.
// It follows ApplyT, which also converts between types of one kind, such as ID and string.
func Fits(from, to reflect.Type) error {
	if from.Kind() == reflect.Interface || converts(from, to) {
		return nil
	}
	return fmt.Errorf("it holds %v, not %v: change the type argument, or convert the value first", from, to)
}

func converts(from, to reflect.Type) bool {
	return from.AssignableTo(to) || from.Kind() == to.Kind() && from.ConvertibleTo(to)
}

// Convert returns v as a value of type to, by the rule of Fits.
func Convert(v any, to reflect.Type) (any, error) {
	if v == nil {
		if !Nillable(to) {
			return nil, fmt.Errorf("it holds nil, not %v: use a pointer type to accept nil", to)
		}
		return reflect.Zero(to).Interface(), nil
	}
	if err := Fits(reflect.TypeOf(v), to); err != nil {
		return nil, err
	}
	return reflect.ValueOf(v).Convert(to).Interface(), nil
}

// As is Convert for a type known at compile time.
func As[T any](v any) (T, error) {
	t, ok := v.(T)
	if ok {
		return t, nil
	}
	v, err := Convert(v, reflect.TypeFor[T]())
	t, _ = v.(T)
	return t, err
}

// Nillable reports whether t has a nil value.
func Nillable(t reflect.Type) bool {
	k := t.Kind()
	return k == reflect.Pointer || k == reflect.Interface || k == reflect.Map || k == reflect.Slice
}

// Typed returns in as an output, if its element type fits T.
func Typed[T any](in pulumi.Input) (pulumi.Output, error) {
	o, err := ToOutput(in)
	if err != nil {
		return nil, err
	}
	return o, Fits(in.ElementType(), reflect.TypeFor[T]())
}

// ElementOf returns the type of what an O holds.
func ElementOf[O pulumi.Output]() reflect.Type {
	return withState(reflect.TypeFor[O](), nil).Interface().(pulumi.Output).ElementType()
}

// Cast gives o the output type O. A T also fits an output of *T.
func Cast[O pulumi.Output](o pulumi.Output) (O, error) {
	var zero O
	from, to := o.ElementType(), ElementOf[O]()
	boxed := to.Kind() == reflect.Pointer && converts(from, to.Elem())
	if err := Fits(from, to); err != nil && !boxed {
		return zero, err
	}
	return Then[O](o, func(v any) (pulumi.Output, error) {
		if boxed {
			p := reflect.New(to.Elem())
			if v != nil {
				p.Elem().Set(reflect.ValueOf(v).Convert(to.Elem()))
			}
			v = p.Interface()
		}
		v, err := Convert(v, to)
		return Plain(v), err
	}), nil
}

// IsEmpty reports whether props, a struct or a map or a pointer to one, sets nothing.
func IsEmpty(props pulumi.Input) bool {
	rv := reflect.Indirect(reflect.ValueOf(props))
	return !rv.IsValid() || rv.IsZero() || rv.Kind() == reflect.Map && rv.Len() == 0
}

// IsID reports whether a value of type t can be an ID.
func IsID(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.String
}

// PlainText returns the string that in holds, or points to, if it is a constant. It is "" for an output.
func PlainText(in pulumi.Input) string {
	if rv := reflect.Indirect(reflect.ValueOf(in)); rv.Kind() == reflect.String {
		return rv.String()
	}
	return ""
}
