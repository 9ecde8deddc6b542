package inproc

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy/deploytest"
	engineplugin "github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/readafter/readafter/internal/plugin"
)

// Plugin is the provider of the package "readafter", served over gRPC as its command serves it.
func Plugin() *deploytest.ProviderLoader {
	return deploytest.NewProviderLoaderWithHost("readafter", semver.Version{Major: 1}, func(h engineplugin.Host) (engineplugin.Provider, error) {
		provider, err := plugin.NewServer(h.ServerAddr(), "1.0.0")
		if err != nil {
			return nil, err
		}
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		server := grpc.NewServer()
		pulumirpc.RegisterResourceProviderServer(server, provider)
		go func() { _ = server.Serve(listener) }()
		conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
		if err != nil {
			return nil, err
		}
		return &served{engineplugin.NewProviderWithClient(nil, pulumirpc.NewResourceProviderClient(conn), false), sync.OnceValue(func() error {
			server.Stop()
			return errors.Join(provider.Close(), conn.Close())
		})}, nil
	})
}
