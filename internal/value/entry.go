package value

import (
	"maps"
	"reflect"
	"slices"
)

// These functions treat a struct, by its Pulumi names, and a map with keys of text alike. Lookups give both.

func entry(v reflect.Value, name string) reflect.Value {
	switch {
	case v.Kind() == reflect.Struct:
		if f, ok := fieldsOf(v.Type())[name]; ok {
			return v.FieldByIndex(f.Index)
		}
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return v.MapIndex(reflect.ValueOf(name).Convert(v.Type().Key()))
	}
	return reflect.Value{}
}

// HasEntry reports whether v has a field or a key of that name.
func HasEntry(v any, name string) bool { return entry(reflect.ValueOf(v), name).IsValid() }

// Entry returns a field or a key of v, or what that points to. It is nil if there is none.
func Entry(v any, name string) any {
	found := reflect.Indirect(entry(reflect.ValueOf(v), name))
	if !found.IsValid() {
		return nil
	}
	return found.Interface()
}

// EntryOrEmpty is Entry, with an empty map in place of nil.
func EntryOrEmpty(v any, name string) any {
	if found := Entry(v, name); found != nil {
		return found
	}
	return map[string]any{}
}

// WithEntry returns a copy of v in which a field or a key is set. nil takes a key out. It returns v itself if to does not fit.
func WithEntry(v any, name string, to any) any {
	old, given := reflect.ValueOf(v), reflect.ValueOf(to)
	switch {
	case old.Kind() == reflect.Struct:
		changed := reflect.New(old.Type()).Elem()
		changed.Set(old)
		if field := entry(changed, name); field.CanSet() && given.IsValid() && given.Type().AssignableTo(field.Type()) {
			field.Set(given)
		}
		return changed.Interface()
	case old.Kind() != reflect.Map || old.Type().Key().Kind() != reflect.String:
	case !given.IsValid() || given.Type().AssignableTo(old.Type().Elem()):
		changed := reflect.MakeMap(old.Type())
		for key, element := range old.Seq2() {
			changed.SetMapIndex(key, element)
		}
		changed.SetMapIndex(reflect.ValueOf(name).Convert(old.Type().Key()), given)
		return changed.Interface()
	}
	return v
}

// Entries returns the fields or the keys of v, or of what that points to. It is nil for anything else.
func Entries(v any) map[string]any {
	all := map[string]any{}
	switch rv := reflect.Indirect(reflect.ValueOf(v)); {
	case rv.Kind() == reflect.Struct:
		for name := range fieldsOf(rv.Type()) {
			all[name], _ = Field(v, name)
		}
	case rv.Kind() == reflect.Map && rv.Type().Key().Kind() == reflect.String:
		for key, element := range rv.Seq2() {
			all[key.String()] = element.Interface()
		}
	default:
		return nil
	}
	return all
}

// IsList reports whether v is a slice, even a nil one.
func IsList(v any) bool { return reflect.ValueOf(v).Kind() == reflect.Slice }

// HasContent reports whether v holds a text or an element of a list. Numbers and booleans do not count: providers fill in their defaults.
func HasContent(v any) bool {
	if rv := reflect.Indirect(reflect.ValueOf(v)); rv.Kind() == reflect.String || rv.Kind() == reflect.Slice {
		return rv.Len() > 0
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(Entries(v))), HasContent)
}
