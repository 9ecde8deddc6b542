package reader

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/upstream"
)

// track starts the run's tracker. An error has failed the run, under name.
func track(ctx *pulumi.Context, name string) (tracker *upstream.Tracker, err error) {
	if err = errNilContext; ctx != nil {
		tracker, err = run.Of(ctx).Ledger.Track(worldOf(ctx).real(), func(err error) { _ = run.Fail(ctx, name, err) })
	}
	if err != nil {
		return nil, run.Fail(ctx, name, err)
	}
	return tracker, nil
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
	run.Of(ctx).Tracker.Store(tracker)
	return Program(ctx, body)
}
