package readtest_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/mocks"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
	"github.com/readafter/readafter/read/readtest"
)

var getSecret = mocks.Getter("kubernetes:core/v1:Secret")

func program(ctx *pulumi.Context) error {
	sealed := mocks.NewOfType(ctx, "kubernetes:bitnami.com/v1alpha1:SealedSecret", "sealed",
		pulumi.Map{"metadata": pulumi.Map{"name": pulumi.String("tls")}})
	_, err := read.Get(ctx, getSecret, "tls", kube.ID(sealed), read.Wait(2*time.Minute),
		kube.Until("jsonpath={.data.key}"), kube.FailIf(sealed, "condition=Synced=False"))
	return err
}

func Example() {
	world := readtest.New(nil).Script("tls", readtest.AppearsOnTry(3))
	fmt.Println(world.Up(program), world.Tries("tls"), world.Edges("tls"))
	// Output: <nil> 3 [sealed]
}

func TestScriptsTakeNoTime(t *testing.T) {
	for want, script := range map[string]readtest.Script{
		"timed out after 2m0s waiting for it to be ready\n  last reason: not found": readtest.Never(),
		"last reason: Ready=False": readtest.NotReady("Ready=False"),
		"permission denied":        readtest.Denied(),
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			require.ErrorContains(t, readtest.New(mocks.Echo{}).Script("tls", script).Up(program), want)
			assert.Zero(t, time.Since(start))
		})
	}
}

func TestDeniedIsFinal(t *testing.T) {
	world := readtest.New(nil).Script("tls", readtest.Denied())
	require.ErrorIs(t, world.Up(program), readtest.ErrDenied)
	assert.Equal(t, 1, world.Tries("tls"))
}

func TestPreviewDefers(t *testing.T) {
	world := readtest.New(nil).Script("tls", readtest.Never())
	require.NoError(t, world.Preview(program))
	assert.True(t, world.Deferred("tls"))
	assert.Equal(t, 1, world.Tries("tls"))
	assert.Equal(t, []string{"sealed"}, world.Edges("tls"))
	assert.Nil(t, world.Edges("other"))

	require.NoError(t, world.Script("tls", readtest.AppearsOnTry(1)).Preview(program))
	assert.False(t, world.Deferred("tls"))
}

func TestMistypedScriptIsAnError(t *testing.T) {
	require.ErrorContains(t, readtest.New(nil).Script("tsl", readtest.Never()).Up(program), `no read is named "tsl"`)
}

func TestFindAndFuncFollowScripts(t *testing.T) {
	world := readtest.New(nil).Script("old", readtest.Never()).Script("index", readtest.AppearsOnTry(4))
	require.NoError(t, world.Up(func(ctx *pulumi.Context) error {
		found, err := read.Find(ctx, getSecret, "old", pulumi.String("old")).Await(t.Context())
		require.NoError(t, err)
		assert.Equal(t, output.Result[*mocks.Resource]{Known: true}, found)
		read.Func(ctx, func(context.Context, string) (int, error) { return 1, nil }, "index", pulumi.String("x"))
		return nil
	}))
	assert.Equal(t, 4, world.Tries("index"))
}

func TestAnUpdateGoesByTheRulesOfARealPreview(t *testing.T) {
	const configMap = "kubernetes:core/v1:ConfigMap"
	var isKnown atomic.Bool
	program := func(ctx *pulumi.Context) error {
		made := mocks.NewOfType(ctx, configMap, "made", pulumi.Map{"metadata": pulumi.Map{"name": pulumi.String("settings")}})
		itself, _ := read.Get(ctx, mocks.Getter(configMap), "itself", kube.ID(made))
		itself.Value.ApplyT(func(v string) string {
			isKnown.Store(true)
			return v
		})
		other, _ := read.Get(ctx, getSecret, "other", kube.Sibling(made, "%s-copy"))
		_, err := read.Get(ctx, getSecret, "behind", pulumi.String("third"), pulumi.DependsOn([]pulumi.Resource{other}))
		return err
	}
	for path, defers := range map[string]bool{"value": true, "metadata.labels.team": false} {
		isKnown.Store(false)
		world := readtest.New(nil).Update("made", path).Script("itself", readtest.Objects(map[string]any{"value": "old"}))
		require.NoError(t, world.Preview(program))
		assert.Equal(t, []bool{false, defers, defers}, []bool{world.Deferred("itself"), world.Deferred("other"), world.Deferred("behind")}, path)
		assert.Equal(t, !defers, isKnown.Load(), path)
		require.NoError(t, world.Up(program))
		assert.False(t, world.Deferred("other"))
	}
}

func TestWhatAWorldIsGivenMustFitTheProgram(t *testing.T) {
	assert.ErrorContains(t, readtest.New(nil).Update("bd", "values").Preview(database), `no read follows a resource named "bd"`)
	assert.ErrorContains(t, readtest.New(nil).Update("db", "values[").Preview(database), `the update of "db": "values[": bad path`)
	assert.ErrorContains(t, readtest.New(nil).Kept("auth", "x").Up(database), `no read.Keep is named "auth"`)
	assert.ErrorContains(t, readtest.New(nil).Kept("first", 7).Script("first", readtest.Never()).Up(database), "its stored value is no string")
	assert.ErrorContains(t, readtest.New(nil).Script("first", readtest.Never()).Up(database), "not found")
}
