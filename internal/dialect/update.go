package dialect

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// These outputs are for a provider's own use. Each is the same with every provider that has it.
const (
	// inputsKey repeats the inputs. The Kubernetes provider and the native ones of the clouds have it.
	inputsKey = "__inputs"
	// bridgeStateKey is in every state that the Terraform bridge has read or written, and in none that it has only planned.
	bridgeStateKey = "__pulumi_raw_state_delta"
)

// Compare says how the reply to a preview's registration differs from the outputs that the last up stored.
func Compare(stored, planned resource.PropertyMap) (e rule.ExistingEvidence, u rule.Update) {
	id := sdk.IDOf(planned)
	before, after := ownFields(stored), ownFields(planned)
	e = rule.ExistingEvidence{
		InStack: true, HasUnknowns: planned.ContainsUnknowns(),
		ByInputs: stored.HasValue(inputsKey) && planned.HasValue(inputsKey),
		WasRead:  planned.HasValue(bridgeStateKey),
		SameID:   slices.ContainsFunc(slices.Collect(maps.Values(stored)), func(v resource.PropertyValue) bool { return value.Bare(v).V == id }),
	}
	var changed, computed []value.Path
	if e.ByInputs {
		changed = value.Changes(value.Fields(stored[inputsKey]), value.Fields(planned[inputsKey]))
		computed = computedChanges(before, after, changed)
	} else {
		changed = value.Changes(before, after)
		computed = slices.DeleteFunc(slices.Clone(changed), func(p value.Path) bool { return !isBookkeeping(p) })
		if len(computed) < len(changed) {
			changed = slices.DeleteFunc(changed, isBookkeeping)
		}
	}
	e.Differs = len(changed) > 0
	e.NewLife = slices.ContainsFunc(slices.Concat(changed, computed), isOfLife)

	u.OnlyLabels = e.Differs
	for _, path := range changed {
		key, isLabel := labelAt(path)
		u.OnlyLabels = u.OnlyLabels && isLabel
		if key != "" {
			u.LabelKeys = append(u.LabelKeys, key)
		}
		u.Paths = append(u.Paths, path)
		u.Fields = append(u.Fields, fieldName(path, before, after))
	}
	u.Fields = slices.Compact(u.Fields)
	for _, path := range computed {
		u.ComputedPaths = append(u.ComputedPaths, path)
	}
	return e, u
}

// ownFields returns the outputs that a program can see.
func ownFields(outputs resource.PropertyMap) resource.PropertyMap {
	own := sdk.Own(outputs)
	maps.DeleteFunc(own, func(key resource.PropertyKey, _ resource.PropertyValue) bool {
		return resource.IsInternalPropertyKey(key)
	})
	return own
}

// HasProperty reports whether a resource with the given outputs has an input or an output of that name.
func HasProperty(outputs resource.PropertyMap, name string) bool {
	_, isOutput := outputs[resource.PropertyKey(name)]
	_, isInput := value.Fields(outputs[inputsKey])[resource.PropertyKey(name)]
	return isOutput || isInput
}

// computedChanges returns the outputs that change because the inputs at changed do. The reply may come from a dry run,
// and so also have what controllers have written since the last up. That is no change, so a known value counts only beside a changed input.
func computedChanges(before, after resource.PropertyMap, changed []value.Path) []value.Path {
	if len(changed) == 0 {
		return nil
	}
	return slices.DeleteFunc(value.Changes(before, after), func(p value.Path) bool {
		now, _ := resource.PropertyPath(p).Get(resource.NewProperty(after))
		isBeside := p[0] != "metadata" && slices.ContainsFunc(changed, func(input value.Path) bool { return input[0] == p[0] })
		return !isBeside && !now.ContainsUnknowns()
	})
}

// bookkeeping matches the outputs that change with any update.
var bookkeeping = regexp.MustCompile(`(?i)^(etag|.*fingerprint|(last)?(updated?|modified)(time|at|date)?)$`)

func isBookkeeping(p value.Path) bool {
	name, _ := p[0].(string)
	return bookkeeping.MatchString(name)
}

func isOfLife(p value.Path) bool {
	name, _ := p[len(p)-1].(string)
	return (len(p) == 1 || len(p) == 2 && p[0] == "metadata") && slices.Contains(lifeKeys, resource.PropertyKey(name))
}

// fieldName leaves out any part of the path that lies inside a secret.
func fieldName(path value.Path, before, after resource.PropertyMap) string {
	public := min(len(value.PublicPart(before, path)), len(value.PublicPart(after, path)))
	return redact.Line(resource.PropertyPath(path[:public]).String())
}

// ChangedFields returns the paths in a read's outputs that an update of its object may change.
func ChangedFields(token string, u rule.Update) (paths []value.Path) {
	for _, path := range slices.Concat(u.Paths, u.ComputedPaths) {
		paths = append(paths, path)
	}
	if IsObject(token) {
		paths = append(paths, value.Path{"metadata", "resourceVersion"}, value.Path{"metadata", "managedFields"})
	}
	if IsObject(token) && !u.OnlyLabels {
		paths = append(paths, value.Path{"status"}, value.Path{"metadata", "generation"})
	}
	return paths
}

// Identities returns texts of which two resources of one type share one only if they are the same object, the surest first.
func Identities(outputs resource.PropertyMap) (all []string) {
	metadata := value.Fields(outputs["metadata"])
	for _, part := range []struct {
		what string
		v    resource.PropertyValue
	}{{"uid", metadata["uid"]}, {"id", outputs["id"]}, {"name", outputs["name"]}} {
		if v := value.Bare(part.v); v.IsString() && v.StringValue() != "" {
			all = append(all, part.what+" "+v.StringValue())
		}
	}
	return all
}

// IsGroup reports whether token is that of a ConfigFile, a ConfigGroup, a Chart or a Directory.
func IsGroup(token string) bool { return strings.HasPrefix(token, Kubernetes+":") }
