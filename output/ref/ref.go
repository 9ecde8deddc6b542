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
// have 1,000,000 parts, nested 200 deep, and 128 MiB of text, with what its references bring in.
package ref

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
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
	return join(pieces, s, nil)
}

// target is a reference that has been followed as far as plain values go.
type target struct {
	source string
	root   any
	rest   value.Path
}

func locate(p piece, s Scope) (target, error) {
	root, rest, err := value.Descend(s, p.path, false)
	if err != nil {
		return target{}, failure(p.text, err)
	}
	return target{p.text, root, rest}, nil
}

// plain reports whether root is the value itself. If not, anchors has the output that it comes from, if any.
func (t target) plain() (plain bool, anchors []pulumi.Output) {
	switch root := t.root.(type) {
	case pulumi.Output:
		return false, []pulumi.Output{root}
	case pulumi.Resource:
		if !sdk.IsNil(root) {
			return false, []pulumi.Output{root.URN()}
		}
	case property.Value:
		return false, nil
	}
	return true, nil
}

// await returns the target's value as plain Go data.
func (t target) await(b *budget) (sdk.Value, error) {
	v, err := value.At(context.Background(), t.root, t.rest)
	if plain, _ := t.plain(); plain {
		b = nil // The tree has counted it.
	}
	if err == nil {
		v.V, err = b.take(func() (any, error) {
			switch v.V.(type) {
			case pulumi.Resource:
				return nil, value.ErrResource
			case property.Value:
				return value.Decode[any](v)
			}
			return v.V, nil
		})
	}
	if err != nil {
		return v, failure(t.source, err)
	}
	return v, nil
}

func join(pieces []piece, s Scope, b *budget) pulumi.StringOutput {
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
		_, own := targets[i].plain()
		if slices.ContainsFunc(own, sdk.IsZero) {
			return sdk.Rejected[pulumi.StringOutput](failure(p.text, sdk.ErrZero))
		}
		anchors = append(anchors, own...)
	}
	return sdk.Go[pulumi.StringOutput](anchors, func() (sdk.Value, error) {
		texts, size := make([]string, len(pieces)), 0
		result := sdk.Known(nil)
		for i, p := range pieces {
			if p.path == nil {
				texts[i] = p.text
			} else {
				v, err := targets[i].await(b)
				if err != nil {
					return v, err
				}
				if result.Absorb(v); !v.Known {
					continue
				}
				if texts[i], err = asText(v.V); err != nil {
					return v, failure(p.text, err)
				}
			}
			if size += len(texts[i]); size > maxResult {
				return result, fmt.Errorf("the text expands to more than %d MiB: split it", maxResult>>20)
			}
		}
		result.V = strings.Join(texts, "")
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
