package k8s

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/k8s/cluster"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// live is the source that asks the cluster of one provider.
type live struct {
	target option.Target
	// use says which provider that is.
	use engine.Use
}

// previewAge is how old a list may be in a preview, which changes nothing itself.
const previewAge = 10 * time.Second

// provenConnection returns the connection, or an error if that reaches another cluster than the provider's.
// namespace is one in which the user is likely to have permissions. isShownByRead is as in rule.ClusterEvidence.
func (l live) provenConnection(ctx context.Context, namespace string, isShownByRead bool) (*cluster.Connection, error) {
	c, err := connectionOf(l.target, l.use)
	if err != nil {
		return nil, err
	}
	return c, c.EnsureSame(ctx, l.target.Upstreams, namespace, isShownByRead)
}

func (l live) observe(ctx context.Context, at dialect.Object, block bool, judge judgement) error {
	t := l.target
	c, err := connectionOf(t, l.use)
	if err != nil {
		return err
	}
	// A Get ends in a read, whose UID shows whether its own connection has reached the right cluster.
	isShownByRead := false
	if !t.MissHasMeaning && dialect.IsObject(t.Type) {
		own, err := connectionOf(t, useOf(t))
		if err != nil {
			return err
		}
		isShownByRead = c == own
	}
	witness, err := c.WitnessFor(ctx, t.Upstreams, isShownByRead)
	switch {
	case err != nil:
		return err
	case witness == rule.NoWitness:
		return c.Observe(ctx, at, block, judge)
	case witness == rule.WitnessUnlessReady && c.Observe(ctx, at, false, judge) == nil:
		return nil
	}
	if err := c.CompareWitness(ctx, at.Namespace); err != nil {
		return err
	}
	return c.Observe(ctx, at, block, judge)
}

func (l live) observeAll(ctx context.Context, q query, block bool, judge func([]*unstructured.Unstructured) error) (err error) {
	search := q.search(l.target)
	if l.target.Pulumi.DryRun() {
		search.MaxAge = previewAge
	}
	if q.owner != nil {
		if search.Owner, err = l.ownerUID(ctx, q.owner); err != nil {
			return err
		}
	}
	c, err := l.provenConnection(ctx, q.namespace, !l.target.MissHasMeaning)
	if err != nil {
		return err
	}
	return c.ObserveAll(ctx, search, block, judge)
}

// ownerUID asks the cluster, because the UID in state would be an old one if the owner had been made anew behind Pulumi's back.
// A Gone does go by the one in state if the owner is missing: what it owned may outlast it.
func (l live) ownerUID(ctx context.Context, r pulumi.Resource) (uid types.UID, err error) {
	owner, err := l.objectOf(ctx, r)
	if err != nil {
		return "", err
	}
	err = owner.from.observe(ctx, owner.at, false, func(obj *unstructured.Unstructured) error {
		if obj == nil {
			return &wait.NotYet{Reason: fmt.Sprintf("the owner, %s %s, is not found", owner.at.Kind, redact.Quote(owner.at.ID())), Saw: rule.Missing}
		}
		uid = obj.GetUID()
		return nil
	})
	if l.target.Kind != rule.Gone || wait.Saw(err) != rule.Missing {
		return uid, err
	}
	_, stored, err := describe(ctx, l.target, r)
	return (&unstructured.Unstructured{Object: value.Reveal(stored.Outputs)}).GetUID(), err
}

func (l live) objectsOf(r pulumi.Resource) ([]managed, error) {
	// A preview gets this far behind what is being created only if that cannot change the object. It has nothing to look at yet.
	ctx, isPreview := l.target.Pulumi.Context(), l.target.Pulumi.DryRun()
	switch {
	case isRelease(r):
		return l.objectsOfRelease(ctx, r)
	case isObject(r):
		if _, described, err := describe(ctx, l.target, r); err != nil || isPreview && described.ID == "" {
			return nil, err
		}
		found, err := l.objectOf(ctx, r)
		return []managed{found}, err
	case !isGroup(r):
		return nil, nil // A group may hold something that is no object, such as a provider.
	}
	list, err := children(r)
	switch {
	case err != nil:
		return nil, err
	case !list.Known && isPreview:
		return nil, nil
	case !list.Known:
		return nil, errors.New("its objects are not known: check that nothing in it failed, or was left out")
	}
	return objectsOfEach(l, list.V)
}

// objectOf returns the object that a resource manages, in the cluster of that resource's own provider.
func (l live) objectOf(ctx context.Context, r pulumi.Resource) (managed, error) {
	urn, described, err := describe(ctx, l.target, r)
	if err != nil {
		return managed{}, err
	}
	use := engine.Use{Token: string(urn.Type()), Plugin: ofKubernetes, Holder: r}
	// The child of a remote component comes without its provider, and so does a resource in a provider's inputs.
	if _, bare := sdk.BareURN(r); bare || urn.QualifiedType() != urn.Type() {
		use.URN = urn
	}
	at, err := dialect.ParseObject(use.Token, described.ID)
	// The type of a patch, or of an extension package, need not be that of its kind.
	if kind, version := described.Outputs["kind"], described.Outputs["apiVersion"]; kind.IsString() && version.IsString() {
		at.Kind, at.APIVersion = kind.StringValue(), version.StringValue()
	}
	expires := func(context.Context) (bool, error) { return hasTimeToLive(described.Outputs), nil }
	return managed{at: at, from: live{l.target, use}, expires: expires}, err
}

func (l live) upstreamObjects() (all []upstreamObject, err error) {
	ledger := run.Of(l.target.Pulumi).Ledger
	for _, u := range l.target.Upstreams {
		for _, followed := range append(ledger.KnownChildren(u), u) {
			urn := resource.URN(followed.URN)
			if urn == "" || !dialect.IsObject(string(urn.Type())) && urn.Type() != dialect.HelmRelease {
				continue
			}
			outputs, err := ledger.Outputs(followed)
			if err != nil {
				return nil, err
			}
			all = append(all, upstreamObjectOf(urn, outputs))
		}
	}
	return all, nil
}

func (l live) hasStatus(ctx context.Context, at dialect.Object) (bool, error) {
	c, err := l.provenConnection(ctx, at.Namespace, false)
	if err != nil {
		return false, err
	}
	return c.HasStatus(at)
}

func (l live) canHaveStatus(ctx context.Context, at dialect.Object) (bool, error) {
	c, err := l.provenConnection(ctx, at.Namespace, false)
	if err != nil {
		return false, err
	}
	return c.CanHaveStatus(ctx, at)
}

// explain gives nothing if there is no connection. The wait has failed already, and its own error says more.
func (l live) explain(ctx context.Context, obj *unstructured.Unstructured) []string {
	c, err := l.provenConnection(ctx, obj.GetNamespace(), true)
	if err != nil {
		return nil
	}
	return c.Explain(ctx, obj)
}

func (live) canWatch() bool { return true }
