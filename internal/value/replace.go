package value

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// ReplaceOutputs returns a copy of v in which each output has been passed through f, which must keep its type.
// It looks through pointers, exported fields, slices and maps, and leaves resources and what lies too deep as they are.
func ReplaceOutputs(v reflect.Value, f func(pulumi.Output) pulumi.Output) reflect.Value {
	return replaceOutputs(v, f, MaxDepth)
}

func replaceOutputs(v reflect.Value, f func(pulumi.Output) pulumi.Output, depth int) reflect.Value {
	if depth == 0 || !v.IsValid() || v.IsZero() {
		return v
	}
	switch part := v.Interface().(type) {
	case pulumi.Resource:
		return v
	case pulumi.Output:
		return reflect.ValueOf(f(part))
	}
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	switch v.Kind() {
	case reflect.Interface:
		return replaceOutputs(v.Elem(), f, depth-1)
	case reflect.Pointer:
		out.Set(reflect.New(v.Type().Elem()))
		out.Elem().Set(replaceOutputs(v.Elem(), f, depth-1))
	case reflect.Struct:
		for _, field := range out.Fields() {
			if field.CanSet() {
				field.Set(replaceOutputs(field, f, depth-1))
			}
		}
	case reflect.Slice:
		out.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		for i := range v.Len() {
			out.Index(i).Set(replaceOutputs(v.Index(i), f, depth-1))
		}
	case reflect.Map:
		out.Set(reflect.MakeMapWithSize(v.Type(), v.Len()))
		for key, element := range v.Seq2() {
			out.SetMapIndex(key, replaceOutputs(element, f, depth-1))
		}
	}
	return out
}
