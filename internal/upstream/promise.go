package upstream

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
)

// Promise is how one of our reads tells those behind it where it stands. The engine's
// reply cannot: a read that was deferred or left out looks like one that found nothing.
type Promise struct {
	ledger *Ledger
	result pulumi.AnyOutput
	settle func(sdk.Value, error)
}

// Expect records that r is one of our reads. The promise must be kept.
func (l *Ledger) Expect(r pulumi.Resource) *Promise {
	p := &Promise{ledger: l}
	p.result, p.settle = sdk.Pending[pulumi.AnyOutput](l.ctx)
	l.reads.Store(r, p)
	return p
}

// promise looks up a pulumi.Resource or a resource.URN.
func (l *Ledger) promise(key any) (*Promise, bool) {
	p, ok := l.reads.Load(key)
	if !ok {
		return nil, false
	}
	return p.(*Promise), true
}

// At gives the read's URN. Call it before the read is registered.
func (p *Promise) At(urn resource.URN) { p.ledger.reads.Store(urn, p) }

// Keep says what the read stands for, and gives its outputs if it has any.
func (p *Promise) Keep(upstreams []Upstream, outputs resource.PropertyMap, err error) {
	if outputs != nil {
		p.ledger.replies.Store(resource.URN(upstreams[0].URN), outputs)
	}
	p.settle(sdk.Known(upstreams), err)
}

func (p *Promise) await() ([]Upstream, error) {
	v, err := sdk.Await(context.Background(), p.result)
	upstreams, _ := v.V.([]Upstream)
	return upstreams, err
}
