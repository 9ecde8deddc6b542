package standin

import (
	"context"
	"fmt"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy/deploytest"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// Loader serves the provider over gRPC, so that the engine treats unknown
// configuration and secrets as it does for a real plugin.
func (c *Cloud) Loader() *deploytest.ProviderLoader {
	return deploytest.NewProviderLoader("standin", semver.Version{Major: 1}, func() (plugin.Provider, error) {
		p := &provider{cloud: c}
		return &deploytest.Provider{
			ConfigureF: p.configure, CheckF: check, DiffF: diff, CreateF: p.createAsPlanned, ReadF: p.readAsPlanned,
			UpdateF: p.updateAsPlanned, DeleteF: p.delete, InvokeF: p.lookup,
		}, nil
	}, deploytest.WithGrpc)
}

type provider struct {
	cloud  *Cloud
	region string
}

func text(v property.Value) string {
	if v.IsString() {
		return v.AsString()
	}
	return ""
}

func (p *provider) configure(_ context.Context, req plugin.ConfigureRequest) (plugin.ConfigureResponse, error) {
	p.region = text(req.Inputs.Get("region"))
	return plugin.ConfigureResponse{}, nil
}

// check names a thing that has no name. A new epoch gives a new name.
func check(_ context.Context, req plugin.CheckRequest) (plugin.CheckResponse, error) {
	inputs := req.NewInputs
	switch epoch := inputs.Get("epoch"); {
	case !inputs.Get("name").IsNull():
	case epoch.IsComputed():
		inputs = inputs.Set("name", property.New(property.Computed))
	default:
		inputs = inputs.Set("name", property.New(AutoName(req.URN.Name(), text(epoch))))
	}
	return plugin.CheckResponse{Properties: inputs}, nil
}

// AutoName is the name that the provider gives a thing.
func AutoName(resourceName, epoch string) string { return resourceName + "-x" + epoch }

func diff(_ context.Context, req plugin.DiffRequest) (plugin.DiffResult, error) {
	changed := func(key string) bool { return !req.OldInputs.Get(key).Equals(req.NewInputs.Get(key)) }
	result := plugin.DiffResult{Changes: plugin.DiffNone}
	for _, key := range []string{"name", "epoch", "value", "token", "labels"} {
		if !changed(key) {
			continue
		}
		result.Changes = plugin.DiffSome
		result.ChangedKeys = append(result.ChangedKeys, resource.PropertyKey(key))
		if key == "name" || key == "epoch" {
			result.ReplaceKeys = append(result.ReplaceKeys, resource.PropertyKey(key))
			result.DeleteBeforeReplace = !changed("name")
		}
	}
	return result, nil
}

func (p *provider) object(inputs property.Map) Object {
	o := Object{
		Region: p.region, Name: text(inputs.Get("name")),
		Value: text(inputs.Get("value")), Token: text(inputs.Get("token")),
	}
	if labels := inputs.Get("labels"); labels.IsMap() {
		o.Labels = map[string]string{}
		for k, v := range labels.AsMap().All {
			o.Labels[k] = text(v)
		}
	}
	return o
}

// shown returns o as the provider reports it.
func (p *provider) shown(o Object) Object {
	if p.cloud.HidesUIDs {
		o.UID = ""
	}
	return o
}

func outputs(o Object) property.Map {
	labels := map[string]property.Value{}
	for k, v := range o.Labels {
		labels[k] = property.New(v)
	}
	return complete(property.NewMap(map[string]property.Value{
		"name": property.New(o.Name), "value": property.New(o.Value), "token": property.New(o.Token), "labels": property.New(labels),
	}), property.New(o.UID))
}

// complete turns inputs into outputs.
func complete(inputs property.Map, uid property.Value) property.Map {
	or := func(key string, empty property.Value) property.Value {
		if v := inputs.Get(key); !v.IsNull() {
			return v
		}
		return empty
	}
	type object = map[string]property.Value
	port := property.New(object{"port": property.New(443.0)})
	return property.NewMap(object{
		"name":     inputs.Get("name"),
		"value":    or("value", property.New("")),
		"token":    or("token", property.New("")).WithSecret(true),
		"labels":   or("labels", property.New(object{})),
		"metadata": property.New(object{"name": inputs.Get("name"), "uid": uid}),
		"spec":     property.New(object{"ports": property.New([]property.Value{port})}),
	})
}

func (p *provider) create(_ context.Context, req plugin.CreateRequest) (plugin.CreateResponse, error) {
	if req.Preview {
		guess := plugin.CreateResponse{Properties: complete(req.Properties, property.New(property.Computed))}
		if p.cloud.GuessesIDs {
			guess.ID = resource.ID(text(req.Properties.Get("name")))
		}
		return guess, nil
	}
	o, err := p.cloud.write(p.object(req.Properties), true)
	return plugin.CreateResponse{ID: resource.ID(o.Name), Properties: complete(req.Properties, property.New(p.shown(o).UID))}, err
}

func (p *provider) update(_ context.Context, req plugin.UpdateRequest) (plugin.UpdateResponse, error) {
	var err error
	if !req.Preview {
		_, err = p.cloud.write(p.object(req.NewInputs), false)
	}
	return plugin.UpdateResponse{Properties: complete(req.NewInputs, req.OldOutputs.Get("metadata").AsMap().Get("uid"))}, err
}

func (p *provider) delete(_ context.Context, req plugin.DeleteRequest) (plugin.DeleteResponse, error) {
	p.cloud.Remove(Object{Region: p.region, Name: string(req.ID)})
	return plugin.DeleteResponse{}, nil
}

func (p *provider) read(_ context.Context, req plugin.ReadRequest) (plugin.ReadResponse, error) {
	o, ok, err := p.cloud.Read(p.region, string(req.ID))
	state := outputs(p.shown(o))
	// As a real provider does, it keeps secret what it is sent as secret.
	if req.State.Get("labels").HasSecrets() {
		state = state.Set("labels", state.Get("labels").WithSecret(true))
	}
	switch {
	case ok && (!p.cloud.NeedsState || req.State.Len() > 0):
	case err != nil || p.cloud.Miss == Nothing:
		return plugin.ReadResponse{}, err
	case p.cloud.Miss == Empty:
		state = property.Map{}
	default:
		state = outputs(Object{}).Delete("spec")
	}
	return plugin.ReadResponse{ReadResult: plugin.ReadResult{ID: req.ID, Inputs: &req.Inputs, Outputs: &state}}, nil
}

func (p *provider) lookup(_ context.Context, req plugin.InvokeRequest) (plugin.InvokeResponse, error) {
	name := text(req.Args.Get("name"))
	o, ok, err := p.cloud.Read(p.region, name)
	if err == nil && !ok {
		err = fmt.Errorf("no matching thing named %s", name)
	}
	return plugin.InvokeResponse{Properties: property.NewMap(map[string]property.Value{
		"name": property.New(o.Name), "value": property.New(o.Value),
	})}, err
}
