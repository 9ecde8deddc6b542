package value

import (
	"reflect"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// remainder is the name of the field that takes a resource's undeclared outputs.
const remainder = ""

var fieldCache sync.Map // reflect.Type to map[string]reflect.StructField

// fieldsOf names the exported fields of a struct as Pulumi does: by tag, or else
// by the Go name with its leading capitals in lower case.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string]reflect.StructField)
	}
	fields := map[string]reflect.StructField{}
	for _, f := range reflect.VisibleFields(t) {
		if !f.IsExported() || f.Anonymous {
			continue
		}
		name, tagged := f.Tag.Lookup("pulumi")
		if name, _, _ = strings.Cut(name, ","); !tagged {
			name = lowerCamel(f.Name)
		}
		fields[name] = f
	}
	fieldCache.Store(t, fields)
	return fields
}

// lowerCamel turns Endpoint, URL and DBName into endpoint, url and dbName.
func lowerCamel(name string) string {
	n := len(name) - len(strings.TrimLeft(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
	if n > 1 && n < len(name) && name[n] >= 'a' && name[n] <= 'z' {
		n--
	}
	return strings.ToLower(name[:n]) + name[n:]
}

// Field returns the field of a struct, or of a pointer to one, that has the given Pulumi name.
func Field(v any, name string) (any, bool) {
	rv := reflect.Indirect(reflect.ValueOf(v))
	if rv.Kind() != reflect.Struct {
		return nil, false
	}
	f, ok := fieldsOf(rv.Type())[name]
	if !ok {
		return nil, false
	}
	fv, err := rv.FieldByIndexErr(f.Index)
	if err != nil {
		return nil, true
	}
	return fv.Interface(), true
}

// Declared returns the outputs that the SDK fills in on a resource.
func Declared(r pulumi.Resource) []pulumi.Output {
	rv := reflect.Indirect(reflect.ValueOf(r))
	if rv.Kind() != reflect.Struct {
		return nil
	}
	var outputs []pulumi.Output
	for f, fv := range rv.Fields() {
		if f.IsExported() && f.Tag.Get("pulumi") != remainder {
			if o, ok := fv.Interface().(pulumi.Output); ok {
				outputs = append(outputs, o)
			}
		}
	}
	return outputs
}

func fieldNames(t reflect.Type) []string {
	var names []string
	for name := range fieldsOf(t) {
		if name != remainder {
			names = append(names, name)
		}
	}
	return names
}

// IsOpen reports whether the type of r takes outputs that it does not declare.
func IsOpen(r pulumi.Resource) bool {
	_, hasRemainder := Field(r, remainder)
	_, hasOthers := Field(r, "otherFields")
	return hasRemainder || hasOthers
}
