// Package kept is what read.Keep stores in a stack. Every later release must open it: see testdata/stacks.
package kept

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/sdk"
)

// version is that of the format.
const version = 1

// Record is the input of the Stash that holds a value.
type Record struct {
	Version int `json:"version"`
	// Object is the type and the ID that were read, and Epoch is as in Slot.
	Object    string   `json:"object"`
	Epoch     string   `json:"epoch"`
	Upstreams []Source `json:"upstreams"`
	// Value is JSON. State always has it encrypted, because a Stash also keeps its first input for ever.
	Value  string `json:"value"`
	Secret bool   `json:"secret"`
}

// Source identifies one life of an upstream, or of the provider.
type Source struct {
	Type string `json:"type"`
	Name string `json:"name"`
	ID   string `json:"id"`
	// UID is set where the provider has one, and an ID may be used again.
	UID string `json:"uid"`
}

func (s Source) is(other Source) bool {
	return s.Type == other.Type && s.ID == other.ID && (s.UID == other.UID || s.UID == "" || other.UID == "")
}

// parse takes a Stash's stored input.
func parse(input any) (r Record, err error) {
	text, _ := json.Marshal(input)
	if err = json.Unmarshal(text, &r); r.Version > version {
		return r, fmt.Errorf("its stored value has format %d, and this release knows format %d: upgrade readafter", r.Version, version)
	}
	if err != nil || r.Version < 1 {
		return r, errors.New("its stored value is damaged: restore the state, or remove the Stash with pulumi state delete")
	}
	return r, nil
}

func (r Record) input() resource.PropertyValue {
	var fields map[string]any
	text, _ := json.Marshal(r)
	_ = json.Unmarshal(text, &fields)
	input := resource.NewPropertyMapFromMap(fields)
	input["value"] = resource.MakeSecret(input["value"])
	return resource.NewProperty(input)
}

// voidedBy says why r is not of the same life of the same object as now, or is "". An upstream
// that is only added, dropped or renamed changes nothing: one must have taken another's place.
func (r Record) voidedBy(now Record) string {
	if r.Object != now.Object {
		return "it is of " + redact.Line(r.Object)
	}
	for _, old := range r.Upstreams {
		if !slices.ContainsFunc(now.Upstreams, old.is) && slices.ContainsFunc(now.Upstreams, func(s Source) bool {
			return s.Type == old.Type && !slices.ContainsFunc(r.Upstreams, s.is)
		}) {
			return fmt.Sprintf("%s (%s) has been replaced", redact.Quote(old.Name), old.Type)
		}
	}
	if r.Epoch != now.Epoch {
		return "an upstream has been replaced"
	}
	return ""
}

// Encode returns v, the value of an O, as text. It refuses one that would not come back the same.
func Encode[O pulumi.Output](v any) (string, error) {
	text, err := json.Marshal(v)
	if back, lost := Decode[O](string(text)); err != nil || lost != nil || !reflect.DeepEqual(v, back) {
		return "", fmt.Errorf("the value, a %T, would not come back from JSON as it is: pick a typed field, and leave binary data in base64", v)
	}
	return string(text), nil
}

// Decode is the inverse of Encode.
func Decode[O pulumi.Output](text string) (any, error) {
	v := reflect.New(sdk.ElementOf[O]())
	if json.Unmarshal([]byte(text), v.Interface()) != nil {
		return nil, fmt.Errorf("its stored value is no %v: pick what was picked before", v.Elem().Type())
	}
	return v.Elem().Interface(), nil
}
