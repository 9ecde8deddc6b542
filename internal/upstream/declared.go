package upstream

import (
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Declarations are the resources that a tracked program has declared, with their parents and what each waits for.
// The SDK keeps that to itself. The zero value has none, and is safe for concurrent use.
type Declarations struct {
	mu         sync.RWMutex // owns the rest, and the children in the map
	inOrder    []pulumi.Resource
	byResource map[pulumi.Resource]*declaration
}

type declaration struct {
	parent   pulumi.Resource
	children []pulumi.Resource
	// inputs has what the resource waits for, apart from its parent.
	inputs sdk.Origin
}

// add is called by a transformation, on the goroutine that declares the resource.
func (d *Declarations) add(args *pulumi.ResourceTransformationArgs) error {
	opts, err := pulumi.NewResourceOptions(args.Opts...)
	if err != nil || sdk.IsRehearsalParent(opts.Parent) {
		return err
	}
	declared := &declaration{parent: opts.Parent}
	declared.inputs.WaitsFor(value.OutputsSoFar(args.Props, opts.DependsOnInputs, opts.Import), opts.DependsOn...)
	declared.inputs.WaitsFor(nil, append(opts.ReplaceWith, opts.DeletedWith, opts.Provider)...)
	for _, provider := range opts.Providers {
		declared.inputs.WaitsFor(nil, provider)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byResource == nil {
		d.byResource = map[pulumi.Resource]*declaration{}
	}
	d.byResource[args.Resource] = declared
	d.inOrder = append(d.inOrder, args.Resource)
	if parent := d.byResource[opts.Parent]; parent != nil {
		parent.children = append(parent.children, args.Resource)
	}
	return nil
}

// of returns nil for a resource that was not seen. The children of the result are those of this moment.
func (d *Declarations) of(r pulumi.Resource) (declared *declaration, children []pulumi.Resource) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if declared = d.byResource[r]; declared != nil {
		children = slices.Clip(declared.children)
	}
	return declared, children
}

// All returns the resources that have been declared so far, in that order. The caller must not change the slice.
func (d *Declarations) All() []pulumi.Resource {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return slices.Clip(d.inOrder)
}

// IsBeingDeclared reports whether another goroutine is still inside the constructor of r. A transformation
// sees a resource just before the SDK gives it its outputs, and a dependsOn would not see it until after that.
//
// It is false for one of reads, and does not look at it: its URN may be being replaced, and it tells its followers where it stands.
func IsBeingDeclared(r pulumi.Resource, reads *Reads) bool {
	_, ours := reads.find(r)
	return !ours && sdk.IsZero(r.URN())
}

func (d *Declarations) has(r pulumi.Resource) bool {
	declared, _ := d.of(r)
	return declared != nil
}

// encloses reports whether component is r, or one of its ancestors.
func (d *Declarations) encloses(component, r pulumi.Resource) bool {
	for r != component {
		declared, _ := d.of(r)
		if declared == nil {
			return false
		}
		r = declared.parent
	}
	return true
}

// descendants returns what the SDK looks at for a dependsOn on r: everything under it, but nothing under a custom resource.
func (d *Declarations) descendants(r pulumi.Resource) (all []pulumi.Resource) {
	if _, custom := r.(pulumi.CustomResource); custom {
		return nil
	}
	_, children := d.of(r)
	for _, child := range children {
		all = append(append(all, child), d.descendants(child)...)
	}
	return all
}

// withoutUsers returns those of members that are not known to wait for read, directly or through anything else.
func (d *Declarations) withoutUsers(members []pulumi.Resource, read *sdk.Origin) []pulumi.Resource {
	// First follow what the members wait for, and note each step backwards.
	waitedForBy := map[pulumi.Resource][]pulumi.Resource{}
	visited := map[pulumi.Resource]bool{read: true}
	for next := slices.Clone(members); len(next) > 0; {
		r := next[len(next)-1]
		next = next[:len(next)-1]
		if visited[r] {
			continue
		}
		visited[r] = true
		for _, dep := range d.waitsFor(r) {
			waitedForBy[dep] = append(waitedForBy[dep], r)
			next = append(next, dep)
		}
	}
	// Then whatever those steps reach from the read is one of its users.
	users := map[pulumi.Resource]bool{}
	for next := []pulumi.Resource{read}; len(next) > 0; {
		r := next[len(next)-1]
		next = next[:len(next)-1]
		if !users[r] {
			users[r] = true
			next = append(next, waitedForBy[r]...)
		}
	}
	return slices.DeleteFunc(slices.Clone(members), func(r pulumi.Resource) bool { return users[r] })
}

// waitsFor returns what must end before r can, which is a resource or an origin.
func (d *Declarations) waitsFor(r pulumi.Resource) (deps []pulumi.Resource) {
	if origin, ok := r.(*sdk.Origin); ok {
		deps = origin.Dependencies()
		for _, dep := range deps {
			// Our reads wait for the members of a local component only, and not of one that encloses them.
			remote, _ := sdk.IsRemote(dep) // The survey reports an SDK that lacks the field.
			if origin.IsRead && !remote && !d.encloses(dep, origin.Parent) {
				deps = append(deps, d.descendants(dep)...)
			}
		}
		return append(deps, origin.Parent)
	}
	declared, _ := d.of(r)
	if declared == nil {
		return nil
	}
	deps = declared.inputs.Dependencies()
	for _, dep := range deps {
		deps = append(deps, d.descendants(dep)...)
	}
	return append(deps, declared.parent)
}
