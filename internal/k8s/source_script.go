package k8s

import (
	"cmp"
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/wait"
)

// script is the source of a unit test. Each look takes the next state from a script of readtest.
type script struct {
	target option.Target
	// next returns the objects of the next look. If there are none, its error may say that they are missing.
	next func() ([]map[string]any, error)
	// scriptOf returns the script under a resource's name, or nil.
	scriptOf func(name string) func() (map[string]any, error)
}

func (s script) observe(_ context.Context, _ dialect.Object, _ bool, judge judgement) error {
	objects, err := s.next()
	switch {
	case len(objects) > 0:
		return judge(&unstructured.Unstructured{Object: objects[0]})
	case wait.Saw(err) == rule.Missing:
		return judge(nil)
	}
	return err
}

func (s script) observeAll(_ context.Context, q query, _ bool, judge func([]*unstructured.Unstructured) error) error {
	objects, err := s.next()
	if err != nil {
		return err
	}
	var all []*unstructured.Unstructured
	for _, fields := range objects {
		all = append(all, &unstructured.Unstructured{Object: fields})
	}
	return judge(q.search(s.target).Pick(all))
}

// objectsOf returns only those that have a script. The script of a group or a release stands for one custom resource.
func (s script) objectsOf(r pulumi.Resource) ([]managed, error) {
	name, token := nameOf(r), "kubernetes:example.com/v1:Object" //nolint:gosec // It is a type token, and no credential.
	if isObject(r) {
		token = cmp.Or(sdk.TypeOf(r), token)
	}
	if try := s.scriptOf(name); try != nil {
		s.next = func() ([]map[string]any, error) {
			fields, err := try()
			if fields == nil {
				return nil, err
			}
			// A script may leave out the kind, as that of a read may.
			return []map[string]any{dialect.Of(token).Stage(token, name, fields)}, nil
		}
		return []managed{{at: dialect.Object{Name: name}, from: s}}, nil
	}
	if !isGroup(r) {
		return nil, nil
	}
	list, err := children(r)
	if err != nil || !list.Known {
		return nil, err
	}
	return objectsOfEach(s, list.V)
}

func (script) upstreamObjects() ([]upstreamObject, error) { return nil, nil }

func (script) hasStatus(context.Context, dialect.Object) (bool, error) { return false, nil }

func (script) canHaveStatus(context.Context, dialect.Object) (bool, error) { return true, nil }

func (script) explain(context.Context, *unstructured.Unstructured) []string { return nil }

func (script) canWatch() bool { return false }
