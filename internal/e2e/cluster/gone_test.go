package cluster

import (
	"errors"
	"testing"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func TestANamespaceGoneBeforeItsSuccessor(t *testing.T) {
	w := parallel(t)
	proxy := w.proxy(w.as(kubernetes.Admin), nil)
	old := w.ns + "-old"
	w.apply(namespaces, object{"name": old, "finalizers": []any{"example.com/hold"}}, nil)
	program := cli.Inline(func(ctx *pulumi.Context) error { return manual.Successor(ctx, str(old)) })
	assert.Contains(t, w.preview(program).Text, "the up will wait for it")
	up := w.waiting(program)
	w.eventually("a watch opened", func() bool { return proxy.Watches.Load() == 1 })
	require.NoError(t, w.remove(namespaces, old))
	w.sees(`has the finalizers "example.com/hold"`)
	assert.NotContains(t, w.Resources(), "successor")
	w.apply(namespaces, object{"name": old}, nil)
	assert.Equal(t, []string{"create successor"}, w.ok(up.Wait()).Changes())
	assert.NotContains(t, w.Resources(), "old")
	w.clean(program)
}

func TestGoneWithASelectorCountsWhatIsBeingDeleted(t *testing.T) {
	w := parallel(t)
	w.putWith("held", object{"labels": object{"app": "db"}, "finalizers": []any{"example.com/hold"}})
	w.putWith("plain", object{"labels": object{"app": "db"}})
	require.NoError(t, w.remove(configMaps, "held"))
	up := w.waiting(inline(func(ctx *pulumi.Context) {
		ctx.Export("gone", read.Gone(ctx, corev1.GetConfigMap, "gone", kube.Matching(str(w.ns), str("app=db"))))
		ctx.Export("unserved", read.Gone(ctx, read.WithState(apiextensions.GetCustomResource, kind{"never.example.com/v1", "Gadget", false}.state()), "unserved", w.id("any")))
	}))
	w.sees(`"held" is being deleted`)
	w.putWith("held", object{"labels": object{"app": "db"}})
	w.sees(`"plain" is still there`)
	require.NoError(t, w.remove(configMaps, "plain"))
	assert.Equal(t, object{"gone": true, "unserved": true}, w.ok(up.Wait()).Outputs())
}

// Assumption: only the field manager of a managed resource has written to its object.
func TestGoneOfWhatThisUpRemovesFailsAtOnce(t *testing.T) {
	w := parallel(t)
	w.put("theirs", "v")
	declare := func(ctx *pulumi.Context) pulumi.Resource {
		return must(corev1.NewConfigMap(ctx, "ours", &corev1.ConfigMapArgs{Metadata: withTeam("ours", "red")}))
	}
	w.up(inline(func(ctx *pulumi.Context) {
		declare(ctx)
		getConfigMap(ctx, "theirs", w.id("theirs"))
	}))
	for _, id := range []pulumi.Input{w.id("ours"), kube.Matching(str(w.ns), str("team"))} {
		dropped := inline(func(ctx *pulumi.Context) { read.Gone(ctx, corev1.GetConfigMap, "gone", id) })
		w.fails(w.tryPreview(dropped), `the stack has it as "ours"`)
		w.fails(w.tryUp(dropped), "would never go")
	}
	up := w.waiting(inline(func(ctx *pulumi.Context) {
		read.Gone(ctx, corev1.GetConfigMap, "followed", kube.ID(declare(ctx)))
		read.Gone(ctx, corev1.GetConfigMap, "only read", w.id("theirs"))
	}))
	w.sees(`"followed" (`)
	w.sees(`"only read" (`)
	require.NoError(t, errors.Join(w.remove(configMaps, "ours"), w.remove(configMaps, "theirs")))
	w.ok(up.Wait())
}

func TestGoneOnAWS(t *testing.T) {
	w := onAWS(t, nil)
	w.putParameter("old", "v")
	up := w.waiting(inline(func(ctx *pulumi.Context) {
		gone := read.Gone(ctx, parameter.Get, "gone", str(w.name("old")))
		must(parameter.New(ctx, "made", pulumi.Map{"name": str(w.name("made")), "type": str("String"), "value": str("v")}, deps.On(gone)))
	}))
	w.removeParameter("old")
	assert.Equal(t, []string{"create made"}, w.ok(up.Wait()).Changes())
	w.fails(w.tryUp(inline(func(ctx *pulumi.Context) { read.Gone(ctx, parameter.Get, "gone", str(w.name("made"))) })), "would never go")
}
