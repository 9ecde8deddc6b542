package plugin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

const secretType = "kubernetes:core/v1:Secret" //nolint:gosec // It is a type's name.

// encode returns plain data with its flags.
func encode(v sdk.Value) resource.PropertyValue {
	encoded := unknown()
	if v.Known {
		encoded = resource.NewPropertyValue(v.V)
	}
	if v.Secret {
		encoded = resource.MakeSecret(encoded)
	}
	return encoded
}

// whollySecret makes an output secret as a whole if any part of it is. The other SDKs do that themselves, but YAML
// turns a secret inside a map into an empty object.
func whollySecret(v resource.PropertyValue) resource.PropertyValue {
	if !v.ContainsSecrets() {
		return v
	}
	return resource.MakeSecret(value.Unmarked(v))
}

// emptyOutputs has each map among the component's outputs. Some SDKs take an absent output for an unknown one in a preview.
func (c *call) emptyOutputs() resource.PropertyMap {
	outputs := resource.PropertyMap{}
	for _, f := range c.component.outputs {
		if f.shape.kind == kindMap {
			outputs[resource.PropertyKey(f.name)] = resource.NewProperty(resource.PropertyMap{})
		}
	}
	return outputs
}

// visible returns outputs without what the SDK and the provider add for their own use.
func visible(outputs resource.PropertyMap) resource.PropertyMap {
	shown := outputs.Copy()
	maps.DeleteFunc(shown, func(key resource.PropertyKey, _ resource.PropertyValue) bool {
		return key == "" || key == "urn" || resource.IsInternalPropertyKey(key)
	})
	return shown
}

// shown returns the outputs of a read that has been made.
func shown(r *object) (resource.PropertyMap, error) {
	published, _, err := sdk.PublishedOutputsOf(r)
	return visible(published.Outputs), err
}

// outputsOf returns those of a Get or a Find whose read has been made.
func (c *call) outputsOf(r *object) (resource.PropertyMap, error) {
	own, err := shown(r)
	if err != nil {
		return nil, err
	}
	values, err := c.valuesOf(r)
	if err != nil {
		return nil, err
	}
	outputs := c.emptyOutputs()
	outputs["outputs"], outputs["values"] = resource.NewProperty(own), resource.NewProperty(values)
	if !dialect.IsObject(c.token) {
		return outputs, nil
	}

	for _, key := range []resource.PropertyKey{"metadata", "spec", "status", "data"} {
		if part := (input{}).part("", own[key]); part.unknown || part.v.IsObject() {
			outputs[key] = own[key]
		}
	}
	if c.token == secretType {
		outputs["secretValues"] = decodeSecret(own["data"])
	}
	// Nothing shows whether the program uses the address, so it is no error here that there is none. In `fields` it is.
	if address, none := k8s.Address(r); none == nil {
		outputs["address"] = encode(address)
	}
	return outputs, nil
}

// decodeSecret returns the data of a Secret as texts. No SDK but Go's can carry other bytes in a string, so those are left out.
func decodeSecret(data resource.PropertyValue) resource.PropertyValue {
	given := input{}.part("", data)
	if given.unknown {
		return resource.MakeSecret(unknown())
	}
	decoded := resource.PropertyMap{}
	for key := range given.fields() {
		entry := given.get(string(key))
		bytes, err := base64.StdEncoding.DecodeString(entry.text())
		switch {
		case entry.unknown:
			decoded[key] = unknown()
		case err == nil && utf8.Valid(bytes):
			decoded[key] = resource.NewProperty(string(bytes))
		}
	}
	return resource.MakeSecret(resource.NewProperty(decoded))
}

// valuesOf returns what the call's paths lead to in a read that has been made.
func (c *call) valuesOf(r *object) (resource.PropertyMap, error) {
	own, err := shown(r)
	if err != nil {
		return nil, err
	}
	c.warnOfAbsentSecretOutputs(own)
	if len(c.paths) == 0 {
		return resource.PropertyMap{}, nil
	}
	if c.token == secretType {
		own["secretValues"] = decodeSecret(own["data"])
	}
	// A custom resource may have an address of its own.
	if _, has := own["address"]; has || !dialect.IsObject(c.token) {
		return c.values(resource.NewProperty(own))
	}
	for name, given := range c.pathInputs() {
		if c.paths[name][0] == "address" {
			address, err := k8s.Address(r)
			if err != nil {
				return nil, given.errorf(`is "address", but %w`, err)
			}
			own["address"] = encode(address)
		}
	}
	return c.values(resource.NewProperty(own))
}

// values returns what each of the call's paths leads to in root, as text.
func (c *call) values(root resource.PropertyValue) (resource.PropertyMap, error) {
	whole, values, inputs := resource.FromResourcePropertyValue(root), resource.PropertyMap{}, c.pathInputs()
	for _, name := range slices.Sorted(maps.Keys(c.paths)) {
		given := inputs[name]
		v, err := value.At(context.Background(), whole, c.paths[name])
		found, _ := v.V.(property.Value)
		if err == nil && v.Known && found.IsNull() {
			err = errNull
		}
		if err != nil {
			return nil, given.errorf("is %s, but %w\n  correct the path; if a controller sets it later, wait for that with `until`", redact.Quote(given.text()), err)
		}
		if v.Known {
			if v.V, err = asText(found); err != nil {
				return nil, given.errorf("is %s, which leads to what is not plain data: give a path into it", redact.Quote(given.text()))
			}
		}
		values[resource.PropertyKey(name)] = encode(v)
	}
	return values, nil
}

var errNull = errors.New("that is not set")

// asText returns a string as it is, and anything else as JSON.
func asText(v property.Value) (string, error) {
	if v.IsString() {
		return v.AsString(), nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value.Reveal(resource.PropertyMap{"v": resource.ToResourcePropertyValue(v)})["v"])
	return strings.TrimSpace(text.String()), err
}

// outputsOfLookup returns those of a Lookup that has found something.
func (c *call) outputsOfLookup(v sdk.Value) (resource.PropertyMap, error) {
	fields, _ := v.V.(map[string]any)

	whole := resource.NewProperty(visible(resource.NewPropertyMapFromMap(fields)))
	if v.Secret {
		whole = resource.MakeSecret(whole)
	}
	values, err := c.values(whole)
	return resource.PropertyMap{"outputs": whole, "values": resource.NewProperty(values), "found": resource.NewProperty(true)}, err
}
