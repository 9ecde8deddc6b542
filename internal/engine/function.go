package engine

import (
	"context"
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"
)

// AskFunction calls a function of a provider that takes no arguments. Its failure does not fail the run.
func (e *Engine) AskFunction(ctx context.Context, p Provider, token string) (resource.PropertyMap, error) {
	monitor, err := e.monitor()
	if err != nil {
		return nil, err
	}
	reply, err := monitor.Invoke(ctx, &pulumirpc.ResourceInvokeRequest{
		Tok: token, Args: &structpb.Struct{}, AcceptResources: true,
		Provider: p.Reference, Version: p.Version, PluginDownloadURL: p.DownloadURL, PackageRef: p.PackageRef,
	})
	if err != nil {
		return nil, withoutCode(err)
	}
	if failures := reply.GetFailures(); len(failures) > 0 {
		return nil, errors.New(failures[0].GetReason())
	}
	return properties(reply.GetReturn())
}
