package engine

import (
	"slices"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/internal/sdk"
)

var api = mocks.URN("test:index:Thing", "api")

func engineOf(ctx *pulumi.Context) *Engine { return New(ctx.Context(), sdk.MonitorOf(ctx)) }

func init() { snapshotPauses = []time.Duration{0, 0} }

func TestTheStackIsLoadedOnceWithItsFlagsAndReferences(t *testing.T) {
	stored := resource.PropertyMap{
		"token": resource.MakeSecret(resource.NewProperty("t")),
		"other": resource.MakeCustomResourceReference(mocks.URN("test:index:Thing", "gone"), "id", ""),
	}
	monitor := &mocks.Monitor{Stored: map[resource.URN]resource.PropertyMap{api: stored}}
	e := engineOf(monitor.Context(t, false))
	for range 3 {
		snapshot, err := e.Snapshot()
		require.NoError(t, err)
		assert.Equal(t, []resource.URN{api}, snapshot.OfType(api.Type()))
		assert.False(t, snapshot.Has(mocks.URN("test:index:Thing", "gone")))
		outputs, err := snapshot.Outputs(api)
		require.NoError(t, err)
		assert.True(t, stored.DeepEquals(outputs))
	}
	assert.Equal(t, 1, monitor.Requests("readStackResourceOutputs"))
	assert.Zero(t, monitor.Requests("getResource"))
}

func TestALoadIsTriedAgainAndThenFails(t *testing.T) {
	_, err := engineOf((&mocks.Monitor{FailedLoads: 3}).Context(t, false)).Snapshot()
	require.NoError(t, err)
	_, err = engineOf((&mocks.Monitor{FailedLoads: 100}).Context(t, false)).Snapshot()
	require.ErrorContains(t, err, "cannot load the stack organization/app/dev from its backend: the backend is down")
}

func TestAnEngineThatIsStoppingIsAskedNoMore(t *testing.T) {
	monitor := &mocks.Monitor{Stopping: true}
	_, err := engineOf(monitor.Context(t, false)).Snapshot()
	require.ErrorIs(t, err, errUnreachable)
	assert.NotContains(t, err.Error(), "backend")
	assert.Equal(t, 1, monitor.Requests("readStackResourceOutputs"))
}

func TestARecordCostsOneRequest(t *testing.T) {
	group, deferred := mocks.URN("test:index:Group", "group"), mocks.URN("test:index:Thing", "deferred")
	monitor := &mocks.Monitor{Records: map[resource.URN]resource.PropertyMap{
		api: mocks.Record("api-1", map[string]any{"value": "v"}), deferred: mocks.Record(UnknownID, nil), group: {},
	}}
	e, provider := engineOf(monitor.Context(t, true)), mocks.URN("pulumi:providers:test", "default")
	for urn, want := range map[resource.URN]Record{
		api:      {Found: true, ID: "api-1", Provider: provider, ProviderID: "1", Outputs: resource.PropertyMap{"value": resource.NewProperty("v")}},
		deferred: {Found: true, Provider: provider, ProviderID: "1", Outputs: resource.PropertyMap{}},
		group:    {Found: true, Component: true, Outputs: resource.PropertyMap{}},

		mocks.URN("test:index:Thing", "skipped"): {},
	} {
		for range 2 {
			got, err := e.Describe(urn)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	}
	assert.Equal(t, 4, monitor.Requests("getResource"))
}

func TestAnEngineWithoutExistenceChecks(t *testing.T) {
	can, err := engineOf((&mocks.Monitor{}).Context(t, true)).CanCheckExistence()
	require.NoError(t, err)
	assert.False(t, can)
}

// Assumption: an SDK that sends the run's token sends it as we do. That of 3.277 sends none.
func TestEveryRequestCarriesTheRunsToken(t *testing.T) {
	t.Setenv("PULUMI_RPC_TOKEN", "of-this-run")
	monitor := &mocks.Monitor{}
	e := engineOf(monitor.Context(t, true))
	ofSDK := monitor.Authorizations()
	require.NotEmpty(t, ofSDK)
	assert.Subset(t, []string{"", "Bearer of-this-run"}, ofSDK)

	_, err := e.Snapshot()
	require.NoError(t, err)
	_, err = e.CanCheckExistence()
	require.NoError(t, err)
	assert.Equal(t, []string{"Bearer of-this-run"}, slices.Compact(monitor.Authorizations()[len(ofSDK):]))
}
