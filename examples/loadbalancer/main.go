// Command loadbalancer gives a load balancer's address, once it has one, to another resource.
package main

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func main() {
	pulumi.Run(read.Tracked(func(ctx *pulumi.Context) error {
		svc, err := corev1.NewService(ctx, "ingress", &corev1.ServiceArgs{
			// As for a Service that an operator makes, nothing but the read waits for the address.
			Metadata: metav1.ObjectMetaArgs{Annotations: pulumi.StringMap{"pulumi.com/skipAwait": pulumi.String("true")}},
			Spec: corev1.ServiceSpecArgs{
				Type:  pulumi.String("LoadBalancer"),
				Ports: corev1.ServicePortArray{corev1.ServicePortArgs{Port: pulumi.Int(443)}},
			},
		})
		if err != nil {
			return err
		}
		live, err := read.Get(ctx, corev1.GetService, "live", kube.ID(svc), kube.Ready())
		if err != nil {
			return err
		}
		url := pulumi.Sprintf("https://%s", kube.Address(live))
		_, err = corev1.NewConfigMap(ctx, "settings", &corev1.ConfigMapArgs{Data: pulumi.StringMap{"url": url}})
		return err
	}))
}
