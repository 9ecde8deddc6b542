package value

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
)

var (
	propertyType = reflect.TypeFor[property.Value]()
	inputType    = reflect.TypeFor[pulumi.Input]()
	resourceType = reflect.TypeFor[pulumi.Resource]()
)

// Descend follows path through plain Go values, without blocking. It stops early
// at an output, a resource or a property value, and returns the steps that are left.
func Descend(v any, path Path, secret bool) (any, Path, error) {
	for ; len(path) > 0; path = path[1:] {
		switch v.(type) {
		case pulumi.Output, pulumi.Resource, property.Value:
			return v, path, nil
		}
		var err error
		if v, err = stepPlain(v, path[0], secret); err != nil {
			return nil, nil, err
		}
	}
	return v, nil, nil
}

func stepPlain(v any, key any, secret bool) (any, error) {
	if sdk.IsNil(v) {
		return nil, noParts(key, "nil")
	}
	name, isName := key.(string)
	switch rv := reflect.Indirect(reflect.ValueOf(v)); rv.Kind() {
	case reflect.Struct:
		if field, ok := Field(v, name); ok && isName {
			return field, nil
		}
		return nil, noKey(key, fieldNames(rv.Type()), false)
	case reflect.Map:
		if k := reflect.ValueOf(key); isName && k.CanConvert(rv.Type().Key()) {
			if e := rv.MapIndex(k.Convert(rv.Type().Key())); e.IsValid() {
				return e.Interface(), nil
			}
		}
		var names []string
		for k := range rv.Seq() {
			names = append(names, fmt.Sprint(k))
		}
		return nil, noKey(key, names, secret)
	case reflect.Slice, reflect.Array:
		if i, ok := key.(int); ok && i >= 0 && i < rv.Len() {
			return rv.Index(i).Interface(), nil
		}
		return nil, noIndex(key, rv.Len(), secret)
	default:
		return nil, noParts(key, rv.Type())
	}
}

// At waits for what lies at path under root. The result has the flags of that part
// and of what encloses it, and none of its siblings'. Its value is a property.Value
// if it came from a resource's raw outputs, and otherwise the Go value itself.
func At(ctx context.Context, root any, path Path) (sdk.Value, error) {
	w := walk{ctx: ctx, flags: sdk.Known(nil), path: path}
	v := root
	for range 2 * MaxDepth {
		var err error
		if v, w.path, err = Descend(v, w.path, w.flags.Secret); err != nil {
			return sdk.Value{}, err
		}
		done := true
		switch at := v.(type) {
		case pulumi.Output:
			v, err = w.output(at)
			done = false
		case pulumi.Resource:
			if done = len(w.path) == 0; !done {
				v, err = w.resource(at)
			}
		case property.Value:
			v, err = w.property(at)
		}
		switch {
		case err != nil:
			return sdk.Value{}, err
		case !w.flags.Known:
			return w.flags, nil
		case done:
			w.flags.V = v
			return w.flags, nil
		}
	}
	return sdk.Value{}, ErrTooDeep
}

type walk struct {
	ctx   context.Context
	flags sdk.Value
	path  Path // the steps still to take

	// While inside a resource's raw outputs:
	static reflect.Type // what the Go SDK declares here, or nil
	unborn bool         // the resource does not exist yet, so what is absent may still come
}

func (w *walk) output(o pulumi.Output) (any, error) {
	v, err := sdk.Await(w.ctx, o)
	if err != nil {
		return nil, err
	}
	if w.flags.Absorb(v); !v.Known {
		return nil, checkType(o.ElementType(), w.path)
	}
	return v.V, nil
}

// resource takes one step into r: into its raw outputs if they have the key, for
// their finer flags, and otherwise into its Go field, as for a local component.
func (w *walk) resource(r pulumi.Resource) (any, error) {
	view, covered, err := sdk.PublishedOutputsOf(r)
	if !covered {
		if _, err = sdk.URN(w.ctx, r); err == nil {
			view.Outputs, err = sdk.RawOutputs(w.ctx, r)
		}
	}
	if err != nil {
		return nil, err
	}
	raw := view.Outputs
	key := w.path[0]
	w.path = w.path[1:]
	name, _ := key.(string)
	custom, isCustom := r.(pulumi.CustomResource)
	switch {
	case covered && view.URN == "" && (name == "urn" || name == "id"):
		w.flags.Absorb(sdk.Value{Deps: view.Deps}) // It was never registered.
		return nil, nil
	case name == "urn":
		return r.URN(), nil
	case name == "id" && isCustom:
		return custom.ID(), nil
	}
	if w.unborn, err = sdk.IsUncreated(w.ctx, r); err != nil {
		return nil, err
	}

	field, declared := Field(r, name)
	declared = declared && name != remainder
	inRaw, present := raw[resource.PropertyKey(name)]
	if present = present && name != remainder; present && (!declared || !inRaw.IsNull()) {
		w.flags.Deps = append(w.flags.Deps, view.Deps...)
		if o, ok := field.(pulumi.Output); ok && !sdk.IsZero(o) {
			// A remote component's output also depends on the children that it came from.
			whole, _ := sdk.Await(w.ctx, o)
			w.flags.Deps = append(w.flags.Deps, whole.Deps...)
			w.static = o.ElementType()
		}
		return resource.FromResourcePropertyValue(w.shortcut(inRaw)), nil
	}
	if declared {
		return field, nil
	}
	if _, open := Field(r, remainder); open && w.unborn {
		w.flags.Absorb(sdk.Value{Deps: view.Deps})
		return nil, nil
	}
	return nil, noKey(key, OutputNames(r, raw), false)
}

// shortcut takes the steps that lead to something, so that the siblings on the way need not be converted.
func (w *walk) shortcut(v resource.PropertyValue) resource.PropertyValue {
	for len(w.path) > 0 {
		name, isName := w.path[0].(string)
		i, isIndex := w.path[0].(int)
		switch {
		case v.IsSecret():
			w.flags.Secret, v = true, v.SecretValue().Element
			continue
		case v.IsObject() && isName:
			next, ok := v.ObjectValue()[resource.PropertyKey(name)]
			if !ok && w.unborn {
				return resource.NewProperty(resource.PropertyMap{}) // No error will list its keys.
			}
			if !ok {
				return v
			}
			v = next
		case v.IsArray() && isIndex && i >= 0 && i < len(v.ArrayValue()):
			v = v.ArrayValue()[i]
		default:
			return v
		}
		w.static, _, _ = stepType(w.static, w.path[0])
		w.path = w.path[1:]
	}
	return v
}

// OutputNames lists the outputs that r declares, and those among its raw ones.
func OutputNames(r pulumi.Resource, raw resource.PropertyMap) []string {
	var names []string
	if t := reflect.Indirect(reflect.ValueOf(r)).Type(); t.Kind() == reflect.Struct {
		names = fieldNames(t)
	}
	_, isCustom := r.(pulumi.CustomResource)
	for k := range raw {
		if k != remainder && !strings.HasPrefix(string(k), "__") && (k != "id" || isCustom) {
			names = append(names, string(k))
		}
	}
	return names
}

// property takes all the remaining steps. It does not use property.Path.Get, which
// drops the flags of the ancestors.
func (w *walk) property(v property.Value) (property.Value, error) {
	for i, key := range w.path {
		w.flags.Absorb(ownFlags(v))
		if v.IsComputed() {
			return v, checkType(w.static, w.path[i:])
		}
		next, missing := stepProperty(v, key, w.flags.Secret)
		static, declared, wrong := stepType(w.static, key)
		w.static = static
		switch {
		case missing == nil:
			v = next
		case wrong != nil:
			return v, wrong
		case w.unborn && (v.IsMap() || v.IsArray() || v.IsNull()):
			v = property.New(property.Computed)
		case declared:
			v = property.Value{}
		default:
			return v, missing
		}
	}
	w.flags.Absorb(Flags(v))
	return v, nil
}

func stepProperty(v property.Value, key any, secret bool) (property.Value, error) {
	switch {
	case v.IsMap():
		if name, ok := key.(string); ok {
			if next, ok := v.AsMap().GetOk(name); ok {
				return next, nil
			}
		}
		return v, noKey(key, slices.Collect(v.AsMap().Keys()), secret)
	case v.IsArray():
		if i, ok := key.(int); ok && i >= 0 && i < v.AsArray().Len() {
			return v.AsArray().Get(i), nil
		}
		return v, noIndex(key, v.AsArray().Len(), secret)
	}
	return v, noParts(key, kindOf(v))
}

// ErrResource is for a reference that stops at a resource where data is needed.
var ErrResource = errors.New("it is a resource: go on to one of its outputs, such as .id")
