package output

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
)

// Merge combines maps; a later one wins, and a nil one is empty. An unknown or
// secret value affects only its own key, so a preview still shows the others.
//
// A map that is an output has flags only as a whole: if it is unknown or secret,
// so is the result. Merge never waits for a resource. While such a map is pending,
// the result is an output, whose keys have their own flags as a resource's input.
func Merge(maps ...pulumi.StringMapInput) pulumi.StringMapInput {
	layers := make([]layer, 0, len(maps))
	var anchors []pulumi.Output
	perKey, whole, pending := false, false, false
	for i, m := range maps {
		l, err := newLayer(m)
		if err != nil {
			return sdk.Rejected[pulumi.StringMapOutput](fmt.Errorf("output.Merge, argument %d: %w", i+1, err))
		}
		layers, anchors = append(layers, l), append(anchors, l.outputs...)
		perKey, whole, pending = perKey || l.whole == nil && l.outputs != nil, whole || l.whole != nil, pending || l.pending
	}
	collapsed := func() pulumi.StringMapOutput {
		return sdk.Go[pulumi.StringMapOutput](anchors, func() (sdk.Value, error) { return collapse(layers) })
	}
	switch {
	case whole && !perKey:
		return collapsed()
	case pending:
		return sdk.PerKey(collapsed(), sdk.Go[pulumi.StringMapOutput](anchors, func() (sdk.Value, error) { return keyed(layers) }))
	}
	merged, flags, err := flatten(layers)
	if err != nil || !flags.Known || flags.Secret {
		return collapsed()
	}
	return merged
}

// layer is one argument of Merge: a plain map or an output.
type layer struct {
	plain pulumi.StringMap
	whole pulumi.Output
	// outputs are whole, or those among the values.
	outputs []pulumi.Output
	// pending is true if whole belongs to a run, and so may settle only once the body has gone on.
	pending bool
}

func newLayer(m pulumi.StringMapInput) (layer, error) {
	if sdk.IsNil(m) {
		return layer{}, nil
	}
	plain, ok := m.(pulumi.StringMap)
	if !ok {
		whole, err := sdk.ToOutput(m)
		if err != nil {
			return layer{}, err
		}
		detached, err := sdk.Detached(whole)
		return layer{whole: whole, outputs: []pulumi.Output{whole}, pending: !detached}, err
	}
	l := layer{plain: make(pulumi.StringMap, len(plain))}
	for k, v := range plain {
		o, isOutput := v.(pulumi.Output)
		if v == nil || isOutput && sdk.IsZero(o) {
			return l, fmt.Errorf("key %q: %w", k, sdk.ErrZero)
		}
		if l.plain[k] = v; isOutput {
			l.outputs = append(l.outputs, o)
		}
	}
	return l, nil
}

// flatten waits for the layers that are outputs, and returns the merged keys and those layers' flags.
func flatten(layers []layer) (pulumi.StringMap, sdk.Value, error) {
	merged, flags := pulumi.StringMap{}, sdk.Known(nil)
	for _, l := range layers {
		for k, v := range l.plain {
			merged[k] = v
		}
		if l.whole == nil {
			continue
		}
		whole, err := sdk.Await(context.Background(), l.whole)
		if err != nil {
			return nil, flags, err
		}
		flags.Absorb(whole)
		entries, _ := whole.V.(map[string]string)
		for k, s := range entries {
			merged[k] = sdk.Then[pulumi.StringOutput](l.whole, func(any) (pulumi.Output, error) { return Known(s), nil })
		}
	}
	return merged, flags, nil
}

// collapse is the merged map as one value.
func collapse(layers []layer) (sdk.Value, error) {
	merged, flags, err := flatten(layers)
	if err != nil {
		return flags, err
	}
	v, err := sdk.Await(context.Background(), merged.ToStringMapOutput())
	v.Absorb(flags)
	return v, err
}

// keyed is the merged map with its values still outputs, and the dependencies of them all.
func keyed(layers []layer) (sdk.Value, error) {
	all, err := collapse(layers)
	if err != nil {
		return all, err
	}
	merged, flags, err := flatten(layers)
	flags.V, flags.Deps = merged, all.Deps
	return flags, err
}
