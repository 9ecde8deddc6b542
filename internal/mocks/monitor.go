package mocks

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/emptypb"
)

// Monitor stands in for the engine's resource monitor, for quick tests of the code that speaks to it.
// What the real engine answers is tested in internal/e2e. Set the fields before Context is called.
type Monitor struct {
	pulumirpc.UnimplementedResourceMonitorServer
	// Stored has the outputs of the stack's resources, and Records the replies to getResource, without their URNs.
	Stored, Records map[resource.URN]resource.PropertyMap
	// FailedLoads is how many loads of the stack fail before one succeeds.
	FailedLoads int
	// Stopping makes it answer each invoke as an engine does that is ending the run.
	Stopping bool

	mu             sync.Mutex // owns the rest
	requests       map[string]int
	authorizations []string
}

// Context returns that of a run whose monitor is m. Both end with the test.
func (m *Monitor) Context(t *testing.T, preview bool) *pulumi.Context {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer(grpc.UnaryInterceptor(m.noteAuthorization))
	pulumirpc.RegisterResourceMonitorServer(server, m)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	m.requests = map[string]int{}
	ctx, err := pulumi.NewContext(t.Context(), pulumi.RunInfo{Project: "app", Stack: "dev", DryRun: preview, MonitorAddr: listener.Addr().String()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = ctx.Close() })
	return ctx
}

// Requests counts the invokes of a function of the built-in provider, such as getResource.
func (m *Monitor) Requests(function string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests[function]
}

func (m *Monitor) noteAuthorization(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	m.mu.Lock()
	m.authorizations = append(m.authorizations, strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ","))
	m.mu.Unlock()
	return handle(ctx, request)
}

// Authorizations returns that header of each request so far, or "" for one that had none.
func (m *Monitor) Authorizations() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.authorizations)
}

// GetDeploymentInfo lists the one feature that the library asks about.
func (*Monitor) GetDeploymentInfo(context.Context, *emptypb.Empty) (*pulumirpc.DeploymentInfo, error) {
	return &pulumirpc.DeploymentInfo{
		SupportedFeatures: []pulumirpc.ResourceMonitorFeature{pulumirpc.ResourceMonitorFeature_RESOURCE_MONITOR_FEATURE_INVOKE_DEPENDS_ON},
	}, nil
}

// RegisterStackInvokeTransform accepts a transform, and never calls it.
func (*Monitor) RegisterStackInvokeTransform(context.Context, *pulumirpc.Callback) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

// Invoke plays the built-in provider.
func (m *Monitor) Invoke(_ context.Context, req *pulumirpc.ResourceInvokeRequest) (*pulumirpc.ResourceInvokeResponse, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	function, args := strings.TrimPrefix(req.GetTok(), "pulumi:pulumi:"), req.GetArgs().GetFields()
	m.requests[function]++
	var reply resource.PropertyMap
	switch {
	case m.Stopping:
		return nil, context.Canceled
	case function == "getResource":
		urn := args["urn"].GetStringValue()
		if m.Records[resource.URN(urn)] == nil {
			return nil, errors.New("unknown resource " + urn)
		}
		reply = m.Records[resource.URN(urn)].Copy()
		reply["urn"] = resource.NewProperty(urn)
	case function == "readStackResourceOutputs":
		if m.requests[function] <= m.FailedLoads {
			return nil, errors.New("the backend is down")
		}
		all := resource.PropertyMap{}
		for urn, outputs := range m.Stored {
			all[resource.PropertyKey(urn)] = resource.NewProperty(resource.PropertyMap{"outputs": resource.NewProperty(outputs)})
		}
		reply = resource.PropertyMap{"name": resource.NewProperty(args["stackName"].GetStringValue()), "outputs": resource.NewProperty(all)}
	default:
		return nil, errors.New("unrecognized function name")
	}
	encoded, err := plugin.MarshalProperties(reply, plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, KeepResources: true})
	return &pulumirpc.ResourceInvokeResponse{Return: encoded}, err
}

// URN returns that of a resource in the run of a Monitor.
func URN(qualifiedType, name string) resource.URN {
	return resource.URN("urn:pulumi:dev::app::" + qualifiedType + "::" + name)
}

// Record returns an entry for Monitor.Records, of a custom resource.
func Record(id string, outputs map[string]any) resource.PropertyMap {
	return resource.NewPropertyMapFromMap(map[string]any{"id": id, "provider": string(URN("pulumi:providers:test", "default")) + "::1", "state": outputs})
}
