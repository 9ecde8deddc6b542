// Package ref expands $(ref.name.path) references in text.
//
// The name is a key of a [Scope], and the path is a Pulumi property path into its
// value. A result has the dependencies and the secretness of just the references
// that it uses.
//
// Any other $(...) text, such as $(HOME), stays as it is. $$(ref.x) is the literal
// $(ref.x), and $$$(ref.x) is a dollar followed by a reference. Text that was
// substituted is never expanded again.
//
// A text may have 16 MiB and 100,000 references, and expand to 64 MiB. A tree may
// have 1,000,000 parts, nested 200 deep.
package ref

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Scope names what references can reach: resources, components, outputs and plain values.
type Scope map[string]any

// Expand replaces each reference in text with its value, which must be a string,
// a number or a bool. A reference that reaches nothing fails the output, in a
// preview too, and the error lists the names that are there.
func Expand(text string, s Scope) pulumi.StringOutput {
	pieces, err := parse(text)
	if err != nil {
		return sdk.Rejected[pulumi.StringOutput](err)
	}
	return join(pieces, s)
}

// target is a reference that has been followed as far as plain values go.
type target struct {
	source  string
	root    any
	rest    value.Path
	anchors []pulumi.Output
}

func locate(p piece, s Scope) (target, error) {
	t := target{source: p.text}
	var err error
	if t.root, t.rest, err = value.Descend(s, p.path, false); err == nil {
		t.anchors, err = value.Outputs(t.root)
	}
	if err != nil {
		return t, failure(p.text, err)
	}
	return t, nil
}

// await returns the target's value as plain Go data.
func (t target) await() (sdk.Value, error) {
	v, err := value.At(context.Background(), t.root, t.rest)
	switch v.V.(type) {
	case pulumi.Resource:
		err = value.ErrResource
	case property.Value:
		v.V, err = value.Decode[any](v)
	}
	if err != nil {
		return v, failure(t.source, err)
	}
	return v, nil
}

func join(pieces []piece, s Scope) pulumi.StringOutput {
	targets := make([]target, len(pieces))
	var anchors []pulumi.Output
	for i, p := range pieces {
		if p.path == nil {
			continue
		}
		var err error
		if targets[i], err = locate(p, s); err != nil {
			return sdk.Rejected[pulumi.StringOutput](err)
		}
		anchors = append(anchors, targets[i].anchors...)
	}
	return sdk.Go[pulumi.StringOutput](anchors, func() (sdk.Value, error) {
		var b strings.Builder
		result := sdk.Known(nil)
		for i, p := range pieces {
			text := p.text
			if p.path != nil {
				v, err := targets[i].await()
				if err != nil {
					return v, err
				}
				if result.Absorb(v); !v.Known {
					continue
				}
				if text, err = asText(v.V); err != nil {
					return v, failure(p.text, err)
				}
			}
			if b.Len()+len(text) > maxResult {
				return result, fmt.Errorf("the text expands to more than %d MiB: split it", maxResult>>20)
			}
			b.WriteString(text)
		}
		result.V = b.String()
		return result, nil
	})
}

func asText(v any) (string, error) {
	rv := reflect.Indirect(reflect.ValueOf(v))
	switch {
	case !rv.IsValid():
		return "", errors.New("it is not set, so it has no text: set it, or drop the reference")
	case rv.Kind() == reflect.String:
		return rv.String(), nil
	case rv.Kind() == reflect.Bool:
		return strconv.FormatBool(rv.Bool()), nil
	case rv.CanInt():
		return strconv.FormatInt(rv.Int(), 10), nil
	case rv.CanUint():
		return strconv.FormatUint(rv.Uint(), 10), nil
	case rv.CanFloat():
		return strconv.FormatFloat(rv.Float(), 'f', -1, rv.Type().Bits()), nil
	}
	return "", fmt.Errorf("it is a %v, which has no text: go on to one of its parts, or use ref.Tree", rv.Type())
}
