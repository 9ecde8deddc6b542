package hold

import (
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/sdk"
)

// identifier is a read's ID: an output, or else a selector and its inputs.
type identifier struct {
	outputs  []pulumi.Output
	selector *option.Selector
}

// newIdentifier refuses an input whose type cannot hold an ID. A nil one is an empty ID, which package rule refuses.
func newIdentifier(id pulumi.Input) (i identifier, err error) {
	if sdk.IsNil(id) {
		id = pulumi.String("")
	}
	inputs, what := []pulumi.Input{id}, "the ID"
	if s, ok := id.(option.Selector); ok {
		i.selector, inputs, what = &s, s.Inputs, s.Name
	} else if t := id.ElementType(); t.Kind() != reflect.Interface && !sdk.IsID(t) {
		return i, wrongID(t)
	}
	for _, in := range inputs {
		o, err := sdk.ToOutput(in)
		if err != nil {
			return i, fmt.Errorf("%s: %w", what, err)
		}
		i.outputs = append(i.outputs, o)
	}
	return i, nil
}

func wrongID(t reflect.Type) error {
	return fmt.Errorf("the ID has type %v\n  pass a string, a pulumi.ID, or a pointer to one", t)
}

// settledID is what an identifier has settled to.
type settledID struct {
	// text is "" if the ID is unknown or secret, or if a selector stands for it.
	text string
	// query is what a selector has bound, and exists passes once an object fits that.
	query  fmt.Stringer
	exists option.Check
}

// await waits for the identifier, and adds it to in. c is the call that it belongs to.
func (i identifier) await(c *call, in *inputs) (id settledID, err error) {
	values := make([]sdk.Value, len(i.outputs))
	for n, o := range i.outputs {
		values[n], err = sdk.Await(c.ctx.Context(), o)
		if err != nil {
			return id, err
		}
	}
	if v := &values[0]; i.selector == nil && v.Known && !sdk.IsNil(v.V) {
		rv := reflect.ValueOf(v.V)
		if !sdk.IsID(rv.Type()) {
			return id, wrongID(rv.Type())
		}
		id.text = reflect.Indirect(rv).String()
		if id.text == engine.UnknownID {
			id.text, v.Known = "", false
		}
	}
	for _, v := range values {
		in.add("its ID", v)
	}
	switch {
	case in.flags.Secret:
		return settledID{}, nil
	case i.selector == nil:
		return id, nil
	}
	id.query, id.exists, err = i.selector.Bind(c.kind, c.objectType, values)
	if err != nil {
		return id, fmt.Errorf("%s: %w", i.selector.Name, err)
	}
	in.words = []string{id.query.String()}
	return id, nil
}
