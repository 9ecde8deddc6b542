package engine

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

// getExtended is the getter of a type that an extension package adds to the stand-in provider.
func getExtended(ctx *pulumi.Context, name string, id pulumi.IDInput, state *standin.ThingState, opts ...pulumi.ResourceOption) (*standin.Thing, error) {
	ref, err := ctx.GetOrRegisterPackageRef("extra:0.0.0", func() (*pulumirpc.RegisterPackageRequest, error) {
		return &pulumirpc.RegisterPackageRequest{Name: "standin", Version: "1.0.0", Extension: &pulumirpc.Parameterization{Name: "extra", Version: "0.0.0"}}, nil
	})
	if err != nil {
		return nil, err
	}
	var extended standin.Thing
	return &extended, ctx.ReadPackageResource("extra:index:Thing", name, id, state, &extended, ref, opts...)
}

// Assumption: the SDK sends a type of an extension package to the provider of its base package.
func TestATypeOfAnExtensionPackageIsCheckedOnItsOwnProvider(t *testing.T) {
	w := newWorld(t)
	w.cloud.Put(standin.Object{Region: "prod", Name: "there", Value: "v"})
	r := w.up(func(ctx *pulumi.Context) {
		prod := must(standin.NewProvider(ctx, "prod", str("prod")))
		ctx.Export("named", valueOr(read.Find(ctx, getExtended, "named", str("there"), pulumi.Provider(prod)), "absent"))
		under := pulumi.Parent(must(standin.NewGroup(ctx, "group", pulumi.Providers(prod))))
		ctx.Export("inherited", valueOr(read.Find(ctx, getExtended, "inherited", str("there"), under), "absent"))
		ctx.Export("default", valueOr(read.Find(ctx, getExtended, "default", str("there")), "absent"))
	})
	assert.Equal(t, []string{"v", "v", "absent"}, []string{text(t, r.Output("named")), text(t, r.Output("inherited")), text(t, r.Output("default"))})
}

func TestAnExistenceCheckStartsNoSecondDefaultProvider(t *testing.T) {
	w := newWorld(t)
	w.up(func(ctx *pulumi.Context) {
		plugin := pulumi.Composite(pulumi.Version("1.0.0"), pulumi.PluginDownloadURL("https://plugins.invalid"))
		read.Find(ctx, standin.GetThing, "found", str("never"), plugin, deps.On(thing(ctx, "api", nil, plugin)))
	})
	providers := 0
	for _, r := range w.Resources() {
		if r.Type == "pulumi:providers:standin" {
			providers++
		}
	}
	assert.Equal(t, 1, providers)
}
