package kept

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

var sample = Record{Version: format, Serial: 3, Salt: "salt", Value: `"v"`, Provenance: rule.Provenance{
	Object: "test:index:Secret db", Keepers: "keepers", Lives: []rule.Life{{Type: "T", Name: "app", ID: "1"}},
	Places: []rule.Place{{Settings: map[string]string{"region": "x"}}, {Settings: map[string]string{}, Variables: map[string]string{}}},
}}

func TestARecordComesBackAndHidesItsSecrets(t *testing.T) {
	encoded := sample.encoded()
	for _, key := range []resource.PropertyKey{"value", "places", "keepers", "salt"} {
		assert.True(t, encoded.ObjectValue()[key].IsSecret(), key)
	}
	back := parse(encoded)
	require.NoError(t, back.err)
	assert.Equal(t, sample, back.Record)
}

func TestARecordThatCannotBeUsed(t *testing.T) {
	require.ErrorContains(t, parse(resource.NewPropertyValue(map[string]any{"version": 4, "value": 7})).err, "upgrade readafter")
	for _, damaged := range []any{nil, "text", map[string]any{"version": 2, "value": 7}} {
		require.ErrorContains(t, parse(resource.NewPropertyValue(damaged)).err, "damaged")
	}
}

func TestOnlyWhatComesBackFromJSONIsKept(t *testing.T) {
	text, err := Encode[pulumi.StringMapOutput](map[string]string{"a": "b"})
	require.NoError(t, err)
	_, err = Decode[pulumi.IntOutput](text)
	require.ErrorContains(t, err, "is no int")
	_, err = Encode[pulumi.StringOutput]("\xff")
	require.Error(t, err)
}

func TestAShortNameIsOnlyForItsOwnType(t *testing.T) {
	ctx := (&mocks.Monitor{Stored: map[resource.URN]resource.PropertyMap{
		mocks.URN(engine.StashType, "eu,us-kept-secret"):       {"input": sample.encoded()},
		mocks.URN(engine.StashType, "eu,us-kept-secret-epoch"): {"input": resource.NewProperty(0.0)},
		mocks.URN(engine.StashType, "not-kept-by-us"):          {"input": resource.NewProperty("text")},
	}}).Context(t, false)
	x, err := (&Store{Engine: engine.New(ctx.Context(), sdk.MonitorOf(ctx))}).load()
	require.NoError(t, err)
	own := name(mocks.URN("test:index:Secret", "eu,us"))
	found := x.recordsOf(own)
	require.Len(t, found, 1)
	assert.Equal(t, own, found[0].owner())
	assert.Empty(t, x.recordsOf(name(mocks.URN("other:core/v1:Secret", "eu,us"))))
}

func TestFormat2HadTheWrongNamespaceForASelector(t *testing.T) {
	at := func(cluster, namespace string) rule.Provenance {
		return rule.Provenance{Places: []rule.Place{{Identity: map[string]string{"cluster": cluster, "namespace of that name": namespace}}}}
	}
	then := at("1", "that of default")
	forgetNamespaces(then.Places)
	assert.NotEmpty(t, rule.Changes(then, at("2", "its own")))
	assert.Empty(t, rule.Changes(then, at("1", "its own")))
	assert.NotEmpty(t, rule.Changes(rule.Carried(then, at("1", "its own")), at("1", "made anew")))
}
