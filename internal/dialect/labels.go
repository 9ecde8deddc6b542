package dialect

import (
	"regexp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

// labelFields are the properties that hold labels or tags, each with the one under which a lookup gives them.
var labelFields = map[any]string{
	"tags": "tags", "tagsAll": "tags", "labels": "labels", "effectiveLabels": "labels", "pulumiLabels": "labels", "terraformLabels": "labels",
}

// labelAt reports whether path is of labels or tags. key is "" unless it leads to one entry of a map.
func labelAt(path value.Path) (key string, isLabel bool) {
	if len(path) > 1 && path[0] == "metadata" && path[1] == "labels" {
		path = path[1:]
	}
	if _, isLabel = labelFields[path[0]]; isLabel && len(path) == 2 {
		key, _ = path[1].(string)
	}
	return key, isLabel
}

// MentionsLabel reports whether one of words, a selector or the arguments of a lookup, may name a label that u changes.
func MentionsLabel(u rule.Update, words []string) bool {
	if u.LabelKeys == nil {
		return len(words) > 0
	}
	return slices.ContainsFunc(u.LabelKeys, func(key string) bool {
		alone := regexp.MustCompile(`(^|[^\w/-])` + regexp.QuoteMeta(key) + `($|[^\w/-])`)
		return slices.ContainsFunc(words, alone.MatchString)
	})
}

// WithNewLabels returns the result of a lookup as it will be after u, if it is of the resource that has
// the planned outputs. known is false if that needs a label whose value is not known.
func WithNewLabels(result any, u rule.Update, planned resource.PropertyMap) (_ any, known bool) {
	isOfIt := slices.ContainsFunc([]string{"id", "arn", "name"}, func(field string) bool {
		text, _ := value.Entry(result, field).(string)
		return text != "" && (text == planned["id"].V || text == planned["arn"].V)
	})
	if !isOfIt {
		return result, true
	}
	for _, path := range u.Paths {
		key, isLabel := labelAt(path)
		if !isLabel || path[0] == "metadata" {
			continue
		}
		own := resource.PropertyKey(path[0].(string))
		now := value.Bare(value.Fields(planned[own])[resource.PropertyKey(key)])
		for _, field := range []string{string(own), labelFields[path[0]]} {
			if !value.HasEntry(result, field) {
				continue
			}
			if key == "" || now.ContainsUnknowns() {
				return nil, false
			}
			result = value.WithEntry(result, field, value.WithEntry(value.EntryOrEmpty(result, field), key, now.V))
		}
	}
	return result, true
}
