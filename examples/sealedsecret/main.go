// Command sealedsecret applies a SealedSecret, and waits for the Secret that its controller makes.
// The setting "sealed" is the output of kubeseal --raw.
package main

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func main() {
	pulumi.Run(read.Tracked(func(ctx *pulumi.Context) error {
		sealed, err := apiextensions.NewCustomResource(ctx, "sealed", &apiextensions.CustomResourceArgs{
			ApiVersion: pulumi.String("bitnami.com/v1alpha1"),
			Kind:       pulumi.String("SealedSecret"),
			Metadata:   metav1.ObjectMetaArgs{Name: pulumi.String("dev-tls")},
			OtherFields: kubernetes.UntypedArgs{
				"spec": map[string]any{"encryptedData": map[string]any{"key": config.Require(ctx, "sealed")}},
			},
		})
		if err != nil {
			return err
		}
		tls, err := read.Get(ctx, corev1.GetSecret, "tls", kube.ID(sealed), kube.FailIf(sealed, "condition=Synced=False"))
		if err != nil {
			return err
		}
		key := kube.SecretValue(tls.Data, "key")
		ctx.Export("key", key)
		_, err = corev1.NewSecret(ctx, "app", &corev1.SecretArgs{StringData: pulumi.StringMap{"tls.key": key}})
		return err
	}))
}
