package engine

import (
	"crypto/rand"
	"errors"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// StashType is the built-in resource that holds a value in the state.
const StashType = "pulumi:index:Stash"

// Stash is a request to register one.
type Stash struct {
	Name string
	// Parent is "" for a child of the stack.
	Parent        resource.URN
	Input         resource.PropertyValue
	DeletedWith   resource.URN
	IgnoreChanges []string
	Aliases       []*pulumirpc.Alias
	// Protect is nil to have what the parent has.
	Protect *bool

	hooks *pulumirpc.RegisterResourceRequest_ResourceHooksBinding
}

// RegisterStash registers s, and waits for the engine to finish with it. The record has no ID if the
// Stash was not created, as in a preview or under --target. The program's transformations do not run on it.
func (e *Engine) RegisterStash(s Stash) (Record, error) {
	monitor, err := e.monitor()
	if err != nil {
		return Record{}, err
	}
	parent, err := e.orStack(s.Parent)
	if err != nil {
		return Record{}, err
	}
	inputs, err := plugin.MarshalProperties(resource.PropertyMap{"input": s.Input}, keepAll)
	if err != nil {
		return Record{}, err
	}
	reply, err := monitor.RegisterResource(e.ctx, &pulumirpc.RegisterResourceRequest{
		Type: StashType, Name: s.Name, Parent: string(parent), Custom: true, Object: inputs,
		DeletedWith: string(s.DeletedWith), Protect: s.Protect, IgnoreChanges: s.IgnoreChanges, Aliases: s.Aliases, Hooks: s.hooks,
		AcceptSecrets: true, AcceptResources: true, AliasSpecs: true, SupportsPartialValues: true, SupportsResultReporting: true,
	})
	if err != nil || reply.GetResult() != pulumirpc.Result_SUCCESS {
		return Record{}, withoutCode(err)
	}
	outputs, err := properties(reply.GetObject())
	return Record{Found: true, ID: reply.GetId(), Outputs: outputs}, err
}

// Component is a request to register a local component that has no inputs.
type Component struct {
	Type, Name string
	// Parent is "" for a child of the stack.
	Parent  resource.URN
	Aliases []*pulumirpc.Alias
	// Protect is nil to have what the parent has.
	Protect *bool
}

// RegisterComponent registers c, which keeps the outputs that it has until [Engine.SetOutputs] is called. It returns the URN that c
// has in this run. That is its old one if --target keeps an alias from moving it. The program's transformations do not run on it.
func (e *Engine) RegisterComponent(c Component) (resource.URN, error) {
	monitor, err := e.monitor()
	if err != nil {
		return "", err
	}
	parent, err := e.orStack(c.Parent)
	if err != nil {
		return "", err
	}
	reply, err := monitor.RegisterResource(e.ctx, &pulumirpc.RegisterResourceRequest{
		Type: c.Type, Name: c.Name, Parent: string(parent), Protect: c.Protect, Aliases: c.Aliases,
		AcceptSecrets: true, AcceptResources: true, AliasSpecs: true, SupportsResultReporting: true,
	})
	return resource.URN(reply.GetUrn()), withoutCode(err)
}

// SetOutputs replaces those of a component, and waits until the stack has them. Call it once a run for each.
// The engine takes them whatever the targets, unless it has left the component uncreated. Then it does not say so.
func (e *Engine) SetOutputs(component resource.URN, outputs resource.PropertyMap) error {
	monitor, err := e.monitor()
	if err != nil {
		return err
	}
	encoded, err := plugin.MarshalProperties(outputs, keepAll)
	if err != nil {
		return err
	}
	_, err = monitor.RegisterResourceOutputs(e.ctx, &pulumirpc.RegisterResourceOutputsRequest{Urn: string(component), Outputs: encoded})
	return withoutCode(err)
}

// orStack returns parent. In place of "" it waits for the parent that the SDK would choose.
func (e *Engine) orStack(parent resource.URN) (resource.URN, error) {
	if parent != "" || !e.run.IsProgram {
		return parent, nil
	}
	return e.stackURN(), e.run.AwaitStack()
}

// RewordRefusal is for a front end that rewords its errors. The refusal of IsTargetedRun reaches the user without passing through it.
func (e *Engine) RewordRefusal(reword func(string) string) { e.reword.Store(&reword) }

// IsTargetedRun reports whether this up leaves alone what it was not told to touch, as it does with --target,
// and as refresh and destroy do with --run-program. If so, it also returns a resource that the run has left uncreated.
//
// A program is not told its flags, so this registers a trial resource. A targeted run skips it. Any other run
// reaches a hook that refuses to create it, and fails with refusal. So call this only where "no" must fail the run.
func (e *Engine) IsTargetedRun(refusal error) (targeted bool, uncreated resource.URN, err error) {
	uncreated, err = e.trial.Get(func() (resource.URN, error) {
		var refused atomic.Bool
		hook, err := e.registerHook(func(*pulumirpc.ResourceHookRequest) error {
			refused.Store(true)
			if reword := e.reword.Load(); reword != nil {
				return errors.New((*reword)(refusal.Error()))
			}
			return refusal
		})
		if err != nil {
			return "", err
		}
		name := "readafter-left-out-" + rand.Text()[:8]
		trial, err := e.RegisterStash(Stash{
			Name: name, Input: resource.NewProperty(""),
			hooks: &pulumirpc.RegisterResourceRequest_ResourceHooksBinding{BeforeCreate: []string{hook}},
		})
		switch {
		case refused.Load():
			return "", nil
		case err != nil || trial.ID != "":
			return "", err
		}
		return e.URN("", StashType, name), nil
	})
	return uncreated != "", uncreated, err
}
