package k8s

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/run"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// query picks an object by its labels, or by its owner.
type query struct {
	namespace string
	labels    labels.Selector
	// owner is nil for a query by labels. ownerID is its ID.
	owner   pulumi.Resource
	ownerID string
}

func (q query) String() string {
	switch {
	case q.owner != nil:
		return fmt.Sprintf("is owned by %s %s", tokens.Type(sdk.TypeOf(q.owner)).Name(), redact.Quote(q.ownerID))
	case q.namespace != "":
		return fmt.Sprintf("matches %s in the namespace %s", redact.Quote(q.labels.String()), redact.Quote(q.namespace))
	}
	return "matches " + redact.Quote(q.labels.String())
}

func selector(name string, inputs []pulumi.Input, bind func(values []sdk.Value) (query, error)) pulumi.Input {
	return option.NewSelector(name, inputs, func(token string, values []sdk.Value) (fmt.Stringer, option.Check, error) {
		if !dialect.IsObject(token) {
			return nil, option.Check{}, errors.New("what is read is not a Kubernetes API object: pass its ID")
		}
		q, err := bind(values)
		return q, *new(readiness).objectCheck(), err
	})
}

// Matching is kube.Matching.
func Matching(namespace, text pulumi.StringInput) pulumi.Input {
	if sdk.IsNil(namespace) {
		namespace = pulumi.String("")
	}
	return selector("kube.Matching", []pulumi.Input{namespace, text}, func(values []sdk.Value) (q query, err error) {
		q.namespace, _ = sdk.As[string](values[0].V)
		text, _ := sdk.As[string](values[1].V)
		switch q.labels, err = labels.Parse(text); {
		case err != nil:
			return q, fmt.Errorf("the selector %s is malformed: %s\n  write it as for kubectl get -l, like \"app=db,tier in (a,b)\"",
				redact.Quote(text), redact.Line(err.Error()))
		case values[1].Known && q.labels.Empty():
			return q, errors.New("the selector is empty, and would match everything: check what gave it")
		}
		return q, dialect.Object{Namespace: q.namespace}.CheckNamespace()
	})
}

// OwnedBy is kube.OwnedBy.
func OwnedBy(owner pulumi.Resource) pulumi.Input {
	var id pulumi.Input = sdk.Rejected[pulumi.IDOutput](errors.New(
		"the owner is nil, or not a Kubernetes API object: pass one, or use kube.Matching or kube.Child"))
	if custom, ok := owner.(pulumi.CustomResource); ok && isObject(owner) {
		id = sdk.Go[pulumi.StringOutput]([]pulumi.Output{custom.URN()}, func() (sdk.Value, error) {
			namespace, name, err := Locate(owner)
			at, flags := Join(namespace, name)
			flags.V = at.ID()
			return flags, err
		})
	}
	return selector("kube.OwnedBy", []pulumi.Input{id}, func(values []sdk.Value) (query, error) {
		id, _ := sdk.As[string](values[0].V)
		namespace, _ := splitID(id)
		return query{namespace: namespace, labels: labels.Everything(), owner: owner, ownerID: id}, nil
	})
}

// observe is as for an object by name, but judge is given all the objects that q stands for, sorted by name.
// One that is being deleted counts only for a Gone.
func (q query) observe(ctx context.Context, t option.Target, block bool, judge func([]*unstructured.Unstructured) error) error {
	in := inquiry{traits: traitsFor(q.labels)}
	in.fits = func(obj metav1.Object) bool {
		isOwned := in.owner == "" || slices.ContainsFunc(obj.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == in.owner })
		return isOwned && (obj.GetDeletionTimestamp() == nil || t.Kind == rule.Gone) && q.labels.Matches(labels.Set(obj.GetLabels()))
	}
	if t.Scripted != nil {
		var scripted []*unstructured.Unstructured
		for _, fields := range t.Scripted {
			scripted = append(scripted, &unstructured.Unstructured{Object: fields})
		}
		return judge(in.sorted(scripted))
	}
	if t.Pulumi.DryRun() {
		in.age = previewAge
	}
	if q.owner != nil {
		var err error
		if in.owner, err = q.ownerUID(ctx, t); err != nil {
			return err
		}
		in.traits = []trait{{owner: in.owner}}
	}
	c, err := clusterOf(ctx, t, useOf(t), q.namespace, t.MissHasMeaning)
	if err != nil {
		return err
	}
	kind, _ := dialect.ParseObject(t.Type, "any")
	kind.Namespace = q.namespace
	// An owner with no namespace may own objects in any.
	in.scope = scope{kind: kind, everywhere: q.owner != nil && q.namespace == "", labels: q.labels.String()}
	return c.survey(ctx, in, block, judge)
}

// ownerUID asks the cluster, because the UID in state would be an old one if the owner had been made anew behind Pulumi's back.
// A Gone does go by that if the owner is missing: what it owned may outlast it.
func (q query) ownerUID(ctx context.Context, t option.Target) (uid types.UID, err error) {
	at, use, err := locateManaged(ctx, t, q.owner)
	if err != nil {
		return "", err
	}
	err = observe(ctx, t, use, at, false, func(owner *unstructured.Unstructured) error {
		if owner == nil {
			return &wait.NotYet{Reason: fmt.Sprintf("the owner, %s %s, is not found", at.Kind, redact.Quote(at.ID())), Saw: rule.Missing}
		}
		uid = owner.GetUID()
		return nil
	})
	if t.Kind != rule.Gone || wait.Saw(err) != rule.Missing {
		return uid, err
	}
	urn, err := sdk.URN(ctx, q.owner)
	if err != nil {
		return "", err
	}
	stored, err := run.Of(t.Pulumi).Engine.Describe(urn)
	return (&unstructured.Unstructured{Object: value.Reveal(stored.Outputs)}).GetUID(), err
}

func (q query) nothing() error {
	return &wait.NotYet{Reason: fmt.Sprintf("nothing %s", q), Saw: rule.Missing}
}

// one judges the one object that q must stand for.
func (q query) one(t option.Target, judge judgement) func([]*unstructured.Unstructured) error {
	return func(all []*unstructured.Unstructured) error {
		if len(all) > 1 {
			all = withoutFailures(all)
		}
		switch len(all) {
		case 0:
			return q.nothing()
		case 1:
			return judge(all[0])
		}
		var ids []string
		for _, obj := range all {
			ids = append(ids, addressOf(obj).ID())
		}
		several := fmt.Sprintf("more than one object %s: %s", q, redact.List(ids))
		if t.WaitsForObject {
			return &wait.NotYet{Reason: several + "; for all of them, use kube.List"}
		}
		return errors.New(several + "\n  use kube.List for all of them, read.Wait until one is left, or kube.Matching with labels that only one has")
	}
}

// withoutFailures leaves out the objects that have failed for good, as the first Pod of a Job may have. If all have, the newest is left.
func withoutFailures(all []*unstructured.Unstructured) []*unstructured.Unstructured {
	rest := slices.DeleteFunc(slices.Clone(all), func(obj *unstructured.Unstructured) bool {
		state, _ := HealthOf(obj)
		return state == Failed
	})
	if len(rest) > 0 {
		return rest
	}
	return append(rest, slices.MaxFunc(all, func(a, b *unstructured.Unstructured) int {
		return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	}))
}
