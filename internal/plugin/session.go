package plugin

import (
	"context"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/run"
)

// session is what the plugin keeps of one preview or up, beside what package run does.
type session struct {
	// ctx ends with the run, or on Ctrl-C.
	ctx context.Context
	end context.CancelFunc
	run *run.Run
	// self is the reference of the plugin's own provider.
	self string

	// results has the result of each of our components so far, by its URN. A Get has none, because its URN is its read's.
	results sync.Map
	// members has those of each group that a read follows, and proofs says whether they are sure to be all.
	members memo.Map[resource.URN, []resource.URN]
	proofs  memo.Map[resource.URN, proof]
	// hidden says whether the ancestors of a read's parent may have a provider that the engine does not pass on.
	hidden memo.Map[ancestry, bool]
	// inherited has the providers that each component passes on, if it is the parent of a read.
	inherited memo.Map[resource.URN, *structpb.Struct]
	// storedDefaults has, by package, the default provider that the last up used.
	storedDefaults memo.Map[string, resource.URN]
}

// sessions has one for each resource monitor. The zero value is ready.
type sessions struct {
	mu        sync.Mutex // owns byMonitor
	byMonitor map[string]*session
}

// sessionOf returns the session that a request belongs to.
func (s *Server) sessionOf(request *pulumirpc.ConstructRequest) (*session, error) {
	all := &s.sessions
	all.mu.Lock()
	defer all.mu.Unlock()
	if found, ok := all.byMonitor[request.GetMonitorEndpoint()]; ok {
		return found, nil
	}

	// A run is found by a context of the SDK, and only a Construct call makes one that prints through our connection.
	made := &session{self: s.reference}
	made.ctx, made.end = context.WithCancel(context.Background())
	err := withContext(made.ctx, runOf(request), s.engine, func(ctx *pulumi.Context, _ *pulumi.ResourceOptions) error {
		made.run = run.Of(ctx)
		made.run.Engine.RewordRefusal(s.language.reword)
		if s.language == yaml {
			made.run.Ledger.NoteComponentsPassAsCustom()
		}
		return made.run.Engine.EnsureBuiltinProvider()
	})
	if err != nil {
		made.end()
		return nil, err
	}
	context.AfterFunc(made.run.Engine.Context(), made.end)
	if all.byMonitor == nil {
		all.byMonitor = map[string]*session{}
	}
	all.byMonitor[request.GetMonitorEndpoint()] = made
	return made, nil
}

func (all *sessions) endAll() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.byMonitor {
		s.end()
	}
}

// runOf returns the part of a request that describes its run.
func runOf(r *pulumirpc.ConstructRequest) *pulumirpc.ConstructRequest {
	return &pulumirpc.ConstructRequest{
		Organization: r.GetOrganization(), Project: r.GetProject(), Stack: r.GetStack(), Config: r.GetConfig(), ConfigSecretKeys: r.GetConfigSecretKeys(),
		DryRun: r.GetDryRun(), Parallel: r.GetParallel(), MonitorEndpoint: r.GetMonitorEndpoint(),
	}
}

// withContext calls body with a context of the SDK and the request's options, and then waits for all that body has started.
//
// It drops the SDK's response, in which an output that is partly unknown would be wholly so.
func withContext(base context.Context, request *pulumirpc.ConstructRequest, engine *grpc.ClientConn,
	body func(*pulumi.Context, *pulumi.ResourceOptions) error,
) (failure error) {
	_, err := provider.Construct(base, request, engine,
		func(ctx *pulumi.Context, _, _ string, _ provider.ConstructInputs, given pulumi.ResourceOption) (*provider.ConstructResult, error) {
			var options *pulumi.ResourceOptions
			options, failure = pulumi.NewResourceOptions(given)
			if failure == nil {
				failure = body(ctx, options)
			}
			return &provider.ConstructResult{URN: pulumi.URN(""), State: pulumi.Map{}}, failure
		})
	// The SDK's error has only the text of ours.
	if failure != nil {
		return failure
	}
	return err
}
