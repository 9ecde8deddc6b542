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
// so is the result. The SDK keeps flags per key only in a plain pulumi.StringMap,
// whose keys must be known at once. So when Merge is given both a map that is an
// output and a value that is an output, it blocks until that map settles.
func Merge(maps ...pulumi.StringMapInput) pulumi.StringMapInput {
	layers := make([]layer, 0, len(maps))
	var wholes []pulumi.Output
	perKey := false
	for i, m := range maps {
		l, err := newLayer(m)
		if err != nil {
			return sdk.Rejected[pulumi.StringMapOutput](fmt.Errorf("output.Merge, argument %d: %w", i+1, err))
		}
		layers = append(layers, l)
		perKey = perKey || l.hasOutputs
		if l.whole != nil {
			wholes = append(wholes, l.whole)
		}
	}
	if len(wholes) > 0 && !perKey {
		return sdk.Go[pulumi.StringMapOutput](wholes, func() (sdk.Value, error) { return collapse(layers) })
	}
	merged, flags, err := flatten(layers)
	switch {
	case err != nil:
		return sdk.Rejected[pulumi.StringMapOutput](err)
	case flags.Known && !flags.Secret:
		return merged
	}
	return sdk.Go[pulumi.StringMapOutput](append(wholes, merged.ToStringMapOutput()),
		func() (sdk.Value, error) { return collapse(layers) })
}

// layer is one argument of Merge: a plain map or an output.
type layer struct {
	plain      pulumi.StringMap
	hasOutputs bool
	whole      pulumi.Output
}

func newLayer(m pulumi.StringMapInput) (layer, error) {
	if sdk.IsNil(m) {
		return layer{}, nil
	}
	plain, ok := m.(pulumi.StringMap)
	if !ok {
		whole, err := sdk.ToOutput(m)
		return layer{whole: whole}, err
	}
	l := layer{plain: make(pulumi.StringMap, len(plain))}
	for k, v := range plain {
		o, isOutput := v.(pulumi.Output)
		if v == nil || isOutput && sdk.IsZero(o) {
			return l, fmt.Errorf("key %q: %w", k, sdk.ErrZero)
		}
		l.plain[k] = v
		l.hasOutputs = l.hasOutputs || isOutput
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
