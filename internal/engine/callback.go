package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// callbackServer answers when the engine calls one of our hooks or transforms. The SDK has such
// a server too, but in some versions it never stops, and its transforms drop resource options.
type callbackServer struct {
	pulumirpc.UnimplementedCallbacksServer
	address string
	// handlers has a handler for each token.
	handlers sync.Map
}

// handler takes the engine's encoded request. A nil reply leaves everything as it is.
type handler func(request []byte) (reply proto.Message, err error)

// Invoke is called by the engine.
func (s *callbackServer) Invoke(_ context.Context, call *pulumirpc.CallbackInvokeRequest) (*pulumirpc.CallbackInvokeResponse, error) {
	handle, ok := s.handlers.Load(call.GetToken())
	if !ok {
		return nil, status.Error(codes.NotFound, "no such callback")
	}
	reply, err := handle.(handler)(call.GetRequest())
	if err != nil {
		return nil, err
	}
	encoded, err := proto.Marshal(reply)
	return &pulumirpc.CallbackInvokeResponse{Response: encoded}, err
}

// serve returns the callback by which the engine can call handle. The server starts
// with the first callback, and stops with the run's context.
func (e *Engine) serve(handle handler) (*pulumirpc.Callback, error) {
	server, err := e.callbacks.Get(func() (*callbackServer, error) {
		server, stop := &callbackServer{}, make(chan bool)
		served, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Cancel: stop, Init: func(s *grpc.Server) error {
			pulumirpc.RegisterCallbacksServer(s, server)
			return nil
		}})
		if err != nil {
			return nil, err
		}
		context.AfterFunc(e.ctx, func() {
			close(stop)
			<-served.Done
		})
		server.address = fmt.Sprintf("127.0.0.1:%d", served.Port)
		return server, nil
	})
	if err != nil {
		return nil, err
	}
	token := "readafter-" + rand.Text()
	server.handlers.Store(token, handle)
	return &pulumirpc.Callback{Target: server.address, Token: token, AcceptsByteString: true}, nil
}

// registerHook returns the name of a new resource hook, which runs in previews too.
// If hook returns an error, the engine fails the step with it.
func (e *Engine) registerHook(hook func(*pulumirpc.ResourceHookRequest) error) (name string, err error) {
	monitor, err := e.monitor()
	if err != nil {
		return "", err
	}
	callback, err := e.serve(func(request []byte) (proto.Message, error) {
		var call pulumirpc.ResourceHookRequest
		if err := proto.Unmarshal(request, &call); err != nil {
			return nil, err
		}
		reply := &pulumirpc.ResourceHookResponse{}
		if refusal := hook(&call); refusal != nil {
			reply.Error = refusal.Error()
		}
		return reply, nil
	})
	if err != nil {
		return "", err
	}
	name = callback.GetToken()
	_, err = monitor.RegisterResourceHook(e.ctx, &pulumirpc.RegisterResourceHookRequest{Name: name, Callback: callback, OnDryRun: true})
	if status.Code(err) == codes.Unimplemented {
		return "", errors.New("this Pulumi CLI has no resource hooks: upgrade it")
	}
	return name, withoutCode(err)
}
