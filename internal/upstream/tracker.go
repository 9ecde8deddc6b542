package upstream

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

// Tracker learns which resources a preview updates in place, from a hook that a
// stack transformation adds to them. It does nothing in an up, so state never
// names the hook.
//
// The SDK gives every transformation the original options and keeps those of the
// last one to answer. To add the hook after another transformation would undo that
// one's options in previews only, which is a false diff. Such a resource is left
// alone, and reported as unseen.
type Tracker struct {
	ledger *Ledger
	// fail fails the run, as a transformation cannot.
	fail func(error)
	// hook is registered at its first use. The SDK does that in the background, and only a
	// resource with the hook waits for it, so an unused one would race with the end of the run.
	hook func() (*pulumi.ResourceHook, error)

	mu          sync.Mutex // owns the maps
	transformed map[pulumi.Resource]bool
	hooked      map[identity]bool
	changes     map[resource.URN]rule.State
	reported    map[resource.URN]bool
}

// identity is what is known of a resource before it has a URN.
type identity struct{ token, name string }

// Track returns the run's tracker, or nil where there is nothing to track, as when updates is false.
func (l *Ledger) Track(updates bool, fail func(error)) (*Tracker, error) {
	ctx := l.ctx
	return l.tracker.Get(func() (*Tracker, error) {
		switch n, isProgram, err := sdk.StackTransformations(ctx); {
		case err != nil:
			return nil, err
		case !isProgram:
			return nil, errors.New("it works in programs, not inside a provider: use read.OnlyOnUp there")
		case n > 0:
			return nil, errors.New("a stack transformation is registered already, and previews would lose its options: " +
				"call TrackUpdates first")
		case !ctx.DryRun() || !updates:
			return nil, nil
		}
		t := &Tracker{
			ledger: l, fail: fail, transformed: map[pulumi.Resource]bool{}, hooked: map[identity]bool{},
			changes: map[resource.URN]rule.State{}, reported: map[resource.URN]bool{},
		}
		t.hook = sync.OnceValues(func() (*pulumi.ResourceHook, error) {
			return ctx.RegisterResourceHook("readafter-"+rand.Text(), t.noteChange, &pulumi.ResourceHookOptions{OnDryRun: true})
		})
		return t, ctx.RegisterStackTransformation(t.transform)
	})
}

func (t *Tracker) noteChange(args *pulumi.ResourceHookArgs) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.changes[resource.URN(args.URN)] = rule.Updated
	if args.OldInputs == nil && args.OldOutputs == nil {
		t.changes[resource.URN(args.URN)] = rule.Pending // Its provider may have given it an ID.
	}
	return nil
}

func (t *Tracker) transform(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	opts, err := pulumi.NewResourceOptions(args.Opts...)
	if err != nil {
		return nil
	}
	id := identity{args.Type, args.Name}
	others := len(opts.Transformations)
	_, read := t.ledger.promise(args.Resource)
	if read {
		others-- // A read's own transformation leaves its children alone.
	}
	_, custom := args.Resource.(pulumi.CustomResource)

	t.mu.Lock()
	defer t.mu.Unlock()
	if read {
		t.hooked[id] = true // A read is never updated, so there is nothing to miss.
	}
	if others > 0 || t.transformed[opts.Parent] {
		t.transformed[args.Resource] = true
		return nil
	}
	if !custom || read || opts.URN != "" {
		return nil
	}
	hook, err := t.hook()
	if err != nil {
		t.fail(err)
		return nil
	}
	return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: append(slices.Clip(args.Opts),
		pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{hook}, BeforeUpdate: []*pulumi.ResourceHook{hook}}),
		pulumi.DependsOnInputs(receipt{pulumi.ResourceArray{}, t, id}))}
}

// receipt is an empty dependsOn. The SDK asks for its value only if no later
// transformation has dropped the options that it travels with.
type receipt struct {
	pulumi.ResourceArray
	tracker *Tracker
	id      identity
}

func (r receipt) ToResourceArrayOutput() pulumi.ResourceArrayOutput {
	r.tracker.mu.Lock()
	defer r.tracker.mu.Unlock()
	r.tracker.hooked[r.id] = true
	return r.ToResourceArrayOutputWithContext(context.Background())
}

// Mark sets the state of the upstreams that are updated in place. It returns those
// that it cannot see, each only the first time.
func (t *Tracker) Mark(upstreams []Upstream) (unseen []Upstream) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, u := range upstreams {
		switch urn := resource.URN(u.URN); {
		case u.State != rule.Settled:
		case t.changes[urn] != rule.Settled:
			upstreams[i].State = t.changes[urn]
		case !t.hooked[identity{string(urn.Type()), urn.Name()}] && !t.reported[urn]:
			t.reported[urn] = true
			unseen = append(unseen, u)
		}
	}
	return unseen
}
