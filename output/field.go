package output

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Field returns one output of r, at a property path such as metadata.name,
// spec.ports[0].port or metadata.labels["app.kubernetes.io/name"].
//
// It has that field's own flags: an unknown or secret sibling does not affect it,
// while a secret ancestor keeps it secret. A path or type that is wrong fails the
// output, and the error lists what is there. An optional field that is not set is
// nil if T can be. On a resource that does not exist yet, a part that is absent
// but could still appear is unknown.
//
// T decodes as with encoding/json, so it may have json tags, a time.Time or a []byte. It may also have pulumi tags.
//
// On a local component the path starts at an exported field, named by its pulumi
// tag or else in lower camel case.
func Field[T any](r pulumi.Resource, path string) Output[T] {
	if sdk.IsNil(r) {
		return Failed[T](fmt.Errorf("output.Field %s: the resource is nil: check what gave it", redact.Quote(path)))
	}
	named := func(err error) error {
		return fmt.Errorf("output.Field %s of %s: %w", redact.Quote(path), redact.Quote(r.PulumiResourceName()), err)
	}
	steps, err := value.ParsePath(path)
	if err != nil {
		return Failed[T](named(err))
	}
	return sdk.Go[Output[T]]([]pulumi.Output{r.URN()}, func() (sdk.Value, error) {
		v, err := value.At(context.Background(), r, steps)
		if err == nil && v.Known {
			v.V, err = value.Decode[T](v)
		}
		if err != nil {
			return v, named(err)
		}
		return v, nil
	})
}
