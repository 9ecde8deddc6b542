package value

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/readafter/readafter/internal/sdk"
)

// IsSecret reports whether v itself is marked secret, whatever it contains. The SDK's own
// method for that has changed its name, so this empties v and asks about the rest.
func IsSecret(v property.Value) bool { return property.WithGoValue(v, property.Null).HasSecrets() }

func ownFlags(v property.Value) sdk.Value {
	flags := sdk.Value{Known: !v.IsComputed(), Secret: IsSecret(v)}
	for _, urn := range v.Dependencies() {
		flags.Deps = append(flags.Deps, sdk.ByURN(urn))
	}
	return flags
}

// Flags returns the union of the flags and dependencies in v, at any depth.
func Flags(v property.Value) sdk.Value {
	flags := sdk.Known(nil)
	var visit func(property.Value)
	visit = func(v property.Value) {
		flags.Absorb(ownFlags(v))
		switch {
		case v.IsArray():
			for _, e := range v.AsArray().AsSlice() {
				visit(e)
			}
		case v.IsMap():
			for _, e := range v.AsMap().AsMap() {
				visit(e)
			}
		}
	}
	visit(v)
	return flags
}

func kindOf(v property.Value) string {
	switch {
	case v.IsNull():
		return "null"
	case v.IsBool():
		return "bool"
	case v.IsNumber():
		return "number"
	case v.IsString():
		return "string"
	case v.IsArray():
		return "list"
	case v.IsMap():
		return "map"
	case v.IsResourceReference():
		return "resource reference"
	}
	return "file or archive"
}
