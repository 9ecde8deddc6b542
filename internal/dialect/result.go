package dialect

import (
	"encoding/base64"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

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

// SecretTexts returns the strings that are secret in a resource's outputs. Those in the data of a Kubernetes Secret come decoded too.
// It leaves out what is for the provider's own use, which may be secret as a whole and have the resource's name in it.
func SecretTexts(outputs resource.PropertyMap) []string {
	texts := value.Secrets(ownFields(outputs))
	if outputs["kind"].V != "Secret" {
		return texts
	}
	for _, encoded := range value.Texts(outputs["data"]) {
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			texts = append(texts, string(decoded))
		}
	}
	return texts
}
