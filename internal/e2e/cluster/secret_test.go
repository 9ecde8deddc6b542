package cluster

import (
	"testing"
	"time"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// kubectl apply copies a Secret's data into an annotation, which the provider does not treat as secret.
func TestAppliedSecretStaysOutOfState(t *testing.T) {
	w := parallel(t)
	w.put("key-extra", "v")
	w.apply(secrets, object{"name": "key", "annotations": object{
		"kubectl.kubernetes.io/last-applied-configuration": `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"key"},"stringData":{"key":"` + secret + `"}}`,
	}}, object{"stringData": object{"key": secret}})
	program := inline(func(ctx *pulumi.Context) {
		live := must(read.Get(ctx, corev1.GetSecret, "live", w.id("key")))
		ctx.Export("name", live.Metadata.Name())
		ctx.Export("metadata", live.Metadata)
		ctx.Export("field", output.Field[map[string]string](live, "metadata.annotations"))
		ctx.Export("extra", valueOf(getConfigMap(ctx, "extra", kube.Sibling(live, "%s-extra"))))
		asked := must(read.Get(ctx, corev1.GetSecret, "asked", w.id("key"), pulumi.AdditionalSecretOutputs([]string{"metadata"})))
		ctx.Export("asked", pulumi.Bool(must(output.From[*string](asked.Metadata.Name()).Await(ctx.Context())).Secret))
	})
	r := w.up(program)
	assert.Subset(t, r.Outputs(), object{"name": "key", "extra": "v", "asked": true})
	assert.Contains(t, r.Text, "last-applied-configuration")
	assert.NotContains(t, r.Text, secret)
	assert.NotContains(t, w.State(), secret)
	assert.NotContains(t, w.preview(program, "--diff").Text, secret)
	w.ok(w.refresh())
	assert.NotContains(t, w.State(), secret)
}

func TestManagedSecretStaysSecretInAReadAndItsMessages(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	program := func(opts ...pulumi.ResourceOption) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			widget := newCustom(ctx, widgets, "widget", object{"size": "large", "password": pulumi.ToSecret(str(secret))})
			live := getCustom(ctx, widgets, "live", kube.ID(widget), append(opts, read.Wait(time.Second))...)
			ctx.Export("password", output.Field[string](live, "spec.password"))
			ctx.Export("size", output.Field[string](live, "spec.size"))
		})
	}
	assert.Equal(t, "large", w.up(program()).Outputs()["size"])
	assert.NotContains(t, w.State(), secret)
	assert.Equal(t, secret, w.reveal("password"))
	assert.NotRegexp(t, `(?m)^\s*[-+~] `, w.preview(program(), "--diff").Text)
	w.ok(w.refresh())

	w.setStatus(widgets, "widget", condition("Ready", "False", "cannot log in with "+secret, 1))
	w.fails(w.tryUp(program(kube.Until("jsonpath={.spec.password}=other"))), "{.spec.password} is [secret]")
	w.fails(w.tryUp(program(kube.Until(`jsonpath={.spec[?(@.size=="large")]}`))), "does not fit the object")
	w.fails(w.tryUp(program(kube.Until("condition=Ready"))), "cannot log in with [secret]")
}
