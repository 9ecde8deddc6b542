package output_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/output"
)

func secretString(s string) pulumi.StringOutput {
	return output.To[pulumi.StringOutput](output.Secret(s))
}

func TestGoesIntoTheSDKAsItIs(t *testing.T) {
	got := await(t, output.From[string](pulumi.Sprintf("%s:%d", output.Secret("host"), output.Known(443))))
	assert.Equal(t, []any{"host:443", true}, []any{got.Value, got.Secret})
	m := await(t, output.From[map[string]any](pulumi.Map{"port": output.Known(443)}))
	assert.Equal(t, map[string]any{"port": 443}, m.Value)
	assert.Equal(t, "x", *await(t, output.From[*string](output.To[pulumi.StringPtrOutput](output.Known("x")))).Value)
	assert.Nil(t, await(t, output.Known[*string](nil)).Value)
	assert.Empty(t, await(t, output.All[int]()).Value)
}

func TestAppliedOutputsKeepTheirTypeInTheSDK(t *testing.T) {
	type point struct{ X int }
	for _, start := range []output.Output[int]{output.Known(1), output.Secret(1)} {
		p := output.Apply(start, func(x int) (point, error) { return point{x}, nil })
		got := await(t, output.From[int](p.ApplyT(func(p point) int { return p.X }).(pulumi.IntOutput)))
		assert.Equal(t, await(t, start), got)

		none := output.Apply(start, func(int) (*string, error) { return nil, nil })
		assert.True(t, await(t, output.From[bool](none.ApplyT(func(s *string) bool { return s == nil }))).Value)
		assert.Nil(t, await(t, output.Apply(start, func(int) (any, error) { return nil, nil })).Value)
		assert.Nil(t, await(t, output.From[*string](output.To[pulumi.StringPtrOutput](none))).Value)
	}
}

// pulumix asserts that an output holds no other output, and ours may.
func TestToOutputPreparesAnOutputForPulumix(t *testing.T) {
	flat := pulumi.ToOutput(secretString("x")).(pulumi.StringOutput)
	got := await(t, output.From[string](pulumix.Apply(flat, func(s string) string { return s + "y" })))
	assert.Equal(t, []any{"xy", true}, []any{got.Value, got.Secret})
}

func TestOnlyTheFirstSettlementCounts(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		o, settle := output.New[int](ctx)
		settle(output.Result[int]{Value: 1, Known: true, Secret: true, Deps: deps.Of(mocks.New(ctx, "r", nil))}, nil)
		settle(output.Result[int]{}, errors.New("late"))
		r := await(t, o)
		assert.Equal(t, []any{1, true, []string{"r"}}, []any{r.Value, r.Secret, mocks.Names(r.Deps.Resources())})
	}))
}

func TestErrorsKeepTheirIdentity(t *testing.T) {
	cause := errors.New("cause")
	for _, o := range []output.Output[string]{output.Known("x"), output.Secret("x")} {
		_, err := output.Apply(o, func(string) (int, error) { return 0, cause }).Await(t.Context())
		require.ErrorIs(t, err, cause)
	}
}

func TestMerge(t *testing.T) {
	unknown := output.To[pulumi.StringOutput](output.Unknown[string]())
	first := pulumi.StringMap{"a": pulumi.String("1"), "b": unknown, "c": pulumi.String("1")}
	whole := pulumi.ToStringMap(map[string]string{"c": "2", "w": "2"}).ToStringMapOutput()
	merged, ok := output.Merge(first, nil, whole, pulumi.StringMap{"b": pulumi.String("3"), "u": unknown, "s": secretString("3")}).(pulumi.StringMap)
	require.True(t, ok)
	shown := map[string]string{}
	for k, v := range merged {
		shown[k] = await(t, output.From[string](v)).String()
	}
	assert.Equal(t, map[string]string{"a": "1", "b": "3", "c": "2", "w": "2", "u": "[unknown]", "s": "[secret]"}, shown)
	assert.Len(t, first, 3)

	all := func(maps ...pulumi.StringMapInput) output.Output[map[string]string] {
		return output.From[map[string]string](output.Merge(maps...))
	}
	assert.Equal(t, map[string]string{"c": "3", "w": "2"}, await(t, all(whole, pulumi.StringMap{"c": pulumi.String("3")})).Value)
	hidden := await(t, all(pulumi.StringMap{"s": secretString("x")}, output.To[pulumi.StringMapOutput](output.Unknown[map[string]string]())))
	assert.Equal(t, []bool{false, true}, []bool{hidden.Known, hidden.Secret})
	assert.True(t, await(t, all(pulumi.ToSecret(whole).(pulumi.StringMapOutput))).Secret)
	assert.Contains(t, failure(t, all(first, pulumi.StringMap{"k": nil})), `argument 2: key "k"`)
}

func TestField(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		r := mocks.New(ctx, "r", pulumi.Map{
			"spec": pulumi.Map{
				"ports": pulumi.Array{pulumi.Map{"port": pulumi.Int(443)}}, "a.b/c": pulumi.String("x"),
				"key": secretString("hush"), "half": pulumi.Float64(0.5),
			},
			"data": pulumi.ToSecret(pulumi.Map{"hidden-key": pulumi.String("hush")}),
		})
		port := await(t, output.Field[int](r, "spec.ports[0].port"))
		assert.Equal(t, []any{443, false, []string{"r"}}, []any{port.Value, port.Secret, mocks.Names(port.Deps.Resources())})
		assert.Equal(t, "x", await(t, output.Field[string](r, `spec["a.b/c"]`)).Value)
		assert.Equal(t, "r-id", await(t, output.Field[string](r, "id")).Value)
		assert.True(t, await(t, output.Field[string](r, "data.hidden-key")).Secret)
		assert.True(t, await(t, output.Field[map[string]any](r, "spec")).Secret)
		type portSpec struct {
			Number int `pulumi:"port"`
		}
		assert.Equal(t, []portSpec{{443}}, await(t, output.Field[[]portSpec](r, "spec.ports")).Value)

		for path, want := range map[string]string{
			"sepc":          `there is no "sepc"; there is "data", "id", "spec"`,
			"spec.prots":    `there is "a.b/c", "half", "key", "ports"`,
			"spec.ports[1]": "there is a list of length 1",
			"spec.half.x":   "there is a number",
			"spec.half":     "does not fit int",
			"spec.key":      "it is a string, not int",
			"spec.ports[0]": `it is a map, not int; there is "port"`,
			"data.typo":     "what is there is secret",
			"data":          "it is a map, not int",
			"spec.ports[*]": "there is no",
			"spec[":         "bad path",
			"":              "bad path",
		} {
			got := failure(t, output.Field[int](r, path))
			assert.Contains(t, got, want)
			assert.NotRegexp(t, "hush|hidden-key", got)
		}
		assert.Contains(t, failure(t, output.Field[int](nil, "spec")), "the resource is nil")
	}))
}

func TestFieldDecodesAsJSONDoes(t *testing.T) {
	type status struct {
		NotAfter time.Time `json:"notAfter"`
		Serial   []byte
	}
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		r := mocks.New(ctx, "r", pulumi.Map{
			"status": pulumi.Map{"notAfter": pulumi.String("2027-03-01T12:00:00Z"), "serial": pulumi.String("AQI=")},
			"broken": pulumi.Map{"notAfter": secretString("hush")},
		})
		assert.Equal(t, status{time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC), []byte{1, 2}}, await(t, output.Field[status](r, "status")).Value)
		got := failure(t, output.Field[status](r, "broken"))
		assert.Contains(t, got, "does not decode")
		assert.NotContains(t, got, "hush")
	}))
}

// randomProperty returns a value and the union of the flags in it.
func randomProperty(rng *rand.Rand, depth int, flags *output.Result[int]) property.Value {
	var v property.Value
	switch kind := rng.IntN(5 + min(depth, 1)*4); kind {
	case 0:
	case 1:
		v = property.New(rng.IntN(2) == 0)
	case 2:
		v = property.New(rng.Float64())
	case 3:
		v = property.New(fmt.Sprint(rng.Int()))
	case 4:
		v, flags.Known = property.New(property.Computed), false
	case 5, 6:
		list := make([]property.Value, rng.IntN(4))
		for i := range list {
			list[i] = randomProperty(rng, depth-1, flags)
		}
		v = property.New(list)
	default:
		object := map[string]property.Value{}
		for i := range rng.IntN(4) {
			object[fmt.Sprint(i)] = randomProperty(rng, depth-1, flags)
		}
		v = property.New(object)
	}
	if rng.IntN(8) == 0 {
		v, flags.Secret = v.WithSecret(true), true
	}
	if rng.IntN(4) == 0 {
		u := urn(rng.IntN(9))
		v, flags.Deps = v.WithDependencies([]resource.URN{u}), flags.Deps.Union(deps.OfURNs(u))
	}
	return v
}

func TestPropertiesRoundTrip(t *testing.T) {
	seeded(t, func(rng *rand.Rand) {
		want := output.Result[int]{Known: true}
		v := randomProperty(rng, 5, &want)
		o := output.FromProperty(v)
		back, err := output.ToProperty(t.Context(), o)
		require.NoError(t, err)
		assert.True(t, v.Equals(back), "%#v", back)

		derived, err := output.ToProperty(t.Context(), output.Apply(o, func(property.Value) (property.Value, error) {
			return property.New("derived"), nil
		}))
		require.NoError(t, err)
		urns, err := want.Deps.URNs(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []bool{want.Known, want.Secret}, []bool{!derived.IsComputed(), derived.HasSecrets()})
		assert.ElementsMatch(t, urns, derived.Dependencies())
	})
	_, err := output.ToProperty(t.Context(), output.Output[property.Value]{})
	require.ErrorContains(t, err, "zero value")
}
