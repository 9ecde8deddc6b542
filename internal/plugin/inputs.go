package plugin

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// input is a value that the user gave, or a part of one, with the flags of all that encloses it.
type input struct {
	// path is what messages call it.
	path string
	// v is neither a secret nor unknown itself. It is null if the input is absent or unknown.
	v               resource.PropertyValue
	unknown, secret bool
}

// part returns the input for v, which lies in this one.
func (in input) part(path string, v resource.PropertyValue) input {
	part := input{path: path, v: v, unknown: in.unknown, secret: in.secret}
	for part.v.IsSecret() {
		part.v, part.secret = part.v.SecretValue().Element, true
	}
	if part.v.IsComputed() || part.v.IsOutput() {
		part.v, part.unknown = resource.NewNullProperty(), true
	}
	return part
}

// get returns a field of a record. Each field of an unknown record is unknown.
func (in input) get(name string) input {
	return in.part(strings.TrimPrefix(in.path+"."+name, "."), in.fields()[resource.PropertyKey(name)])
}

func (in input) fields() resource.PropertyMap {
	fields, _ := in.v.V.(resource.PropertyMap)
	return fields
}

// elements returns those of a list, or the values of a map in the order of their keys. Keys may be secret, so a message counts those too.
func (in input) elements() (all []input) {
	values, _ := in.v.V.([]resource.PropertyValue)
	for i, v := range values {
		all = append(all, in.part(fmt.Sprintf("%s[%d]", in.path, i), v))
	}
	for i, key := range in.fields().StableKeys() {
		step := redact.Quote(string(key))
		if in.secret {
			step = fmt.Sprint(i)
		}
		all = append(all, in.part(fmt.Sprintf("%s[%s]", in.path, step), in.fields()[key]))
	}
	return all
}

func (in input) isGiven() bool { return in.unknown || !in.v.IsNull() }

// text returns the string, or "" for anything else.
func (in input) text() string {
	text, _ := in.v.V.(string)
	return text
}

func (in input) texts() (all []string) {
	for _, element := range in.elements() {
		all = append(all, element.text())
	}
	return all
}

func (in input) isTrue() bool { return in.v.V == true }

// settled returns a text with its flags, as the SDK's outputs hold them.
func (in input) settled() sdk.Value {
	return sdk.Value{V: in.text(), Known: !in.unknown, Secret: in.secret}
}

// errorf returns an error that starts with the name of the input.
func (in input) errorf(format string, args ...any) error {
	return fmt.Errorf("`%s` %w", in.path, fmt.Errorf(format, args...))
}

// checkRecord returns an error unless in has the fields that are required, and no others than those given. what names the record.
func checkRecord(in input, what string, fields []field) error {
	for _, key := range in.fields().StableKeys() {
		isListed := slices.ContainsFunc(fields, func(f field) bool { return f.name == string(key) })
		if !isListed && in.get(string(key)).isGiven() {
			var names []string
			for _, f := range fields {
				names = append(names, "`"+f.name+"`")
			}
			return fmt.Errorf("%s takes no %s\n  it takes %s", what, redact.Quote(string(key)), strings.Join(names, ", "))
		}
	}
	for _, f := range fields {
		part := in.get(f.name)
		if f.required && !part.isGiven() {
			return part.errorf("is missing: set it, like %s", f.sample())
		}
		if err := f.check(part, f.shape); err != nil {
			return err
		}
	}
	return nil
}

// check returns an error unless in, which is the field or a part of it, is absent or has the given shape. No message shows a value.
func (f field) check(in input, s shape) error {
	// An output that only holds resources, or a list of what names them, may be secret as a whole and give nothing away.
	isLeaf := s.kind == kindText || s.kind == kindFlag || s.kind == kindCount
	switch {
	case in.unknown && !f.late:
		return in.errorf("is not known yet, and a preview needs it too: give a plain value, like %s", f.sample())
	case in.v.IsNull():
		return nil
	case in.secret && !f.late && isLeaf:
		return in.errorf("is secret, and messages would show it: give a plain value, like %s", f.sample())
	case f.shape.kind == kindLabels && s.kind == kindText && (in.v.IsBool() || in.v.IsNumber()):
		return in.errorf("is %s, not %s: put it in quotes", describe(in.v), s)
	case s.kind == kindResources && in.v.IsString():
		return in.errorf("is a string, not a resource: give the resource itself, which YAML writes like %s\n"+
			"  the `resources` of a group have a string for a custom kind: give the group, or name it in `dependsOn` and add `wait` or `until`", yaml.literal(reference{"job"}))
	case !s.fits(in.v):
		return in.errorf("is %s, not %s: write it like %s", describe(in.v), s, f.sample())
	case s.kind == kindRecord:
		return checkRecord(in, "`"+in.path+"`", s.fields)
	}

	element := s.element
	switch s.kind {
	case kindAny, kindResources:
		element = &s
	case kindLabels:
		element = &text
	}
	if strings.Count(in.path, "[") > value.MaxDepth {
		return fmt.Errorf("`%s`: %w", f.name, value.ErrTooDeep)
	}
	for _, part := range in.elements() {
		if !part.isGiven() && element.kind != kindAny {
			return part.errorf("has no value: check what gave it")
		}
		if err := f.check(part, *element); err != nil {
			return err
		}
	}
	return nil
}

// fits reports whether v is of the right kind, whatever its parts are.
func (s shape) fits(v resource.PropertyValue) bool {
	switch s.kind {
	case kindText:
		return v.IsString()
	case kindFlag:
		return v.IsBool()
	case kindCount:
		return v.IsNumber() && v.NumberValue() == math.Trunc(v.NumberValue()) && math.Abs(v.NumberValue()) <= math.MaxInt32
	case kindList:
		return v.IsArray()
	case kindMap, kindRecord:
		return v.IsObject()
	case kindLabels:
		return v.IsString() || v.IsObject()
	case kindResources:
		return v.IsResourceReference() || v.IsArray() || v.IsObject()
	}
	return !v.IsResourceReference() && !v.IsAsset() && !v.IsArchive()
}

func (s shape) String() string {
	return map[kind]string{
		kindAny: "plain data", kindText: "a string", kindFlag: "a boolean", kindCount: "a whole number", kindList: "a list", kindMap: "a map",
		kindRecord: "a map", kindLabels: "a string or a map", kindResources: "a resource",
	}[s.kind]
}

// describe says what kind of value v is.
func describe(v resource.PropertyValue) string {
	switch {
	case v.IsString():
		return "a string"
	case v.IsBool():
		return "a boolean"
	case v.IsNumber():
		return "a number"
	case v.IsArray():
		return "a list"
	case v.IsObject():
		return "a map"
	case v.IsResourceReference():
		return "a resource"
	}
	return "a file or an archive"
}

// oneOf returns the one of the named inputs that is given.
func oneOf(inputs input, names ...string) (input, error) {
	var given []input
	for _, name := range names {
		if in := inputs.get(name); in.isGiven() {
			given = append(given, in)
		}
	}
	switch len(given) {
	case 0:
		return input{}, fmt.Errorf("nothing says which object to read: set one of `%s`", strings.Join(names, "`, `"))
	case 1:
		return given[0], nil
	}
	return input{}, fmt.Errorf("`%s` and `%s` both say which object to read: drop one", given[0].path, given[1].path)
}
