package read

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/hold"
	"github.com/readafter/readafter/output"
)

// Find is [Get] for an object that may not exist: the output holds nil if the miss is
// confirmed. A denied read is an error, and so are a fault that lasts and a timeout under [Wait].
//
// Do not create the object when Find says that it is absent. The next up finds it,
// skips the creation, and so deletes it. Always declare it, and let Find choose a value.
func Find[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[R] {
	return hold.Find(ctx, hold.Getter[R, S](get), name, id, opts...)
}
