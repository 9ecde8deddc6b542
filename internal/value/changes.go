package value

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// Bare returns v without the marks that make it secret as a whole.
func Bare(v resource.PropertyValue) resource.PropertyValue {
	for v.IsSecret() {
		v = v.SecretValue().Element
	}
	return v
}

// Fields returns those of a map, which may be secret. Anything else has none.
func Fields(v resource.PropertyValue) resource.PropertyMap {
	if v = Bare(v); v.IsObject() {
		return v.ObjectValue()
	}
	return nil
}

// isBlank is true of what a provider may give for a field that is not set.
func isBlank(v resource.PropertyValue) bool {
	return v.IsNull() || v.V == "" || v.IsArray() && len(v.ArrayValue()) == 0 || v.IsObject() && len(v.ObjectValue()) == 0
}

// Changes returns the paths at which after differs from before or is unknown, in order. Secrecy makes no difference.
// It is for outputs, in which a provider may give an empty text, list or map for a field that is not set.
func Changes(before, after resource.PropertyMap) []Path { return differing(before, after, isBlank) }

// Differences is Changes for inputs. There an empty value is not the same as none: it overrides a default.
func Differences(before, after resource.PropertyMap) []Path {
	return differing(before, after, resource.PropertyValue.IsNull)
}

func differing(before, after resource.PropertyMap, isUnset func(resource.PropertyValue) bool) (changed []Path) {
	var compare func(at Path, a, b resource.PropertyValue)
	compare = func(at Path, a, b resource.PropertyValue) {
		a, b, at = Bare(a), Bare(b), slices.Clip(at)
		switch {
		case isUnset(a) && isUnset(b):
		case isBlank(a) && isBlank(b) && a.TypeString() != b.TypeString():
			changed = append(changed, at)
		case (a.IsObject() || a.IsNull()) && (b.IsObject() || b.IsNull()):
			keys := maps.Clone(Fields(a))
			if keys == nil {
				keys = resource.PropertyMap{}
			}
			maps.Copy(keys, Fields(b))
			for _, key := range keys.StableKeys() {
				old, had := Fields(a)[key]
				now, has := Fields(b)[key]
				// A key with an empty text, as a label often has, still comes or goes.
				if len(at) > 0 && had != has && (old.V == "" || now.V == "") && isLabelMap(Fields(a), Fields(b)) {
					changed = append(changed, append(at, string(key)))
					continue
				}
				compare(append(at, string(key)), old, now)
			}
		case a.IsArray() && b.IsArray() && len(a.ArrayValue()) == len(b.ArrayValue()):
			for i, old := range a.ArrayValue() {
				compare(append(at, i), old, b.ArrayValue()[i])
			}
		case b.ContainsUnknowns() || !a.DeepEquals(b):
			changed = append(changed, at)
		}
	}
	compare(nil, resource.NewProperty(before), resource.NewProperty(after))
	return changed
}

// isLabelMap reports whether the maps hold nothing but texts.
func isLabelMap(all ...resource.PropertyMap) bool {
	for _, fields := range all {
		for _, v := range fields {
			if !Bare(v).IsString() {
				return false
			}
		}
	}
	return true
}

// Overlaps reports whether one of the paths leads into the other. A step "*" in p fits any.
func (p Path) Overlaps(other Path) bool {
	shared := min(len(p), len(other))
	return slices.EqualFunc(p[:shared], other[:shared], func(step, otherStep any) bool { return step == otherStep || step == "*" })
}

// PublicPart returns as much of a path into fields as a message may show: the keys of a secret map are secret too.
func PublicPart(fields resource.PropertyMap, path Path) Path {
	at := resource.NewProperty(fields)
	for i, step := range path {
		if at.IsSecret() {
			return path[:i]
		}
		at, _ = resource.PropertyPath{step}.Get(at)
	}
	return path
}

// Unknown is a value that only the up will know.
func Unknown() resource.PropertyValue { return resource.MakeComputed(resource.NewProperty("")) }

// Part returns what lies at path in fields, or null. It is secret or unknown if anything on the way there is.
func Part(fields resource.PropertyMap, path Path) resource.PropertyValue {
	at, isSecret := resource.NewProperty(fields), false
	for _, step := range path {
		isSecret = isSecret || at.IsSecret()
		if at = Bare(at); !at.IsComputed() {
			at, _ = resource.PropertyPath{step}.Get(at)
		}
	}
	if isSecret && !at.IsSecret() && !at.IsNull() {
		return resource.MakeSecret(at)
	}
	return at
}

// Edit is one change that an up will make to an object.
type Edit struct {
	Path Path
	// To is the new value, which may be unknown. Null removes a key.
	To resource.PropertyValue
	// IsDoubt is true if the field is not known to change, and is unknown only because nothing proves that it stays.
	IsDoubt bool
}

// Doubt returns the edit for a field that may or may not change.
func Doubt(path Path) Edit { return Edit{Path: path, To: Unknown(), IsDoubt: true} }

// With returns a copy of fields that has the value to at path. What was secret stays so.
// If fields has another shape than the path needs, the part at which the two diverge is unknown.
func With(fields resource.PropertyMap, path Path, to resource.PropertyValue) resource.PropertyMap {
	return Fields(with(resource.NewProperty(fields), path, to))
}

func with(v resource.PropertyValue, path Path, to resource.PropertyValue) resource.PropertyValue {
	var step any
	if len(path) > 0 {
		step = path[0]
	}
	key, isKey := step.(string)
	index, isIndex := step.(int)
	switch {
	case len(path) == 0 && to.IsNull():
		return to
	case v.IsSecret():
		return resource.MakeSecret(Bare(with(v.SecretValue().Element, path, to)))
	case isKey && (v.IsObject() || v.IsNull()):
		fields, name := Fields(v).Copy(), resource.PropertyKey(key)
		if fields[name] = with(fields[name], path[1:], to); fields[name].IsNull() {
			delete(fields, name)
		}
		return resource.NewProperty(fields)
	case isIndex && v.IsArray() && index < len(v.ArrayValue()):
		list := slices.Clone(v.ArrayValue())
		list[index] = with(list[index], path[1:], to)
		return resource.NewProperty(list)
	case len(path) > 0:
		return with(v, nil, Unknown())
	case v.ContainsSecrets() && !to.IsSecret():
		return resource.MakeSecret(to)
	}
	return to
}

// WithText returns a copy of fields in which the text at a path of names is replaced. It adds nothing, and what was secret stays so.
func WithText(fields resource.PropertyMap, path []string, text string) resource.PropertyMap {
	var replace func(v resource.PropertyValue, path []string) resource.PropertyValue
	replace = func(v resource.PropertyValue, path []string) resource.PropertyValue {
		switch {
		case v.IsSecret():
			return resource.MakeSecret(replace(v.SecretValue().Element, path))
		case len(path) == 0:
			return resource.NewProperty(text)
		case !Fields(v).HasValue(resource.PropertyKey(path[0])):
			return v
		}
		changed, key := Fields(v).Copy(), resource.PropertyKey(path[0])
		changed[key] = replace(changed[key], path[1:])
		return resource.NewProperty(changed)
	}
	return Fields(replace(resource.NewProperty(fields), path))
}
