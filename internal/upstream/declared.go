package upstream

import (
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
)

// Declarations are the resources that a tracked program has declared, in order and with their parents.
// The SDK keeps that to itself. The zero value has none, and is safe for concurrent use.
type Declarations struct {
	mu         sync.RWMutex // owns the rest, and the children in the map
	inOrder    []pulumi.Resource
	byResource map[pulumi.Resource]*declaration
}

type declaration struct {
	// index counts the resources that were declared before, and inAfter is true if a read.After's callback declared this one.
	index    int
	inAfter  bool
	parent   pulumi.Resource
	children []pulumi.Resource
}

// Add is called by a transformation, on the goroutine that declares the resource.
func (d *Declarations) Add(args *pulumi.ResourceTransformationArgs, inAfter bool) error {
	opts, err := pulumi.NewResourceOptions(args.Opts...)
	if err != nil || sdk.IsRehearsalParent(opts.Parent) {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byResource == nil {
		d.byResource = map[pulumi.Resource]*declaration{}
	}
	d.byResource[args.Resource] = &declaration{index: len(d.inOrder), inAfter: inAfter, parent: opts.Parent}
	d.inOrder = append(d.inOrder, args.Resource)
	if parent := d.byResource[opts.Parent]; parent != nil {
		parent.children = append(parent.children, args.Resource)
	}
	return nil
}

// Position is where a read stands among the declarations.
type Position struct {
	// InApply is true inside the callback of an ApplyT. There no one knows what the program had declared when it called that.
	InApply bool
	// declared counts the resources that were declared before the read. inBody counts those from before the outermost After around it.
	declared, inBody int
}

// Position returns that of a read which the caller declares now. after is that of the After around it, or nil.
func (d *Declarations) Position(after *Position) Position {
	count := len(d.All())
	if after != nil {
		return Position{InApply: after.InApply || sdk.InApply(), declared: count, inBody: after.inBody}
	}
	return Position{InApply: sdk.InApply(), declared: count, inBody: count}
}

// follows reports whether a declaration comes before p in the program's text. The body
// goes on while an After waits, and what it declares meanwhile may use the After's result.
func (p Position) follows(d *declaration) bool {
	return d.index < p.inBody || d.index < p.declared && d.inAfter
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

// has reports whether r was seen to be declared.
func (d *Declarations) has(r pulumi.Resource) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.byResource[r] != nil
}

// encloses reports whether component is r, or one of its ancestors.
func (d *Declarations) encloses(component, r pulumi.Resource) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for r != component {
		declared := d.byResource[r]
		if declared == nil {
			return false
		}
		r = declared.parent
	}
	return true
}

// membersFor returns the members of a component that a read follows, and whether one of those may use the read.
//
// The members are what the SDK looks at for a dependsOn: everything under the component, but nothing under a custom resource. Of a component
// that was declared before the read, it returns only those that were too. None of them can use the read, and they are the same in every run.
func (d *Declarations) membersFor(read Position, component pulumi.Resource) (members []pulumi.Resource, mayUseRead bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	isEarlier := read.follows(d.byResource[component])
	for next := []pulumi.Resource{component}; len(next) > 0; next = next[1:] {
		for _, child := range d.byResource[next[0]].children {
			if isEarlier && !read.follows(d.byResource[child]) {
				continue
			}
			members = append(members, child)
			if _, custom := child.(pulumi.CustomResource); !custom {
				next = append(next, child)
			}
		}
	}
	return members, !isEarlier || read.InApply
}
