package manual

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// StockAddress is the README's first read, which has no edge, and does not wait.
func StockAddress(ctx *pulumi.Context, release *helmv3.Release) {
	address := release.Status.ApplyT(func(s helmv3.ReleaseStatus) (any, error) {
		live, err := corev1.GetService(ctx, "live", pulumi.ID(*s.Namespace+"/"+*s.Name+"-controller"), nil)
		if err != nil {
			return nil, err
		}
		return live.Status.LoadBalancer().Ingress(), nil
	})
	ctx.Export("address", address)
}

// ReleaseAddress is the README's second read, which comes after the release and waits for the address.
func ReleaseAddress(ctx *pulumi.Context, release *helmv3.Release) error {
	live, err := read.Get(ctx, corev1.GetService, named(ctx, "live"), kube.Sibling(release, "%s-controller"), kube.Ready(), placed(ctx))
	if err != nil {
		return err
	}
	ctx.Export(named(ctx, "address"), kube.Address(live))
	return nil
}

// EarlyRead is where the walkthrough starts: its first preview fails.
func EarlyRead(ctx *pulumi.Context, release *helmv3.Release) error {
	ip := pulumi.All(release.Namespace, release.Name).ApplyT(func(parts []any) (pulumi.StringPtrOutput, error) {
		id := *parts[0].(*string) + "/" + *parts[1].(*string) + "-controller"
		live, err := corev1.GetService(ctx, "live", pulumi.ID(id), nil)
		if err != nil {
			return pulumi.StringPtrOutput{}, err
		}
		return live.Spec.ClusterIP(), nil
	})
	ctx.Export("ip", ip)
	return nil
}

// RewrittenRead is what the analyzer makes of EarlyRead.
func RewrittenRead(ctx *pulumi.Context, release *helmv3.Release) error {
	live, err := read.Get(ctx, corev1.GetService, "live",
		pulumi.Sprintf("%s/%s-controller", release.Namespace.Elem(), release.Name.Elem()))
	if err != nil {
		return err
	}
	ip := live.Spec.ClusterIP()
	ctx.Export("ip", ip)
	return nil
}

func _(ctx *pulumi.Context, release *helmv3.Release, id pulumi.Input) (*corev1.Secret, error) {
	auth, err := read.Get(ctx, corev1.GetSecret, "auth", id, read.ChangesWith(release, "values.password"))
	return auth, err
}
