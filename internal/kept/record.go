package kept

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// format is the one that this release writes.
const format = 3

// Record is a kept value, and where it came from.
type Record struct {
	Version int `json:"version"`
	// Serial counts the changes, so that of two records of one Keep the later is known.
	Serial int `json:"serial"`
	rule.Provenance
	// Value is JSON. The state always has it encrypted.
	Value  string `json:"value"`
	Secret bool   `json:"secret"`
	// CheckSeesObject is true if an existence check found the object while it was there, so that its miss can be believed.
	CheckSeesObject bool `json:"checkSeesObject"`
	// InCallback is true if the Keep is inside a read.After, which a targeted up may skip.
	InCallback bool `json:"inCallback,omitempty"`

	// Void is why the value had ceased to count by the time that it was migrated from format 1, or "".
	Void string `json:"void,omitempty"`
	// Salt is the same in all the records of a stack. It keeps a confirmation code, which is printed, from giving away a short password.
	Salt string `json:"salt,omitempty"`
	// Spent are the confirmation codes that have been used on this Keep.
	Spent []string `json:"spent,omitempty"`
}

// stored is a record as the stack has it, or else why that cannot be used.
type stored struct {
	Record
	former formerFields
	urn    resource.URN
	err    error
}

// parse takes a record of any format.
func parse(encoded resource.PropertyValue) (r stored) {
	text, err := json.Marshal(value.Reveal(resource.PropertyMap{"": encoded})[""])
	err = errors.Join(err, json.Unmarshal(text, &r.Record), json.Unmarshal(text, &r.former))
	switch {
	case r.Version > format:
		r.err = fmt.Errorf("its stored value has format %d, and this release knows format %d: upgrade readafter", r.Version, format)
	case err != nil || r.Version < 1:
		r.err = errors.New("its stored value is damaged: restore the state, or remove the value with pulumi state delete")
	}
	return r
}

// encoded is the inverse of parse.
func (r Record) encoded() resource.PropertyValue {
	var fields map[string]any
	text, _ := json.Marshal(r) // It is all plain data.
	_ = json.Unmarshal(text, &fields)
	encoded := resource.NewPropertyMapFromMap(fields)
	// The digest of a short password would give it away.
	for _, key := range []resource.PropertyKey{"value", "places", "keepers", "salt"} {
		if encoded.HasValue(key) {
			encoded[key] = resource.MakeSecret(encoded[key])
		}
	}
	return resource.NewProperty(encoded)
}

// outputs returns those of a resource that holds r.
func (r Record) outputs() resource.PropertyMap { return resource.PropertyMap{recordKey: r.encoded()} }

func (r Record) isIn(got engine.Record) bool { return parse(got.Outputs[recordKey]).equals(r) }

func (r Record) equals(other Record) bool { return r.encoded().DeepEquals(other.encoded()) }

// digest returns a short text that stands for parts. Records hold such texts, so it must never change.
func digest(parts ...string) string {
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
