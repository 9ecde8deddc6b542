package cluster

import (
	"context"
	"fmt"
	"net"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
)

// componentProvider is one that runs in the test's process, and to which each command of the CLI attaches.
type componentProvider struct {
	pulumirpc.UnimplementedResourceProviderServer
	body   func(ctx *pulumi.Context, name string, opts pulumi.ResourceOption)
	engine *grpc.ClientConn
}

// withComponents serves a package whose components have no inputs, and run body.
func (w *world) withComponents(pkg string, body func(ctx *pulumi.Context, name string, opts pulumi.ResourceOption)) {
	listener := must(new(net.ListenConfig).Listen(w.t.Context(), "tcp", "127.0.0.1:0"))
	served := grpc.NewServer()
	p := &componentProvider{body: body}
	pulumirpc.RegisterResourceProviderServer(served, p)
	go func() { _ = served.Serve(listener) }()
	w.t.Cleanup(func() {
		served.Stop()
		p.detach()
	})
	w.Env = append(w.Env, fmt.Sprintf("PULUMI_DEBUG_PROVIDERS=%s:%d", pkg, listener.Addr().(*net.TCPAddr).Port))
}

func (p *componentProvider) Attach(_ context.Context, request *pulumirpc.PluginAttach) (_ *emptypb.Empty, err error) {
	p.detach()
	p.engine, err = grpc.NewClient(request.GetAddress(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	return &emptypb.Empty{}, err
}

func (p *componentProvider) detach() {
	if p.engine != nil {
		_ = p.engine.Close()
	}
}

func (*componentProvider) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "1.0.0"}, nil
}

func (*componentProvider) Configure(context.Context, *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true, AcceptResources: true, SupportsPreview: true}, nil
}

func (p *componentProvider) Construct(ctx context.Context, request *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	return provider.Construct(ctx, request, p.engine,
		func(ctx *pulumi.Context, token, name string, _ provider.ConstructInputs, opts pulumi.ResourceOption) (*provider.ConstructResult, error) {
			made := &group{}
			if err := ctx.RegisterComponentResource(token, name, made, opts); err != nil {
				return nil, err
			}
			p.body(ctx, name, opts)
			return provider.NewConstructResult(made)
		})
}
