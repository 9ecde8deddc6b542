// Command token waits until Kubernetes fills in a service account's token.
// The setting "kubeconfig" is the path of the cluster's kubeconfig.
package main

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func main() {
	pulumi.Run(read.Tracked(func(ctx *pulumi.Context) error {
		kubeconfig, err := kube.Kubeconfig(config.Require(ctx, "kubeconfig"))
		if err != nil {
			return err
		}
		cluster, err := kubernetes.NewProvider(ctx, "cluster", &kubernetes.ProviderArgs{Kubeconfig: kubeconfig})
		if err != nil {
			return err
		}
		account, err := corev1.NewServiceAccount(ctx, "ci", nil, pulumi.Provider(cluster))
		if err != nil {
			return err
		}
		request, err := corev1.NewSecret(ctx, "ci", &corev1.SecretArgs{
			Type: pulumi.String("kubernetes.io/service-account-token"),
			Metadata: metav1.ObjectMetaArgs{Annotations: pulumi.StringMap{
				"kubernetes.io/service-account.name": account.Metadata.Name().Elem(),
				"pulumi.com/skipAwait":               pulumi.String("true"),
			}},
		}, pulumi.Provider(cluster))
		if err != nil {
			return err
		}
		filled, err := read.Get(ctx, corev1.GetSecret, "token", kube.ID(request), pulumi.Provider(cluster), kube.Until("jsonpath={.data.token}"))
		if err != nil {
			return err
		}
		ctx.Export("token", kube.SecretValue(filled.Data, "token"))
		return nil
	}))
}
