package inproc

import (
	"context"
	"errors"
	"sync"

	"github.com/pulumi/pulumi/pkg/v3/engine"
	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// backend answers for the stack as the file backend does: with the last run's resources, and those that this one has saved.
type backend struct {
	*engine.TestJournal
	stack *Stack

	mu        sync.Mutex // owns resources
	resources map[string]property.Value
}

func newBackend(stack *Stack, base *deploy.Snapshot) *backend {
	b := &backend{stack: stack, resources: map[string]property.Value{}}
	if base != nil {
		for _, r := range base.Resources {
			b.put(r)
		}
	}
	return b
}

func (b *backend) put(r *pkgresource.State) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r.Lock.Lock() // A component may register its outputs before its step has ended.
	defer r.Lock.Unlock()
	if !r.Delete {
		b.resources[string(r.URN)] = property.New(map[string]property.Value{
			"type": property.New(string(r.Type)), "outputs": property.New(resource.FromResourcePropertyMap(r.Outputs)),
		})
	}
}

func (*backend) GetStackOutputs(context.Context, string, func(error) error) (property.Map, error) {
	return property.Map{}, errors.ErrUnsupported
}

func (b *backend) GetStackResourceOutputs(context.Context, string) (property.Map, error) {
	if b.stack.BeforeLoad != nil {
		if err := b.stack.BeforeLoad(); err != nil {
			return property.Map{}, err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stack.AfterLoad != nil {
		defer b.stack.AfterLoad()
	}
	return property.NewMap(b.resources), nil
}

func (b *backend) BeginMutation(step deploy.Step) (engine.SnapshotMutation, error) {
	journal, err := b.TestJournal.BeginMutation(step)
	return mutation{journal, b}, err
}

type mutation struct {
	journal engine.SnapshotMutation
	backend *backend
}

func (m mutation) End(step deploy.Step, successful bool) error {
	if same, ok := step.(*deploy.SameStep); successful && !m.backend.stack.SkipCheckpoints && step.New() != nil && (!ok || !same.IsSkippedCreate()) {
		m.backend.put(step.New())
	}
	return m.journal.End(step, successful)
}
