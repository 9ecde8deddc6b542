package aws

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// This file has the typed lookups that the manual's recipes use, under the names that Pulumi would generate.

// Output holds the result of a typed lookup.
type Output[R any] struct{ *pulumi.OutputState }

// ElementType makes Output one.
func (Output[R]) ElementType() reflect.Type { return reflect.TypeFor[R]() }

func invoke[R any](ctx *pulumi.Context, t Type, args any, opts []pulumi.InvokeOption) Output[R] {
	return ctx.InvokeOutput(t.lookupToken(), args, Output[R]{}, pulumi.InvokeOutputOptions{PackageRefF: packageRef, InvokeOptions: opts}).(Output[R])
}

// The arguments and the results of the lookups below.
//
//nolint:revive // Each has the name and the meaning that it has in a generated SDK.
type (
	LookupSsmParameterOutputArgs struct {
		Name pulumi.StringInput `pulumi:"name"`
	}
	LookupSsmParameterResult struct {
		Name  string `pulumi:"name"`
		Value string `pulumi:"value"`
	}

	LookupAcmCertificateOutputArgs struct {
		Domain   pulumi.StringInput      `pulumi:"domain"`
		Tags     pulumi.StringMapInput   `pulumi:"tags"`
		Statuses pulumi.StringArrayInput `pulumi:"statuses"`
	}
	LookupAcmCertificateResult struct {
		Arn    string `pulumi:"arn"`
		Status string `pulumi:"status"`
	}

	GetSubnetsOutputArgs struct {
		Tags pulumi.StringMapInput `pulumi:"tags"`
	}
	GetSubnetsResult struct {
		ID     string            `pulumi:"id"`
		IDs    []string          `pulumi:"ids"`
		Region string            `pulumi:"region"`
		Tags   map[string]string `pulumi:"tags"`
	}

	LookupLbOutputArgs struct {
		Tags pulumi.StringMapInput `pulumi:"tags"`
	}
	LookupLbResult struct {
		DNSName string `pulumi:"dnsName"`
	}

	LookupSecretsmanagerSecretVersionOutputArgs struct {
		SecretID pulumi.StringInput `pulumi:"secretId"`
	}
	LookupSecretsmanagerSecretVersionResult struct {
		SecretString string `pulumi:"secretString"`
	}
)

// LookupSsmParameterOutput is a data source.
func LookupSsmParameterOutput(ctx *pulumi.Context,
	args LookupSsmParameterOutputArgs, opts ...pulumi.InvokeOption,
) Output[LookupSsmParameterResult] {
	return invoke[LookupSsmParameterResult](ctx, "SsmParameter", args, opts)
}

// LookupAcmCertificateOutput is a data source.
func LookupAcmCertificateOutput(ctx *pulumi.Context,
	args LookupAcmCertificateOutputArgs, opts ...pulumi.InvokeOption,
) Output[LookupAcmCertificateResult] {
	return invoke[LookupAcmCertificateResult](ctx, "AcmCertificate", args, opts)
}

// GetSubnetsOutput is a data source.
func GetSubnetsOutput(ctx *pulumi.Context,
	args GetSubnetsOutputArgs, opts ...pulumi.InvokeOption,
) Output[GetSubnetsResult] {
	return invoke[GetSubnetsResult](ctx, "Subnets", args, opts)
}

// LookupLbOutput is a data source.
func LookupLbOutput(ctx *pulumi.Context,
	args LookupLbOutputArgs, opts ...pulumi.InvokeOption,
) Output[LookupLbResult] {
	return invoke[LookupLbResult](ctx, "Lb", args, opts)
}

// LookupSecretsmanagerSecretVersionOutput is a data source.
func LookupSecretsmanagerSecretVersionOutput(ctx *pulumi.Context,
	args LookupSecretsmanagerSecretVersionOutputArgs, opts ...pulumi.InvokeOption,
) Output[LookupSecretsmanagerSecretVersionResult] {
	return invoke[LookupSecretsmanagerSecretVersionResult](ctx, "SecretsmanagerSecretVersion", args, opts)
}
