// Package k8s makes the checks that the options and selectors of read/kube add to a read: that the object meets its
// conditions, that a selector finds it, and that what produces it has caught up. It also names the objects of resources and charts.
//
// A check gets its objects from a [source]. The packages below this one judge an object (health and expr) and reach a cluster (cluster).
package k8s

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/option"
	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// source is where a check gets its objects: the cluster of one provider, or the script of a unit test.
type source interface {
	// observe returns what judge says of one object. If it is told to block, it may watch the object for as long as that is "not yet".
	observe(ctx context.Context, at dialect.Object, block bool, judge judgement) error
	// observeAll is observe for all the objects that a query stands for, sorted by name.
	observeAll(ctx context.Context, q query, block bool, judge func([]*unstructured.Unstructured) error) error
	// objectsOf returns the object that a resource manages, or those of a group or a release. Each may have a source of its own.
	objectsOf(r pulumi.Resource) ([]managed, error)
	// upstreamObjects returns what the read's upstreams are in the cluster.
	upstreamObjects() ([]upstreamObject, error)
	// hasStatus reports whether an object's kind has a status that only its controller writes.
	hasStatus(ctx context.Context, at dialect.Object) (bool, error)
	// canHaveStatus reports whether the objects of a custom kind can have any status.
	canHaveStatus(ctx context.Context, at dialect.Object) (bool, error)
	// explain says why an object is not ready, by what other objects show.
	explain(ctx context.Context, obj *unstructured.Unstructured) []string
	// canWatch reports whether observe ever blocks.
	canWatch() bool
}

// managed is the object of a resource, and where to get it.
type managed struct {
	at   dialect.Object
	from source
	// isMember is true if it came with a group or a release, and the program did not name it.
	isMember bool
	// expires is for a Job, and reports whether that has a time to live. It may be nil.
	expires func(context.Context) (bool, error)
}

// sourceOf returns the source of the read's own object. It is the only code that asks whether there are scripts.
func sourceOf(t option.Target) source {
	if t.ScriptOf == nil {
		return live{t, useOf(t)}
	}
	return script{target: t, scriptOf: t.ScriptOf, next: func() ([]map[string]any, error) { return t.Scripted, nil }}
}

// explain says why obj is not ready, first by its own status. obj may be nil.
func explain(ctx context.Context, from source, obj *unstructured.Unstructured) []string {
	if obj == nil {
		return nil
	}
	return append(health.Complaints(obj), from.explain(ctx, obj)...)
}

// objectsOfEach returns the objects of a group's members. list is the value of its Resources.
func objectsOfEach(from source, list any) (all []managed, err error) {
	members, err := value.Resources(list)
	if err != nil {
		return nil, err
	}
	for _, member := range sdk.Distinct(members) {
		found, err := from.objectsOf(member)
		if err != nil {
			return nil, err
		}
		for _, object := range found {
			object.isMember = true
			all = append(all, object)
		}
	}
	return all, nil
}
