// Package engine asks the Pulumi engine what the SDK does not tell a program.
//
// It speaks to the engine's resource monitor over a connection of its own. That keeps
// the replies as property maps, with a flag on each value, and keeps the program's
// transformations from running on our goroutines. Most questions are asked once a run.
//
// Most questions are also invokes of the built-in provider. The first one adds that provider
// to the state, so a saved plan holds only if the preview and the up both ask, or neither does.
package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/sdk"
)

// UnknownID is how an unknown string travels. As the ID of a read, it makes the engine
// register the read without asking the provider. Outside a preview it corrupts the state.
const UnknownID = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"

// Engine is one run's connection to the engine. It is safe for concurrent use, and it
// connects when it is first asked something.
type Engine struct {
	ctx *pulumi.Context

	client    memo.Value[pulumirpc.ResourceMonitorClient]
	callbacks memo.Value[*callbackServer]
	restorer  memo.Value[*argumentRestorer]

	features          memo.Value[[]pulumirpc.ResourceMonitorFeature]
	canCheckExistence memo.Value[bool]
	builtinProvider   memo.Value[struct{}]
	snapshot          memo.Value[*Snapshot]
	trial             memo.Value[resource.URN]
	records           memo.Map[resource.URN, Record]
	complete          memo.Map[resource.URN, bool]
	saved             memo.Map[resource.URN, bool]
	configs           memo.Map[pulumi.ProviderResource, Config]
}

// New returns the engine behind ctx.
func New(ctx *pulumi.Context) *Engine { return &Engine{ctx: ctx} }

// URN returns the URN that a resource would get. parent is "" for a child of the stack.
func (e *Engine) URN(parent resource.URN, token, name string) resource.URN {
	var parentType tokens.Type
	if parent != "" && parent.QualifiedType() != resource.RootStackType {
		parentType = parent.QualifiedType()
	}
	return resource.NewURN(tokens.QName(e.ctx.Stack()), tokens.PackageName(e.ctx.Project()), parentType, tokens.Type(token), name)
}

// monitor returns the client of the resource monitor. Its connection closes with the run's context.
func (e *Engine) monitor() (pulumirpc.ResourceMonitorClient, error) {
	return e.client.Get(func() (pulumirpc.ResourceMonitorClient, error) {
		address, err := sdk.MonitorAddress(e.ctx)
		if err != nil {
			return nil, err
		}
		conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), rpcutil.GrpcChannelOptions())
		if err != nil {
			return nil, err
		}
		context.AfterFunc(e.ctx.Context(), func() { _ = conn.Close() })
		return pulumirpc.NewResourceMonitorClient(conn), nil
	})
}

// has reports whether the engine lists a feature. An engine too old to have the list has none of those that we ask about.
func (e *Engine) has(feature pulumirpc.ResourceMonitorFeature) (bool, error) {
	features, err := e.features.Get(func() ([]pulumirpc.ResourceMonitorFeature, error) {
		monitor, err := e.monitor()
		if err != nil {
			return nil, err
		}
		info, err := monitor.GetDeploymentInfo(e.ctx.Context(), &emptypb.Empty{})
		if status.Code(err) == codes.Unimplemented {
			return nil, nil
		}
		return info.GetSupportedFeatures(), withoutCode(err)
	})
	return slices.Contains(features, feature), err
}

var errUnreachable = errors.New("cannot reach the engine")

// unreachable returns an errUnreachable if err shows that the engine has stopped or is stopping, and else nil.
func unreachable(err error) error {
	if code := status.Code(err); code == codes.Unavailable || code == codes.Canceled {
		return fmt.Errorf("%w: %w", errUnreachable, withoutCode(err))
	}
	return nil
}

// withoutCode drops gRPC's "rpc error: code = ..." from the text of an error.
func withoutCode(err error) error {
	if s, ok := status.FromError(err); ok && err != nil {
		return errors.New(s.Message())
	}
	return err
}
