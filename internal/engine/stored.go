package engine

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/sdk"
)

const readStored = "pulumi:pulumi:readStackResourceOutputs"

// Stored is the stack's resources, as its backend had them when they were first asked for.
// It is nil if the backend would not say.
type Stored map[string]struct {
	// No more is decoded: an output that refers to a resource which this run has not registered would fail the run.
	Outputs struct {
		ID any `pulumi:"id"`
	} `pulumi:"outputs"`
}

// Has reports whether the stack is known to hold urn.
func (s Stored) Has(urn resource.URN) bool {
	_, ok := s[string(urn)]
	return ok
}

// Lacks reports whether the stack is known not to hold urn.
func (s Stored) Lacks(urn resource.URN) bool { return s != nil && !s.Has(urn) }

// HasNamesake reports whether the stack holds a resource with the type and name of urn, under any parent.
func (s Stored) HasNamesake(urn resource.URN) bool {
	for other := range s {
		if other := resource.URN(other); other.Type() == urn.Type() && other.Name() == urn.Name() {
			return true
		}
	}
	return false
}

func (e *Engine) askBackend(reply any) error {
	stack := e.ctx.Organization() + "/" + e.ctx.Project() + "/" + e.ctx.Stack()
	_, err := e.ctx.InvokePackageRaw(readStored, map[string]string{"stackName": stack}, reply, "")
	return err
}

func (e *Engine) load() (Stored, error) {
	var reply struct {
		Outputs Stored `pulumi:"outputs"`
	}
	if err := e.askBackend(&reply); err != nil {
		return nil, err
	}
	return reply.Outputs, nil
}

// Stored returns what the last up left. In an up it also has what this one has done so far.
func (e *Engine) Stored() Stored {
	stored, _ := e.stored.Get(e.load)
	return stored
}

// Saved reports whether a resource that an up has registered is in the stack, and so
// was not left out. It is true if the backend would not say.
func (e *Engine) Saved(urn resource.URN) bool {
	saved, _ := e.saved.Get(urn, func() (bool, error) {
		if !e.Stored().Lacks(urn) {
			return true, nil
		}
		now, err := e.load()
		return !now.Lacks(urn), err
	})
	return saved
}

// StoredOutputs returns the stored outputs of the custom resources of one type, by URN. It asks anew.
func (e *Engine) StoredOutputs(token string) map[resource.URN]map[string]any {
	return e.StoredOutputsOf(func(urn resource.URN) bool { return string(urn.Type()) == token })
}

// StoredOutputsOf is StoredOutputs for the resources that are wanted.
func (e *Engine) StoredOutputsOf(wanted func(resource.URN) bool) map[resource.URN]map[string]any {
	type record struct {
		Outputs map[string]any `pulumi:"outputs"`
	}
	var urns []string
	for urn := range e.Stored() {
		if wanted(resource.URN(urn)) {
			urns = append(urns, urn)
		}
	}
	reply, picked := sdk.Pick[record]("outputs", urns)
	if len(urns) == 0 || e.askBackend(reply) != nil {
		return nil
	}
	outputs := map[resource.URN]map[string]any{}
	for urn, r := range picked {
		outputs[resource.URN(urn)] = r.Outputs
	}
	return outputs
}
