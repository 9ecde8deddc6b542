package engine

import (
	"errors"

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
	Updating(urn resource.URN, oldInputs, newInputs resource.PropertyMap)
}

// WatchRegistrations tells l of everything that is registered from now on. Use it only in
// a preview: it adds two hooks to each custom resource, and an up would store their names.
func (e *Engine) WatchRegistrations(l Listener) error {
	var hooks hookNames
	var err error
	if hooks.beforeCreate, err = e.registerListeningHook(l.Creating); err != nil {
		return err
	}
	if hooks.beforeUpdate, err = e.registerUpdateHook(l); err != nil {
		return err
	}
	return e.addHooks(hooks, l.Registered)
}

// hookNames are lists of one, so that they can be appended.
type hookNames struct{ beforeCreate, beforeUpdate []string }

func (e *Engine) registerListeningHook(tell func(resource.URN)) ([]string, error) {
	name, err := e.registerHook(func(call *pulumirpc.ResourceHookRequest) error {
		tell(resource.URN(call.GetUrn()))
		return nil
	})
	return []string{name}, err
}

func (e *Engine) registerUpdateHook(l Listener) ([]string, error) {
	name, err := e.registerHook(func(call *pulumirpc.ResourceHookRequest) error {
		oldInputs, badOld := properties(call.GetOldInputs())
		newInputs, badNew := properties(call.GetNewInputs())
		l.Updating(resource.URN(call.GetUrn()), oldInputs, newInputs)
		return errors.Join(badOld, badNew)
	})
	return []string{name}, err
}

// addHooks registers a transform that shows each registration to registered, and adds the hooks to each
// custom resource. The transform answers with the options that it was sent. It sends no properties, which leaves them as they are.
func (e *Engine) addHooks(hooks hookNames, registered func(Registration)) error {
	monitor, err := e.monitor()
	if err != nil {
		return err
	}
	transform, err := e.serve(func(request []byte) (proto.Message, error) {
		var got pulumirpc.TransformRequest
		if err := proto.Unmarshal(request, &got); err != nil {
			return nil, err
		}
		r, err := e.registrationOf(&got)
		if err != nil {
			return nil, err
		}
		registered(r)
		opts := got.GetOptions()
		if !r.Custom || opts == nil {
			return nil, nil
		}
		if opts.Hooks == nil {
			opts.Hooks = &pulumirpc.RegisterResourceRequest_ResourceHooksBinding{}
		}
		opts.Hooks.BeforeCreate = append(opts.Hooks.BeforeCreate, hooks.beforeCreate...)
		opts.Hooks.BeforeUpdate = append(opts.Hooks.BeforeUpdate, hooks.beforeUpdate...)
		return &pulumirpc.TransformResponse{Options: opts}, nil
	})
	if err != nil {
		return err
	}
	_, err = monitor.RegisterStackTransform(e.ctx, transform)
	return withoutCode(err)
}

func (e *Engine) registrationOf(request *pulumirpc.TransformRequest) (Registration, error) {
	parent := resource.URN(request.GetParent())
	r := Registration{URN: e.URN(parent, request.GetType(), request.GetName()), Parent: parent, Custom: request.GetCustom()}
	for _, urn := range request.GetOptions().GetDependsOn() {
		r.DependsOn = append(r.DependsOn, resource.URN(urn))
	}
	if r.Custom {
		return r, nil
	}
	inputs, err := properties(request.GetProperties())
	r.Unknown = inputs.ContainsUnknowns()
	return r, err
}
