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
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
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
	// ctx ends with the run.
	ctx context.Context
	run sdk.Monitor

	conn      memo.Value[*grpc.ClientConn]
	callbacks memo.Value[*callbackServer]
	restorer  memo.Value[*argumentRestorer]

	features          memo.Value[[]pulumirpc.ResourceMonitorFeature]
	canCheckExistence memo.Value[bool]
	builtinProvider   memo.Value[struct{}]
	snapshot          memo.Value[*Snapshot]
	loadsFirst        atomic.Bool
	trial             memo.Value[resource.URN]
	reword            atomic.Pointer[func(string) string]
	records           memo.Map[resource.URN, Record]
	complete          memo.Map[resource.URN, bool]
	saved             memo.Map[resource.URN, bool]
	configs           memo.Map[ProviderKey, Config]
	// defaults has the reference of each provider that NoteDefault was told of, under its URN and under its package.
	defaults sync.Map
}

// New returns the engine of a run, which lasts until ctx ends.
func New(ctx context.Context, run sdk.Monitor) *Engine { return &Engine{ctx: ctx, run: run} }

// Context ends with the run.
func (e *Engine) Context() context.Context { return e.ctx }

// IsPreview is false in an up.
func (e *Engine) IsPreview() bool { return e.run.Preview }

// IsProgram is false inside a provider.
func (e *Engine) IsProgram() bool { return e.run.IsProgram }

// Address is that of the run's resource monitor.
func (e *Engine) Address() string { return e.run.Address }

// Warn prints a warning.
func (e *Engine) Warn(text string) { e.run.Warn(text) }

// URN returns the URN that a resource would get. parent is "" for a child of the stack.
func (e *Engine) URN(parent resource.URN, token, name string) resource.URN {
	var parentType tokens.Type
	if parent != "" && parent.QualifiedType() != resource.RootStackType {
		parentType = parent.QualifiedType()
	}
	return resource.NewURN(tokens.QName(e.run.Stack), tokens.PackageName(e.run.Project), parentType, tokens.Type(token), name)
}

func (e *Engine) stackURN() resource.URN {
	return e.URN("", string(resource.RootStackType), e.run.Project+"-"+e.run.Stack)
}

// monitor returns the client of the resource monitor.
func (e *Engine) monitor() (pulumirpc.ResourceMonitorClient, error) {
	conn, err := e.connection()
	if err != nil {
		return nil, err
	}
	return pulumirpc.NewResourceMonitorClient(conn), nil
}

// connection returns the one to the resource monitor. It never idles, and closes with the run.
func (e *Engine) connection() (*grpc.ClientConn, error) {
	return e.conn.Get(func() (*grpc.ClientConn, error) {
		if e.run.Err != nil {
			return nil, e.run.Err
		}
		conn, err := grpc.NewClient(e.run.Address, grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithPerRPCCredentials(runToken(os.Getenv(runTokenVariable))), grpc.WithIdleTimeout(0), rpcutil.GrpcChannelOptions())
		if err != nil {
			return nil, err
		}
		context.AfterFunc(e.ctx, func() { _ = conn.Close() })
		return conn, nil
	})
}

// AwaitEnd blocks until the engine has closed its resource monitor, or that cannot be reached.
func (e *Engine) AwaitEnd() {
	conn, err := e.connection()
	if err != nil {
		return
	}
	conn.Connect()
	state := conn.GetState()
	for (state == connectivity.Idle || state == connectivity.Connecting) && conn.WaitForStateChange(e.ctx, state) {
		state = conn.GetState()
	}
	if state == connectivity.Ready {
		conn.WaitForStateChange(e.ctx, state)
	}
}

// runTokenVariable has the token that an engine may demand of every request. The SDK sends it from version 3.283 on.
const runTokenVariable = "PULUMI_RPC_TOKEN" //nolint:gosec // It is the name of a variable.

// runToken sends itself as a bearer token, unless it is "".
type runToken string

func (t runToken) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if t == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + string(t)}, nil
}

// RequireTransportSecurity is false, because the engine listens on loopback with no TLS.
func (runToken) RequireTransportSecurity() bool { return false }

// has reports whether the engine lists a feature. An engine too old to have the list has none of those that we ask about.
func (e *Engine) has(feature pulumirpc.ResourceMonitorFeature) (bool, error) {
	features, err := e.features.Get(func() ([]pulumirpc.ResourceMonitorFeature, error) {
		monitor, err := e.monitor()
		if err != nil {
			return nil, err
		}
		info, err := monitor.GetDeploymentInfo(e.ctx, &emptypb.Empty{})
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
