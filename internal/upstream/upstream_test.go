package upstream

import (
	"context"
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

type records = map[resource.URN]resource.PropertyMap

var some = map[string]any{"value": "v"}

func ledgerOf(t *testing.T, monitor *mocks.Monitor, preview bool) *Ledger {
	ctx := monitor.Context(t, preview)
	return NewLedger(dialect.NewSession(engine.New(ctx.Context(), sdk.MonitorOf(ctx))), &Reads{})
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

func TestOfAnEarlierComponentASurveyFollowsTheEarlierMembers(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		s := Survey{
			Ctx: ctx, Inspector: Mocked{Ctx: t.Context()}, Reads: &Reads{}, Declared: &Declarations{},
			AwaitMembers: func(_ string, _ bool, wait func(context.Context) error) error { return wait(t.Context()) },
		}
		require.NoError(t, ctx.RegisterStackTransformation(func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
			assert.NoError(t, s.Declared.Add(args, false))
			return nil
		}))
		result, settle := sdk.Pending[pulumi.StringOutput](ctx)
		defer settle(sdk.Known("read"), nil)

		var earlier, later pulumi.ResourceState
		require.NoError(t, ctx.RegisterComponentResource("test:index:Group", "earlier", &earlier))
		mocks.New(ctx, "before", nil, pulumi.Parent(&earlier))
		s.Position = s.Declared.Position(nil)
		mocks.New(ctx, "user", pulumi.Map{"value": result}, pulumi.Parent(&earlier))
		require.NoError(t, ctx.RegisterComponentResource("test:index:Group", "later", &later))
		mocks.New(ctx, "of-later", nil, pulumi.Parent(&later))

		found, err := s.Run([]pulumi.Resource{&earlier, &later}, nil)
		require.NoError(t, err)
		assert.Equal(t, `"before" (test:index:Resource), "of-later" (test:index:Resource)`, rule.Names(found))
	}))
}

func TestOnlyTheSameTypeOrItsPatchManagesAnObject(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"kubernetes:core/v1:Service", "kubernetes:core/v1:Service"}:        true,
		{"kubernetes:core/v1:ServicePatch", "kubernetes:core/v1:Service"}:   true,
		{"kubernetes:core/v1:ServiceAccount", "kubernetes:core/v1:Service"}: false,
		{"aws:iam:RolePolicy", "aws:iam:Role"}:                              false,
	} {
		urn := mocks.URN(pair[0], "api")
		l := ledgerOf(t, &mocks.Monitor{Records: records{urn: mocks.Record("ns/api", some)}}, false)
		got, err := l.View(Subject{Token: pair[1], Dialect: dialect.Of(pair[1])}).Managers([]Upstream{New(urn, rule.Settled)}, "ns/api")
		require.NoError(t, err)
		assert.Equal(t, want, got != nil, pair)
	}
}
