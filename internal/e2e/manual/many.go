package manual

import (
	"time"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	apiextensionsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	yamlv2 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/yaml/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	coreapi "k8s.io/api/core/v1"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// ReadyPods waits until three Pods have the label, and all that have it are ready.
func ReadyPods(ctx *pulumi.Context, namespace pulumi.StringInput) output.Output[[]coreapi.Pod] {
	web := kube.Matching(namespace, pulumi.String("app=web"))
	pods := kube.List[coreapi.Pod](ctx, "v1", "Pod", named(ctx, "pods"), web, kube.Ready(), kube.AtLeast(3), placed(ctx))
	return pods
}

// Successor makes a namespace once the one that it succeeds has gone.
func Successor(ctx *pulumi.Context, old pulumi.StringInput) error {
	gone := read.Gone(ctx, corev1.GetNamespace, named(ctx, "old"), old, placed(ctx))
	_, err := corev1.NewNamespace(ctx, named(ctx, "successor"), nil, deps.On(gone), placed(ctx))
	ctx.Export(named(ctx, "gone"), gone)
	return err
}

// JobResult returns what the Pod of a Job wrote to its termination log.
func JobResult(ctx *pulumi.Context, job pulumi.Resource) output.Output[string] {
	result := read.Keep(ctx, corev1.GetPod, named(ctx, "result"), kube.OwnedBy(job), func(pod *corev1.Pod) output.Output[string] {
		return output.Field[string](pod, "status.containerStatuses[0].state.terminated.message")
	}, kube.Until("jsonpath={.status.phase}=Succeeded"), kube.ProducedBy(job), placed(ctx))
	return result
}

// ReadyChart reads a Service of a chart once every object of that chart is healthy.
func ReadyChart(ctx *pulumi.Context, chart pulumi.Resource, id pulumi.Input) (*corev1.Service, error) {
	live, err := read.Get(ctx, corev1.GetService, named(ctx, "live"), id, kube.ProducedBy(chart), placed(ctx))
	return live, err
}

// SecondProvider returns a provider that acts as the service account whose token is in request.
func SecondProvider(ctx *pulumi.Context, request pulumi.Resource, server string) (*kubernetes.Provider, error) {
	filled, err := read.Get(ctx, corev1.GetSecret, named(ctx, "token"), kube.ID(request), kube.Until("jsonpath={.data.token}"), placed(ctx))
	if err != nil {
		return nil, err
	}
	kubeconfig := pulumi.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "c",
		"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
		"clusters": [{"name": "c", "cluster": {"server": %q, "certificate-authority-data": %q}}],
		"users": [{"name": "u", "user": {"token": %q}}]}`,
		server, filled.Data.MapIndex(pulumi.String("ca.crt")), kube.SecretValue(filled.Data, "token"))
	return kubernetes.NewProvider(ctx, named(ctx, "robot"), &kubernetes.ProviderArgs{Kubeconfig: kubeconfig, ClusterIdentifier: pulumi.String(server)}, placed(ctx))
}

// OperatorsManifests applies manifests of a kind whose CRD, of the given name, an operator installs when it starts.
func OperatorsManifests(ctx *pulumi.Context, operator pulumi.Resource, name, manifests string, settings *kubernetes.ProviderArgs) error {
	crd, err := read.Get(ctx, apiextensionsv1.GetCustomResourceDefinition, named(ctx, "crd"), pulumi.String(name), read.ChangesWith(operator), kube.Ready(), placed(ctx))
	if err != nil {
		return err
	}
	later, err := kubernetes.NewProvider(ctx, named(ctx, "later"), settings, deps.On(crd), placed(ctx))
	if err != nil {
		return err
	}
	text := read.Settled(ctx, crd.Kind.ApplyT(func(string) string { return manifests }).(pulumi.StringOutput))
	_, err = yamlv2.NewConfigGroup(ctx, named(ctx, "manifests"), &yamlv2.ConfigGroupArgs{Yaml: text}, placed(ctx), pulumi.Provider(later))
	return err
}

// Expiry returns when a Certificate's current certificate expires.
func Expiry(cert pulumi.Resource) output.Output[time.Time] {
	type status struct {
		NotAfter time.Time `json:"notAfter"`
	}
	expiry := output.Apply(output.Field[status](cert, "status"), func(s status) (time.Time, error) { return s.NotAfter, nil })
	return expiry
}
