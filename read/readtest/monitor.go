package readtest

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/source"
)

// monitor is the side of a World that the SDK and package read see.
type monitor struct{ w *World }

func (m monitor) Begin(name string) source.Script {
	m.w.mu.Lock()
	defer m.w.mu.Unlock()
	r, script := m.w.record(name), m.w.scripts[name]
	if delete(m.w.unused, name); script == nil {
		return nil
	}
	return func() (map[string]any, error) {
		m.w.mu.Lock()
		r.tries++
		try := r.tries
		m.w.mu.Unlock()
		err := script(try)
		found, ok := errors.AsType[object](err)
		if !ok {
			return nil, err
		}
		m.w.mu.Lock()
		defer m.w.mu.Unlock()
		r.fields = found.fields
		return found.fields, nil
	}
}

func (m monitor) Defer(name string) {
	m.w.mu.Lock()
	defer m.w.mu.Unlock()
	m.w.record(name).deferred = true
}

func (m monitor) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	id, outputs, err := m.answer(args)
	if args.ReadRPC == nil {
		m.noteIDs(args.Name, id, outputs)
	}
	return id, outputs, err
}

func (m monitor) answer(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	stage := func(id string, fields map[string]any) resource.PropertyMap {
		return resource.NewPropertyMapFromMap(dialect.Of(args.TypeToken).Stage(args.TypeToken, id, fields))
	}
	if args.ReadRPC != nil {
		switch fields := m.note(args); {
		case args.ID == engine.UnknownID:
			return "", resource.PropertyMap{}, nil
		case fields != nil:
			return args.ID, stage(args.ID, fields), nil
		}
	}
	switch {
	case m.w.mocks != nil:
		return m.w.mocks.NewResource(args)
	case !args.Custom && args.ReadRPC == nil:
		if args.RegisterRPC.GetRemote() && sdk.Package(args.TypeToken) == dialect.Kubernetes {
			args.Inputs["resources"] = resource.NewPropertyValue([]any{dialect.AnyChild})
		}
		return args.Name + "-id", args.Inputs, nil
	}
	return args.Name + "-id", withDefaults(args.Inputs, stage(cmp.Or(args.ID, args.Name+"-auto"), nil)), nil
}

// note records a read's edges, and returns the fields that its script gave last.
func (m monitor) note(args pulumi.MockResourceArgs) map[string]any {
	m.w.mu.Lock()
	defer m.w.mu.Unlock()
	r := m.w.record(args.Name)
	r.edges = []string{}
	for _, urn := range args.ReadRPC.GetDependencies() {
		r.edges = append(r.edges, resource.URN(urn).Name())
	}
	return r.fields
}

func withDefaults(given, defaults resource.PropertyMap) resource.PropertyMap {
	for key, v := range given {
		if v.IsObject() && defaults[key].IsObject() {
			v = resource.NewProperty(withDefaults(v.ObjectValue(), defaults[key].ObjectValue()))
		}
		defaults[key] = v
	}
	return defaults
}

func (m monitor) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	if m.w.mocks == nil {
		return args.Args, nil
	}
	return m.w.mocks.Call(args)
}

func (m monitor) MethodCall(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	methods, ok := m.w.mocks.(pulumi.MockResourceMonitorWithMethodCall)
	if !ok {
		return nil, fmt.Errorf("readtest: the program calls the method %s: add MethodCall to the mocks", args.Token)
	}
	return methods.MethodCall(args)
}
