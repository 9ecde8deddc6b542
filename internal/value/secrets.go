package value

import (
	"crypto/sha256"
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Reveal returns outputs as plain Go data, secrets included.
func Reveal(outputs resource.PropertyMap) map[string]any { return outputs.MapRepl(nil, reveal) }

// Digest returns a text that is equal for outputs that hold the same data, whichever parts are secret.
func Digest(outputs resource.PropertyMap) string {
	sum := sha256.Sum256(fmt.Append(nil, Reveal(outputs)))
	return string(sum[:])
}

func reveal(v resource.PropertyValue) (any, bool) {
	if v.IsSecret() {
		return v.SecretValue().Element.MapRepl(nil, reveal), true
	}
	return nil, false
}

// Unmarked returns a copy of v in which no part is marked secret. Unlike [Reveal], it keeps unknowns and references as they are.
func Unmarked(v resource.PropertyValue) resource.PropertyValue {
	switch v = Bare(v); {
	case v.IsArray():
		items := make([]resource.PropertyValue, len(v.ArrayValue()))
		for i, item := range v.ArrayValue() {
			items[i] = Unmarked(item)
		}
		return resource.NewProperty(items)
	case v.IsObject():
		fields := resource.PropertyMap{}
		for key, field := range v.ObjectValue() {
			fields[key] = Unmarked(field)
		}
		return resource.NewProperty(fields)
	}
	return v
}

// eachLeaf calls visit with every value in v that has no parts, and says whether that is secret.
func eachLeaf(v resource.PropertyValue, secret bool, visit func(leaf resource.PropertyValue, secret bool)) {
	switch {
	case v.IsSecret():
		eachLeaf(v.SecretValue().Element, true, visit)
	case v.IsArray():
		for _, e := range v.ArrayValue() {
			eachLeaf(e, secret, visit)
		}
	case v.IsObject():
		for _, e := range v.ObjectValue() {
			eachLeaf(e, secret, visit)
		}
	default:
		visit(v, secret)
	}
}

// Texts returns the strings in v, secret or not.
func Texts(v resource.PropertyValue) (found []string) {
	eachLeaf(v, false, func(leaf resource.PropertyValue, _ bool) {
		if leaf.IsString() {
			found = append(found, leaf.StringValue())
		}
	})
	return found
}

// References returns the resources to which outputs refer.
func References(outputs resource.PropertyMap) (found []resource.URN) {
	eachLeaf(resource.NewProperty(outputs), false, func(leaf resource.PropertyValue, _ bool) {
		if leaf.IsResourceReference() {
			found = append(found, leaf.ResourceReferenceValue().URN)
		}
	})
	return found
}

// Inputs returns plain data as inputs of the SDK, in which each part of a map is secret if it was.
func Inputs(fields resource.PropertyMap) pulumi.Map {
	in := make(pulumi.Map, len(fields))
	for key, v := range fields {
		switch {
		case v.IsObject():
			in[string(key)] = Inputs(v.ObjectValue())
		case v.IsString():
			in[string(key)] = pulumi.String(v.StringValue())
		case v.ContainsSecrets():
			in[string(key)] = pulumi.ToSecret(pulumi.Any(v.MapRepl(nil, reveal)))
		default:
			in[string(key)] = pulumi.Any(v.Mappable())
		}
	}
	return in
}

// SameData reports whether two values hold the same data, whichever parts are secret.
func SameData(a, b resource.PropertyValue) bool {
	return a.DeepEquals(b) || reflect.DeepEqual(a.MapRepl(nil, reveal), b.MapRepl(nil, reveal))
}

// IsZero reports whether v holds nothing but nulls, zeros and empty strings, lists and maps.
func IsZero(v resource.PropertyValue) bool {
	switch {
	case v.IsSecret():
		return IsZero(v.SecretValue().Element)
	case v.IsArray():
		return len(v.ArrayValue()) == 0
	case v.IsObject():
		for _, e := range v.ObjectValue() {
			if !IsZero(e) {
				return false
			}
		}
		return true
	}
	return v.V == nil || v.V == "" || v.V == false || v.V == 0.0
}
