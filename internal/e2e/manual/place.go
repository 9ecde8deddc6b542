package manual

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// Place is what a program adds to a recipe in order to use it beside others, inside a component or on an explicit provider.
//
// The manual leaves that out. So here a recipe has named(ctx, "tls") where the manual has "tls", and one more
// option, placed(ctx). The test of the snippets disregards those two, and nothing else.
type Place struct {
	// Prefix goes before the name of each resource, read and export.
	Prefix string
	// Options go to each resource and read.
	Options []pulumi.ResourceOption
}

type placeKey struct{}

// At returns a context in which the recipes use place. In any other context they do just what the manual shows.
func At(ctx *pulumi.Context, place Place) *pulumi.Context { return ctx.WithValue(placeKey{}, place) }

func named(ctx *pulumi.Context, name string) string {
	place, _ := ctx.Value(placeKey{}).(Place)
	return place.Prefix + name
}

func placed(ctx *pulumi.Context) pulumi.ResourceOption {
	place, _ := ctx.Value(placeKey{}).(Place)
	return pulumi.Composite(place.Options...)
}
