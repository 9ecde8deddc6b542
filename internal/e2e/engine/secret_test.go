package engine

import (
	"context"
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/inproc"
	"github.com/readafter/readafter/internal/e2e/standin"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
)

func TestSecretInTheErrorOfAReturnedOutput(t *testing.T) {
	type login struct{ password string }
	for name, held := range map[string]any{"text": secret, "bytes": []byte(secret), "field": login{secret}, "key": map[string]bool{secret: true}} {
		t.Run(name, func(t *testing.T) {
			leak := func(v any) output.Output[string] { return output.Failed[string](fmt.Errorf("cannot use %s", v)) }
			w := newWorld(t)
			w.bothFail(func(ctx *pulumi.Context) {
				read.After(ctx, output.Secret(held), func(_ *pulumi.Context, v any) (output.Output[string], error) { return leak(v), nil })
			}, "[secret]")
			w.bothFail(func(ctx *pulumi.Context) { ctx.Export("value", output.Bind(output.Secret(held), leak)) }, "[secret]")
		})
	}
}

func secretly(text string) pulumi.StringOutput {
	return pulumi.ToSecret(str(text)).(pulumi.StringOutput)
}

func TestReadingBackAManagedSecretEncryptsIt(t *testing.T) {
	withAndWithoutTracked(t, func(t *testing.T, wrap func(body) body) {
		program := func(value pulumi.StringInput) body {
			return wrap(func(ctx *pulumi.Context) {
				group := must(standin.NewGroup(ctx, "group"))
				on := pulumi.Composite(pulumi.Parent(group), pulumi.Provider(must(standin.NewProvider(ctx, "eu", str("eu")))))
				id := pulumi.Sprintf("%s", thing(ctx, "api", value, on).Name)
				live := get(ctx, "live", id, on)
				ctx.Export("value", live.Value)
				ctx.Export("name", live.Name)
				ctx.Export("id", live.ID())
				ctx.Export("found", valueOr(read.Find(ctx, standin.GetThing, "found", id, on), "absent"))
				thing(ctx, "user", get(ctx, "behind", live.Name, on).Value)
			})
		}
		w := newWorld(t)
		w.up(program(str("plain")))
		w.foreseen(program(secretly(secret)), "update api", "update user")
		r := w.up(program(secretly(secret)))
		assert.NotContains(t, string(w.State), secret)
		assert.Empty(t, r.Messages())
		assert.True(t, r.Output("value").Secret())
		assert.Equal(t, secret, text(t, r.Output("found")))
		assert.False(t, r.Output("name").Secret())
		assert.Equal(t, "api-x", text(t, r.Output("id")))
		assert.Equal(t, []string{"api"}, w.Edges("live"))
		assert.Equal(t, []string{"behind"}, w.Edges("user"))
	})
}

func TestAResultThatHoldsAnUpstreamsSecretIsSecret(t *testing.T) {
	program := func(ctx *pulumi.Context) {
		made := thing(ctx, "api", secretly(secret))
		lookup := func(name string, of pulumi.StringInput, opts ...pulumi.ResourceOption) {
			ctx.Export(name, read.Lookup(ctx, standin.LookupThingOutput, name, standin.LookupArgs{Name: of}, opts...))
		}
		lookup("direct", made.Name)
		lookup("behind a read", str("api-x"), deps.On(get(ctx, "between", str("other"), deps.On(made))))
		lookup("other", str("other"), deps.On(made))
		ctx.Export("func", read.Func(ctx, func(_ context.Context, _ string) (string, error) { return "login:" + secret, nil }, "func", made.Name))
	}
	w := newWorld(t)
	w.cloud.Put(standin.Object{Name: "other", Value: "public"})
	for _, r := range []*inproc.Result{w.up(program), w.clean(program)} {
		for name, want := range map[string]bool{"direct": true, "behind a read": true, "func": true, "other": false} {
			assert.Equal(t, want, r.Output(name).Secret(), name)
		}
	}
	assert.NotContains(t, string(w.State), secret)
}
