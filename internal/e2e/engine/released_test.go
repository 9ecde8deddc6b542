package engine

import (
	"context"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/output/ref"
	"github.com/readafter/readafter/read"
)

// released is the program that deployed the stored state. For a new feature, add a program and a state beside it.
func released(ctx *pulumi.Context) {
	track := must(read.TrackUpdates(ctx))
	api := must(standin.NewThing(ctx, "api", &args{Value: str("v1"), Token: pulumi.ToSecret(str(secret)).(pulumi.StringOutput)}))
	live := get(ctx, "live", api.Name, track, read.Wait(time.Minute))

	g := must(standin.NewGroup(ctx, "group"))
	eu := pulumi.Provider(must(standin.NewProvider(ctx, "eu", str("eu"))))
	child := thing(ctx, "child", live.Value, pulumi.Parent(g), eu)
	get(ctx, "nested", child.Name, pulumi.Parent(must(standin.NewGroup(ctx, "readers"))), eu)
	maker := newRemote(ctx, "Maker", "maker", pulumi.Map{"names": pulumi.ToStringArray([]string{"made"})})
	get(ctx, "behind", maker.Result, deps.On(g))

	inside := read.After(ctx, api.Name, func(ctx *pulumi.Context, name string) (pulumi.StringOutput, error) {
		return get(ctx, "inside", str(name)).Value, nil
	})
	found := output.Bind(read.Find(ctx, standin.GetThing, "found", api.Name), func(t *standin.Thing) pulumi.StringOutput { return t.Value })
	looked := read.Func(ctx, func(_ context.Context, name string) (string, error) { return name, nil }, "looked", child.Name)
	must(standin.NewThing(ctx, "consumer", &args{
		Value: ref.Expand("$(ref.live.value) $(ref.looked)", ref.Scope{"live": live, "looked": looked}),
		Token: output.To[pulumi.StringOutput](output.Field[string](live, "token")),
		Labels: output.Merge(pulumi.StringMap{"inside": inside, "found": found},
			pulumi.StringMap{"settled": read.Settled(ctx, api.Name)}),
	}))
}

func TestReleasedStateHasNoChanges(t *testing.T) {
	w := remoteWorld(t)
	w.up(released) // This fills the cloud.
	w.State = golden.Stack(t, "standin", w.State)
	want := golden.Graph(w.Resources())
	w.clean(released)
	assert.Empty(t, w.up(released).Summary())
	assert.Equal(t, want, golden.Graph(w.Resources()))
}
