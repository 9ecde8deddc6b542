package deps_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/output"
)

func urn(name string) resource.URN {
	return resource.NewURN("stack", "project", "", "test:index:Resource", name)
}

func TestZeroSetIsEmpty(t *testing.T) {
	var s deps.Set
	assert.Zero(t, s.Union(deps.Of(), deps.OfURNs()).Len())
	assert.Empty(t, s.Resources())
	urns, err := s.URNs(t.Context())
	require.NoError(t, err)
	assert.Empty(t, urns)
}

func TestUnionAgreesWithAMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	sets, models := []deps.Set{{}}, []map[resource.URN]bool{{}}
	for range 500 {
		u := urn(fmt.Sprint(rng.IntN(40)))
		i, j := rng.IntN(len(sets)), rng.IntN(len(sets))
		model := map[resource.URN]bool{u: true}
		maps.Copy(model, models[i])
		maps.Copy(model, models[j])
		sets, models = append(sets, sets[i].Union(deps.OfURNs(u, u), sets[j])), append(models, model)
	}
	for i, s := range sets {
		urns, err := s.URNs(t.Context())
		require.NoError(t, err)
		require.Equal(t, slices.Sorted(maps.Keys(models[i])), urns)
		require.Equal(t, len(models[i]), s.Len())
	}
}

func TestSharedUnionsDoNotExplode(t *testing.T) {
	s := deps.OfURNs(urn("a"), urn("b"))
	for range 200 {
		s = s.Union(s)
	}
	assert.Equal(t, 2, s.Len())
}

func TestResourcesHaveAStableOrder(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		a, b := mocks.New(ctx, "a", nil), mocks.New(ctx, "b", nil)
		assert.Equal(t, []string{"a", "b"}, mocks.Names(deps.Of(b, a, b).Resources()))
		urns, err := deps.Of(b, a).Union(deps.OfURNs(urn("a"))).URNs(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []resource.URN{urn("a"), urn("b")}, urns)
	}))
}

func TestBadMembersFailURNs(t *testing.T) {
	for want, s := range map[string]deps.Set{
		"is nil": deps.Of((*mocks.Resource)(nil)), "not a URN": deps.OfURNs("api"), "never registered": deps.Of(&mocks.Resource{}),
	} {
		_, err := s.URNs(context.Background())
		assert.ErrorContains(t, err, want)
	}
}

func TestOnFailsTheRun(t *testing.T) {
	var none *mocks.Resource
	cyclic := []any{nil}
	cyclic[0] = cyclic
	for name, c := range map[string]struct {
		value any
		want  string
	}{
		"nil":              {nil, "is nil"},
		"nil pointer":      {none, "is nil"},
		"nil in a slice":   {[]pulumi.Resource{nil}, "is nil"},
		"nil in a set":     {deps.Of(nil), "is nil"},
		"nil in an output": {output.Known(none), "holds nil"},
		"nil in its slice": {output.Known([]*mocks.Resource{nil}), "holds nil"},
		"zero output":      {pulumi.StringOutput{}, "zero value"},
		"plain value":      {"api", "a string has no dependencies"},
		"unregistered":     {&mocks.Resource{}, "never registered"},
		"cyclic":           {cyclic, "cyclic"},
	} {
		err := mocks.Run(func(ctx *pulumi.Context) { mocks.New(ctx, "consumer", nil, deps.On(c.value)) })
		assert.ErrorContains(t, err, c.want, name)
	}
}
