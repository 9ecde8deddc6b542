package kube

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/k8s"
	"github.com/readafter/readafter/internal/k8s/cluster"
	"github.com/readafter/readafter/internal/sdk"
)

// Ambient is a value for ProviderArgs.Kubeconfig that keeps both path and contents
// out of state. The provider then uses KUBECONFIG, or ~/.kube/config, of whichever
// machine runs it. Left nil, that field would store this machine's KUBECONFIG.
func Ambient() pulumi.StringPtrInput { return pulumi.StringPtr("") }

// Kubeconfig is a value for ProviderArgs.Kubeconfig: the contents of the file at
// path, as a secret. A leading ~/ is the home directory. The certificate, key and
// token files that it refers to are inlined, so the stack needs no file afterwards.
//
// Errors name the path and never show contents.
func Kubeconfig(path string) (pulumi.StringPtrInput, error) {
	contents, err := cluster.SelfContained(path)
	if err != nil {
		// The caller who drops the error must not get nil, which means the ambient cluster.
		err = fmt.Errorf("kube.Kubeconfig: %w", err)
		return sdk.Rejected[pulumi.StringPtrOutput](err), err
	}
	return sdk.Resolved[pulumi.StringPtrOutput](sdk.Value{V: &contents, Known: true, Secret: true}), nil
}

// Reachable returns kubeconfig, which is contents or a path, once the API server of its current context is ready and
// accepts it. Make the provider from the result: a provider that starts before its cluster answers never tries again.
//
// It follows the rules of a read, but an update of an upstream does not defer it, because the result is its own
// argument. Without read.Wait, the timeout is ten minutes. In a unit test it asks no server.
func Reachable(ctx *pulumi.Context, name string, kubeconfig pulumi.StringInput, opts ...pulumi.ResourceOption) pulumi.StringOutput {
	return k8s.Reachable(ctx, name, kubeconfig, opts...)
}
