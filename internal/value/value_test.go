package value

import (
	"reflect"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/sdk"
)

type object = map[string]any

var unknown = resource.MakeComputed(resource.NewProperty(""))

func fields(o object) resource.PropertyMap { return resource.NewPropertyMapFromMap(o) }
func secret(v any) resource.PropertyValue  { return resource.MakeSecret(resource.NewPropertyValue(v)) }

func TestChanges(t *testing.T) {
	for situation, row := range map[string]struct {
		before, after object
		want          []Path
	}{
		"a field deep inside":        {object{"a": object{"b": []any{1, 2}}}, object{"a": object{"b": []any{1, 3}}}, []Path{{"a", "b", 1}}},
		"a list of another length":   {object{"a": []any{1}}, object{"a": []any{1, 2}}, []Path{{"a"}}},
		"a key that comes or goes":   {object{"a": "x"}, object{"b": "x"}, []Path{{"a"}, {"b"}}},
		"an unknown":                 {object{"a": "x"}, object{"a": unknown}, []Path{{"a"}}},
		"secrecy alone":              {object{"a": object{"b": "x"}}, object{"a": secret(object{"b": "x"})}, nil},
		"one blank for another":      {object{"a": nil, "b": []any{}}, object{"a": object{}}, nil},
		"a label with an empty text": {object{"labels": object{}}, object{"labels": object{"edge": ""}}, []Path{{"labels", "edge"}}},
	} {
		assert.Equal(t, row.want, Changes(fields(row.before), fields(row.after)), situation)
	}
}

func TestAnEditLeavesTheOriginalAloneAndASecretSecret(t *testing.T) {
	original := func() resource.PropertyMap {
		return fields(object{"data": secret(object{"a": "1", "b": "2"}), "ports": []any{80, 443}})
	}
	given := original()
	assert.Equal(t, secret(object{"a": unknown, "b": "2"}), With(given, Path{"data", "a"}, Unknown())["data"])
	assert.Equal(t, resource.NewPropertyValue([]any{80, unknown}), With(given, Path{"ports", 1}, Unknown())["ports"])
	assert.Equal(t, secret(object{"a": "new", "b": "2"}), WithText(given, []string{"data", "a"}, "new")["data"])
	assert.Equal(t, original(), given)
}

func TestAMessageMayNotShowTheKeysOfASecretMap(t *testing.T) {
	all := fields(object{"spec": object{"env": secret(object{"TOKEN": "x"}), "image": "y"}})
	assert.Equal(t, Path{"spec", "env"}, PublicPart(all, Path{"spec", "env", "TOKEN"}))
	assert.Equal(t, Path{"spec", "image"}, PublicPart(all, Path{"spec", "image"}))
}

func TestPaths(t *testing.T) {
	path, err := ParsePath(`spec.ports[0].labels["a.b/c"]`)
	require.NoError(t, err)
	assert.Equal(t, Path{"spec", "ports", 0, "labels", "a.b/c"}, path)
	assert.True(t, Path{"spec", "*", 0}.Overlaps(path))
	assert.True(t, path.Overlaps(Path{"spec"}))
	assert.False(t, Path{"spec", "ports", 1}.Overlaps(path))
	for _, bad := range []string{"", "a[", "a[x]"} {
		_, err := ParsePath(bad)
		assert.ErrorContains(t, err, "bad path", "%q", bad)
	}
}

func TestAPartHasItsOwnFlagsAndNotThoseOfItsSiblings(t *testing.T) {
	root := resource.FromResourcePropertyValue(resource.NewPropertyValue(object{"host": "db", "login": secret(object{"user": "u"}), "port": unknown}))
	for name, row := range map[string]struct {
		path          Path
		known, secret bool
	}{
		"plain": {Path{"host"}, true, false}, "in a secret": {Path{"login", "user"}, true, true}, "unknown": {Path{"port"}, false, false}, "whole": {nil, false, true},
	} {
		got, err := At(t.Context(), root, row.path)
		require.NoError(t, err)
		assert.Equal(t, []bool{row.known, row.secret}, []bool{got.Known, got.Secret}, name)
	}
	_, err := At(t.Context(), root, Path{"login", "typo"})
	require.ErrorContains(t, err, "what is there is secret")
	_, err = At(t.Context(), root, Path{"typo"})
	require.ErrorContains(t, err, `there is "host", "login"`)
}

func TestDecoding(t *testing.T) {
	type port struct {
		Number int     `pulumi:"port"`
		Name   *string `pulumi:"name"`
	}
	got, err := DecodeAs(resource.NewPropertyValue([]any{object{"port": 80, "other": true}}), reflect.TypeFor[[]port]())
	require.NoError(t, err)
	assert.Equal(t, []port{{Number: 80}}, got)

	_, err = Decode[uint8](sdk.Known(property.New(256.0)))
	require.ErrorContains(t, err, "does not fit uint8")
	_, err = DecodeAs(secret(object{"TOKEN": "x"}), reflect.TypeFor[map[string]int]())
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "TOKEN")
}

func TestASearchForOutputsRefusesACycleAndAZeroOutput(t *testing.T) {
	found, err := Outputs(struct{ Tags []any }{[]any{"plain", object{"a": pulumi.String("x").ToStringOutput()}}})
	require.NoError(t, err)
	assert.Len(t, found, 1)

	cycle := object{}
	cycle["self"] = cycle
	_, err = Outputs(cycle)
	require.ErrorIs(t, err, ErrTooDeep)
	_, err = Outputs([]pulumi.StringOutput{{}})
	require.ErrorIs(t, err, sdk.ErrZero)
}
