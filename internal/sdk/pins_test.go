package sdk_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/internal/sdk"
)

// Each test here pins something that the SDK does and does not promise.

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Assumption: a private field of the SDK that we read by reflection is there.
func TestDetachedReadsTheJoinField(t *testing.T) {
	assert.True(t, must(sdk.Detached(pulumi.String("x").ToStringOutput())))
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) { assert.False(t, must(sdk.Detached(mocks.New(ctx, "r", nil).Value))) }))
}

// Assumption: a private field of the SDK that we read by reflection is there.
func TestIsProgramAndMonitorAddressReadTheContext(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) { assert.True(t, must(sdk.IsProgram(ctx))) }))
	bare := must(pulumi.NewContext(t.Context(), pulumi.RunInfo{}))
	assert.False(t, must(sdk.IsProgram(bare)))
	configured := must(pulumi.NewContext(t.Context(), pulumi.RunInfo{Config: map[string]string{"aws:region": "eu", "app:size": "1"}}))
	assert.Equal(t, map[string]string{"aws:region": "eu", "app:size": "1"}, sdk.MonitorOf(configured).Config())
	assert.Equal(t, "127.0.0.1:1", must(sdk.MonitorAddress(must(pulumi.NewContext(t.Context(),
		pulumi.RunInfo{MonitorAddr: "127.0.0.1:1", Mocks: mocks.Echo{}})))))
}

func TestGoStartsAtOnceAndJoinsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		finished := false
		require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
			anchor, settle := sdk.Pending[pulumi.AnyOutput](ctx)
			sdk.Go[pulumi.AnyOutput]([]pulumi.Output{anchor}, func() (sdk.Value, error) {
				settle(sdk.Value{}, nil)
				time.Sleep(time.Hour)
				finished = true
				return sdk.Known(1), nil
			})
		}))
		assert.True(t, finished)
	})
}

// Assumption: a rejected output fails a run only through an RPC.
func TestARejectedOutputFailsTheRunOnlyThroughFailRun(t *testing.T) {
	cause := errors.New("cause")
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		_, settle := sdk.Pending[pulumi.AnyOutput](ctx)
		settle(sdk.Value{}, cause)
	}))
	require.ErrorIs(t, mocks.Run(func(ctx *pulumi.Context) { sdk.FailRun(ctx, cause) }), cause)
}

// Assumption: copies of a context share ctx.Log, which keys a run.
func TestCopiesOfAContextShareItsLog(t *testing.T) {
	var logs []pulumi.Log
	for range 2 {
		require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
			assert.Same(t, ctx.Log, ctx.WithValue("key", 1).Log)
			logs = append(logs, ctx.Log)
		}))
	}
	assert.NotSame(t, logs[0], logs[1])
}

func TestExpandSeesAComponentsChildren(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		var group pulumi.ResourceState
		require.NoError(t, ctx.RegisterComponentResource("test:index:Group", "group", &group))
		child, err := sdk.URN(context.Background(), mocks.New(ctx, "child", nil, pulumi.Parent(&group)))
		require.NoError(t, err)
		members, err := sdk.Expand(t.Context(), ctx, &group)
		require.NoError(t, err)
		assert.Equal(t, []resource.URN{child}, members)
	}))
}

// Assumption: a private field of the SDK that we read by reflection is there.
func TestHasFailedReadsTheRunsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		require.Error(t, mocks.Run(func(ctx *pulumi.Context) {
			assert.False(t, must(sdk.HasFailed(ctx)))
			assert.False(t, must(sdk.HasFailed(ctx)), "to ask must not fail the run")
			sdk.FailRun(ctx, errors.New("cause"))
			synctest.Wait()
			assert.True(t, must(sdk.HasFailed(ctx)))
		}))
	})
}

// Assumption: a private field of the SDK that we read by reflection is there.
func TestIsRemoteAndTransformationsReadTheResource(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		var local, remote pulumi.ResourceState
		none := func(*pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult { return nil }
		require.NoError(t, ctx.RegisterComponentResource("test:index:Group", "local", &local, pulumi.Transformations([]pulumi.ResourceTransformation{none})))
		require.NoError(t, ctx.RegisterRemoteComponentResource("test:index:Group", "remote", nil, &remote))
		assert.Equal(t, []bool{false, true}, []bool{must(sdk.IsRemote(&local)), must(sdk.IsRemote(&remote))})
		assert.Equal(t, 1, must(sdk.Transformations(mocks.New(ctx, "child", nil, pulumi.Parent(&local)))))
	}))
}

// echoed notes what the SDK sends for a read.
type echoed struct {
	mocks.Echo
	sent *pulumi.MockResourceArgs
}

func (e echoed) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	*e.sent = args
	return args.ID, args.Inputs, nil
}

// sentBy returns the one read that body makes.
func sentBy(t *testing.T, body func(*pulumi.Context) error) (sent pulumi.MockResourceArgs) {
	require.NoError(t, pulumi.RunErr(body, pulumi.WithMocks("project", "stack", echoed{sent: &sent})))
	return sent
}

// Assumption: the SDK looks at the map of a read's properties only once it has the ID, so keys can be added until then.
func TestTheMapOfAReadCanChangeUntilItsIDSettles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent := sentBy(t, func(ctx *pulumi.Context) error {
			id, settle := sdk.Pending[pulumi.IDOutput](ctx)
			props := pulumi.Map{}
			err := ctx.ReadResource("test:index:Resource", "r", id, props, &mocks.Resource{})
			synctest.Wait()
			props["late"] = pulumi.String("added")
			settle(sdk.Known(pulumi.ID("id")), nil)
			return err
		})
		assert.Equal(t, resource.PropertyMap{"late": resource.NewProperty("added")}, sent.Inputs)
	})
}

// Assumption: a Composite keeps the slice that it is given, and is applied again after each transformation.
func TestATransformationCanChangeAComposite(t *testing.T) {
	sent := sentBy(t, func(ctx *pulumi.Context) error {
		inside := []pulumi.ResourceOption{pulumi.Composite()}
		change := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
			inside[0] = pulumi.AdditionalSecretOutputs([]string{"value"})
			return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: args.Opts}
		}
		return ctx.ReadResource("test:index:Resource", "r", pulumi.ID("id"), nil, &mocks.Resource{},
			pulumi.Transformations([]pulumi.ResourceTransformation{change}), pulumi.Composite(inside...))
	})
	assert.Equal(t, []string{"value"}, sent.ReadRPC.GetAdditionalSecretOutputs())
}

type failingCalls struct{ mocks.Echo }

func (failingCalls) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) {
	return nil, errors.New("no such thing")
}

// Assumption: a failed invoke does not fail the run. A Lookup could not be tried again otherwise.
func TestAFailedInvokeDoesNotFailTheRun(t *testing.T) {
	require.NoError(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		assert.Error(t, ctx.Invoke("test:index:lookup", nil, &struct{}{}))
		_, err := sdk.Await(t.Context(), ctx.InvokeOutput("test:index:lookup", nil, pulumi.MapOutput{}, pulumi.InvokeOutputOptions{}))
		assert.Error(t, err)
		return nil
	}, pulumi.WithMocks("project", "stack", failingCalls{})))
}

// Assumption: the state of an output, and of a resource, can be copied before the SDK settles it.
func TestTheIDAndURNOfAReadWaitToBePublished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
			id, settle := sdk.Pending[pulumi.IDOutput](ctx)
			r := must(mocks.Getter("test:index:Resource")(ctx, "r", id, nil))
			publish := must(sdk.ReplaceOutputs(ctx, r))
			seen := make(chan any, 2)
			for _, o := range []pulumi.Output{r.ID(), r.URN()} {
				go func() { seen <- must(sdk.Await(context.Background(), o)).V }()
			}
			settle(sdk.Known(pulumi.ID("id")), nil)
			synctest.Wait()
			assert.Empty(t, seen)
			publish(sdk.PublishedOutputs{URN: "ours"}, nil)
			assert.ElementsMatch(t, []any{pulumi.ID("id"), pulumi.URN("ours")}, []any{<-seen, <-seen})
		}))
	})
}

// Assumption: DeferredOutput settles the state that it returned, whatever has been copied into that, with the flags of another output.
func TestAFieldOfAReadHasThePublishedFlagsAndNoOthers(t *testing.T) {
	plain, cause := resource.NewProperty("v"), errors.New("cause")
	for name, c := range map[string]struct {
		outputs resource.PropertyMap
		failure error
		want    sdk.Value
	}{
		"plain":    {outputs: resource.PropertyMap{"value": plain}, want: sdk.Known("v!")},
		"secret":   {outputs: resource.PropertyMap{"value": resource.MakeSecret(plain)}, want: sdk.Value{V: "v!", Known: true, Secret: true}},
		"deferred": {},
		"failed":   {failure: cause},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
				id, settle := sdk.Held[pulumi.ID]()
				r := must(mocks.Getter("test:index:Resource")(ctx, "r", pulumi.IDOutput{OutputState: id}, pulumi.Map{"value": pulumi.String("v")}))
				publish := must(sdk.ReplaceOutputs(ctx, r))
				assert.False(t, must(sdk.Detached(r.Value)))
				// ApplyT panics on another element type, and pulumix on a nested output.
				add := func(s string) string { return s + "!" }
				users := []pulumi.Output{r.Value.ApplyT(add), pulumix.Apply(r.Value, add)}

				settle(sdk.Known(pulumi.ID("id")), nil)
				upstream := mocks.New(ctx, "upstream", nil)
				publish(sdk.PublishedOutputs{Outputs: c.outputs, Deps: []pulumi.Resource{upstream}}, c.failure)
				for _, user := range users {
					got, err := sdk.Await(t.Context(), user)
					require.ErrorIs(t, err, c.failure)
					if err == nil {
						assert.Equal(t, []string{"upstream"}, mocks.Names(sdk.Distinct(got.Deps)))
					}
					got.Deps = nil
					assert.Equal(t, c.want, got)
				}
			}))
		})
	}
}

func TestTheRunWaitsForACallbackOnAFieldOfARead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		finished := false
		require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
			id, settle := sdk.Held[pulumi.ID]()
			r := must(mocks.Getter("test:index:Resource")(ctx, "r", pulumi.IDOutput{OutputState: id}, nil))
			publish := must(sdk.ReplaceOutputs(ctx, r))
			r.Value.ApplyT(func(string) bool {
				time.Sleep(time.Hour)
				finished = true
				return true
			})
			settle(sdk.Known(pulumi.ID("id")), nil)
			publish(sdk.PublishedOutputs{Outputs: resource.PropertyMap{}}, nil)
		}))
		assert.True(t, finished)
	})
}

func TestOnlyTheFirstSettlementOfAHeldOutputCounts(t *testing.T) {
	for range 100 {
		state, settle := sdk.Held[string]()
		settle(sdk.Known("first"), nil)
		settle(sdk.Known("second"), nil)
		require.Equal(t, "first", must(sdk.Await(t.Context(), pulumi.StringOutput{OutputState: state})).V)
	}
}
