package value

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/redact"
)

// Path is a property path: each step is a string key or an int index.
type Path []any

// ParsePath reads Pulumi's property path syntax.
func ParsePath(text string) (Path, error) {
	path, err := resource.ParsePropertyPathStrict(text)
	switch {
	case err != nil:
	case len(path) == 0:
		err = errors.New("it is empty")
	case len(path) > MaxDepth:
		err = fmt.Errorf("it has more than %d steps", MaxDepth)
	}
	if err != nil {
		return nil, fmt.Errorf(`bad path: %s; write it like spec.ports[0].port or labels["a.b/c"]`, redact.Line(err.Error()))
	}
	return Path(path), nil
}

// noKey says that a map, or an object of a struct type, lacks key.
func noKey(key any, names []string, secret bool) error {
	if secret {
		return fmt.Errorf("there is no %s; what is there is secret, so it is not listed", showStep(key))
	}
	return fmt.Errorf("there is no %s; there is %s", showStep(key), redact.List(names))
}

func noIndex(key any, length int, secret bool) error {
	if secret {
		return noKey(key, nil, true)
	}
	return fmt.Errorf("there is no %s; there is a list of length %d", showStep(key), length)
}

func noParts(key any, kind any) error {
	return fmt.Errorf("there is no %s; there is a %v, which has no such part", showStep(key), kind)
}

func showStep(key any) string {
	if s, ok := key.(string); ok {
		return redact.Quote(s)
	}
	return fmt.Sprintf("[%v]", key)
}

// stepType follows one step through a static type. A nil type could be anything.
// declared is true when the step names a struct field, which may be absent without being wrong.
func stepType(t reflect.Type, key any) (next reflect.Type, declared bool, err error) {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || t.Kind() == reflect.Interface || t == propertyType || t.Implements(inputType) ||
		reflect.PointerTo(t).Implements(resourceType) {
		return nil, false, nil
	}
	name, isName := key.(string)
	switch k := t.Kind(); {
	case k == reflect.Struct:
		if f, ok := fieldsOf(t)[name]; ok && isName {
			return f.Type, true, nil
		}
		return nil, false, noKey(key, fieldNames(t), false)
	case k == reflect.Map && isName, (k == reflect.Slice || k == reflect.Array) && !isName:
		return t.Elem(), false, nil
	}
	return nil, false, noParts(key, t)
}

// checkType finds a typo in a path whose value is not there to look at.
func checkType(t reflect.Type, path Path) (err error) {
	for _, key := range path {
		if t, _, err = stepType(t, key); err != nil {
			return err
		}
	}
	return nil
}
