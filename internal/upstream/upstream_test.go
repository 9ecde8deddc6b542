package upstream

import (
	"context"
	"fmt"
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

type records = map[resource.URN]resource.PropertyMap

var some = map[string]any{"value": "v"}

func ledgerOf(t *testing.T, monitor *mocks.Monitor, preview bool) *Ledger {
	ctx := monitor.Context(t, preview)
	return NewLedger(ctx, engine.New(ctx), &Reads{})
}

func stateOf(t *testing.T, l *Ledger, urn resource.URN) rule.State {
	found, err := l.ByURN(urn, false)
	require.NoError(t, err)
	require.Len(t, found, 1)
	return found[0].State
}

func TestTheStateOfAResourceKnownByURN(t *testing.T) {
	urn := func(name string) resource.URN { return mocks.URN("test:index:Thing", name) }
	l := ledgerOf(t, &mocks.Monitor{
		Records: records{urn("made"): mocks.Record("1", some), urn("left"): mocks.Record("", nil), urn("failed"): mocks.Record("1", nil), urn("bare"): mocks.Record("1", nil)},
		Stored:  records{urn("failed"): resource.NewPropertyMapFromMap(some), urn("bare"): {}},
	}, false)
	for name, want := range map[string]rule.State{"made": rule.Settled, "left": rule.Absent, "failed": rule.Failed, "bare": rule.Settled, "skipped": rule.Failed} {
		assert.Equal(t, want, stateOf(t, l, urn(name)), name)
	}
}

func TestEachStoredChildIsAskedAboutOnce(t *testing.T) {
	const charts, objects = 30, 30
	chart := func(c int) resource.URN { return mocks.URN("test:index:Chart", fmt.Sprint("chart", c)) }
	for _, name := range []string{"chart%d:object%d", "unrelated-%d-%d"} {
		monitor := &mocks.Monitor{Records: records{}, Stored: records{}}
		for c := range charts {
			monitor.Records[chart(c)], monitor.Stored[chart(c)] = resource.PropertyMap{}, resource.PropertyMap{}
			for o := range objects {
				child := mocks.URN("test:index:Chart$test:index:Thing", fmt.Sprintf(name, c, o))
				monitor.Records[child], monitor.Stored[child] = mocks.Record("1", some), resource.NewPropertyMapFromMap(some)
			}
		}
		l := ledgerOf(t, monitor, false)
		for c := range charts {
			assert.Equal(t, rule.Settled, stateOf(t, l, chart(c)))
		}
		assert.Equal(t, charts+charts*objects, monitor.Requests("getResource"))
		assert.Equal(t, 1, monitor.Requests("readStackResourceOutputs"))
	}
}

func TestAnEdgeToAComponentNeedsASignThatItWasCreated(t *testing.T) {
	urn := func(name string) resource.URN { return mocks.URN("test:index:Chart", name) }
	l := ledgerOf(t, &mocks.Monitor{
		Records: records{urn("new"): resource.NewPropertyMapFromMap(map[string]any{"state": some}), urn("left"): {}},
		Stored:  records{urn("old"): {}},
	}, false)
	component := func(name string) Upstream { return Upstream{URN: string(urn(name)), Component: true} }
	got, err := l.Storable([]Upstream{component("old"), component("new"), component("left")})
	require.NoError(t, err)
	assert.Equal(t, []Upstream{component("old"), component("new")}, got)
}

func TestASurveyLeavesOutTheUsersOfItsRead(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		s := Survey{
			Ctx: ctx, Inspector: Mocked{ctx}, Reads: &Reads{}, Declared: &Declarations{}, Read: &sdk.Origin{IsRead: true},
			AwaitMembers: func(_ string, wait func(context.Context) error) error { return wait(t.Context()) },
		}
		_, err := Track(ctx, s.Reads, s.Declared, Watcher{Start: func(engine.Listener) error { return nil }}, func(err error) { t.Error(err) })
		require.NoError(t, err)
		result, settle := sdk.PendingFrom[pulumi.StringOutput](ctx, s.Read)
		defer settle(sdk.Known("read"), nil)

		var group pulumi.ResourceState
		require.NoError(t, ctx.RegisterComponentResource("test:index:Group", "group", &group))
		member := mocks.New(ctx, "member", nil, pulumi.Parent(&group))
		user := mocks.New(ctx, "user", pulumi.Map{"value": result, "more": member.Value}, pulumi.Parent(&group))
		outside := mocks.New(ctx, "outside", nil, pulumi.DependsOn([]pulumi.Resource{user}))
		mocks.New(ctx, "indirect", pulumi.Map{"value": outside.Value}, pulumi.Parent(&group))

		found, err := s.Run([]pulumi.Resource{&group}, nil)
		require.NoError(t, err)
		assert.Equal(t, `"member" (test:index:Resource)`, rule.Names(found))
	}))
}
