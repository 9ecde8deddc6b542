// Command pulumi-resource-readafter is the Pulumi plugin that gives programs in TypeScript, Python, YAML and C# the reads of this module.
//
// The Pulumi CLI starts it. Run by hand, it takes --version, or --schema to print the package's schema.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"

	"github.com/readafter/readafter/internal/plugin"
)

// release is the version that make dist gives the linker.
var release string

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "pulumi-resource-readafter:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	// The engine's address comes last. Before it the CLI may pass flags for logging, which we ignore: such a log would show secrets.
	last := ""
	if len(args) > 0 {
		last = args[len(args)-1]
	}
	switch {
	case last == "--version":
		_, err := fmt.Println(version())
		return err
	case last == "--schema":
		schema, err := plugin.Schema(version())
		if err == nil {
			_, err = fmt.Println(string(schema))
		}
		return err
	case strings.HasPrefix(last, "-") || !strings.Contains(last, ":"):
		return errors.New("this is a plugin, which the Pulumi CLI starts: add it to a project with pulumi package add, or pass --version or --schema")
	}
	return serve(last)
}

// version returns the release, or else the module's version that go install recorded.
func version() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok && strings.HasPrefix(info.Main.Version, "v") {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	if release == "" {
		return "0.0.0"
	}
	return release
}

// serve answers the engine until that sends a signal, or has gone.
func serve(engineAddress string) error {
	server, err := plugin.NewServer(engineAddress, version())
	if err != nil {
		return err
	}
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(s *grpc.Server) error {
		pulumirpc.RegisterResourceProviderServer(s, server)
		return nil
	}})
	if err != nil {
		return err
	}
	// The engine reads the port from the first line.
	if _, err := fmt.Println(handle.Port); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server.AwaitEngineExit(ctx)
	return server.Close()
}
