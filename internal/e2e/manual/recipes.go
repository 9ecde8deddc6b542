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

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// SealedKey exports the key in the Secret that the controller makes for sealed.
func SealedKey(ctx *pulumi.Context, sealed pulumi.Resource) error {
	tls, err := read.Get(ctx, corev1.GetSecret, named(ctx, "tls"), kube.ID(sealed), kube.FailIf(sealed, "condition=Synced=False"), placed(ctx))
	if err != nil {
		return err
	}
	key := kube.SecretValue(tls.Data, "key")
	ctx.Export(named(ctx, "key"), key)
	return nil
}

// Certificate exports what cert-manager issues for cert.
func Certificate(ctx *pulumi.Context, cert pulumi.Resource) error {
	tls, err := read.Get(ctx, corev1.GetSecret, named(ctx, "tls"), kube.Sibling(cert, "%s-tls"), kube.ProducedBy(cert), placed(ctx))
	if err != nil {
		return err
	}
	ctx.Export(named(ctx, "crt"), kube.SecretValue(tls.Data, "tls.crt"))
	return nil
}

// ReadyCertificate reads cert itself, once it is ready.
func ReadyCertificate(ctx *pulumi.Context, cert pulumi.Resource) (pulumi.Resource, error) {
	getCertificate := read.WithState(apiextensions.GetCustomResource, &apiextensions.CustomResourceState{
		ApiVersion: pulumi.String("cert-manager.io/v1"), Kind: pulumi.String("Certificate"),
	})
	issued, err := read.Get(ctx, getCertificate, named(ctx, "issued"), kube.ID(cert), kube.Ready(), placed(ctx))
	return issued, err
}

// OperatorPassword exports the password that an operator makes for db.
func OperatorPassword(ctx *pulumi.Context, db pulumi.Resource) error {
	login, err := read.Get(ctx, corev1.GetSecret, named(ctx, "login"), kube.Sibling(db, "%s-app"), kube.Until("jsonpath={.data.password}"), placed(ctx))
	if err != nil {
		return err
	}
	ctx.Export(named(ctx, "password"), kube.SecretValue(login.Data, "password"))
	return nil
}

// HelmSecret exports a password from a release's chart.
func HelmSecret(ctx *pulumi.Context, release *helmv3.Release) error {
	auth, err := read.Get(ctx, corev1.GetSecret, named(ctx, "auth"), kube.Sibling(release, "%s-auth"), read.Wait(time.Minute), placed(ctx))
	if err != nil {
		return err
	}
	ctx.Export(named(ctx, "password"), kube.SecretValue(auth.Data, "password"))
	return nil
}

// BalancerURL exports the URL of svc, once it has an address.
func BalancerURL(ctx *pulumi.Context, svc pulumi.Resource) error {
	live, err := read.Get(ctx, corev1.GetService, named(ctx, "live"), kube.ID(svc), kube.Ready(), placed(ctx))
	if err != nil {
		return err
	}
	url := pulumi.Sprintf("https://%s", kube.Address(live))
	ctx.Export(named(ctx, "url"), url)
	return nil
}

// Token reads request once it holds a service account's token.
func Token(ctx *pulumi.Context, request pulumi.Resource, cluster pulumi.ProviderResource) (*corev1.Secret, error) {
	filled, err := read.Get(ctx, corev1.GetSecret, named(ctx, "token"), kube.ID(request), placed(ctx), pulumi.Provider(cluster), kube.Until("jsonpath={.data.token}"))
	return filled, err
}

// KeepPassword declares the Secret "db", which id names, with the password that it has or else with generated.
func KeepPassword(ctx *pulumi.Context, id pulumi.Input, generated pulumi.StringOutput) (pulumi.StringOutput, error) {
	old := read.Find(ctx, corev1.GetSecret, named(ctx, "old"), id, placed(ctx))
	password := output.Bind(old, func(s *corev1.Secret) pulumi.StringOutput {
		if s == nil {
			return generated
		}
		return kube.SecretValue(s.Data, "password")
	})
	encoded := password.ApplyT(func(p string) string { return base64.StdEncoding.EncodeToString([]byte(p)) })
	_, err := corev1.NewSecret(ctx, named(ctx, "db"), &corev1.SecretArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String(named(ctx, "db"))},
		Data:     pulumi.StringMap{"password": encoded.(pulumi.StringOutput)},
	}, placed(ctx))
	return password, err
}

// AdminPassword exports the first password of the Argo CD that argo installs.
func AdminPassword(ctx *pulumi.Context, argo pulumi.Resource) {
	id := kube.Sibling(argo, "argocd-initial-admin-secret")
	password := read.Keep(ctx, corev1.GetSecret, named(ctx, "admin"), id, func(s *corev1.Secret) pulumi.StringOutput {
		return kube.SecretValue(s.Data, "password")
	}, read.Wait(5*time.Minute), placed(ctx))
	ctx.Export(named(ctx, "password"), password)
}

// Claim exports the volume of the claim that an operator makes for db.
func Claim(ctx *pulumi.Context, db pulumi.Resource) error {
	id := kube.Matching(kube.Namespace(db), pulumi.Sprintf("app.kubernetes.io/instance=%s", kube.Name(db)))
	claim, err := read.Get(ctx, corev1.GetPersistentVolumeClaim, named(ctx, "claim"), id, kube.Ready(), placed(ctx))
	if err != nil {
		return err
	}
	ctx.Export(named(ctx, "volume"), claim.Spec.VolumeName())
	return nil
}

// Patch gives a pull secret to the service account that Kubernetes makes in a new namespace.
func Patch(ctx *pulumi.Context, namespace pulumi.Resource) error {
	account, err := read.Get(ctx, corev1.GetServiceAccount, named(ctx, "account"), kube.Sibling(namespace, "default"), read.Wait(time.Minute), placed(ctx))
	if err != nil {
		return err
	}
	_, err = corev1.NewServiceAccountPatch(ctx, named(ctx, "pull"), &corev1.ServiceAccountPatchArgs{
		Metadata:         metav1.ObjectMetaPatchArgs{Name: kube.Name(account), Namespace: kube.Namespace(account)},
		ImagePullSecrets: corev1.LocalObjectReferencePatchArray{corev1.LocalObjectReferencePatchArgs{Name: pulumi.String("registry")}},
	}, deps.On(namespace), placed(ctx))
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
	}, named(ctx, "addresses"), labels, opts...)
	return addresses
}
