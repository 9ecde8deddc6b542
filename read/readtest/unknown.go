package readtest

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// revealUnknowns is a transformation for previews. The SDK's mocks fail on an input that is both
// unknown and secret, as one from a deferred read of a Secret is, so this makes it merely unknown.
func revealUnknowns(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	if len(value.OutputsSoFar(args.Props)) == 0 {
		return nil
	}
	given := reflect.ValueOf(args.Props)
	replaced := value.ReplaceOutputs(given, sdk.PlainIfUnknown)
	// A result would undo the options that earlier transformations have set, so the arguments are changed in place where they can be.
	if given.Kind() == reflect.Pointer {
		given.Elem().Set(replaced.Elem())
		return nil
	}
	return &pulumi.ResourceTransformationResult{Props: replaced.Interface().(pulumi.Input), Opts: args.Opts}
}
