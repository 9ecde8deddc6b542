package kube

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/client-go/rest"

	"github.com/readafter/readafter/internal/k8s"
	"github.com/readafter/readafter/output"
)

// Func is read.Func for a function that uses client-go. It is given the settings of the provider
// that a Kubernetes resource with the same options would have, and is deferred while those are unknown.
func Func[A, B any](ctx *pulumi.Context, f func(context.Context, *rest.Config, A) (B, error),
	name string, in pulumi.Input, opts ...pulumi.ResourceOption,
) output.Output[B] {
	return k8s.Func(ctx, f, name, in, opts...)
}
