package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/readafter/readafter/internal/sdk"
)

// Registration is a resource as the engine got it, from the program or from a component's provider.
type Registration struct {
	URN, Parent resource.URN
	Custom      bool
	DependsOn   []resource.URN
	// Unknown is true of a component that has an unknown input, and so may not have declared all that it will.
	Unknown bool
}

// Listener is told of a run's resources, each before whoever declared it gets a reply.
type Listener interface {
	Registered(Registration)
	// Creating is also for a replacement.
	Creating(resource.URN)
	Updating(resource.URN)
}

// WatchRegistrations tells l of all that is registered from now on. It is for previews: an up would store the hooks' names.
//
// It adds two hooks to each custom resource, from a transform that the engine runs. The SDK's own transforms
// would drop options, such as DeletedWith, and its server never stops. So this one speaks the protocol.
func (e *Engine) WatchRegistrations(l Listener) error {
	address, err := sdk.MonitorAddress(e.ctx)
	if err != nil {
		return err
	}
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()

	token := "readafter-" + rand.Text()
	callbackServer := &callbackServer{engine: e, listener: l, transform: token, create: token + "-create", update: token + "-update"}
	stop := make(chan bool)
	served, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Cancel: stop, Init: func(s *grpc.Server) error {
		pulumirpc.RegisterCallbacksServer(s, callbackServer)
		return nil
	}})
	if err != nil {
		return err
	}
	ctx := e.ctx.Context()
	context.AfterFunc(ctx, func() {
		close(stop)
		<-served.Done
	})
	callback := func(token string) *pulumirpc.Callback {
		return &pulumirpc.Callback{Target: fmt.Sprintf("127.0.0.1:%d", served.Port), Token: token, AcceptsByteString: true}
	}
	monitor := pulumirpc.NewResourceMonitorClient(conn)
	for _, hook := range []string{callbackServer.create, callbackServer.update} {
		_, err := monitor.RegisterResourceHook(ctx, &pulumirpc.RegisterResourceHookRequest{Name: hook, Callback: callback(hook), OnDryRun: true})
		if status.Code(err) == codes.Unimplemented {
			return errors.New("this Pulumi CLI has no resource hooks: upgrade it")
		}
		if err != nil {
			return plain(err)
		}
	}
	_, err = monitor.RegisterStackTransform(ctx, callback(callbackServer.transform))
	return plain(err)
}

// callbackServer serves the engine's calls. A hook's name is its token.
type callbackServer struct {
	pulumirpc.UnimplementedCallbacksServer
	engine                    *Engine
	listener                  Listener
	transform, create, update string
}

func (e *callbackServer) Invoke(_ context.Context, call *pulumirpc.CallbackInvokeRequest) (*pulumirpc.CallbackInvokeResponse, error) {
	var (
		reply []byte
		err   error
	)
	switch call.GetToken() {
	case e.transform:
		reply, err = e.addHooks(call.GetRequest())
	case e.create:
		err = tell(e.listener.Creating, call.GetRequest())
	case e.update:
		err = tell(e.listener.Updating, call.GetRequest())
	default:
		err = status.Error(codes.NotFound, "no such callback")
	}
	return &pulumirpc.CallbackInvokeResponse{Response: reply}, err
}

func tell(listen func(resource.URN), request []byte) error {
	var hook pulumirpc.ResourceHookRequest
	err := proto.Unmarshal(request, &hook)
	if err == nil {
		listen(resource.URN(hook.GetUrn()))
	}
	return err
}

// addHooks answers with no properties, which leaves them as they are, and with the very options that it was sent.
func (e *callbackServer) addHooks(request []byte) ([]byte, error) {
	var got pulumirpc.TransformRequest
	if err := proto.Unmarshal(request, &got); err != nil {
		return nil, err
	}
	opts, parent := got.GetOptions(), resource.URN(got.GetParent())
	r := Registration{
		URN: e.engine.URN(parent, got.GetType(), got.GetName()), Parent: parent, Custom: got.GetCustom(),
		Unknown: !got.GetCustom() && hasUnknown(got.GetProperties()),
	}
	for _, urn := range opts.GetDependsOn() {
		r.DependsOn = append(r.DependsOn, resource.URN(urn))
	}
	if e.listener.Registered(r); !r.Custom || opts == nil {
		return nil, nil
	}
	if opts.Hooks == nil {
		opts.Hooks = &pulumirpc.RegisterResourceRequest_ResourceHooksBinding{}
	}
	opts.Hooks.BeforeCreate = append(opts.Hooks.BeforeCreate, e.create)
	opts.Hooks.BeforeUpdate = append(opts.Hooks.BeforeUpdate, e.update)
	return proto.Marshal(&pulumirpc.TransformResponse{Options: opts})
}

func hasUnknown(properties *structpb.Struct) bool {
	all, err := plugin.UnmarshalProperties(properties, plugin.MarshalOptions{KeepUnknowns: true})
	return err != nil || all.ContainsUnknowns()
}
