package inproc

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy/deploytest"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
)

// host is the plugin host of one run. It plays the language plugin.
type host struct {
	program pulumi.RunFunc
	loaders []*deploytest.ProviderLoader

	plugins plugin.Host
	// kill stands for the end of the program's process.
	kill context.CancelFunc
}

func (h *host) start(_ context.Context, sink, status diag.Sink, _ plugin.DebugContext) (plugin.Host, error) {
	process, kill := context.WithCancel(context.Background())
	logs := new(logGate)
	runtime := deploytest.NewLanguageRuntime(func(info plugin.RunInfo, _ *deploytest.ResourceMonitor) error {
		defer logs.close()
		settings := map[string]string{}
		for k, v := range info.Config {
			settings[k.String()] = v
		}
		ctx, err := pulumi.NewContext(process, pulumi.RunInfo{
			Project: info.Project, Stack: info.Stack, Config: settings, Parallel: info.Parallel, DryRun: info.DryRun,
			MonitorAddr: info.MonitorAddress, EngineAddr: h.plugins.ServerAddr(),
		})
		if err != nil {
			return err
		}
		context.AfterFunc(process, func() { _ = ctx.Close() })
		return pulumi.RunWithContext(ctx, h.program)
	})
	h.plugins, h.kill = deploytest.NewPluginHost(gatedSink{sink, logs}, gatedSink{status, logs}, runtime, h.loaders...), kill
	return keepOpen{h.plugins, logs}, nil
}

// logGate closes when the program returns, or the engine releases its plugins. The program's process would
// end then, but here its goroutines run on, and what they log would race with the end of the engine's events.
type logGate struct {
	mu     sync.Mutex // owns closed, and is held while a line passes
	closed bool
}

func (g *logGate) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
}

type gatedSink struct {
	diag.Sink
	gate *logGate
}

func (s gatedSink) Logf(severity diag.Severity, d *diag.Diag, args ...any) {
	s.gate.mu.Lock()
	defer s.gate.mu.Unlock()
	if !s.gate.closed {
		s.Sink.Logf(severity, d, args...)
	}
}

// keepOpen leaves it to stop to close the host, which the engine would do at a time of its own.
type keepOpen struct {
	plugin.Host
	logs *logGate
}

func (keepOpen) Close() error { return nil }

// ReleaseContext is the engine's last call before it closes its events.
func (k keepOpen) ReleaseContext(ctx *plugin.Context) error {
	defer k.logs.close()
	return k.Host.ReleaseContext(ctx)
}

func (h *host) stop() {
	if h.plugins != nil {
		h.kill()
		_ = h.plugins.Close()
	}
}

// Components is a provider of remote components for the package pkg, served over gRPC.
func Components(pkg string, construct provider.ConstructFunc) *deploytest.ProviderLoader {
	return deploytest.NewProviderLoaderWithHost(tokens.Package(pkg), semver.Version{Major: 1},
		func(h plugin.Host) (plugin.Provider, error) {
			plain := grpc.WithTransportCredentials(insecure.NewCredentials())
			engine, err := grpc.NewClient(h.ServerAddr(), plain)
			if err != nil {
				return nil, err
			}
			listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
			if err != nil {
				return nil, err
			}
			server := grpc.NewServer()
			pulumirpc.RegisterResourceProviderServer(server, &components{engine: engine, construct: construct})
			go func() { _ = server.Serve(listener) }()
			conn, err := grpc.NewClient(listener.Addr().String(), plain)
			if err != nil {
				return nil, err
			}
			return &served{plugin.NewProviderWithClient(nil, pulumirpc.NewResourceProviderClient(conn), false),
				sync.OnceValue(func() error {
					server.Stop()
					return errors.Join(conn.Close(), engine.Close())
				})}, nil
		})
}

type served struct {
	plugin.Provider
	close func() error
}

func (s *served) Close() error { return s.close() }

type components struct {
	pulumirpc.UnimplementedResourceProviderServer
	engine    *grpc.ClientConn
	construct provider.ConstructFunc
}

func (*components) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "1.0.0"}, nil
}

func (*components) Configure(context.Context, *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true, SupportsPreview: true, AcceptResources: true, AcceptOutputs: true}, nil
}

func (c *components) Construct(ctx context.Context, req *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	return provider.Construct(ctx, req, c.engine, c.construct)
}
