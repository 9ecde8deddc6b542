package manual

import (
	"time"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// Certificate exports what cert-manager issues for cert.
func Certificate(ctx *pulumi.Context, cert pulumi.Resource) error {
	getCertificate := read.WithState(apiextensions.GetCustomResource, &apiextensions.CustomResourceState{
		ApiVersion: pulumi.String("cert-manager.io/v1"), Kind: pulumi.String("Certificate"),
	})
	issued, err := read.Get(ctx, getCertificate, "issued", kube.ID(cert), kube.Until("condition=Ready"))
	if err != nil {
		return err
	}
	tls, err := read.Get(ctx, corev1.GetSecret, "tls", kube.Sibling(issued, "%s-tls"))
	if err != nil {
		return err
	}
	ctx.Export("crt", kube.SecretValue(tls.Data, "tls.crt"))
	return nil
}

// OperatorPassword exports the password that an operator makes for db.
func OperatorPassword(ctx *pulumi.Context, db pulumi.Resource) error {
	login, err := read.Get(ctx, corev1.GetSecret, "login", kube.Sibling(db, "%s-app"),
		read.Wait(5*time.Minute), kube.Until("jsonpath={.data.password}"))
	if err != nil {
		return err
	}
	ctx.Export("password", kube.SecretValue(login.Data, "password"))
	return nil
}

// HelmSecret exports a password from a release's chart.
func HelmSecret(ctx *pulumi.Context, release *helmv3.Release) error {
	auth, err := read.Get(ctx, corev1.GetSecret, "auth", kube.Sibling(release, "%s-auth"))
	if err != nil {
		return err
	}
	ctx.Export("password", kube.SecretValue(auth.Data, "password"))
	return nil
}

// KeepPassword declares the Secret "db", which id names, with the password that it has or else with fresh.
func KeepPassword(ctx *pulumi.Context, id pulumi.Input, fresh pulumi.StringOutput) (pulumi.StringOutput, error) {
	old := read.Find(ctx, corev1.GetSecret, "old", id)
	password := output.Bind(old, func(s *corev1.Secret) pulumi.StringOutput {
		if s == nil {
			return fresh
		}
		return kube.SecretValue(s.Data, "password")
	})
	_, err := corev1.NewSecret(ctx, "db", &corev1.SecretArgs{
		Metadata:   metav1.ObjectMetaArgs{Name: pulumi.String("db")},
		StringData: pulumi.StringMap{"password": password},
	})
	return password, err
}
