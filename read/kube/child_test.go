package kube_test

import (
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/bench"
	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read/kube"
)

// manifests has the shape of a ConfigGroup.
type manifests struct {
	pulumi.ResourceState
	Resources []pulumi.Resource
}

func newManifests(ctx *pulumi.Context, names ...string) *manifests {
	group := &manifests{}
	if err := ctx.RegisterComponentResource("test:index:Manifests", "group", group); err != nil {
		panic(err)
	}
	group.add(ctx, names...)
	return group
}

func (m *manifests) add(ctx *pulumi.Context, names ...string) {
	for _, name := range names {
		m.Resources = append(m.Resources, newObject(ctx, "kubernetes:core/v1:ConfigMap", "apps", name))
	}
}

func newObject(ctx *pulumi.Context, token, namespace, name string) *mocks.Resource {
	return mocks.NewOfType(ctx, token, name, pulumi.Map{"metadata": pulumi.StringMap{"namespace": pulumi.String(namespace), "name": pulumi.String(name)}})
}

func TestChildOfAGroupThatHasGrown(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		group := newManifests(ctx, "a")
		_, err := kube.Child[*mocks.Resource](group, "apps", "b").Await(t.Context())
		require.ErrorContains(t, err, `there is "ConfigMap apps/a"`)
		group.add(ctx, "b")
		found, err := kube.Child[*mocks.Resource](group, "apps", "b").Await(t.Context())
		require.NoError(t, err)
		assert.Same(t, group.Resources[1], found.Value)
	}))
}

// Each member of a new group is asked for.
func BenchmarkChild(b *testing.B) {
	require.NoError(b, mocks.Run(func(ctx *pulumi.Context) {
		side := func(n int) bench.Side {
			var names []string
			for i := range n {
				names = append(names, fmt.Sprint("map", i))
			}
			members := newManifests(ctx, names...).Resources
			return bench.Of(fmt.Sprint(n), func() {
				group := newManifests(ctx)
				group.Resources = members
				var children []output.Output[*mocks.Resource]
				for _, name := range names {
					children = append(children, kube.Child[*mocks.Resource](group, "apps", name))
				}
				_, err := output.All(children...).Await(b.Context())
				require.NoError(b, err)
			})
		}
		bench.Compare(b, side(200), side(20))
	}))
}
