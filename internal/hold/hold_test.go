package hold

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/sdk"
)

var getter = Getter[*mocks.Resource, pulumi.Input](mocks.Getter("test:index:Resource"))

func errorOf(t *testing.T, o pulumi.Output) error {
	_, err := sdk.Await(t.Context(), o)
	return err
}

func same(_ *pulumi.Context, s string) (pulumi.StringOutput, error) {
	return pulumi.String(s).ToStringOutput(), nil
}

func TestANilOrZeroContextIsAnError(t *testing.T) {
	for _, ctx := range []*pulumi.Context{nil, {}} {
		id, body := pulumi.String("id"), func(*pulumi.Context) error { return nil }
		_, _, get := Start(ctx, rule.Get, getter, "r", id, nil)
		_, track := TrackUpdates(ctx)
		for _, err := range []error{
			get, track, Program(ctx, body), Tracked(ctx, body),
			errorOf(t, Find(ctx, getter, "r", id)),
			errorOf(t, Keep(ctx, getter, "r", id, func(r *mocks.Resource) pulumi.StringOutput { return r.Value })),
			errorOf(t, After(ctx, id, same)),
			errorOf(t, Settled(ctx, id.ToStringOutput())),
			errorOf(t, Func(ctx, func(context.Context, string) (string, error) { return "", nil }, "r", id)),
		} {
			assert.ErrorContains(t, err, "the context is nil or a zero value")
		}
	}
}

type wrapping struct{ cause error }

func (w *wrapping) Error() string { return w.cause.Error() }
func (w *wrapping) Unwrap() error { return w.cause }

func TestANilPointerAsAnErrorFailsTheRun(t *testing.T) {
	var typedNil error = (*wrapping)(nil)
	for _, body := range []func(*pulumi.Context){
		func(ctx *pulumi.Context) {
			After(ctx, pulumi.ToSecret(pulumi.String("x")), func(*pulumi.Context, string) (pulumi.StringOutput, error) {
				return pulumi.StringOutput{}, typedNil
			})
		},
		func(ctx *pulumi.Context) {
			Func(ctx, func(context.Context, string) (string, error) { return "", typedNil }, "r", pulumi.String("x"))
		},
	} {
		assert.ErrorContains(t, mocks.Run(body), "returned a nil *hold.wrapping as its error")
	}
}

type wrapped struct{ pulumi.StringOutput }

func TestAfterReturnsAnyKindOfOutput(t *testing.T) {
	require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
		pointer := After(ctx, pulumi.String("x"), func(_ *pulumi.Context, s string) (*pulumi.StringOutput, error) {
			return new(pulumi.String(s).ToStringOutput()), nil
		})
		around := After(ctx, pulumi.String("x"), func(_ *pulumi.Context, s string) (wrapped, error) {
			return wrapped{pulumi.String(s).ToStringOutput()}, nil
		})
		for _, o := range []pulumi.StringOutput{*pointer, around.StringOutput} {
			v, err := sdk.Await(t.Context(), o.ApplyT(func(s string) string { return s + "!" }))
			require.NoError(t, err)
			assert.Equal(t, "x!", v.V)
		}
	}))
	assert.ErrorIs(t, mocks.Run(func(ctx *pulumi.Context) {
		After(ctx, pulumi.String("x"), func(*pulumi.Context, string) (*pulumi.StringOutput, error) { return nil, nil })
	}), sdk.ErrZero)
}

// recordingLog passes on the lines that are printed.
type recordingLog struct {
	pulumi.Log
	lines chan string
}

func (l recordingLog) Info(text string, _ *pulumi.LogArgs) error {
	l.lines <- text
	return nil
}

func TestTimeOnlyPrintsALineAboutAComponent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause := errors.New("another read has failed")
		require.NoError(t, mocks.Run(func(ctx *pulumi.Context) {
			c, err := newCall(ctx, rule.Get, "live", nil)
			require.NoError(t, err)
			lines := make(chan string, 2)
			c.world = world{isReal: true, program: &program{ctx: &pulumi.Context{Log: recordingLog{lines: lines}}}}
			start, ended := time.Now(), make(chan error, 1)
			go func() {
				ended <- c.awaitMembers(`"group"`, true, func(waiting context.Context) error {
					<-waiting.Done()
					return waiting.Err()
				})
			}()
			assert.Contains(t, <-lines, "this is a cycle")
			assert.Less(t, time.Since(start), 15*time.Second)
			time.Sleep(24 * time.Hour)
			assert.Empty(t, ended)
			c.program.run.EndWaits(cause)
			assert.ErrorIs(t, <-ended, cause)
		}))
	})
}
