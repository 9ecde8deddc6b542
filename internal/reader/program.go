package reader

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/run"
)

// Program is read.Program.
func Program(ctx *pulumi.Context, body pulumi.RunFunc) error {
	if body == nil {
		return fmt.Errorf("read.Program: %w", ErrNilFunc)
	}
	_, err := isOffline(ctx, worldOf(ctx))
	if err == nil {
		err = body(ctx)
	}
	if err != nil {
		run.Of(ctx).EndWaits(err)
	}
	return err
}
