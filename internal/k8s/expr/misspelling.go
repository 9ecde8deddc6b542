package expr

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/readafter/readafter/internal/redact"
)

// whatIsThere completes the reason for a path that finds nothing: with the right spelling of a key
// that has dots, or else with the keys where the path leaves the object. It shows no value.
func whatIsThere(path string, at any) string {
	parsed, err := jsonpath.Parse("wait", path)
	if err != nil {
		return ""
	}
	steps, where := parsed.Root.Nodes[0].(*jsonpath.ListNode).Nodes, ""
	for i, step := range steps {
		switch step := step.(type) {
		case *jsonpath.FieldNode:
			keys, isMap := at.(map[string]any)
			if next, ok := keys[step.Value]; ok {
				at, where = next, where+spell(step.Value)
				continue
			}
			if key := dotted(steps[i:], keys); key != "" {
				return fmt.Sprintf("; a key with dots is written {%s%s}", where, spell(key))
			}
			if isMap {
				return fmt.Sprintf("; %s has %s", cmp.Or(where, "the object"), redact.List(slices.Collect(maps.Keys(keys))))
			}
		case *jsonpath.ArrayNode:
			list, _ := at.([]any)
			if index := step.Params[0].Value; index >= 0 && index < len(list) {
				at, where = list[index], fmt.Sprintf("%s[%d]", where, index)
				continue
			}
		}
		break
	}
	return ""
}

// dotted returns the key that the first few steps spell together, or "".
func dotted(steps []jsonpath.Node, keys map[string]any) string {
	var parts []string
	for _, step := range steps {
		field, ok := step.(*jsonpath.FieldNode)
		if !ok {
			break
		}
		parts = append(parts, field.Value)
		if _, ok := keys[strings.Join(parts, ".")]; ok {
			return strings.Join(parts, ".")
		}
	}
	return ""
}

func spell(key string) string {
	if endsKey.MatchString(key) {
		return `["` + key + `"]`
	}
	return "." + key
}
