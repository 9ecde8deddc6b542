package read

import (
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/hold"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

// Keep is for an object that does not last, such as a first password or a finished Job.
// While the object exists, it is pick of a [Get], and the value is stored in the stack,
// encrypted. Once the object is gone, the stored value is the answer, at once, and is secret if it was.
//
// The stored value counts for the same ID, in the same cluster, account or region, in the same life of the
// upstreams, and with the same [Keepers]. Where it does not, a miss is as for Get, and the error says what changed.
// The value must come back from encoding/json as it is. To pick something else, use a new name.
//
// Keep fails at its first use where it could not prove that later: behind an upstream that shows no UID or time
// of creation, unless it has Keepers; on Kubernetes, unless the program imports read/kube; and inside an ApplyT. Use [After] there.
func Keep[R pulumi.CustomResource, S any, O pulumi.Output](ctx *pulumi.Context, get Getter[R, S],
	name string, id pulumi.Input, pick func(R) O, opts ...pulumi.ResourceOption,
) O {
	return hold.Keep(ctx, hold.Getter[R, S](get), name, id, pick, opts...)
}

// Keepers voids the value that a [Keep] has stored once any of values changes. What they derive from becomes an upstream.
//
// It also vouches for the upstreams whose lives cannot be seen: you undertake to change one of
// values whenever such an upstream is made again. To add Keepers to a Keep, or to drop them, voids nothing.
func Keepers(values ...pulumi.Input) pulumi.ResourceOption {
	values = slices.Clone(values)
	return option.New("read.Keepers", func(s *option.Settings) error {
		if s.Kind != rule.Keep {
			return errors.New("only read.Keep stores a value: drop the option")
		}
		if len(values) == 0 || slices.ContainsFunc(values, func(v pulumi.Input) bool { return sdk.IsNil(v) }) {
			return errors.New(`it has no value, or a nil one: pass one such as pulumi.String("1")`)
		}
		s.Keepers = append(s.Keepers, values...)
		return nil
	})
}
