package kube

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/k8s"
)

// Matching stands for the ID of the one object that has some labels, written as for kubectl get -l.
// It serves in read.Get, read.Find and read.Keep. No match is a miss, several are an error,
// and an object that is being deleted does not count. It needs the permission to list.
func Matching(namespace, selector pulumi.StringInput) pulumi.Input {
	return k8s.Matching(namespace, selector)
}

// OwnedBy is [Matching] for the one object whose ownerReferences name owner, which becomes an upstream.
func OwnedBy(owner pulumi.Resource) pulumi.Input { return k8s.OwnedBy(owner) }
