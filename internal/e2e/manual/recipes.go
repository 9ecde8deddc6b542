package manual

import (
	"context"
	"encoding/base64"
	"time"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	apimeta "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// Certificate exports what cert-manager issues for cert.
func Certificate(ctx *pulumi.Context, cert pulumi.Resource) error {
	tls, err := read.Get(ctx, corev1.GetSecret, "tls", kube.Sibling(cert, "%s-tls"), kube.ProducedBy(cert))
	if err != nil {
		return err
	}
	ctx.Export("crt", kube.SecretValue(tls.Data, "tls.crt"))
	return nil
}

// ReadyCertificate reads cert itself, once it is ready.
func ReadyCertificate(ctx *pulumi.Context, cert pulumi.Resource) (pulumi.Resource, error) {
	getCertificate := read.WithState(apiextensions.GetCustomResource, &apiextensions.CustomResourceState{
		ApiVersion: pulumi.String("cert-manager.io/v1"), Kind: pulumi.String("Certificate"),
	})
	issued, err := read.Get(ctx, getCertificate, "issued", kube.ID(cert), kube.Ready())
	return issued, err
}

// OperatorPassword exports the password that an operator makes for db.
func OperatorPassword(ctx *pulumi.Context, db pulumi.Resource) error {
	login, err := read.Get(ctx, corev1.GetSecret, "login", kube.Sibling(db, "%s-app"), kube.Until("jsonpath={.data.password}"))
	if err != nil {
		return err
	}
	ctx.Export("password", kube.SecretValue(login.Data, "password"))
	return nil
}

// HelmSecret exports a password from a release's chart.
func HelmSecret(ctx *pulumi.Context, release *helmv3.Release) error {
	auth, err := read.Get(ctx, corev1.GetSecret, "auth", kube.Sibling(release, "%s-auth"), read.Wait(time.Minute))
	if err != nil {
		return err
	}
	ctx.Export("password", kube.SecretValue(auth.Data, "password"))
	return nil
}

// KeepPassword declares the Secret "db", which id names, with the password that it has or else with generated.
func KeepPassword(ctx *pulumi.Context, id pulumi.Input, generated pulumi.StringOutput) (pulumi.StringOutput, error) {
	old := read.Find(ctx, corev1.GetSecret, "old", id)
	password := output.Bind(old, func(s *corev1.Secret) pulumi.StringOutput {
		if s == nil {
			return generated
		}
		return kube.SecretValue(s.Data, "password")
	})
	encoded := password.ApplyT(func(p string) string { return base64.StdEncoding.EncodeToString([]byte(p)) })
	_, err := corev1.NewSecret(ctx, "db", &corev1.SecretArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("db")},
		Data:     pulumi.StringMap{"password": encoded.(pulumi.StringOutput)},
	})
	return password, err
}

// AdminPassword exports the first password of the Argo CD that argo installs.
func AdminPassword(ctx *pulumi.Context, argo pulumi.Resource) {
	id := kube.Sibling(argo, "argocd-initial-admin-secret")
	password := read.Keep(ctx, corev1.GetSecret, "admin", id, func(s *corev1.Secret) pulumi.StringOutput {
		return kube.SecretValue(s.Data, "password")
	}, read.Wait(5*time.Minute))
	ctx.Export("password", password)
}

// Claim exports the volume of the claim that an operator makes for db.
func Claim(ctx *pulumi.Context, db pulumi.Resource) error {
	id := kube.Matching(kube.Namespace(db), pulumi.Sprintf("app.kubernetes.io/instance=%s", kube.Name(db)))
	claim, err := read.Get(ctx, corev1.GetPersistentVolumeClaim, "claim", id, kube.Ready())
	if err != nil {
		return err
	}
	ctx.Export("volume", claim.Spec.VolumeName())
	return nil
}

// Patch gives a pull secret to the service account that Kubernetes makes in a new namespace.
func Patch(ctx *pulumi.Context, namespace pulumi.Resource) error {
	account, err := read.Get(ctx, corev1.GetServiceAccount, "account", kube.Sibling(namespace, "default"), read.Wait(time.Minute))
	if err != nil {
		return err
	}
	_, err = corev1.NewServiceAccountPatch(ctx, "pull", &corev1.ServiceAccountPatchArgs{
		Metadata:         metav1.ObjectMetaPatchArgs{Name: kube.Name(account), Namespace: kube.Namespace(account)},
		ImagePullSecrets: corev1.LocalObjectReferencePatchArray{corev1.LocalObjectReferencePatchArgs{Name: pulumi.String("registry")}},
	})
	return err
}

// NodeAddresses gives the addresses of the nodes that have some labels.
func NodeAddresses(ctx *pulumi.Context, labels pulumi.StringInput, opts ...pulumi.ResourceOption) output.Output[[]string] {
	addresses := kube.Func(ctx, func(ctx context.Context, config *rest.Config, labels string) (all []string, err error) {
		client, err := coreclient.NewForConfig(config)
		if err != nil {
			return nil, err
		}
		nodes, err := client.Nodes().List(ctx, apimeta.ListOptions{LabelSelector: labels})
		if err != nil {
			return nil, err
		}
		for _, node := range nodes.Items {
			for _, a := range node.Status.Addresses {
				all = append(all, a.Address)
			}
		}
		return all, nil
	}, "addresses", labels, opts...)
	return addresses
}
