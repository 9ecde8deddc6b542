package read

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/hold"
	"github.com/readafter/readafter/output"
)

// Gone waits until the object that id names does not exist. The output is true once the miss is confirmed, and a
// preview has it unknown until then. Give deps.On of it to what must come after. It registers nothing in the state.
//
// id may be a selector, and then nothing may match it. Without [Wait], the timeout is ten minutes.
//
// Pulumi deletes what a program drops only after that program has ended. So Gone fails
// at once for an object that the stack manages, unless it follows the resource that does.
func Gone[R pulumi.CustomResource, S any](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[bool] {
	return hold.Gone(ctx, hold.Getter[R, S](get), name, id, opts...)
}
