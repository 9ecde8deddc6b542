// Package kept is what read.Keep stores in a stack. Every later release must open it: see testdata/stacks.
//
// A Keep has these resources, all of the built-in type Stash:
//
//	NAME-kept-KIND          holds the record
//	NAME-kept-KIND-epoch    is the anchor. It never changes, so its ID finds the record after an alias has moved both.
//	NAME-kept-KIND-life-N   is a marker, which the engine replaces with one upstream
//	NAME-kept-KIND-latest-N holds the record if a targeted up would not let the first be written. It is
//	                        a read, which the engine stores whatever the targets, and the next full up drops it.
package kept

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// format is the one that this release writes.
const format = 2

// Record is a kept value, and where it came from.
type Record struct {
	Version int `json:"version"`
	// Serial counts the changes, so that of two records of one Keep the later is known.
	Serial int `json:"serial"`
	// Anchor is the ID of the anchor, or "" if a targeted up left that uncreated.
	Anchor string `json:"anchor"`
	rule.Provenance
	// Value is JSON. The state always has it encrypted, because a Stash also keeps its first input for ever.
	Value  string `json:"value"`
	Secret bool   `json:"secret"`
	// CheckSeesObject is true if an existence check found the object while it was there, so that its miss can be believed.
	CheckSeesObject bool `json:"checkSeesObject"`

	// Epoch is in format 1 only. It is the anchor's ID and input, either of which changed when an upstream was replaced.
	Epoch string `json:"epoch,omitempty"`
}

// parse takes the stored input of a Stash, and returns the record in today's form, but with the version that it had.
func parse(input resource.PropertyValue) (r Record, err error) {
	text, err := json.Marshal(value.Reveal(resource.PropertyMap{"": input})[""])
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	if r.Version > format {
		return r, fmt.Errorf("its stored value has format %d, and this release knows format %d: upgrade readafter", r.Version, format)
	}
	if err != nil || r.Version < 1 {
		return r, errors.New("its stored value is damaged: restore the state, or remove the Stash with pulumi state delete")
	}
	if r.Version == 1 {
		r.Anchor, _, _ = strings.Cut(r.Epoch, "/")
		// It did not say where its provider led, or which upstreams were only members of a component.
		r.Lives = slices.DeleteFunc(r.Lives, func(l rule.Life) bool { return strings.HasPrefix(l.Type, "pulumi:providers:") })
		for i := range r.Lives {
			r.Lives[i].Indirect = true
		}
	}
	return r, nil
}

// input is the inverse of parse, for a record of today's format.
func (r Record) input() resource.PropertyValue {
	var fields map[string]any
	text, _ := json.Marshal(r) // It is all plain data.
	_ = json.Unmarshal(text, &fields)
	input := resource.NewPropertyMapFromMap(fields)
	// The digest of a short password would give it away.
	for _, key := range []resource.PropertyKey{"value", "places"} {
		if input.HasValue(key) {
			input[key] = resource.MakeSecret(input[key])
		}
	}
	return resource.NewProperty(input)
}

// Digest returns a short text that stands for parts.
func Digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:6])
}

// Encode returns v, the value of an O, as text. It refuses one that would not come back the same.
func Encode[O pulumi.Output](v any) (string, error) {
	text, err := json.Marshal(v)
	if back, lost := Decode[O](string(text)); err != nil || lost != nil || !reflect.DeepEqual(v, back) {
		return "", fmt.Errorf("the value, a %T, would not come back from JSON as it is: pick a typed field, and leave binary data in base64", v)
	}
	return string(text), nil
}

// Decode is the inverse of Encode. Its error does not quote the text, which may be secret.
func Decode[O pulumi.Output](text string) (any, error) {
	v := reflect.New(sdk.ElementOf[O]())
	if json.Unmarshal([]byte(text), v.Interface()) != nil {
		return nil, fmt.Errorf("its stored value is no %v: pick what was picked before", v.Elem().Type())
	}
	return v.Elem().Interface(), nil
}
