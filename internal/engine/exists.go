package engine

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/readafter/readafter/internal/sdk"
)

// CanCheckExistence reports whether the engine has ExistsResource. An engine that has it also
// skips, in a preview, a read that depends on something that is being created or replaced.
func (e *Engine) CanCheckExistence() (bool, error) {
	return e.canCheckExistence.Get(func() (bool, error) {
		monitor, err := e.monitor()
		if err != nil {
			return false, err
		}
		// Given a provider's type and an unknown ID, the engine answers without loading anything.
		_, err = monitor.ExistsResource(e.ctx.Context(), &pulumirpc.ExistsResourceRequest{Type: "pulumi:providers:pulumi", Id: UnknownID})
		if status.Code(err) == codes.Unimplemented {
			return false, nil
		}
		return err == nil, withoutCode(err)
	})
}

// Answer is what a provider gave for an ID.
type Answer int

// The answers.
const (
	// Nothing is the protocol's own way to report a miss.
	Nothing Answer = iota
	// Empty is an object with no outputs, which is how the Terraform bridge reports a miss.
	Empty
	// Something has outputs, which may all be zero.
	Something
)

// AskProvider has a provider read an object, and leaves no trace in the state. A read sends props both as
// inputs and as state, and this sends them as inputs only. It goes through the SDK, which alone can encode props.
func (e *Engine) AskProvider(ctx context.Context, p Provider, token, id string, props pulumi.Input) (Answer, error) {
	opts := []pulumi.ResourceOption{pulumi.Version(p.Version), pulumi.PluginDownloadURL(p.DownloadURL)}
	if p.Resource != nil {
		opts = append(opts, pulumi.Provider(p.Resource))
	}
	v, err := sdk.Await(ctx, e.ctx.ExistsResource(token, pulumi.String(id), props, p.PackageRef, opts...))
	switch {
	case err != nil:
		return Nothing, withoutCode(err)
	case !v.Known:
		return Empty, nil
	case v.V == true:
		return Something, nil
	}
	return Nothing, nil
}
