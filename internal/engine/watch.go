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

// WatchRegistrations tells l of everything that is registered from now on. Use it only in
// a preview: it adds two hooks to each custom resource, and an up would store their names.
func (e *Engine) WatchRegistrations(l Listener) error {
	var hooks hookNames
	var err error
	if hooks.beforeCreate, err = e.registerListeningHook(l.Creating); err != nil {
		return err
	}
	if hooks.beforeUpdate, err = e.registerListeningHook(l.Updating); err != nil {
		return err
	}
	return e.addHooks(hooks, func(r Registration) bool {
		l.Registered(r)
		return true
	})
}

// WatchCreations calls creating for each of the wanted resources that is created or replaced
// from now on, before whoever declared it gets a reply. An up stores the name of a hook with each.
func (e *Engine) WatchCreations(wanted func(resource.URN) bool, creating func(resource.URN)) error {
	name, err := e.registerListeningHook(creating)
	if err != nil {
		return err
	}
	return e.addHooks(hookNames{beforeCreate: name}, func(r Registration) bool { return wanted(r.URN) })
}

// hookNames are lists of at most one, so that they can be appended whether they are set or not.
type hookNames struct{ beforeCreate, beforeUpdate []string }

func (e *Engine) registerListeningHook(tell func(resource.URN)) ([]string, error) {
	name, err := e.registerHook(func(urn resource.URN) error {
		tell(urn)
		return nil
	})
	return []string{name}, err
}

// addHooks registers a transform that shows each registration to wants, and adds the hooks to the custom resources that it
// picks. The transform answers with the options that it was sent. It sends no properties, which leaves them as they are.
func (e *Engine) addHooks(hooks hookNames, wants func(Registration) bool) error {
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
		opts := got.GetOptions()
		if err != nil || !wants(r) || !r.Custom || opts == nil {
			return nil, err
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
