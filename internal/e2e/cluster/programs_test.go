package cluster

import (
	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/read"
)

// inline is a program whose own errors are the test's fault, and so panic.
func inline(body func(*pulumi.Context)) cli.Program {
	return cli.Inline(func(ctx *pulumi.Context) error {
		body(ctx)
		return nil
	})
}

func str(s string) pulumi.String { return pulumi.String(s) }

func (w *world) id(name string) pulumi.String { return str(w.ns + "/" + name) }

func toID(id pulumi.StringInput) pulumi.IDOutput {
	return id.ToStringOutput().ApplyT(func(s string) pulumi.ID { return pulumi.ID(s) }).(pulumi.IDOutput)
}

func newConfigMap(ctx *pulumi.Context, name string, value pulumi.StringInput, opts ...pulumi.ResourceOption) *corev1.ConfigMap {
	return must(corev1.NewConfigMap(ctx, name, &corev1.ConfigMapArgs{Data: pulumi.StringMap{"value": value}}, opts...))
}

func getConfigMap(ctx *pulumi.Context, name string, id pulumi.Input, opts ...pulumi.ResourceOption) *corev1.ConfigMap {
	r, _ := read.Get(ctx, corev1.GetConfigMap, name, id, opts...) // A failure must fail the run even if it is dropped.
	return r
}

func valueOf(m *corev1.ConfigMap) pulumi.StringOutput { return m.Data.MapIndex(str("value")) }

// await is a program that exports the value of the ConfigMap "late".
func (w *world) await(opts ...pulumi.ResourceOption) cli.Program {
	return inline(func(ctx *pulumi.Context) {
		ctx.Export("value", valueOf(getConfigMap(ctx, "late", w.id("late"), opts...)))
	})
}

func newService(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) *corev1.Service {
	return must(corev1.NewService(ctx, name, &corev1.ServiceArgs{
		Spec: corev1.ServiceSpecArgs{Ports: corev1.ServicePortArray{corev1.ServicePortArgs{Port: pulumi.Int(80)}}},
	}, opts...))
}

func newCustom(ctx *pulumi.Context, k kind, name string, spec object) *apiextensions.CustomResource {
	return must(apiextensions.NewCustomResource(ctx, name, &apiextensions.CustomResourceArgs{
		ApiVersion: str(k.apiVersion), Kind: str(k.name), Metadata: metav1.ObjectMetaArgs{Name: str(name)},
		OtherFields: k8s.UntypedArgs{"spec": spec},
	}))
}

func (k kind) state() *apiextensions.CustomResourceState {
	return &apiextensions.CustomResourceState{ApiVersion: str(k.apiVersion), Kind: str(k.name)}
}

func getCustom(ctx *pulumi.Context, k kind, name string, id pulumi.Input, opts ...pulumi.ResourceOption) *apiextensions.CustomResource {
	r, _ := read.Get(ctx, read.WithState(apiextensions.GetCustomResource, k.state()), name, id, opts...)
	return r
}

func newProvider(ctx *pulumi.Context, name string, args k8s.ProviderArgs) pulumi.ResourceOption {
	return pulumi.Provider(must(k8s.NewProvider(ctx, name, &args)))
}

type group struct {
	pulumi.ResourceState
	Endpoint pulumi.StringOutput
}

func newGroup(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) *group {
	g := &group{}
	return must(g, ctx.RegisterComponentResource("test:index:Group", name, g, opts...))
}
