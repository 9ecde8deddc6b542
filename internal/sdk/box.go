package sdk

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Box is any value. It has an output type of its own because the SDK scans every
// method of that type on each ApplyT, and AnyOutput has hundreds.
type Box any

type boxOutput struct{ *pulumi.OutputState }

func (boxOutput) ElementType() reflect.Type { return reflect.TypeFor[Box]() }

func init() { pulumi.RegisterOutputType(boxOutput{}) }

// Step runs f on the value of o, with the least work that ApplyT allows. The caller must give the result an output type.
func Step(o *pulumi.OutputState, f func(any) (Box, error)) *pulumi.OutputState {
	return o.ApplyT(f).(boxOutput).OutputState
}
