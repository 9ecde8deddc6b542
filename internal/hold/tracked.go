package hold

import (
	"errors"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
)

// Tracked is read.Tracked.
func Tracked(ctx *pulumi.Context, body pulumi.RunFunc) error {
	const name = "read.Tracked"
	if body == nil {
		return fmt.Errorf("%s: %w", name, ErrNilFunc)
	}
	tracker, err := track(ctx, name)
	if err != nil {
		return err
	}
	programOf(ctx).tracksAll.Store(tracker)
	return Program(ctx, body)
}

// TrackUpdates is read.TrackUpdates.
func TrackUpdates(ctx *pulumi.Context) (pulumi.ResourceOption, error) {
	const name = "read.TrackUpdates"
	tracker, err := track(ctx, name)
	return option.New(name, func(s *option.Settings) error {
		s.Tracker = tracker
		return err
	}), err
}

// track returns the program's tracker, and starts it if need be. An error has failed the run already, under name.
func track(ctx *pulumi.Context, name string) (*upstream.Tracker, error) {
	if err := sdk.CheckContext(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	p := programOf(ctx)
	tracker, err := p.tracker.Get(func() (*upstream.Tracker, error) { return p.startTracker(worldOf(ctx, p), name) })
	if err != nil {
		return nil, p.fail(name, err)
	}
	return tracker, nil
}

// startTracker adds the transformation that notes each resource as the program declares it.
func (p *program) startTracker(w world, name string) (*upstream.Tracker, error) {
	isProgram, err := sdk.IsProgram(p.ctx)
	if err != nil {
		return nil, err
	}
	if !isProgram {
		return nil, errors.New("it works in programs, not inside a provider: use read.OnlyOnUp there")
	}
	tracker := w.newTracker()
	// The engine is asked for its part just before the first resource. That is after the program's own transforms, which might drop our hooks.
	listen := sync.OnceValue(func() error { return w.listen(tracker) })
	return tracker, p.ctx.RegisterStackTransformation(func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		if err := errors.Join(listen(), p.declared.Add(args, inAfter())); err != nil {
			_ = p.fail(name, err)
		}
		return nil
	})
}
