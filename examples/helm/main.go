// Command helm installs a chart, and gives the address of its Service to another resource.
package main

import (
	"cmp"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func main() { pulumi.Run(read.Tracked(program)) }

func program(ctx *pulumi.Context) error {
	release, err := helmv3.NewRelease(ctx, "ingress", &helmv3.ReleaseArgs{
		Chart:     pulumi.String(cmp.Or(config.Get(ctx, "chart"), "./chart")),
		SkipAwait: pulumi.Bool(true), // Only the read waits for the address.
	})
	if err != nil {
		return err
	}
	live, err := read.Get(ctx, corev1.GetService, "live", kube.Sibling(release, "%s-controller"), kube.Ready())
	if err != nil {
		return err
	}
	ctx.Export("address", kube.Address(live))
	_, err = corev1.NewConfigMap(ctx, "settings", &corev1.ConfigMapArgs{
		Data: pulumi.StringMap{"url": pulumi.Sprintf("https://%s", kube.Address(live))},
	})
	return err
}
