package kube

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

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
// A condition from an older observedGeneration does not hold. A malformed
// expression fails the preview. Without read.Wait, the timeout is ten minutes.
func Until(exprs ...string) pulumi.ResourceOption { return k8s.Until(exprs...) }

// FailIf ends a read's wait as soon as expr holds on producer, the object whose
// controller makes what is read. The error carries the controller's message. expr
// has a form of [Until], or is "delete". A status from an older observedGeneration
// does not count.
//
// producer becomes an upstream of the read. It is watched only while an up waits:
// an object that is ready is read, and a preview never fails on an old status.
// Without read.Wait, the timeout is ten minutes.
func FailIf(producer pulumi.Resource, expr string) pulumi.ResourceOption {
	return k8s.FailIf(producer, expr)
}
