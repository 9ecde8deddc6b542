package secrecy

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/value"
)

// isOutput is false of the keys that the SDK adds to a resource's outputs.
func isOutput(key resource.PropertyKey) bool { return key != "" && key != "id" && key != "urn" }

// Mark returns a copy of an object's outputs in which each part that holds one of the secrets is secret.
func (set Set) Mark(outputs resource.PropertyMap) resource.PropertyMap {
	if len(set) == 0 || outputs == nil {
		return outputs
	}
	marked := outputs.Copy()
	for key, output := range outputs {
		if isOutput(key) {
			marked[key] = set.mark(string(key), output)
		}
	}
	return marked
}

func (set Set) mark(field string, v resource.PropertyValue) resource.PropertyValue {
	switch {
	case v.IsArray():
		list := slices.Clone(v.ArrayValue())
		for i, element := range list {
			list[i] = set.mark(field, element)
		}
		return resource.NewProperty(list)
	case v.IsObject():
		fields := v.ObjectValue().Copy()
		for key, part := range fields {
			// A key cannot be secret by itself.
			if set.isIn("", string(key)) {
				return resource.MakeSecret(v)
			}
			fields[key] = set.mark(string(key), part)
		}
		return resource.NewProperty(fields)
	case (v.IsString() || v.IsNumber()) && set.isIn(field, textOf(v)):
		return resource.MakeSecret(v)
	}
	return v
}

// Holds reports whether any part of a Go value is secret. The result of a lookup or a function has one flag for all its parts.
func (set Set) Holds(v any) bool {
	if len(set) == 0 {
		return false
	}
	// Words also reaches what a struct does not export. A value that is too large to look through counts as secret.
	words, whole := redact.Words(v)
	return !whole || set.isIn("", strings.Join(words, "\x00")) || set.holdsInField("", v, new(value.Budget), 0)
}

func (set Set) holdsInField(field string, v any, budget *value.Budget, depth int) bool {
	if budget.Spend(depth) != nil {
		return false // It is cyclic, and Holds has looked through it for all but the common secrets.
	}
	if entries := value.Entries(v); entries != nil {
		for name, part := range entries {
			if set.holdsInField(name, part, budget, depth+1) {
				return true
			}
		}
		return false
	}
	if bytes, ok := v.([]byte); ok {
		return set.isIn(field, string(bytes))
	}
	if elements, ok := value.Elements(v); ok {
		return slices.ContainsFunc(elements, func(element any) bool { return set.holdsInField(field, element, budget, depth+1) })
	}
	words, _ := redact.Words(v)
	return slices.ContainsFunc(words, func(word string) bool { return set.isIn(field, word) })
}

// Like returns an object's outputs with whatever is set made secret at each path where its manager has a secret.
// The object need not have the same value there: someone else may have changed it.
func Like(outputs, manager resource.PropertyMap) resource.PropertyMap {
	marks := resource.PropertyMap{}
	for key, model := range manager {
		if output, has := outputs[key]; has && isOutput(key) && !output.IsSecret() && model.ContainsSecrets() {
			marks[key] = like(output, model)
		}
	}
	if len(marks) == 0 {
		return outputs
	}
	marked := outputs.Copy()
	maps.Copy(marked, marks)
	return marked
}

func like(v, model resource.PropertyValue) resource.PropertyValue {
	switch {
	case !model.ContainsSecrets() || v.IsSecret() || value.IsZero(v):
		return v
	case v.IsObject() && model.IsObject():
		fields := v.ObjectValue().Copy()
		for key, part := range fields {
			fields[key] = like(part, model.ObjectValue()[key])
		}
		return resource.NewProperty(fields)
	// In lists of different lengths no one can tell which element is which.
	case v.IsArray() && model.IsArray() && len(v.ArrayValue()) == len(model.ArrayValue()):
		list := slices.Clone(v.ArrayValue())
		for i, element := range list {
			list[i] = like(element, model.ArrayValue()[i])
		}
		return resource.NewProperty(list)
	}
	return resource.MakeSecret(v)
}

// Names returns those of the outputs that have a secret in them which is not empty, sorted.
func Names(outputs resource.PropertyMap) (names []string) {
	for key, output := range outputs {
		if isOutput(key) && output.ContainsSecrets() && !value.IsZero(output) {
			names = append(names, string(key))
		}
	}
	slices.Sort(names)
	return names
}

// Bared returns the names of the outputs in which one of the secrets stands in plain text, sorted.
func (set Set) Bared(outputs resource.PropertyMap) (names []string) {
	if len(set) == 0 {
		return nil
	}
	marked := set.Mark(outputs)
	for _, key := range outputs.StableKeys() {
		if !marked[key].DeepEquals(outputs[key]) {
			names = append(names, string(key))
		}
	}
	return names
}
