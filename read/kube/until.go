package kube

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/k8s"
)

// Until makes a read wait, by watching, until its object exists and all the
// expressions hold at once. They are those of `kubectl wait --for`:
//
//	create
//	condition=Ready
//	condition=Synced=False
//	jsonpath={.data.token}
//	jsonpath={.status.phase}=Running
//
// A path with no value must find something that is not empty, and all that a path finds must fit.
// A condition from an older observedGeneration does not hold. Where a path holds on a status that
// lags, an up gives the controller 30 seconds, and then reads and warns. A malformed
// expression fails the preview. Without read.Wait, the timeout is ten minutes.
func Until(exprs ...string) pulumi.ResourceOption { return k8s.Until(exprs...) }

// UntilAny is [Until] for expressions of which one is enough.
func UntilAny(exprs ...string) pulumi.ResourceOption { return k8s.UntilAny(exprs...) }

// When is [Until] for what an expression cannot say. ready is given each state of the object,
// and returns nil, read.NotYet, or another error to fail. It must not block.
func When(ready func(*unstructured.Unstructured) error) pulumi.ResourceOption { return k8s.When(ready) }

// FailIf ends a read's wait as soon as expr holds on producer, the object whose
// controller makes what is read. The error carries the controller's message. expr
// has a form of [Until], or is "delete". A failure that was written before
// the producer's spec last changed does not count.
//
// producer becomes an upstream of the read. While its status lags its spec, an up gives the
// controller 30 seconds before it reads an object that is ready. A preview never looks at it.
// Without read.Wait, the timeout is ten minutes.
func FailIf(producer pulumi.Resource, expr string) pulumi.ResourceOption {
	return k8s.FailIf(producer, expr)
}
