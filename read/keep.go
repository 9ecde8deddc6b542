package read

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/hold"
)

// Keep is for an object that does not last, such as a first password or a finished Job.
// While the object exists, it is pick of a [Get], and the value is stored in the stack,
// encrypted. Once the object is gone, the stored value is the answer, at once, and is secret if it was.
//
// The stored value counts for the same ID, in the same cluster, account or region, and in the same life
// of the upstreams. Where it does not, a miss is as for Get, and the error says what changed.
// The value must come back from encoding/json as it is. To pick something else, use a new name.
func Keep[R pulumi.CustomResource, S any, O pulumi.Output](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, pick func(R) O, opts ...pulumi.ResourceOption,
) O {
	return hold.Keep(ctx, hold.Getter[R, S](get), name, id, pick, opts...)
}
