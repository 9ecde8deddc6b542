// Package options builds resource options for other packages.
package options

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

func Under(parent pulumi.Resource, after ...pulumi.Resource) []pulumi.ResourceOption {
	opts := []pulumi.ResourceOption{pulumi.Parent(parent)}
	return append(opts, pulumi.DependsOn(after))
}

func Protected(opts ...pulumi.ResourceOption) []pulumi.ResourceOption {
	return append(opts, pulumi.Protect(true))
}

type Platform struct{ operator pulumi.Resource }

func (p Platform) Ready() pulumi.ResourceOption {
	return pulumi.DependsOn([]pulumi.Resource{p.operator})
}
