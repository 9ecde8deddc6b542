package dialect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

// This file says whether the stack holds an object. The engine shows only the URNs and the outputs of what it has stored, so
// neither a resource's provider nor whether it is a read can be looked up. Both are inferred.

// storedResource is a resource in the stack.
type storedResource struct {
	urn     resource.URN
	outputs resource.PropertyMap
}

// StoredManager goes by the ID or the name among the stored outputs. Those do not tell a read from a managed resource.
func (Plain) StoredManager(_ context.Context, x *Session, at Address) (resource.URN, rule.Holding, error) {
	namesakes, err := x.storedAs(at.Token, at.Shown, func(outputs resource.PropertyMap) string {
		return cmp.Or(textOf(outputs["id"]), textOf(outputs["name"]))
	})
	if err != nil {
		return "", rule.NotHeld, err
	}
	return x.likeliest(at, namesakes)
}

// StoredManager goes by the UID, if the run has a connection that is known to reach the provider's cluster.
func (kubernetes) StoredManager(ctx context.Context, x *Session, at Address) (resource.URN, rule.Holding, error) {
	o, err := ParseObject(at.Type, at.Shown)
	if err != nil {
		return "", rule.NotHeld, err
	}
	namesakes, err := x.storedObjects(at.Token, o)
	namesakes = slices.DeleteFunc(namesakes, func(r storedResource) bool { return !isManaged(r.outputs) })
	if err != nil || len(namesakes) == 0 {
		return "", rule.NotHeld, err
	}
	c, ok := x.ownConnection(at.Provider)
	if !ok || !c.Certain() {
		return x.likeliest(at, namesakes)
	}
	uid := c.LastingUID(ctx, o)
	for _, r := range namesakes {
		if uid != "" && uidOf(r.outputs) == uid {
			return r.urn, rule.Held, nil
		}
	}
	return "", rule.NotHeld, nil
}

// sharedManager is the field manager under which the provider writes without server-side apply, and from version 4.29 on
// creates every object. Otherwise each resource has a manager of its own, which its outputs name.
const sharedManager = "pulumi-kubernetes"

// isManaged tells a managed resource from a read, by whether it has written to its object.
func isManaged(outputs resource.PropertyMap) bool {
	entries := value.Bare(value.Fields(outputs["metadata"])["managedFields"])
	if !entries.IsArray() {
		return false
	}
	return slices.ContainsFunc(entries.ArrayValue(), func(v resource.PropertyValue) bool {
		entry := value.Fields(v)
		if manager := textOf(entry["manager"]); manager != sharedManager {
			return manager != "" && manager == textOf(outputs["__fieldManager"])
		}
		// Another stack has that manager too. But the inputs of our reads only name the object, and so lack what was written.
		written := slices.DeleteFunc(value.Fields(entry["fieldsV1"]).StableKeys(), func(key resource.PropertyKey) bool {
			return key == "f:metadata" || key == "f:type"
		})
		return len(written) == 0 || slices.ContainsFunc(written, func(key resource.PropertyKey) bool {
			return value.Fields(outputs[inputsKey]).HasValue(resource.PropertyKey(strings.TrimPrefix(string(key), "f:")))
		})
	})
}

// holdingOf says whether the stack holds a Kubernetes object, as a managed resource or as a read.
func (x *Session) holdingOf(at Address, o Object) (rule.Holding, error) {
	namesakes, err := x.storedObjects(at.Token, o)
	if err != nil {
		return rule.NotHeld, err
	}
	_, holding, err := x.likeliest(at, namesakes)
	return holding, err
}

// storedObjects returns the stack's resources of a type that have the namespace and the name of o.
func (x *Session) storedObjects(token string, o Object) ([]storedResource, error) {
	key := func(namespace, name string) string { return cmp.Or(namespace, "default") + "/" + name }
	return x.storedAs(token, key(o.Namespace, o.Name), func(outputs resource.PropertyMap) string {
		metadata := value.Fields(outputs["metadata"])
		return key(textOf(metadata["namespace"]), textOf(metadata["name"]))
	})
}

// storedAs returns the stack's resources of a type that have an ID. A type must always come with the same function.
func (x *Session) storedAs(token, id string, idOf func(resource.PropertyMap) string) ([]storedResource, error) {
	byID, err := x.stored.Get(token, func() (map[string][]storedResource, error) {
		all, err := x.storedOfType(token)
		byID := map[string][]storedResource{}
		for _, r := range all {
			byID[idOf(r.outputs)] = append(byID[idOf(r.outputs)], r)
		}
		return byID, err
	})
	return slices.Clone(byID[id]), err
}

func (x *Session) storedOfType(token string) (all []storedResource, err error) {
	snapshot, err := x.engine.Snapshot()
	if err != nil {
		return nil, err
	}
	for _, urn := range snapshot.OfType(tokens.Type(token)) {
		outputs, err := snapshot.Outputs(urn)
		if err != nil {
			return nil, err
		}
		all = append(all, storedResource{urn, outputs})
	}
	return all, nil
}

// likeliest returns the one of the namesakes that is likeliest to be the object, going by the providers in the stack.
func (x *Session) likeliest(at Address, namesakes []storedResource) (urn resource.URN, holding rule.Holding, err error) {
	providers, err := x.storedOfType("pulumi:providers:" + at.Provider.Key.Package)
	for _, r := range namesakes {
		evidence := rule.HoldingEvidence{IsOwnRead: r.urn == at.URN}
		for _, provider := range providers {
			switch {
			case differ(regionOf(r.outputs), textOf(provider.outputs["region"])):
			case at.Provider.Serves(engine.Record{Provider: provider.urn}) && !hasMoved(at.Provider, provider.outputs):
				evidence.ByOurs = true
			default:
				evidence.ByOther = true
			}
		}
		if h := rule.HoldingOf(evidence); h > holding {
			urn, holding = r.urn, h
		}
	}
	return urn, holding, err
}

// regionOf returns the region that the outputs of a resource name, by themselves or in an ARN, or "".
func regionOf(outputs resource.PropertyMap) string {
	const regionAt = 3 // An ARN is arn:partition:service:region:account:resource.
	if parts := strings.Split(textOf(outputs["arn"]), ":"); len(parts) > regionAt && parts[regionAt] != "" {
		return parts[regionAt]
	}
	return textOf(outputs["region"])
}

// hasMoved reports whether a setting that chooses the place is no longer as the stack has it.
func hasMoved(p engine.Provider, stored resource.PropertyMap) bool {
	return slices.ContainsFunc([]string{"region", "project", "subscriptionId", "profile", "kubeconfig", "context", "cluster"}, func(key string) bool {
		return differ(p.Config.Get(key), textOf(stored[resource.PropertyKey(key)]))
	})
}

// differ reports whether two settings are both known, and are not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }
