package kube

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/k8s"
)

// Matching stands for the ID of the one object that has some labels, written as for kubectl get -l.
// No match is a miss. Several are an error, or "not yet" under a wait. An object that is being deleted does not
// count, nor does one that has failed for good beside another. It needs the permission to list.
//
// In [List] and read.Gone it stands for all such objects.
func Matching(namespace, selector pulumi.StringInput) pulumi.Input {
	return k8s.Matching(namespace, selector)
}

// OwnedBy is [Matching] for the one object whose ownerReferences name owner, which becomes an upstream.
func OwnedBy(owner pulumi.Resource) pulumi.Input { return k8s.OwnedBy(owner) }
