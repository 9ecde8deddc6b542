package hold

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// inputs are what a call's arguments have settled to.
type inputs struct {
	// flags are the union of theirs and those of any enclosing After.
	flags sdk.Value
	// unknown names the first input that is unknown, or is "".
	unknown string
	// values are those of all inputs, and secrets are those that no message may show.
	values, secrets []any
	// words are those of a selector or of a lookup's arguments.
	words []string
}

// inherited returns the inputs that the call has before any of its own.
func (c *call) inherited() inputs {
	return inputs{
		flags:   sdk.Value{Known: true, Secret: len(c.outer.secrets) > 0, Deps: slices.Clip(c.outer.deps)},
		secrets: slices.Clip(c.outer.secrets),
	}
}

// add takes in a value, which messages call what.
func (in *inputs) add(what string, v sdk.Value) {
	in.flags.Absorb(v)
	in.values = append(in.values, v.V)
	if v.Secret {
		in.secrets = append(in.secrets, v.V)
	}
	if !v.Known && in.unknown == "" {
		in.unknown = what
	}
}

// await waits for every output in v, and adds it.
func (in *inputs) await(ctx *pulumi.Context, what string, v any) error {
	outputs, err := value.Outputs(v)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	for _, o := range outputs {
		part, err := sdk.Await(ctx.Context(), o)
		if err != nil {
			return err
		}
		in.add(what, part)
	}
	return nil
}

// awaitInput waits for in, which must hold an A.
func awaitInput[A any](ctx *pulumi.Context, in pulumi.Input) (a A, v sdk.Value, err error) {
	o, err := sdk.Typed[A](in)
	if err != nil {
		return a, v, fmt.Errorf("the input: %w", err)
	}
	v, err = sdk.Await(ctx.Context(), o)
	if err != nil || !v.Known {
		return a, v, err
	}
	a, err = sdk.As[A](v.V)
	if err != nil {
		return a, v, fmt.Errorf("the input: %w", err)
	}
	return a, v, nil
}
