package kube

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/k8s"
)

// AllNamespaces is the namespace for a [Matching] that looks in all of them.
const AllNamespaces = pulumi.String(k8s.AllNamespaces)

// Matching stands for the ID of the one object that has some labels, written as for kubectl get -l. The namespace
// may be [AllNamespaces], and is empty only for a kind that has none. It needs the permission to list.
//
// No match is a miss. Of several, one that is an upstream of the read, or is owned by one, wins. Otherwise several are an error, or
// "not yet" under a wait. An object that is being deleted does not count, nor does one that has failed for good beside another.
//
// In [List] and read.Gone it stands for all such objects. Only for a List may the selector be empty.
func Matching(namespace, selector pulumi.StringInput) pulumi.Input {
	return k8s.Matching(namespace, selector)
}

// OwnedBy is [Matching] for the one object whose ownerReferences name owner, which becomes an upstream.
func OwnedBy(owner pulumi.Resource) pulumi.Input { return k8s.OwnedBy(owner) }
