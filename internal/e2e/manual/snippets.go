package manual

import (
	"context"
	"time"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/output/ref"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// These functions are compiled and not run: packages engine and cluster test what they show.

func _(ctx *pulumi.Context, svc *corev1.Service) pulumi.StringPtrOutput {
	ip := read.After(ctx, svc.Metadata, func(ctx *pulumi.Context, m metav1.ObjectMeta) (pulumi.StringPtrOutput, error) {
		live, err := read.Get(ctx, corev1.GetService, "live", pulumi.String(*m.Namespace+"/"+*m.Name))
		if err != nil {
			return pulumi.StringPtrOutput{}, err
		}
		return live.Spec.ClusterIP(), nil
	})
	return ip
}

func _(ctx *pulumi.Context, operator pulumi.Resource) (*corev1.Secret, error) {
	ca, err := read.Get(ctx, corev1.GetSecret, "ca", pulumi.String("system/webhook-ca"),
		deps.On(operator), read.Wait(2*time.Minute))
	return ca, err
}

func _(ctx *pulumi.Context, host pulumi.StringOutput, resolve func(context.Context, string) ([]string, error)) output.Output[string] {
	address := read.Func(ctx, func(ctx context.Context, host string) (string, error) {
		addresses, err := resolve(ctx, host)
		if err != nil || len(addresses) == 0 {
			return "", read.NotYet("the name does not resolve")
		}
		return addresses[0], nil
	}, "address", host, read.Wait(5*time.Minute))
	return address
}

func _(ctx *pulumi.Context, chart pulumi.Resource) (*corev1.Service, error) {
	child := kube.Child[*corev1.Service](chart, "ingress", "controller")
	id := output.Bind(child, func(s *corev1.Service) pulumi.StringOutput { return kube.ID(s) })
	live, err := read.Get(ctx, corev1.GetService, "live", id, kube.Ready())
	return live, err
}

func _(ctx *pulumi.Context, chart pulumi.Resource) (*corev1.Service, error) {
	live, err := read.Get(ctx, corev1.GetService, "live", pulumi.String("ingress/controller"), deps.On(chart), kube.Ready())
	return live, err
}

func _(ctx *pulumi.Context, app pulumi.Resource, id pulumi.Input, pick func(*corev1.Secret) pulumi.StringOutput) pulumi.StringOutput {
	password := read.Keep(ctx, corev1.GetSecret, "first-password", id, pick, pulumi.Parent(app),
		pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("admin"), NoParent: pulumi.Bool(true)}}))
	return password
}

func _(ctx *pulumi.Context) (*kubernetes.Provider, error) {
	cluster, err := kubernetes.NewProvider(ctx, "cluster", &kubernetes.ProviderArgs{
		Kubeconfig: kube.Ambient(),
		Context:    pulumi.String("production"),
	})
	return cluster, err
}

func _(ctx *pulumi.Context, svc *corev1.Service, common pulumi.StringMap) (*corev1.ConfigMap, error) {
	annotations := output.Merge(common, pulumi.StringMap{"example.com/ip": svc.Spec.ClusterIP().Elem()})
	port := output.Field[int](svc, "spec.ports[0].port")
	labels := read.Settled(ctx, svc.Metadata.Labels())
	ctx.Export("port", port)
	return corev1.NewConfigMap(ctx, "app", &corev1.ConfigMapArgs{Metadata: metav1.ObjectMetaArgs{Annotations: annotations, Labels: labels}})
}

func _(body pulumi.RunFunc) {
	pulumi.Run(read.Tracked(body))
}

func _(cluster pulumi.Resource, svc *corev1.Service) (pulumi.StringOutput, pulumi.Input) {
	scope := ref.Scope{"cluster": cluster, "svc": svc}
	url := ref.Expand("https://$(ref.cluster.endpoint):$(ref.svc.spec.ports[0].port)", scope)
	values := ref.Tree(map[string]any{
		"port": "$(ref.svc.spec.ports[0].port)", // stays a number
		"args": []any{"--home=$(HOME)", "--server=$(ref.cluster.endpoint)"},
	}, scope)
	return url, values
}
