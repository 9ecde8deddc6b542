package standin

import (
	"context"
	"fmt"
	"hash/crc32"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// Planning is a way for a provider to preview an update.
type Planning int

// The ways.
const (
	// Exact gives the outputs that the up will give.
	Exact Planning = iota
	// Native is that of azure-native and aws-native. A plan has the inputs, and every other output is
	// unknown. A state also has a record of the inputs, an etag, a time of creation and a provisioning state.
	Native
	// StaticBridge is that of pulumi-aws: the bridge's raw state is in every state, and in every plan that has no unknowns.
	StaticBridge
)

// asState returns the outputs of a thing that exists. inputs are empty for one that no resource manages.
func (p *provider) asState(outputs, inputs property.Map) property.Map {
	switch p.cloud.Planning {
	case Native:
		if inputs.Len() > 0 {
			outputs = outputs.Set("__inputs", property.New(inputs).WithSecret(true))
		}
		etag := crc32.ChecksumIEEE(fmt.Append(nil, text(outputs.Get("value")), p.object(outputs).Labels))
		return outputs.Set("etag", property.New(fmt.Sprint(etag))).Set("provisioningState", property.New("Succeeded")).
			Set("createdAt", outputs.Get("metadata").AsMap().Get("uid"))
	case StaticBridge:
		return outputs.Set("__pulumi_raw_state_delta", property.New(map[string]property.Value{"obj": property.New(property.Map{})}))
	}
	return outputs
}

// asPlan returns what the preview of an update gives, where the up will give outputs.
func (p *provider) asPlan(outputs, inputs property.Map) property.Map {
	if p.cloud.Planning != Native {
		if property.New(outputs).HasComputed() {
			return outputs
		}
		return p.asState(outputs, inputs)
	}
	for _, key := range []string{"value", "token", "labels", "metadata", "spec", "etag", "provisioningState", "createdAt"} {
		if inputs.Get(key).IsNull() {
			outputs = outputs.Set(key, property.New(property.Computed))
		}
	}
	return outputs
}

func (p *provider) createAsPlanned(ctx context.Context, req plugin.CreateRequest) (plugin.CreateResponse, error) {
	made, err := p.create(ctx, req)
	if !req.Preview {
		made.Properties = p.asState(made.Properties, req.Properties)
	}
	return made, err
}

func (p *provider) updateAsPlanned(ctx context.Context, req plugin.UpdateRequest) (plugin.UpdateResponse, error) {
	updated, err := p.update(ctx, req)
	if req.Preview {
		updated.Properties = p.asPlan(updated.Properties, req.NewInputs)
	} else {
		updated.Properties = p.asState(updated.Properties, req.NewInputs)
	}
	return updated, err
}

func (p *provider) readAsPlanned(ctx context.Context, req plugin.ReadRequest) (plugin.ReadResponse, error) {
	got, err := p.read(ctx, req)
	if got.Outputs == nil || text(got.Outputs.Get("name")) == "" {
		return got, err
	}
	var inputs property.Map
	if record := req.State.Get("__inputs"); record.IsMap() {
		inputs = record.AsMap()
	}
	state := p.asState(*got.Outputs, inputs)
	if o, _ := p.cloud.Peek(p.region, string(req.ID)); o.Revision > 0 && p.cloud.Planning == Native {
		state = state.Set("etag", property.New(fmt.Sprint(text(state.Get("etag")), "-", o.Revision)))
	}
	got.Outputs = &state
	return got, err
}
