package engine

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
)

// Registration is a resource as the engine got it, from the program or from a component's provider.
type Registration struct {
	URN, Parent resource.URN
	Custom      bool
	DependsOn   []resource.URN
	// Unknown is true of a component that has an unknown input, and so may not have declared all of its children.
	Unknown bool
}

// Listener is told of a run's resources, each before whoever declared it gets a reply.
type Listener interface {
	Registered(Registration)
	// Creating is called for a replacement too.
	Creating(resource.URN)
	Updating(resource.URN)
}

// WatchRegistrations tells l of everything that is registered from now on. It registers a transform,
// which adds two hooks to each custom resource. Use it only in a preview: an up would store the hooks' names.
func (e *Engine) WatchRegistrations(l Listener) error {
	monitor, err := e.monitor()
	if err != nil {
		return err
	}
	hookFor := func(tell func(resource.URN)) (string, error) {
		return e.registerHook(func(urn resource.URN) error {
			tell(urn)
			return nil
		})
	}
	w := registrationWatcher{engine: e, listener: l}
	if w.createHook, err = hookFor(l.Creating); err != nil {
		return err
	}
	if w.updateHook, err = hookFor(l.Updating); err != nil {
		return err
	}
	transform, err := e.serve(w.addHooks)
	if err != nil {
		return err
	}
	_, err = monitor.RegisterStackTransform(e.ctx.Context(), transform)
	return withoutCode(err)
}

type registrationWatcher struct {
	engine                 *Engine
	listener               Listener
	createHook, updateHook string
}

// addHooks answers with the options that it was sent and our hooks. It sends no properties, which leaves them as they are.
func (w registrationWatcher) addHooks(request []byte) (proto.Message, error) {
	var got pulumirpc.TransformRequest
	if err := proto.Unmarshal(request, &got); err != nil {
		return nil, err
	}
	opts, parent := got.GetOptions(), resource.URN(got.GetParent())
	r := Registration{URN: w.engine.URN(parent, got.GetType(), got.GetName()), Parent: parent, Custom: got.GetCustom()}
	if !r.Custom {
		inputs, err := properties(got.GetProperties())
		if err != nil {
			return nil, err
		}
		r.Unknown = inputs.ContainsUnknowns()
	}
	for _, urn := range opts.GetDependsOn() {
		r.DependsOn = append(r.DependsOn, resource.URN(urn))
	}
	w.listener.Registered(r)
	if !r.Custom || opts == nil {
		return nil, nil
	}
	if opts.Hooks == nil {
		opts.Hooks = &pulumirpc.RegisterResourceRequest_ResourceHooksBinding{}
	}
	opts.Hooks.BeforeCreate = append(opts.Hooks.BeforeCreate, w.createHook)
	opts.Hooks.BeforeUpdate = append(opts.Hooks.BeforeUpdate, w.updateHook)
	return &pulumirpc.TransformResponse{Options: opts}, nil
}
