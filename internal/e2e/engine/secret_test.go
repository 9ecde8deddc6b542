package engine

import (
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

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

func TestReadingBackAManagedSecretWarns(t *testing.T) {
	program := func(opts ...pulumi.ResourceOption) body {
		return func(ctx *pulumi.Context) {
			ctx.Export("value", get(ctx, "live", thing(ctx, "api", pulumi.ToSecret(str(secret)).(pulumi.StringOutput)).Name, opts...).Value)
		}
	}
	w := newWorld(t)
	assert.Empty(t, w.up(program(pulumi.AdditionalSecretOutputs([]string{"value"}))).Messages())
	assert.NotContains(t, string(w.State), secret)
	r := w.up(program())
	assert.True(t, r.Output("value").Secret())
	assert.Contains(t, r.Log(), `keeps "value" secret, but the provider stores the read's in plain text`)
}
