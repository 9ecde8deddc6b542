package run

import (
	"context"
	"errors"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/internal/sdk"
)

func TestEachProgramHasARunOfItsOwn(t *testing.T) {
	var runs []*Run
	for range 2 {
		require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
			assert.Same(t, Of(ctx), Of(ctx.WithValue(t, "a copy")))
			runs = append(runs, Of(ctx))
		}))
	}
	assert.NotSame(t, runs[0], runs[1])
}

func TestTheCallsOfAProviderShareARunUntilItsMonitorCloses(t *testing.T) {
	var shared *Run
	t.Run("while it is open", func(t *testing.T) {
		first := (&mocks.Monitor{}).Context(t, true)
		calling, endCall := context.WithCancel(t.Context())
		second, err := pulumi.NewContext(calling, pulumi.RunInfo{MonitorAddr: sdk.MonitorOf(first).Address})
		require.NoError(t, err)
		shared = Of(second)
		endCall()
		require.NoError(t, second.Close())

		assert.Same(t, shared, Of(first))
		require.NoError(t, shared.Waits.Err())
		assert.NotSame(t, shared, Of((&mocks.Monitor{}).Context(t, true)))
	})
	<-shared.Waits.Done()
}

func TestTheFirstFailureIsWhatEndsTheWaits(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		first := errors.New("first")
		Of(ctx).EndWaits(first)
		Of(ctx).EndWaits(errors.New("second"))
		assert.ErrorIs(t, context.Cause(Of(ctx).Waits), first)
	}))
}

func TestReadsThatAreDeferredForOneCauseShareALine(t *testing.T) {
	var d Deferrals
	deferral := func(name string) Deferral {
		return Deferral{Name: name, Label: name, Reason: "why"}
	}
	d.Begin()
	d.Begin()
	d.Add("the database", deferral("password"))
	assert.Empty(t, d.End(), "another read may yet share the line")
	d.Add("the database", deferral("host"))
	d.Add("the cluster", deferral("address"))
	assert.Equal(t, []Line{{Text: "address is deferred: why"}, {Text: `host is deferred: why; the same goes for "password"`}}, d.End())

	d.Begin()
	d.Add("the database", deferral("late"))
	assert.Empty(t, d.End(), "the cause has been named")
}
