package dialect

import (
	"slices"

	"github.com/readafter/readafter/internal/value"
)

// placeFields are in a lookup's result whatever it has found.
var placeFields = []string{"id", "region", "project", "location", "zone"}

// FoundNothing reports whether the result of a lookup is that of a search with no match. Apart from
// what repeats the arguments, such a result has at least one empty list, and no text or other content.
func FoundNothing(result, args any) bool {
	if elements, ok := value.Elements(result); ok && len(elements) == 0 {
		return true
	}
	given := value.Entries(args)
	hasList := false
	for name, field := range value.Entries(result) {
		if given[name] != nil || slices.Contains(placeFields, name) {
			continue
		}
		if value.HasContent(field) {
			return false
		}
		hasList = hasList || value.IsList(field)
	}
	return hasList
}
