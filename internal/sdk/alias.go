package sdk

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Alias is a pulumi.Alias whose parts have settled. A part that was not given is "".
type Alias struct {
	URN                        resource.URN
	Name, Type, Stack, Project string
	Parent                     resource.URN
	NoParent                   bool
}

// AwaitAlias waits for the parts of an alias, each of which must be known.
func AwaitAlias(ctx context.Context, given pulumi.Alias) (alias Alias, err error) {
	text := func(in pulumi.Input) string {
		if IsNil(in) || err != nil {
			return ""
		}
		var v Value
		if v, err = awaitInput(ctx, in); err == nil && !v.Known {
			err = errors.New("a part of an alias is unknown: build it from constants")
		}
		return fmt.Sprint(v.V)
	}
	alias = Alias{
		URN: resource.URN(text(given.URN)), Name: text(given.Name), Type: text(given.Type), Stack: text(given.Stack),
		Project: text(given.Project), Parent: resource.URN(text(given.ParentURN)), NoParent: text(given.NoParent) == "true",
	}
	if alias.Parent == "" && !IsNil(given.Parent) {
		alias.Parent = resource.URN(text(given.Parent.URN()))
	}
	return alias, err
}

func awaitInput(ctx context.Context, in pulumi.Input) (Value, error) {
	o, err := ToOutput(in)
	if err != nil {
		return Value{}, err
	}
	return Await(ctx, o)
}
