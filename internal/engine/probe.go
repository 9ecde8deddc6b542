package engine

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/readafter/readafter/internal/sdk"
)

// ExistenceCheckVersion is the first Pulumi CLI that can say whether an object exists.
// It also skips, in a preview, a read that depends on what is being created or replaced.
const ExistenceCheckVersion = "3.274"

// CanCheckExistence reports whether the engine has ExistsResource.
func (e *Engine) CanCheckExistence() (bool, error) {
	return e.canProbe.Get(func() (bool, error) {
		// With a provider's type and an unknown ID, the engine answers without loading anything.
		_, err := sdk.Await(e.ctx.Context(), e.ctx.ExistsResource(builtinProvider, pulumi.String(UnknownID), nil, ""))
		if status.Code(err) == codes.Unimplemented {
			return false, nil
		}
		return err == nil, plain(err)
	})
}

// Answer is what a provider gave for an ID.
type Answer int

// The answers.
const (
	// Nothing is the protocol's own way to report a miss.
	Nothing Answer = iota
	// Empty is an object with no outputs, which is the Terraform bridge's way.
	Empty
	// Something has outputs, which may all be zero.
	Something
)

// AskProvider has a provider read an object, and leaves no trace in state. Unlike a read, it
// sends props as inputs only, and not as state too.
func (e *Engine) AskProvider(ctx context.Context, p Provider, token, id string, props pulumi.Input) (Answer, error) {
	var opts []pulumi.ResourceOption
	if p.Resource != nil {
		opts = append(opts, pulumi.Provider(p.Resource))
	}
	v, err := sdk.Await(ctx, e.ctx.ExistsResource(token, pulumi.String(id), props, p.PackageRef, opts...))
	switch {
	case err != nil:
		return Nothing, plain(err)
	case !v.Known:
		return Empty, nil
	case v.V == true:
		return Something, nil
	}
	return Nothing, nil
}
