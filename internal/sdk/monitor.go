package sdk

import (
	"cmp"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Monitor is what a context knows of its run, in a form that outlasts the context.
type Monitor struct {
	// Address is where the engine takes the run's registrations. It is "" under mocks.
	Address                      string
	Organization, Project, Stack string
	Preview                      bool
	// Config returns the stack's settings, with their packages before their names.
	Config func() map[string]string
	// IsProgram is false inside a provider. AwaitStack waits until a program's stack resource is registered.
	IsProgram  bool
	AwaitStack func() error
	// Warn prints a warning. In a provider it does so only until the call that ctx belongs to has ended.
	Warn func(text string)
	// Err is set if this version of the SDK does not show all of that.
	Err error
}

// MonitorOf describes the run that ctx belongs to.
func MonitorOf(ctx *pulumi.Context) Monitor {
	address, noAddress := MonitorAddress(ctx)
	isProgram, noStack := IsProgram(ctx)
	config, noConfig := private(ctx, reflect.Map, "state", "info", "Config")
	return Monitor{
		Address: address, Organization: ctx.Organization(), Project: ctx.Project(), Stack: ctx.Stack(), Preview: ctx.DryRun(),
		Config: func() map[string]string {
			// The map never changes.
			all := map[string]string{}
			if noConfig == nil {
				for key, v := range config.Seq2() {
					all[key.String()] = v.String()
				}
			}
			return all
		},
		IsProgram: isProgram, AwaitStack: func() error { return awaitStack(ctx) },
		Warn: func(text string) { _ = ctx.Log.Warn(text, nil) },
		Err:  cmp.Or(noAddress, noStack, noConfig),
	}
}

// awaitStack waits until the program's stack resource is registered. The SDK gives no handle on that, but
// an existence check waits for it as its parent, and sends nothing if its ID is then unknown.
func awaitStack(ctx *pulumi.Context) error {
	_, err := Await(ctx.Context(), ctx.ExistsResource("readafter:index:Nothing", Resolved[pulumi.StringOutput](Value{}), nil, ""))
	return err
}
