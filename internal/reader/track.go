package reader

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/upstream"
)

// TrackUpdates is read.TrackUpdates.
func TrackUpdates(ctx *pulumi.Context) (pulumi.ResourceOption, error) {
	const name = "read.TrackUpdates"
	var tracker *upstream.Tracker
	err := errNilContext
	if ctx != nil {
		tracker, err = run.Of(ctx).Ledger.Track(worldOf(ctx).real(), func(err error) { _ = run.Fail(ctx, name, err) })
	}
	opt := option.New(name, func(s *option.Settings) error {
		s.Tracker = tracker
		return err
	})
	if err != nil {
		return opt, run.Fail(ctx, name, err)
	}
	return opt, nil
}
