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

var sample = Record{Version: format, Serial: 3, Anchor: "anchor", Value: `"v"`, Provenance: rule.Provenance{
	Object: "test:index:Secret db", Places: []rule.Place{{Settings: map[string]string{"region": "x"}}}, Lives: []rule.Life{{Type: "T", Name: "app", ID: "1"}},
}}

func TestARecordComesBackAndHidesItsSecrets(t *testing.T) {
	input := sample.input()
	assert.True(t, input.ObjectValue()["value"].IsSecret())
	assert.True(t, input.ObjectValue()["places"].IsSecret())
	back, err := parse(input)
	require.NoError(t, err)
	assert.Equal(t, sample, back)
}

func TestARecordThatCannotBeUsed(t *testing.T) {
	_, err := parse(resource.NewPropertyValue(map[string]any{"version": 3, "value": 7}))
	require.ErrorContains(t, err, "upgrade readafter")
	for _, damaged := range []any{nil, "text", map[string]any{"version": 2, "value": 7}} {
		_, err = parse(resource.NewPropertyValue(damaged))
		require.ErrorContains(t, err, "damaged")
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

func TestAStackKeepsTheShortNamesThatItHas(t *testing.T) {
	ctx := (&mocks.Monitor{Stored: map[resource.URN]resource.PropertyMap{
		mocks.URN(engine.StashType, "eu,us-kept-secret"):       {"input": sample.input()},
		mocks.URN(engine.StashType, "eu,us-kept-secret-epoch"): {"input": resource.NewProperty(0.0)},
		mocks.URN(engine.StashType, "not-kept-by-us"):          {"input": resource.NewProperty("text")},
	}}).Context(t, false)
	store := &Store{Engine: engine.New(ctx.Context(), sdk.MonitorOf(ctx))}
	x, err := store.load()
	require.NoError(t, err)
	assert.Equal(t, "-kept-secret", x.suffix("test:index:Secret"))
	assert.Equal(t, "-kept-other-core-v1-secret", x.suffix("other:core/v1:Secret"))
	names, err := store.Undeclared()
	require.NoError(t, err)
	assert.Equal(t, []string{"eu,us"}, names)
}
