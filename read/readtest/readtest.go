// Package readtest scripts what reads find, for unit tests of programs that use package read.
//
// A [World] wraps the test's own mocks. It decides whether a read finds its object, and no
// real time passes while it waits. Kubernetes conditions run on what [Objects] gives, and
// are otherwise only checked for form.
package readtest

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/hold"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/read"
)

// World runs programs against mocks and scripts. Its records are of the latest run.
type World struct {
	mocks pulumi.MockResourceMonitor

	mu      sync.Mutex // owns the maps
	scripts map[string]Script
	unused  map[string]Script
	reads   map[string]*record
	updates map[string][]string
	kept    map[string]any
	stack   stack
}

type record struct {
	tries    int
	deferred bool
	// edges are nil until the read is registered, and fields unless its script gave some.
	edges  []string
	fields map[string]any
}

// record must be called under the lock.
func (w *World) record(name string) *record {
	if w.reads[name] == nil {
		w.reads[name] = &record{}
	}
	return w.reads[name]
}

// New returns a world around mocks. If they are nil, every resource's outputs are its
// inputs, and one that has no name gets its Pulumi name and "-auto".
func New(mocks pulumi.MockResourceMonitor) *World {
	return &World{mocks: mocks, scripts: map[string]Script{}, updates: map[string][]string{}, kept: map[string]any{}}
}

// Script sets what the read with the given name finds. A read with no script finds its object at once.
// A script under the name of a producer gives the states that kube.FailIf and kube.ProducedBy see.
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
// Mocked resources count as existing, and as unchanged unless [World.Update] names them.
func (w *World) Preview(body pulumi.RunFunc, opts ...pulumi.RunOption) error {
	return w.run(body, true, opts)
}

func (w *World) run(body pulumi.RunFunc, preview bool, opts []pulumi.RunOption) error {
	w.mu.Lock()
	w.unused, w.reads = maps.Clone(w.scripts), map[string]*record{}
	var err error
	w.stack, err = w.newStack(preview)
	w.mu.Unlock()
	if err != nil {
		return err
	}
	base := []pulumi.RunOption{
		pulumi.WithMocks("project", "stack", monitor{w}),
		func(info *pulumi.RunInfo) { info.DryRun = preview },
	}
	err = pulumi.RunErr(func(ctx *pulumi.Context) error {
		if preview {
			if err := ctx.RegisterStackTransformation(revealUnknowns); err != nil {
				return err
			}
		}
		return read.Program(body)(hold.WithScript(ctx, monitor{w}))
	}, append(base, opts...)...)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stack.checkUsed(preview)
}

// about returns the record of a read. Any answer for a misspelt name would let a test pass.
func (w *World) about(name string) record {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r := w.reads[name]; r != nil {
		return *r
	}
	if w.scripts[name] == nil {
		panic(fmt.Errorf("readtest: no read is named %s; the latest run had %s", redact.Quote(name), redact.List(slices.Collect(maps.Keys(w.reads)))))
	}
	return record{}
}

// Tries counts how often the named read consulted its script. Like [World.Deferred],
// it fails the test, by a panic, if no read and no script has that name.
func (w *World) Tries(name string) int { return w.about(name).tries }

// Deferred reports whether the named read, which may be a lookup, was deferred.
func (w *World) Deferred(name string) bool { return w.about(name).deferred }

// Edges returns the names of the resources that the named read depends on, sorted.
// It is nil if no such read was registered, and empty if the read has no edges.
func (w *World) Edges(name string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reads[name] == nil {
		return nil
	}
	names := slices.Clone(w.reads[name].edges)
	slices.Sort(names)
	return names
}
