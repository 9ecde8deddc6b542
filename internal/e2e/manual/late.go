package manual

import (
	"context"
	"time"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// NewCluster returns a provider that starts once the cluster of a kubeconfig answers.
func NewCluster(ctx *pulumi.Context, kubeconfig pulumi.StringInput) (*kubernetes.Provider, error) {
	reachable := kube.Reachable(ctx, named(ctx, "reachable"), kubeconfig, placed(ctx))
	cluster, err := kubernetes.NewProvider(ctx, named(ctx, "cluster"), &kubernetes.ProviderArgs{Kubeconfig: reachable}, placed(ctx))
	return cluster, err
}

// Webhook is true once the webhook that operator installs admits trial, which is never stored.
func Webhook(ctx *pulumi.Context, operator pulumi.Resource, namespace pulumi.StringInput,
	resource schema.GroupVersionResource, trial *unstructured.Unstructured,
) output.Output[bool] {
	admits := kube.Func(ctx, func(ctx context.Context, config *rest.Config, namespace string) (bool, error) {
		client, err := dynamic.NewForConfig(config)
		if err != nil {
			return false, err
		}
		_, err = client.Resource(resource).Namespace(namespace).Create(ctx, trial, apimeta.CreateOptions{DryRun: []string{apimeta.DryRunAll}})
		if apierrors.IsInternalError(err) || apierrors.IsNotFound(err) {
			return false, read.NotYet(err.Error())
		}
		return true, err
	}, named(ctx, "admits"), namespace, deps.On(operator), placed(ctx))
	return admits
}

// Echoed exports the password that producer's controller makes, once that has echoed the latest request.
func Echoed(ctx *pulumi.Context, producer pulumi.Resource,
	getProducer read.Getter[*apiextensions.CustomResource, *apiextensions.CustomResourceState],
) error {
	echoed := kube.When(func(obj *unstructured.Unstructured) error {
		asked := obj.GetAnnotations()["reconcile.fluxcd.io/requestedAt"]
		echo, _, _ := unstructured.NestedString(obj.Object, "status", "lastHandledReconcileAt")
		if asked != "" && asked != echo {
			return read.NotYet("its controller has not handled the request")
		}
		return nil
	})
	handled, err := read.Get(ctx, getProducer, named(ctx, "handled"), kube.ID(producer), echoed, kube.Ready(), placed(ctx))
	if err != nil {
		return err
	}
	login, err := read.Get(ctx, corev1.GetSecret, named(ctx, "login"), kube.Sibling(handled, "%s-app"), read.Wait(time.Minute), placed(ctx))
	if err != nil {
		return err
	}
	ctx.Export(named(ctx, "password"), kube.SecretValue(login.Data, "password"))
	return nil
}
