package value

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
)

// Decode converts a result of At to a T. Errors show keys and values only if nothing is secret.
func Decode[T any](at sdk.Value) (T, error) {
	p, ok := at.V.(property.Value)
	if !ok {
		return plain[T](at.V)
	}
	var out T
	err := decode(p, reflect.ValueOf(&out).Elem(), at.Secret)
	return out, err
}

// DecodeAs converts a known value to the type of a resource's field. A null gives the zero value, as it does in the SDK.
func DecodeAs(v resource.PropertyValue, t reflect.Type) (any, error) {
	dest := reflect.New(t).Elem()
	if Bare(v).IsNull() {
		return dest.Interface(), nil
	}
	err := decode(resource.FromResourcePropertyValue(v), dest, v.ContainsSecrets())
	return dest.Interface(), err
}

// ThroughJSON converts plain data to a T, by the rules of encoding/json.
func ThroughJSON[T any](from any, to *T) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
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
	case decodesAsJSON(t, v):
		return decodeJSON(v, dest, secret)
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
		f, ok := fieldNamed(dest.Type(), name)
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

// fieldNamed prefers the exact name, and else ignores case, as encoding/json does.
func fieldNamed(t reflect.Type, name string) (reflect.StructField, bool) {
	fields := fieldsOf(t)
	if f, ok := fields[name]; ok {
		return f, true
	}
	for _, other := range slices.Sorted(maps.Keys(fields)) {
		if f := fields[other]; strings.EqualFold(other, name) && f.Tag.Get("pulumi") == "" {
			return f, true
		}
	}
	return reflect.StructField{}, false
}

// decodesAsJSON is true of a type that has a JSON form of its own: by a method, as time.Time has, by its tags, or as bytes in base64.
func decodesAsJSON(t reflect.Type, v property.Value) bool {
	hasTag := func(key string) bool {
		return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Tag.Get(key) != "" })
	}
	switch pointer := reflect.PointerTo(t); {
	case pointer.Implements(reflect.TypeFor[json.Unmarshaler]()), pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) && v.IsString():
		return true
	case t.Kind() == reflect.Struct:
		return v.IsMap() && hasTag("json") && !hasTag("pulumi")
	}
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && v.IsString()
}

func decodeJSON(v property.Value, dest reflect.Value, secret bool) error {
	var natural any
	if err := decode(v, reflect.ValueOf(&natural).Elem(), secret); err != nil {
		return err
	}
	text, err := json.Marshal(natural)
	if err == nil {
		err = redact.Call(secret, func() error { return json.Unmarshal(text, dest.Addr().Interface()) })
	}
	switch {
	case err == nil:
		return nil
	case secret:
		return fmt.Errorf("it does not decode as %v, for a reason that may show a secret: change the type argument", dest.Type())
	}
	return fmt.Errorf("it does not decode as %v: %s: change the type argument", dest.Type(), redact.Line(err.Error()))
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
