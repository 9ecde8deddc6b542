package kept

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// DigestKeepers returns the text that stands for the values in read.Keepers, which must be known. It is the same whichever are secret.
func DigestKeepers(values resource.PropertyValue) (string, error) {
	var err error
	data := values.MapRepl(nil, func(v resource.PropertyValue) (any, bool) {
		if v.IsAsset() || v.IsArchive() || v.IsResourceReference() {
			err = errors.New("an asset, an archive or a resource cannot be compared: pass a string, such as a hash or an ID")
		}
		if v.IsSecret() {
			return value.Reveal(resource.PropertyMap{"": v})[""], true
		}
		return nil, false
	})
	text, notData := json.Marshal(data)
	return digest(string(text)), errors.Join(err, notData)
}

// Locate says where the read would be made now.
func (k *Keep) Locate(ctx context.Context, facts rule.Facts) (rule.Provenance, error) {
	at := k.request.At
	now := rule.Provenance{Object: at.Token + " " + at.Shown, Pick: k.request.Pick, Keepers: k.request.Keepers}
	if k.request.Query != nil {
		now.Object = fmt.Sprintf("%s that %s", at.Token, k.request.Query)
	}
	if query, ok := k.request.Query.(interface{ Namespace() string }); ok {
		at.Namespace = query.Namespace()
	}

	place, err := dialect.Of(at.Type).Place(ctx, k.store.Dialects, at)
	if err != nil {
		return now, err
	}
	// A setting may be a password.
	for _, texts := range []map[string]string{place.Identity, place.Settings, place.Variables} {
		for key, text := range texts {
			texts[key] = digest(text)
		}
	}
	now.Places = []rule.Place{place}

	upstreams, err := k.view.ThroughReads(facts.Upstreams)
	if err != nil {
		return now, err
	}
	for _, u := range upstreams {
		lifeOf := k.lifeOfCustom
		if u.Component {
			lifeOf = k.lifeOfComponent
		}
		life, err := lifeOf(ctx, u)
		if err != nil {
			return now, err
		}
		urn := resource.URN(u.URN)
		life.Type, life.Name, life.Indirect = string(urn.Type()), urn.Name(), u.Indirect || u.IsRead
		now.Lives = append(now.Lives, life)
	}
	return now, nil
}

func (k *Keep) lifeOfCustom(ctx context.Context, u rule.Upstream) (life rule.Life, err error) {
	urn := resource.URN(u.URN)
	outputs, err := k.view.Outputs(u)
	life.ID = sdk.IDOf(outputs)
	if err != nil || life.ID == "" {
		return life, err
	}
	// An update stays in one life, but its plan may leave out what the provider computes.
	if k.store.Engine.IsPreview() && !u.IsRead && (u.State == rule.Updated || outputs.ContainsUnknowns()) {
		outputs, err = k.index.snapshot.Outputs(urn)
		if err != nil || len(outputs) == 0 {
			return life, err
		}
	}
	life.UID, err = dialect.Of(string(urn.Type())).LifeOf(ctx, k.store.Dialects, urn, outputs)
	if err != nil || showsLife(urn, life) {
		return life, err
	}
	// The next life of the object's own manager brings the object, which is then read again.
	isManager, err := k.view.FollowsObject([]rule.Upstream{u}, k.request.At.Shown)
	life.Hidden = !isManager
	return life, err
}

// showsLife reports whether the next life of a resource is sure to differ from this one.
func showsLife(urn resource.URN, life rule.Life) bool {
	// The engine gives each provider a random ID.
	if strings.HasPrefix(string(urn.Type()), "pulumi:providers:") {
		return true
	}
	// A "uid" that the ID repeats may be a name of the user's choosing, as that of a Grafana dashboard is.
	return life.UID != "" && !strings.HasSuffix(life.ID, life.UID)
}

// lifeOfComponent goes by the children that the outputs of a remote component name.
func (k *Keep) lifeOfComponent(ctx context.Context, component rule.Upstream) (life rule.Life, err error) {
	children, err := k.childrenOf(component)
	if err != nil {
		return life, err
	}
	var hidden []string
	for _, u := range children {
		child, err := k.lifeOfCustom(ctx, u)
		switch {
		case err != nil:
			return life, err
		case child.ID == "":
			continue
		case child.Hidden:
			hidden = append(hidden, digest(child.ID, child.UID))
		default:
			life.Children = append(life.Children, digest(child.ID, child.UID))
		}
		life.ChildIDs = append(life.ChildIDs, digest(child.ID, ""))
	}
	life.Hidden = hidden != nil || life.Children == nil && component.State <= rule.Updated
	// A child that looks the same in every life must not keep the component alive, unless there is no other.
	if life.Children == nil {
		life.Children = hidden
	}
	slices.Sort(life.Children)
	return life, nil
}

// childrenOf asks the engine for the outputs of a component that is known by URN alone.
func (k *Keep) childrenOf(component rule.Upstream) ([]rule.Upstream, error) {
	if known := k.view.KnownChildren(component); known != nil {
		return known, nil
	}
	urn := resource.URN(component.URN)
	record, err := k.store.Engine.Describe(urn)
	var children []rule.Upstream
	for _, named := range value.References(record.Outputs) {
		if strings.HasPrefix(string(named.QualifiedType()), string(urn.QualifiedType())+"$") {
			children = append(children, upstream.New(named, rule.Settled))
		}
	}
	return upstream.Merge(children), err
}
