package k8s

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s/cluster"
	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/wait"
)

// AllNamespaces is kube.AllNamespaces. No namespace can have that name.
const AllNamespaces = "*"

// query picks an object by its labels, or by its owner.
type query struct {
	// namespace is "" for a kind that has none, and if everywhere is true.
	namespace  string
	everywhere bool
	labels     labels.Selector
	// owner is nil for a query by labels. ownerID is its ID.
	owner   pulumi.Resource
	ownerID string
}

// Namespace is for read.Keep, whose value is void once that is made anew.
func (q query) Namespace() string { return q.namespace }

// String completes "an object that". read.Keep stores it, so what a release has given must not change.
func (q query) String() string {
	if q.owner != nil {
		return fmt.Sprintf("is owned by %s %s", tokens.Type(sdk.TypeOf(q.owner)).Name(), redact.Quote(q.ownerID))
	}
	text := "exists"
	if !q.labels.Empty() {
		text = "matches " + redact.Quote(q.labels.String())
	}
	switch {
	case q.everywhere:
		return text + " in any namespace"
	case q.namespace != "":
		return text + " in the namespace " + redact.Quote(q.namespace)
	}
	return text
}

func selector(name string, inputs []pulumi.Input, bind func(kind rule.Kind, values []sdk.Value) (query, error)) pulumi.Input {
	return option.NewSelector(name, inputs, func(kind rule.Kind, token string, values []sdk.Value) (fmt.Stringer, option.Check, error) {
		if !dialect.IsObject(token) {
			return nil, option.Check{}, errors.New("what is read is not a Kubernetes API object: pass its ID")
		}
		q, err := bind(kind, values)
		return q, *new(requirements).objectCheck(), err
	})
}

// Matching is kube.Matching.
func Matching(namespace, text pulumi.StringInput) pulumi.Input {
	if sdk.IsNil(namespace) {
		namespace = pulumi.String("")
	}
	return selector("kube.Matching", []pulumi.Input{namespace, text}, func(kind rule.Kind, values []sdk.Value) (q query, err error) {
		q.namespace, _ = sdk.As[string](values[0].V)
		if q.namespace == AllNamespaces {
			q.namespace, q.everywhere = "", true
		}
		text, _ := sdk.As[string](values[1].V)
		switch q.labels, err = labels.Parse(text); {
		case err != nil:
			return q, fmt.Errorf("the selector %s is malformed: %s\n  write it as for kubectl get -l, like \"app=db,tier in (a,b)\"",
				redact.Quote(text), redact.Line(err.Error()))
		case values[1].Known && q.labels.Empty() && kind != rule.List:
			return q, errors.New("the selector is empty, and would match everything: check what gave it, or use kube.List")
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
	return selector("kube.OwnedBy", []pulumi.Input{id}, func(_ rule.Kind, values []sdk.Value) (query, error) {
		id, _ := sdk.As[string](values[0].V)
		namespace, _ := splitID(id)
		// An owner with no namespace may own objects in any.
		return query{namespace: namespace, everywhere: namespace == "", labels: labels.Everything(), owner: owner, ownerID: id}, nil
	})
}

// search returns what to look for, but for the owner's UID. An object that is being deleted counts only for a Gone.
func (q query) search(t option.Target) cluster.Search {
	s := cluster.Search{Labels: q.labels, WithDeleted: t.Kind == rule.Gone}
	s.Kind, _ = dialect.ParseObject(t.Type, "any")
	s.Kind.Namespace = q.namespace
	s.Everywhere, s.ByOwner = q.everywhere, q.owner != nil
	return s
}

func (q query) nothing() error {
	return &wait.NotYet{Reason: fmt.Sprintf("nothing %s", q), Saw: rule.Missing}
}

// judgeOne judges the one object that q must stand for.
func (q query) judgeOne(t option.Target, matches []*unstructured.Unstructured, judge judgement) error {
	if len(matches) > 1 {
		matches = withoutFailures(matches)
	}
	switch len(matches) {
	case 0:
		return q.nothing()
	case 1:
		return judge(matches[0])
	}
	var ids []string
	for _, obj := range matches {
		ids = append(ids, cluster.AddressOf(obj).ID())
	}
	several := fmt.Sprintf("more than one object %s: %s", q, redact.List(ids))
	if t.WaitsForObject {
		return &wait.NotYet{Reason: several + "; give labels that only one has, or use kube.List for all"}
	}
	return errors.New(several + "\n  use kube.List for all of them, read.Wait until one is left, or kube.Matching with labels that only one has")
}

// withoutFailures leaves out the objects that have failed for good, as the first Pod of a Job may have. If all have, the newest is left.
func withoutFailures(all []*unstructured.Unstructured) []*unstructured.Unstructured {
	rest := slices.DeleteFunc(slices.Clone(all), func(obj *unstructured.Unstructured) bool {
		state, _ := health.Of(obj)
		return state == health.Failed
	})
	if len(rest) > 0 {
		return rest
	}
	return append(rest, slices.MaxFunc(all, func(a, b *unstructured.Unstructured) int {
		return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	}))
}
