package engine

import (
	"cmp"
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"
)

// Invoke calls a function of the very provider that a resource has, so it adds no default provider to the run. A failure does not fail the run.
func (e *Engine) Invoke(of Record, token string, args resource.PropertyMap) (resource.PropertyMap, error) {
	monitor, err := e.monitor()
	if err != nil {
		return nil, err
	}
	encoded, err := plugin.MarshalProperties(args, keepAll)
	if err != nil {
		return nil, err
	}
	reply, err := monitor.Invoke(e.ctx, &pulumirpc.ResourceInvokeRequest{Tok: token, Args: encoded, Provider: string(of.Provider) + "::" + of.ProviderID})
	if err != nil {
		return nil, cmp.Or(unreachable(err), withoutCode(err))
	}
	if failures := reply.GetFailures(); len(failures) > 0 {
		return nil, errors.New(failures[0].GetReason())
	}
	return properties(reply.GetReturn())
}

// Construct has a provider make a remote component that has no inputs, and returns its outputs.
func (e *Engine) Construct(provider, token, name string, parent resource.URN) (*structpb.Struct, error) {
	monitor, err := e.monitor()
	if err != nil {
		return nil, err
	}
	reply, err := monitor.RegisterResource(e.ctx, &pulumirpc.RegisterResourceRequest{
		Type: token, Name: name, Parent: string(parent), Provider: provider, Remote: true,
	})
	return reply.GetObject(), cmp.Or(unreachable(err), withoutCode(err))
}
