// Command service makes a Service, and reads it back by an ID built from its metadata.
package main

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read"
)

func main() {
	pulumi.Run(read.Tracked(func(ctx *pulumi.Context) error {
		svc, err := corev1.NewService(ctx, "api", &corev1.ServiceArgs{
			Spec: corev1.ServiceSpecArgs{Ports: corev1.ServicePortArray{corev1.ServicePortArgs{Port: pulumi.Int(80)}}},
		})
		if err != nil {
			return err
		}
		id := pulumi.Sprintf("%s/%s", svc.Metadata.Namespace().Elem(), svc.Metadata.Name().Elem())
		live, err := read.Get(ctx, corev1.GetService, "live", id)
		if err != nil {
			return err
		}
		ctx.Export("ip", live.Spec.ClusterIP())
		return nil
	}))
}
