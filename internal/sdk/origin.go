package sdk

import (
	"context"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
)

// Origin stands for the work that will settle some of our outputs, such as a read. It says what that work
// waits for, so that one can tell what a pending output derives from without waiting for it.
//
// It rides among an output's dependencies, which ApplyT copies to its result at once. To the SDK it is a
// local component with no children, so it adds no edge. Await leaves it out.
type Origin struct {
	pulumi.ResourceState
	// IsRead is true if the work also waits for its upstreams, and Parent is then that of the read, or nil.
	IsRead bool
	Parent pulumi.Resource

	mu        sync.Mutex // owns the slices
	outputs   []pulumi.Output
	resources []pulumi.Resource
}

// WaitsFor records that the work waits for some outputs and resources.
func (o *Origin) WaitsFor(outputs []pulumi.Output, resources ...pulumi.Resource) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.outputs = append(o.outputs, outputs...)
	o.resources = append(o.resources, resources...)
}

// Dependencies returns the resources and origins that the work is known to wait for. It never blocks.
func (o *Origin) Dependencies() []pulumi.Resource {
	o.mu.Lock()
	outputs, deps := slices.Clone(o.outputs), slices.Clone(o.resources)
	o.mu.Unlock()
	for _, out := range outputs {
		deps = append(deps, dependenciesSoFar(out)...)
	}
	return slices.DeleteFunc(deps, func(r pulumi.Resource) bool { return IsNil(r) })
}

// dependenciesSoFar returns the dependencies of o, which may be pending. The result of pulumi.All, and
// so of pulumi.Sprintf, has none until it settles.
func dependenciesSoFar(o pulumi.Output) []pulumi.Resource {
	if IsZero(o) {
		return nil
	}
	// The context has ended, so the copy fails at once if o is pending. Even then it has the dependencies of o.
	copied := stateOf(o).ApplyTWithContext(endedContext, func(any) Box { return nil })
	settled, _ := internals.UnsafeAwaitOutput(context.Background(), copied)
	return settled.Dependencies
}

// from returns o with origin among its dependencies. o must be one whose own
// dependencies never change, because the SDK reads them without the lock.
func from(origin *Origin, o pulumi.Output) pulumi.Output {
	return pulumi.OutputWithDependencies(context.Background(), o, origin)
}

func withoutOrigins(deps []pulumi.Resource) []pulumi.Resource {
	isOrigin := func(r pulumi.Resource) bool {
		_, ok := r.(*Origin)
		return ok
	}
	if !slices.ContainsFunc(deps, isOrigin) {
		return deps
	}
	return slices.DeleteFunc(slices.Clone(deps), isOrigin)
}
