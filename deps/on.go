package deps

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// On is dependsOn for resources, outputs, sets, and slices or maps of them.
//
// An output adds the resources that it derives from, even while it is unknown, and
// any resource that it holds. A nil, or an output that holds nil where a resource
// could be, fails the run.
func On(values ...any) pulumi.ResourceOrInvokeOption {
	var c collector
	for i, v := range values {
		if err := c.add(v, 0); err != nil {
			return pulumi.DependsOnInputs(
				sdk.Rejected[pulumi.ResourceArrayOutput](fmt.Errorf("deps.On, argument %d: %w", i+1, err)))
		}
	}
	anchors := slices.Clone(c.outputs)
	for _, r := range c.resources {
		if !sdk.IsZero(r.URN()) {
			anchors = append(anchors, r.URN())
		}
	}
	// The list must come out known: the SDK drops an unknown one, edges and all.
	return pulumi.DependsOnInputs(sdk.Go[pulumi.ResourceArrayOutput](anchors, func() (sdk.Value, error) {
		if err := c.await(); err != nil {
			return sdk.Value{}, fmt.Errorf("deps.On: %w", err)
		}
		return sdk.Known(sdk.Distinct(c.resources)), nil
	}))
}

type collector struct {
	resources []pulumi.Resource
	outputs   []pulumi.Output
}

func (c *collector) add(v any, depth int) error {
	if depth > value.MaxDepth {
		return value.ErrTooDeep
	}
	if sdk.IsNil(v) {
		return errNil
	}
	switch v := v.(type) {
	case Set:
		c.resources = append(c.resources, v.Resources()...)
		return nil
	case pulumi.Resource:
		if sdk.IsZero(v.URN()) {
			return fmt.Errorf("the %T was never registered: make it with its constructor", v)
		}
		c.resources = append(c.resources, v)
		return nil
	}
	if elements, ok := value.Elements(v); ok {
		for _, e := range elements {
			if err := c.add(e, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	if _, ok := v.(pulumi.Input); !ok {
		return fmt.Errorf("a %T has no dependencies: pass a resource, an output, a deps.Set, or a slice of them", v)
	}
	outputs, err := value.Outputs(v)
	c.outputs = append(c.outputs, outputs...)
	return err
}

func (c *collector) await() error {
	for _, o := range c.outputs {
		v, err := sdk.Await(context.Background(), o)
		if err != nil {
			return err
		}
		c.resources = append(c.resources, v.Deps...)
		if !v.Known {
			continue
		}
		held, err := value.Resources(v.V)
		if err != nil {
			return err
		}
		c.resources = append(c.resources, held...)
	}
	return nil
}
