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
// Nothing holds on a status from before the object's spec, so the wait goes on until its controller has caught up.
// A malformed expression fails the preview. Without read.Wait, the timeout is ten minutes.
func Until(exprs ...string) pulumi.ResourceOption { return k8s.Until(exprs...) }

// UntilAny is [Until] for expressions of which one is enough.
func UntilAny(exprs ...string) pulumi.ResourceOption { return k8s.UntilAny(exprs...) }

// When is [Until] for what an expression cannot say. ready is given each state of the object,
// and returns nil, read.NotYet, or another error to fail. It must not block.
func When(ready func(*unstructured.Unstructured) error) pulumi.ResourceOption { return k8s.When(ready) }

// ProducedBy names the object whose controller makes what is read, such as the Certificate behind a Secret.
// The read waits until producer is healthy at its current spec, as for [Ready], and fails if its controller gives up.
//
// After an annotation that may ask the controller to act, as force-sync does, the read also waits
// until the producer's status, or the object that is read, has changed since.
//
// producer becomes an upstream. A ConfigFile, ConfigGroup, Chart or Helm release stands for its objects, which must all be
// healthy, unless their kind has no status. A Job that its time to live has removed counts as healthy. Without read.Wait, the timeout is ten minutes.
func ProducedBy(producer pulumi.Resource) pulumi.ResourceOption { return k8s.ProducedBy(producer) }

// FailIf is for a producer whose failure [ProducedBy] would not recognise. While expr holds on producer at its
// current spec, an up fails with the controller's message, whether or not the object is there, and a preview
// defers. expr has a form of [Until], or is "delete". Of the values that a path finds, any one is enough.
//
// The read also waits until the controller has looked at that spec. producer becomes an upstream. A ConfigFile,
// ConfigGroup, Chart or Helm release stands for its objects, of which any can fail. Without read.Wait, the timeout is ten minutes.
func FailIf(producer pulumi.Resource, expr string) pulumi.ResourceOption {
	return k8s.FailIf(producer, expr)
}
