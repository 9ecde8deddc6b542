package option

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

// Selector is an ID that says how to find the object. Used as anything else, it is an output that fails.
type Selector struct {
	pulumi.StringOutput
	// Name is what messages call it.
	Name   string
	Inputs []pulumi.Input
	// Bind checks what is known of the inputs' values, for a call of a kind and a type. The query's text
	// completes "an object that", and is stored by read.Keep. exists passes once there is one.
	Bind func(kind rule.Kind, token string, values []sdk.Value) (query fmt.Stringer, exists Check, err error)
}

// NewSelector returns a selector.
func NewSelector(name string, inputs []pulumi.Input, bind func(rule.Kind, string, []sdk.Value) (fmt.Stringer, Check, error)) Selector {
	misplaced := fmt.Errorf("%s has no value of its own: pass it as the ID of a read, such as read.Get", name)
	return Selector{sdk.Rejected[pulumi.StringOutput](misplaced), name, inputs, bind}
}
