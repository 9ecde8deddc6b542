package sdk

import (
	"context"
	"reflect"
	"runtime"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// PerKey returns an input that has two forms. As a resource's input it is keys, an output that holds a
// pulumi.StringMap, so the SDK sends each value with its own flags. Anywhere else it is whole.
//
// In any other use the SDK would panic on keys, and it offers no way to tell the two
// uses apart. So the methods below look at who calls them. If that ever fails, the result is whole.
func PerKey(whole, keys pulumi.StringMapOutput) pulumi.StringMapInput { return perKey{whole, keys} }

type perKey struct {
	pulumi.StringMapOutput
	keys pulumi.StringMapOutput
}

// ElementType names another type when the SDK's marshaller asks. That makes the marshaller ask for a conversion, which gives it keys.
func (p perKey) ElementType() reflect.Type {
	if marshalling() {
		return reflect.TypeFor[pulumi.StringMap]()
	}
	return p.StringMapOutput.ElementType()
}

func (p perKey) ToStringMapOutputWithContext(context.Context) pulumi.StringMapOutput {
	if marshalling() {
		return p.keys
	}
	return p.StringMapOutput
}

// marshalling reports whether the SDK's marshaller called the caller, directly or to convert it.
func marshalling() bool {
	var pcs [8]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs[:])])
	for {
		f, more := frames.Next()
		if !more || !strings.HasPrefix(f.Function, "reflect.") && !strings.HasSuffix(f.Function, "/internal.CallToOutputMethod") {
			return strings.HasSuffix(f.Function, "/pulumi.marshalInputOptionsImpl")
		}
	}
}
