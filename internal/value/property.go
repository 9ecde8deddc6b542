package value

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
)

// IsSecret reports whether v itself is marked secret, whatever it contains. The SDK's own
// method for that has changed its name, so this empties v and asks about the rest.
func IsSecret(v property.Value) bool { return property.WithGoValue(v, property.Null).HasSecrets() }

func ownFlags(v property.Value) sdk.Value {
	flags := sdk.Value{Known: !v.IsComputed(), Secret: IsSecret(v)}
	for _, urn := range v.Dependencies() {
		flags.Deps = append(flags.Deps, sdk.ByURN(urn))
	}
	return flags
}

// Flags returns the union of the flags and dependencies in v, at any depth.
func Flags(v property.Value) sdk.Value {
	flags := sdk.Known(nil)
	var visit func(property.Value)
	visit = func(v property.Value) {
		flags.Absorb(ownFlags(v))
		switch {
		case v.IsArray():
			for _, e := range v.AsArray().AsSlice() {
				visit(e)
			}
		case v.IsMap():
			for _, e := range v.AsMap().AsMap() {
				visit(e)
			}
		}
	}
	visit(v)
	return flags
}

func kindOf(v property.Value) string {
	switch {
	case v.IsNull():
		return "null"
	case v.IsBool():
		return "bool"
	case v.IsNumber():
		return "number"
	case v.IsString():
		return "string"
	case v.IsArray():
		return "list"
	case v.IsMap():
		return "map"
	case v.IsResourceReference():
		return "resource reference"
	}
	return "file or archive"
}

// Decode converts a result of At to a T. Errors show kinds and never values, and
// show keys only if nothing is secret.
func Decode[T any](at sdk.Value) (T, error) {
	p, ok := at.V.(property.Value)
	if !ok {
		return plain[T](at.V)
	}
	var out T
	err := decode(p, reflect.ValueOf(&out).Elem(), at.Secret)
	return out, err
}

// plain converts a Go value, and looks through a pointer as a path does.
func plain[T any](v any) (T, error) {
	out, err := sdk.As[T](v)
	if err == nil || sdk.IsNil(v) {
		return out, err
	}
	rv, dest := reflect.Indirect(reflect.ValueOf(v)), reflect.ValueOf(&out).Elem()
	if dest.Kind() == reflect.Pointer {
		dest.Set(reflect.New(dest.Type().Elem()))
		dest = dest.Elem()
	}
	if sdk.Fits(rv.Type(), dest.Type()) != nil || !rv.CanConvert(dest.Type()) {
		return *new(T), err
	}
	dest.Set(rv.Convert(dest.Type()))
	return out, nil
}

func decode(v property.Value, dest reflect.Value, secret bool) error {
	t := dest.Type()
	switch kind := t.Kind(); {
	case t == propertyType:
		dest.Set(reflect.ValueOf(v))
	case v.IsNull():
		if !sdk.Nillable(t) {
			return fmt.Errorf("it is not set, and %v cannot be nil: use a pointer type to accept that", t)
		}
	case kind == reflect.Pointer:
		dest.Set(reflect.New(t.Elem()))
		return decode(v, dest.Elem(), secret)
	case kind == reflect.Interface && t.NumMethod() == 0 && naturalType(v) != nil:
		natural := reflect.New(naturalType(v)).Elem()
		err := decode(v, natural, secret)
		dest.Set(natural)
		return err
	case kind == reflect.Bool && v.IsBool():
		dest.SetBool(v.AsBool())
	case kind == reflect.String && v.IsString():
		dest.SetString(v.AsString())
	case v.IsNumber() && (dest.CanFloat() || dest.CanInt() || dest.CanUint()):
		return decodeNumber(v.AsNumber(), dest)
	case kind == reflect.Slice && v.IsArray():
		dest.Set(reflect.MakeSlice(t, v.AsArray().Len(), v.AsArray().Len()))
		for i, e := range v.AsArray().AsSlice() {
			if err := decode(e, dest.Index(i), secret); err != nil {
				return inside(i, err, secret)
			}
		}
	case kind == reflect.Map && t.Key().Kind() == reflect.String && v.IsMap():
		dest.Set(reflect.MakeMapWithSize(t, v.AsMap().Len()))
		for _, k := range slices.Sorted(v.AsMap().Keys()) {
			elem := reflect.New(t.Elem()).Elem()
			if err := decode(v.AsMap().Get(k), elem, secret); err != nil {
				return inside(k, err, secret)
			}
			dest.SetMapIndex(reflect.ValueOf(k).Convert(t.Key()), elem)
		}
	case kind == reflect.Struct && v.IsMap():
		return decodeStruct(v.AsMap(), dest, secret)
	case v.IsMap() && !secret:
		return fmt.Errorf("it is a map, not %v; there is %s", t, redact.List(slices.Collect(v.AsMap().Keys())))
	default:
		return fmt.Errorf("it is a %s, not %v: change the type argument", kindOf(v), t)
	}
	return nil
}

func decodeStruct(m property.Map, dest reflect.Value, secret bool) error {
	for _, name := range slices.Sorted(m.Keys()) {
		e := m.Get(name)
		f, ok := fieldsOf(dest.Type())[name]
		if !ok || e.IsNull() {
			continue
		}
		field, err := dest.FieldByIndexErr(f.Index)
		if err == nil {
			err = decode(e, field, secret)
		}
		if err != nil {
			return inside(name, err, false)
		}
	}
	return nil
}

func decodeNumber(n float64, dest reflect.Value) error {
	whole := n == math.Trunc(n) && math.Abs(n) < math.MaxInt64
	switch {
	case dest.CanFloat():
		dest.SetFloat(n)
	case dest.CanInt() && whole && !dest.OverflowInt(int64(n)):
		dest.SetInt(int64(n))
	case dest.CanUint() && whole && n >= 0 && !dest.OverflowUint(uint64(n)):
		dest.SetUint(uint64(n))
	default:
		return fmt.Errorf("it is a number that does not fit %v: use float64", dest.Type())
	}
	return nil
}

func naturalType(v property.Value) reflect.Type {
	switch {
	case v.IsBool():
		return reflect.TypeFor[bool]()
	case v.IsNumber():
		return reflect.TypeFor[float64]()
	case v.IsString():
		return reflect.TypeFor[string]()
	case v.IsArray():
		return reflect.TypeFor[[]any]()
	case v.IsMap():
		return reflect.TypeFor[map[string]any]()
	}
	return nil
}

func inside(key any, err error, secret bool) error {
	if secret {
		return fmt.Errorf("in one of its elements: %w", err)
	}
	return fmt.Errorf("in %s: %w", showStep(key), err)
}
