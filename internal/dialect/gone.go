package dialect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// AwaitDeletion has no way to watch.
func (Plain) AwaitDeletion(context.Context, *Session, Address, bool) error {
	return &wait.NotYet{Reason: rule.StillThere}
}

// AwaitDeletion watches, if the run has a connection that is known to reach the provider's cluster.
func (kubernetes) AwaitDeletion(ctx context.Context, x *Session, at Address, block bool) error {
	o, err := ParseObject(at.Type, at.Shown)
	if c, ok := x.ownConnection(at.Provider); ok && err == nil && c.Certain() {
		return c.AwaitDeletion(ctx, o, block)
	}
	return Plain{}.AwaitDeletion(ctx, x, at, block)
}

// StoredManager goes by the ID or the name among the stored outputs. Those do not tell a read from a managed resource.
func (Plain) StoredManager(_ context.Context, x *Session, at Address) (resource.URN, error) {
	managers, err := x.storedBy(at.Token, func(outputs resource.PropertyMap) string {
		id, _ := value.Bare(outputs["id"]).V.(string)
		name, _ := value.Bare(outputs["name"]).V.(string)
		return cmp.Or(id, name)
	})
	return managers[at.Shown], err
}

// StoredManager goes by the field manager: only that of a managed resource has written to the object.
func (kubernetes) StoredManager(ctx context.Context, x *Session, at Address) (resource.URN, error) {
	o, err := ParseObject(at.Type, at.Shown)
	if err != nil {
		return "", err
	}
	managers, err := x.storedBy(at.Token, func(outputs resource.PropertyMap) string {
		metadata, manager := value.Fields(outputs["metadata"]), value.Bare(outputs["__fieldManager"]).V
		if !slices.ContainsFunc(value.Texts(metadata["managedFields"]), func(text string) bool { return text == manager }) {
			return ""
		}
		namespace, _ := metadata["namespace"].V.(string)
		return fmt.Sprint(cmp.Or(namespace, "default"), "/", metadata["name"].V)
	})
	manager := managers[cmp.Or(o.Namespace, "default")+"/"+o.Name]
	c, ok := x.ownConnection(at.Provider)
	if err != nil || manager == "" || !ok || !c.Certain() {
		return manager, err
	}
	// The stack's may be another object of that name, or one whose deletion has begun.
	snapshot, err := x.engine.Snapshot()
	if err != nil {
		return "", err
	}
	stored, err := snapshot.Outputs(manager)
	if err != nil || c.LastingUID(ctx, o) != uidOf(stored) {
		return "", err
	}
	return manager, nil
}

// storedBy returns the stack's resources of one type, by a key. A type must always come with the same function.
func (x *Session) storedBy(token string, key func(resource.PropertyMap) string) (map[string]resource.URN, error) {
	return x.managers.Get(token, func() (map[string]resource.URN, error) {
		snapshot, err := x.engine.Snapshot()
		if err != nil {
			return nil, err
		}
		all := map[string]resource.URN{}
		for _, urn := range snapshot.OfType(tokens.Type(token)) {
			outputs, err := snapshot.Outputs(urn)
			if err != nil {
				return nil, err
			}
			all[key(outputs)] = urn
		}
		delete(all, "")
		return all, nil
	})
}
