package upstream

import (
	"context"
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/secrecy"
	"github.com/readafter/readafter/internal/value"
)

// Mocked stands in for the ledger in a run with no engine. There whatever is registered exists, and nothing changes.
type Mocked struct{ Ctx context.Context }

// Custom waits until r is registered. A read that was never sent is no upstream.
func (m Mocked) Custom(r pulumi.CustomResource) ([]Upstream, error) {
	urn, err := sdk.URN(m.Ctx, r)
	if errors.Is(err, sdk.ErrUnread) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return m.ByURN(urn, false)
}

// ByURN asks nothing.
func (Mocked) ByURN(urn resource.URN, _ bool) ([]Upstream, error) {
	return []Upstream{New(urn, rule.Settled)}, nil
}

// Remote asks nothing.
func (Mocked) Remote(urn resource.URN, _ pulumi.Resource) (Upstream, error) {
	return New(urn, rule.Settled), nil
}

// EnsureBuiltinProvider does nothing.
func (Mocked) EnsureBuiltinProvider() error { return nil }

// Foresee returns the upstreams as they are.
func (Mocked) Foresee(upstreams []Upstream, _ string) ([]Upstream, error) { return upstreams, nil }

// Secrets knows of none.
func (Mocked) Secrets([]Upstream) (secrecy.Set, error) { return nil, nil }

// Outputs knows of none.
func (Mocked) Outputs(Upstream) (resource.PropertyMap, error) { return nil, nil }

// IsTargetedRun is false.
func (Mocked) IsTargetedRun(error) (bool, resource.URN, error) { return false, "", nil }

// Edits knows of none.
func (Mocked) Edits(rule.Update, string, resource.PropertyMap) ([]value.Edit, error) { return nil, nil }
