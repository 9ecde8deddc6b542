package value

import (
	"crypto/sha256"
	"fmt"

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

// Secrets returns the strings that are secret in outputs.
func Secrets(outputs resource.PropertyMap) (found []string) {
	eachLeaf(resource.NewProperty(outputs), false, func(leaf resource.PropertyValue, secret bool) {
		if secret && leaf.IsString() {
			found = append(found, leaf.StringValue())
		}
	})
	return found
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

// SecretParts returns just the secret parts of outputs, at their own paths. A list with a secret in it counts whole.
func SecretParts(outputs resource.PropertyMap) pulumi.Map {
	parts := pulumi.Map{}
	for key, v := range outputs {
		switch {
		case !v.ContainsSecrets() || v.ContainsUnknowns():
		case v.IsObject():
			parts[string(key)] = SecretParts(v.ObjectValue())
		default:
			parts[string(key)] = pulumi.ToSecret(pulumi.Any(v.MapRepl(nil, reveal)))
		}
	}
	return parts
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
