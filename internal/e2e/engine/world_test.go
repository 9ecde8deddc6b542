package engine

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy/deploytest"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/read"
)

const secret = "hunter2-s3cr3t"

// body is a program whose errors are the test's fault, and so panic.
type body func(*pulumi.Context)

func (b body) run(ctx *pulumi.Context) error {
	b(ctx)
	return nil
}

// world is a stack on an empty cloud.
type world struct {
	*inproc.Stack
	t     testing.TB
	cloud *standin.Cloud
}

func newWorld(t testing.TB, more ...*deploytest.ProviderLoader) *world {
	cloud := standin.NewCloud()
	return &world{inproc.New(append(more, cloud.Loader())...), t, cloud}
}

func (w *world) ok(r *inproc.Result) *inproc.Result {
	w.t.Helper()
	require.NoError(w.t, r.Broken)
	require.NoError(w.t, r.Err, r.Log())
	return r
}

func (w *world) fails(r *inproc.Result, texts ...string) *inproc.Result {
	w.t.Helper()
	require.NoError(w.t, r.Broken)
	require.Error(w.t, r.Err, r.Log())
	for _, text := range texts {
		require.Contains(w.t, r.Log(), text)
	}
	return r
}

func (w *world) preview(b body, opts ...inproc.Option) *inproc.Result {
	w.t.Helper()
	return w.ok(w.Preview(b.run, opts...))
}

func (w *world) up(b body, opts ...inproc.Option) *inproc.Result {
	w.t.Helper()
	return w.ok(w.Up(b.run, opts...))
}

// clean requires a preview with no changes, no unknowns and nothing to say.
func (w *world) clean(b body) *inproc.Result {
	w.t.Helper()
	r := w.preview(b)
	require.Empty(w.t, r.Summary(), r.Changes())
	require.False(w.t, property.New(r.Outputs()).HasComputed())
	require.Empty(w.t, r.Messages())
	return r
}

// bothFail requires that a preview and an up fail with the same texts.
func (w *world) bothFail(b body, texts ...string) *inproc.Result {
	w.t.Helper()
	require.NotContains(w.t, w.fails(w.Preview(b.run), texts...).Log(), secret)
	r := w.fails(w.Up(b.run), texts...)
	require.NotContains(w.t, r.Log(), secret)
	require.NotContains(w.t, string(w.State), secret)
	return r
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type args = standin.ThingArgs

func str(s string) pulumi.String { return pulumi.String(s) }

func thing(ctx *pulumi.Context, name string, value pulumi.StringInput, opts ...pulumi.ResourceOption) *standin.Thing {
	return must(standin.NewThing(ctx, name, &args{Value: value}, opts...))
}

func get(ctx *pulumi.Context, name string, id pulumi.Input, opts ...pulumi.ResourceOption) *standin.Thing {
	r, _ := read.Get(ctx, standin.GetThing, name, id, opts...) // A failure must fail the run even if it is dropped.
	return r
}

func stockGet(ctx *pulumi.Context, name string, id pulumi.StringInput, opts ...pulumi.ResourceOption) *standin.Thing {
	return must(standin.GetThing(ctx, name, standin.ID(id), nil, opts...))
}

func text(t *testing.T, v property.Value) string {
	t.Helper()
	require.True(t, v.IsString(), "%#v", v)
	return v.AsString()
}

// ours is what the library said in a run, without the engine's framing.
func ours(r *inproc.Result) string {
	var said []string
	for _, m := range r.Messages() {
		if i := strings.Index(m, `read "`); i >= 0 {
			said = append(said, m[i:])
		}
	}
	return strings.Join(said, "\n")
}
