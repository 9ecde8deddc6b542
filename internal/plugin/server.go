// Package plugin is the front end for the languages other than Go. It serves the Pulumi package "readafter", whose components are the reads.
//
// It decides nothing about a read. It turns a component's inputs into a call of package read or read/kube, and the result into outputs:
//
//	Server.Construct   server.go      takes the engine's request, and words any error for the user's language
//	component.check    inputs.go      refuses inputs that do not fit the table in components.go, which also gives the schema
//	call.prepare       call.go        finds the parent, the provider and the upstreams, all of which arrive as URNs
//	call.get           reads.go       makes the read, and waits for it; each other component has such a method
//	object.outputs     outputs.go     gives each output its own flags
package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/readafter/readafter/internal/hold"
	"github.com/readafter/readafter/internal/redact"
)

// Server is the plugin's resource provider. It is safe for concurrent use.
type Server struct {
	pulumirpc.UnimplementedResourceProviderServer
	version string
	// engine takes the lines that the reads print.
	engine   *grpc.ClientConn
	language language
	// reference is what the engine knows this provider by. Configure sets it, before any other call.
	reference string
	sessions  sessions
}

// NewServer returns the provider of an engine. The project in the current folder says how messages spell the names of inputs.
func NewServer(engineAddress, version string) (_ *Server, err error) {
	s := &Server{version: version, language: languageOfProject(".")}
	s.engine, err = grpc.NewClient(engineAddress, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithIdleTimeout(0), grpc.WithUnaryInterceptor(s.rewordLines), rpcutil.GrpcChannelOptions())
	return s, err
}

// rewordLines sees every request to the engine, and rewords those that print a line.
func (s *Server) rewordLines(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn,
	send grpc.UnaryInvoker, opts ...grpc.CallOption,
) error {
	if line, ok := request.(*pulumirpc.LogRequest); ok {
		line.Message = s.language.reword(line.GetMessage())
	}
	return send(ctx, method, request, reply, conn, opts...)
}

// AwaitEngineExit blocks until the engine has gone, or cannot be reached. An engine that is killed cannot end its plugins.
func (s *Server) AwaitEngineExit(ctx context.Context) {
	for s.engine.Connect(); ; s.engine.Connect() {
		state := s.engine.GetState()
		if state == connectivity.TransientFailure || state == connectivity.Shutdown || !s.engine.WaitForStateChange(ctx, state) {
			return
		}
	}
}

// Close ends every wait, and the connection to the engine.
func (s *Server) Close() error {
	s.sessions.endAll()
	return s.engine.Close()
}

// GetPluginInfo gives the version.
func (s *Server) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: s.version}, nil
}

// GetSchema gives what SDKs are generated from.
func (s *Server) GetSchema(context.Context, *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	text, err := Schema(s.version)
	return &pulumirpc.GetSchemaResponse{Schema: string(text)}, err
}

// Configure has no settings to take. It does not accept output values, so an input has only its flags, and its dependencies come apart.
func (s *Server) Configure(_ context.Context, request *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	s.reference = request.GetUrn() + "::" + request.GetId()
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true, AcceptResources: true, SupportsPreview: true}, nil
}

// Cancel ends every wait. The engine calls it on Ctrl-C.
func (s *Server) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	s.sessions.endAll()
	return &emptypb.Empty{}, nil
}

// Construct makes one read, and blocks until that is made, deferred or left out.
func (s *Server) Construct(_ context.Context, request *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	if request.GetType() == echoType {
		return echoProviders(request), nil
	}
	c, err := newCall(request)
	if err != nil {
		return nil, errors.New(s.language.reword(err.Error()))
	}
	c.session, err = s.sessionOf(request)
	if err != nil {
		return nil, err
	}
	response, err := c.construct(s.engine)
	if err == nil {
		return response, nil
	}
	// The engine prints the error of each call that ends before it has stopped the run, which it does at the first. So the
	// calls that only another read's failure has ended wait for that, and the failure is printed once.
	if errors.Is(err, hold.ErrFailedElsewhere) {
		<-c.session.ctx.Done()
	}
	return nil, errors.New(s.language.reword(err.Error()))
}

// componentOf returns the component that has a type token.
func componentOf(token string) (component, error) {
	var names []string
	for _, c := range components() {
		if c.token() == token {
			return c, nil
		}
		names = append(names, c.name)
	}
	return component{}, fmt.Errorf("the plugin has no component %s; it has %s\n  correct the type, or generate the SDK again from this plugin",
		redact.Quote(token), strings.Join(names, ", "))
}
