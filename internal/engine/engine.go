// Package engine asks the Pulumi engine about resources, each question once a run.
//
// Most questions are invokes of the built-in provider. The first adds that provider to
// state, so a saved plan holds only if the preview and the up both ask, or neither.
// A user's invoke transform may reroute any of them: each says what it does then.
package engine

import (
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"google.golang.org/grpc/status"

	"github.com/readafter/readafter/internal/memo"
)

// UnknownID is how an unknown string travels. As a read's ID it makes the engine
// register the read and skip the provider. Outside a preview it corrupts state.
const UnknownID = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"

const builtinProvider = "pulumi:providers:pulumi"

// Engine is a run's line to the engine.
type Engine struct {
	ctx *pulumi.Context

	records   memo.Map[resource.URN, Record]
	outputs   memo.Map[resource.URN, resource.PropertyMap]
	gates     memo.Map[resource.URN, bool]
	providers memo.Map[pulumi.ProviderResource, Config]
	configs   memo.Map[resource.URN, Config]
	canProbe  memo.Value[bool]
	stored    memo.Value[Stored]
	saved     memo.Map[resource.URN, bool]
	narrowed  memo.Value[resource.URN]
}

// New returns the engine behind ctx.
func New(ctx *pulumi.Context) *Engine { return &Engine{ctx: ctx} }

// URN returns the URN that a resource would get. The parent's is "" for the stack.
func (e *Engine) URN(parent resource.URN, token, name string) resource.URN {
	var parentType tokens.Type
	if parent != "" && parent.QualifiedType() != resource.RootStackType {
		parentType = parent.QualifiedType()
	}
	return resource.NewURN(tokens.QName(e.ctx.Stack()), tokens.PackageName(e.ctx.Project()), parentType, tokens.Type(token), name)
}

// plain drops gRPC's prefix from an error.
func plain(err error) error {
	if s, ok := status.FromError(err); ok && err != nil {
		return errors.New(s.Message())
	}
	return err
}
