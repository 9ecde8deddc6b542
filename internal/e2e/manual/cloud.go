package manual

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/e2e/aws"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// ParameterWithDefault returns the value of a parameter that may not exist.
func ParameterWithDefault(ctx *pulumi.Context, name pulumi.StringInput) output.Output[string] {
	found := read.TryLookup[aws.LookupSsmParameterResult](ctx, aws.LookupSsmParameterOutput, named(ctx, "level"),
		aws.LookupSsmParameterOutputArgs{Name: name}, placed(ctx))
	level := output.Apply(found, func(p *aws.LookupSsmParameterResult) (string, error) {
		if p == nil {
			return "info", nil
		}
		return p.Value, nil
	})
	return level
}

// CertificateTags tell a certificate from one that has other names.
func CertificateTags(names []string) pulumi.StringMap {
	tags := pulumi.StringMap{"names": pulumi.Sprintf("%x", sha256.Sum256([]byte(strings.Join(names, " "))))}
	return tags
}

// IssuedCertificate waits until a certificate that has those tags is issued.
func IssuedCertificate(ctx *pulumi.Context, certificate *aws.Resource) aws.Output[aws.LookupAcmCertificateResult] {
	issued := read.Lookup(ctx, aws.LookupAcmCertificateOutput, named(ctx, "issued"), aws.LookupAcmCertificateOutputArgs{
		Domain:   certificate.DomainName,
		Tags:     pulumi.StringMap{"names": certificate.Tags.MapIndex(pulumi.String("names"))},
		Statuses: pulumi.ToStringArray([]string{"PENDING_VALIDATION", "ISSUED", "FAILED"}),
	}, read.When(func(c aws.LookupAcmCertificateResult) error {
		switch c.Status {
		case "ISSUED":
			return nil
		case "FAILED":
			return errors.New("the certificate has failed: check the domain's CAA records")
		}
		return read.NotYet("it is " + c.Status)
	}), read.Wait(30*time.Minute), placed(ctx))
	return issued
}

// ThreeSubnets waits until three subnets have the tags.
func ThreeSubnets(ctx *pulumi.Context, tags pulumi.StringMapInput) aws.Output[aws.GetSubnetsResult] {
	subnets := read.Lookup(ctx, aws.GetSubnetsOutput, named(ctx, "subnets"), aws.GetSubnetsOutputArgs{Tags: tags},
		read.When(func(found aws.GetSubnetsResult) error {
			if len(found.IDs) < 3 {
				return read.NotYet(fmt.Sprintf("there are %d of 3", len(found.IDs)))
			}
			return nil
		}), placed(ctx))
	return subnets
}

// ControllersBalancer waits for the load balancer that a controller makes for ingress.
func ControllersBalancer(ctx *pulumi.Context, ingress pulumi.Resource) aws.Output[aws.LookupLbResult] {
	balancer := read.Lookup(ctx, aws.LookupLbOutput, named(ctx, "balancer"), aws.LookupLbOutputArgs{
		Tags: pulumi.StringMap{"ingress.k8s.aws/stack": kube.ID(ingress)},
	}, read.Wait(10*time.Minute), read.Every(5*time.Second), placed(ctx))
	return balancer
}

// FirstVersion waits until a secret has a value.
func FirstVersion(ctx *pulumi.Context, arn pulumi.StringInput) pulumi.Output {
	version := read.Lookup(ctx, aws.LookupSecretsmanagerSecretVersionOutput, named(ctx, "version"),
		aws.LookupSecretsmanagerSecretVersionOutputArgs{SecretID: arn}, read.Wait(5*time.Minute), placed(ctx))
	password := pulumi.ToSecret(version.ApplyT(func(v aws.LookupSecretsmanagerSecretVersionResult) string { return v.SecretString }))
	return password
}
