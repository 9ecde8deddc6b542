// Command legacy reads with stock getters, in the ways that readafter-vet rewrites.
package main

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	k8score "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func main() { pulumi.Run(program) }

func toID(s pulumi.StringInput) pulumi.IDOutput {
	return s.ToStringOutput().ApplyT(func(s string) pulumi.ID { return pulumi.ID(s) }).(pulumi.IDOutput)
}

func program(ctx *pulumi.Context) error {
	settings, err := k8score.NewConfigMap(ctx, "settings", &k8score.ConfigMapArgs{Data: pulumi.StringMap{"value": pulumi.String("v")}})
	if err != nil {
		return err
	}
	namespace, name := settings.Metadata.Namespace().Elem(), settings.Metadata.Name().Elem()
	path := pulumi.Sprintf("%s/%s", namespace, name)

	id := toID(path)
	live, err := k8score.GetConfigMap(ctx, "live", id, nil) // want "k8score.GetConfigMap forgets"
	if err != nil {
		return err
	}
	if _, err := k8score.NewConfigMap(ctx, "consumer", &k8score.ConfigMapArgs{Data: live.Data}); err != nil {
		return err
	}
	state := &apiextensions.CustomResourceState{ApiVersion: pulumi.String("v1"), Kind: pulumi.String("Namespace")}
	home, err := apiextensions.GetCustomResource(ctx, "home", toID(namespace), state) // want "apiextensions.GetCustomResource forgets"
	if err != nil {
		return err
	}
	ctx.Export("kind", home.Kind)

	ctx.Export("all", pulumi.All(namespace, name).ApplyT(func(parts []any) (pulumi.StringMapOutput, error) {
		m, err := k8score.GetConfigMap(ctx, "all", pulumi.ID(parts[0].(string)+"/"+parts[1].(string)), nil) // want "inside a callback"
		if err != nil {
			return pulumi.StringMapOutput{}, err
		}
		return m.Data, nil
	}).(pulumi.StringMapOutput))
	ctx.Export("resource", path.ApplyT(func(path string) (*k8score.ConfigMap, error) {
		return k8score.GetConfigMap(ctx, "resource", pulumi.ID(path), nil) // want "inside a callback"
	}).(k8score.ConfigMapOutput).Data())
	ctx.Export("any", path.ApplyT(func(path string) (any, error) {
		m, err := k8score.GetConfigMap(ctx, "any", pulumi.ID(path), nil) // want "inside a callback"
		if err != nil {
			return nil, err
		}
		return m.Data, nil
	}))
	ctx.Export("map", path.ApplyT(func(path string) map[string]any {
		m, _ := k8score.GetConfigMap(ctx, "map", pulumi.ID(path), nil) // want "inside a callback"
		return map[string]any{"data": m.Data, "none": nil}
	}))
	ctx.Export("nil", path.ApplyT(func(path string) (any, error) {
		_, err := k8score.GetConfigMap(ctx, "nil", pulumi.ID(path), nil) // want "inside a callback"
		return nil, err
	}))
	return newMirror(ctx, "mirror", settings.ID())
}

type mirror struct{ pulumi.ResourceState }

func newMirror(ctx *pulumi.Context, name string, source pulumi.IDInput) error {
	m := &mirror{}
	if err := ctx.RegisterComponentResource("legacy:index:Mirror", name, m); err != nil {
		return err
	}
	opts := []pulumi.ResourceOption{pulumi.Parent(m)}
	original, err := k8score.GetConfigMap(ctx, name+"-source", source, nil, opts...) // want "forgets"
	if err != nil {
		return err
	}
	_, err = k8score.NewConfigMap(ctx, name+"-copy", &k8score.ConfigMapArgs{Data: original.Data}, opts...)
	return err
}
