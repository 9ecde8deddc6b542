package sdk

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// private follows unexported fields from v, through pointers and interfaces. It stops
// early at a nil. A field that has gone is an error: to guess its value would hide a fault.
func private(v any, want reflect.Kind, path ...string) (reflect.Value, error) {
	rv := reflect.ValueOf(v)
	for _, name := range path {
		for rv.Kind() == reflect.Interface || rv.Kind() == reflect.Pointer {
			if rv.IsNil() {
				return reflect.Value{}, nil
			}
			rv = rv.Elem()
		}
		if rv.Kind() != reflect.Struct {
			rv = reflect.Value{}
			break
		}
		rv = rv.FieldByName(name)
	}
	if rv.Kind() != want {
		return rv, fmt.Errorf("this version of Pulumi's Go SDK has no field %s in %T, which readafter relies on: "+
			"upgrade readafter, or use the SDK version that its go.mod names", strings.Join(path, "."), v)
	}
	return rv, nil
}

// Detached reports whether o belongs to no run, because it derives from constants alone.
// The field is written once, before the output is shared.
func Detached(o pulumi.Output) (bool, error) {
	join, err := private(stateOf(o), reflect.Pointer, "join")
	return err == nil && join.IsNil(), err
}

// IsProgram is false inside a provider, where there is no stack to register a transformation on.
func IsProgram(ctx *pulumi.Context) (bool, error) {
	stack, err := private(ctx, reflect.Interface, "state", "stack")
	return err == nil && !stack.IsNil(), err
}

// MonitorAddress returns where the engine takes the run's registrations.
func MonitorAddress(ctx *pulumi.Context) (string, error) {
	address, err := private(ctx, reflect.String, "state", "info", "MonitorAddr")
	if err != nil {
		return "", err
	}
	return address.String(), nil
}

// HasFailed reports whether an RPC has failed, so that the run will end in an error. The
// SDK says so only once all else is done. The field is set once, under a lock that is
// private too, so this passes through that lock before and after it looks.
func HasFailed(ctx *pulumi.Context) (bool, error) {
	passLock(ctx)
	defer passLock(ctx)
	failure, err := private(ctx, reflect.Interface, "state", "rpcError")
	return err == nil && !failure.IsNil(), err
}

// passLock starts an RPC that ends before anything is sent, and whose error the SDK does not keep.
func passLock(ctx *pulumi.Context) {
	_, _ = ctx.InvokePackageRaw("nothing", nil, &struct{}{}, "", pulumi.Provider(&noProvider{}))
}

type noProvider struct{ pulumi.ProviderResourceState }

func (*noProvider) URN() pulumi.URNOutput { return Rejected[pulumi.URNOutput](errors.ErrUnsupported) }

// IsRemote reports whether a component is made by a provider. The field is set before its constructor returns.
func IsRemote(r pulumi.Resource) (bool, error) {
	kept, err := private(resourceState(r), reflect.Bool, "keepDep")
	return kept.IsValid() && err == nil && kept.Bool(), err
}

// Transformations counts those that were applied to r, inherited ones too.
func Transformations(r pulumi.Resource) (int, error) {
	list, err := private(resourceState(r), reflect.Slice, "transformations")
	if err != nil || !list.IsValid() {
		return 0, err
	}
	return list.Len(), nil
}

// Plugin is what the SDK has chosen for a resource, after its transformations.
type Plugin struct {
	// Package is that of its explicit provider, or "". For a type of an extension package, it is the base provider's.
	Package              string
	Version, DownloadURL string
}

// PluginOf returns what the SDK has chosen for r. The fields are set before its constructor returns.
func PluginOf(r pulumi.Resource) (p Plugin, err error) {
	text := func(path ...string) string {
		field, missing := private(resourceState(r), reflect.String, path...)
		err = cmp.Or(err, missing)
		if missing != nil || !field.IsValid() {
			return ""
		}
		return field.String()
	}
	p = Plugin{text("provider", "pkg"), text("version"), text("pluginDownloadURL")}
	return p, err
}
