package kube

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/k8s"
	"github.com/readafter/readafter/output"
)

// List returns all the objects of a kind that selector, a [Matching] or an [OwnedBy], stands for. They are
// sorted by name, and decoded from JSON into T. An object that is being deleted is left out.
//
// It follows the rules of a read, and stores nothing. Conditions such as [Ready] must hold on every object. With
// a condition or read.Wait it wants one object, unless [AtLeast] says otherwise. Such a list leaves out a Pod that was
// to run for ever and has been stopped, as by an eviction. A list of Secrets is secret.
//
// Pulumi deletes last, so the list still has any object that this up removes.
func List[T any](ctx *pulumi.Context, apiVersion, kind, name string, selector pulumi.Input,
	opts ...pulumi.ResourceOption,
) output.Output[[]T] {
	return k8s.List[T](ctx, apiVersion, kind, name, selector, opts...)
}

// AtLeast makes a [List] wait until it has n objects. Without read.Wait, the timeout is ten minutes.
func AtLeast(n int) pulumi.ResourceOption { return k8s.AtLeast(n) }
