package engine

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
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
		_, err = monitor.ExistsResource(e.ctx, &pulumirpc.ExistsResourceRequest{Type: "pulumi:providers:pulumi", Id: UnknownID})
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

// AskProvider has a provider read an object, and leaves no trace in the state. A read sends props both as inputs and as state,
// and this sends them as inputs only.
func (e *Engine) AskProvider(ctx context.Context, p Provider, token, id string, props resource.PropertyMap) (Answer, error) {
	monitor, err := e.monitor()
	if err != nil {
		return Nothing, err
	}
	encoded, err := plugin.MarshalProperties(props, keepAll)
	if err != nil {
		return Nothing, err
	}
	reply, err := monitor.ExistsResource(ctx, &pulumirpc.ExistsResourceRequest{
		Type: token, Id: id, Properties: encoded, Provider: p.Reference, Version: p.Version, PluginDownloadURL: p.DownloadURL, PackageRef: p.PackageRef,
	})
	switch {
	case ctx.Err() != nil:
		return Nothing, ctx.Err()
	case err != nil:
		return Nothing, withoutCode(err)
	case reply.GetUnknown():
		return Empty, nil
	case reply.GetExists():
		return Something, nil
	}
	return Nothing, nil
}
