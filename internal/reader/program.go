package reader

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
)

// Program is read.Program.
func Program(ctx *pulumi.Context, body pulumi.RunFunc) error {
	if body == nil {
		return fmt.Errorf("read.Program: %w", ErrNilFunc)
	}
	if err := sdk.CheckContext(ctx); err != nil {
		return fmt.Errorf("read.Program: %w", err)
	}
	_, err := admitOffline(ctx, worldOf(ctx))
	if err == nil {
		err = redact.Usable(body(ctx))
	}
	if err != nil {
		run.Of(ctx).EndWaits(err)
		return err
	}
	run.Of(ctx).WatchExports(ctx)
	worldOf(ctx).guardKeptValues()
	return nil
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
	run.Of(ctx).TracksAll.Store(tracker)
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

// track returns the run's tracker, and starts it if need be. An error has failed the run already, under name.
func track(ctx *pulumi.Context, name string) (*upstream.Tracker, error) {
	if err := sdk.CheckContext(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r := run.Of(ctx)
	tracker, err := r.Tracker.Get(func() (*upstream.Tracker, error) {
		return upstream.Track(ctx, &r.Reads, &r.Declared, worldOf(ctx).watcher(), func(err error) { _ = run.Fail(ctx, name, err) })
	})
	if err != nil {
		return nil, run.Fail(ctx, name, err)
	}
	return tracker, nil
}
