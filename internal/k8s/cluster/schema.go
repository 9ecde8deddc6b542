package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/wait"
)

// CanHaveStatus reports whether the objects of a custom kind can have a status at all. One that has no subresource for
// it may still declare the field, as an Application of Argo CD does. Any user may ask for the schema, and few for the CRD.
func (c *Connection) CanHaveStatus(ctx context.Context, kind dialect.Object) (bool, error) {
	if has, err := c.HasStatus(kind); has || err != nil {
		return has, err
	}
	wanted := schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind)
	if declares, isKnown := c.declaresStatus.Load(wanted); isKnown {
		return declares.(bool), nil
	}
	if err := c.turn(ctx); err != nil {
		return false, err
	}
	// The API server publishes the schema of a new kind a moment after it serves the kind.
	unpublished := wait.NotYetf("the cluster has not published the schema of %s yet", kind.Kind)
	text, err := c.discovery.RESTClient().Get().AbsPath("/openapi/v3/apis", wanted.Group, wanted.Version).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return false, unpublished
	}
	if err != nil {
		return false, c.classify(err, "get the schema of", kind, collection{})
	}
	var document struct {
		Components struct {
			Schemas map[string]struct {
				Kinds      []schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
				Properties struct{ Status json.RawMessage }
			}
		}
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return false, fmt.Errorf("cannot decode the schema of %s: %w", kind.APIVersion, err)
	}
	for _, s := range document.Components.Schemas {
		if slices.Contains(s.Kinds, wanted) {
			c.declaresStatus.Store(wanted, s.Properties.Status != nil)
			return s.Properties.Status != nil, nil
		}
	}
	return false, unpublished
}
