// Package readtest scripts what reads find, for unit tests of programs that use package read.
//
// A [World] wraps the test's own mocks. They still give every resource its outputs;
// the world decides whether a read finds its object, and no real time passes while
// it waits. Conditions, such as kube.Until, are checked for form and not run.
package readtest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/wait"
	"github.com/readafter/readafter/read"
)

// Script answers a read's tries, counted from 1: nil if the object is ready,
// read.NotYet if it is not, and any other error to fail.
type Script func(try int) error

// ErrDenied is the error of [Denied].
var ErrDenied = errors.New("permission denied")

// AppearsOnTry is an object that is missing until try n.
func AppearsOnTry(n int) Script {
	return func(try int) error {
		if try < n {
			return wait.ErrMissing
		}
		return nil
	}
}

// Never is an object that stays missing.
func Never() Script { return func(int) error { return wait.ErrMissing } }

// NotReady is an object that exists and never becomes ready.
func NotReady(reason string) Script { return func(int) error { return read.NotYet(reason) } }

// Denied is an object that may not be read.
func Denied() Script { return func(int) error { return ErrDenied } }

// World runs programs against mocks and scripts. Its records are of the latest run.
type World struct {
	mocks pulumi.MockResourceMonitor

	mu      sync.Mutex // owns the maps
	scripts map[string]Script
	unused  map[string]Script
	tries   map[string]int
	reads   map[string]record
}

type record struct {
	edges    []resource.URN
	deferred bool
}

// New returns a world around mocks. If they are nil, every resource's outputs are its inputs.
func New(mocks pulumi.MockResourceMonitor) *World {
	return &World{mocks: mocks, scripts: map[string]Script{}}
}

// Script sets what the read with the given name finds. A read with no script finds its object at once.
func (w *World) Script(name string, s Script) *World {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.scripts[name] = s
	return w
}

// Up runs body as an update. A script that no read took up is an error.
// The options are the SDK's, for instance one that sets RunInfo.Config.
func (w *World) Up(body pulumi.RunFunc, opts ...pulumi.RunOption) error {
	if err := w.run(body, false, opts); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.unused) > 0 {
		return fmt.Errorf("readtest: no read is named %s: script a read by the name that the program gives it",
			redact.List(slices.Collect(maps.Keys(w.unused))))
	}
	return nil
}

// Preview runs body as a preview, in which a read that would wait is deferred.
// Mocked resources count as existing.
func (w *World) Preview(body pulumi.RunFunc, opts ...pulumi.RunOption) error {
	return w.run(body, true, opts)
}

func (w *World) run(body pulumi.RunFunc, preview bool, opts []pulumi.RunOption) error {
	w.mu.Lock()
	w.unused, w.tries, w.reads = maps.Clone(w.scripts), map[string]int{}, map[string]record{}
	w.mu.Unlock()
	base := []pulumi.RunOption{
		pulumi.WithMocks("project", "stack", monitor{w}),
		func(info *pulumi.RunInfo) { info.DryRun = preview },
	}
	return pulumi.RunErr(func(ctx *pulumi.Context) error {
		return read.Program(body)(reader.WithScript(ctx, monitor{w}))
	}, append(base, opts...)...)
}

// Tries counts how often the named read consulted its script.
func (w *World) Tries(name string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tries[name]
}

// Edges returns the names of the resources that the named read depends on, sorted.
// It is nil if no such read was registered, and empty if the read has no edges.
func (w *World) Edges(name string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	r, ok := w.reads[name]
	if !ok {
		return nil
	}
	names := []string{}
	for _, urn := range r.edges {
		names = append(names, urn.Name())
	}
	slices.Sort(names)
	return names
}

// Deferred reports whether the named read was deferred.
func (w *World) Deferred(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.reads[name].deferred
}

// monitor is the side of a World that the SDK and package read see.
type monitor struct{ w *World }

func (m monitor) Scripted(name string) bool {
	m.w.mu.Lock()
	defer m.w.mu.Unlock()
	delete(m.w.unused, name)
	return m.w.scripts[name] != nil
}

func (m monitor) Try(name string) error {
	m.w.mu.Lock()
	m.w.tries[name]++
	s, try := m.w.scripts[name], m.w.tries[name]
	m.w.mu.Unlock()
	return s(try)
}

func (m monitor) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	if args.ReadRPC != nil {
		r := record{deferred: args.ID == engine.UnknownID}
		for _, urn := range args.ReadRPC.GetDependencies() {
			r.edges = append(r.edges, resource.URN(urn))
		}
		m.w.mu.Lock()
		m.w.reads[args.Name] = r
		m.w.mu.Unlock()
		if r.deferred {
			return "", resource.PropertyMap{}, nil
		}
	}
	if m.w.mocks == nil {
		return args.Name + "-id", args.Inputs, nil
	}
	return m.w.mocks.NewResource(args)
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
