package cluster

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// Where a test has no real controller, it plays that part itself. It acts once the CLI shows that the read waits.

func TestCoreSealedSecret(t *testing.T) {
	w := parallel(t).withSealedSecrets()
	program := example(t, "sealedsecret")
	w.configure(w.sealWrongly(secret))
	assert.Contains(t, w.preview(program).Text, `is deferred: it follows "sealed"`)
	golden.Message(t, "controller-failed", w.said(w.fails(w.tryUp(program), "no key could decrypt secret")))
	assert.NotContains(t, w.names(secrets), "dev-tls")

	// The fix is a new generation, to which the old verdict does not apply. So is a rotation.
	for _, key := range []string{secret, "rotated-" + secret} {
		w.configure(w.seal(key))
		assert.Contains(t, w.preview(program).Text, "which is being updated")
		r := w.up(program)
		assert.Equal(t, key, w.reveal("key"))
		for _, form := range []string{key, base64.StdEncoding.EncodeToString([]byte(key))} {
			assert.NotContains(t, r.Text+w.State(), form)
		}
		assert.Equal(t, []string{"sealed"}, w.Edges("tls"))
		w.clean(program)
	}
	w.ok(w.refresh())
	w.destroy()
}

// said is the library's last error in a run, with the namespace made constant.
func (w *world) said(r *cli.Result) string {
	text, _, _ := strings.Cut(r.Text[strings.LastIndex(r.Text, `read "`):], "\n\n")
	text, _, _ = strings.Cut(text, "\n    error: ")
	return strings.ReplaceAll(strings.ReplaceAll(text, w.ns, "identity"), "\n    ", "\n")
}

func TestCoreServiceAccountToken(t *testing.T) {
	w := parallel(t)
	program := example(t, "token")
	w.preview(program)
	w.up(program)
	token := w.reveal("token")
	assert.Regexp(t, `^ey[\w-]+\.ey[\w-]+\.[\w-]+$`, token)
	assert.NotContains(t, w.State(), token)
	w.clean(program)
}

func TestCoreLoadBalancerAddress(t *testing.T) {
	w := parallel(t)
	program := example(t, "loadbalancer")
	w.preview(program)
	up := w.waiting(program)
	w.giveAddress("192.0.2.7")
	w.ok(up.Wait())
	assert.Equal(t, "https://192.0.2.7", w.data("settings", "url"))
	w.clean(program)
}

func newCertificate(ctx *pulumi.Context, issuer, host string) pulumi.Resource {
	return newCustom(ctx, certificates, "web", object{"secretName": "web-tls", "dnsNames": []any{host}, "issuerRef": object{"name": issuer}})
}

func TestPlainWaitAsksTheProvider(t *testing.T) {
	w := parallel(t)
	program := w.await(read.Wait(time.Hour))
	up := w.waiting(program)
	w.put("late", "v")
	assert.Equal(t, "v", w.ok(up.Wait()).Outputs()["value"])
	w.clean(program)
}

func TestTimeoutDeletesNothing(t *testing.T) {
	w := parallel(t)
	program := inline(func(ctx *pulumi.Context) {
		late := getConfigMap(ctx, "late", w.id("late"), read.Wait(time.Second), kube.Until("jsonpath={.data.value}=ready"))
		valueOf(late).ApplyT(func(v string) bool { return newConfigMap(ctx, "inside", str(v)) != nil })
	})
	w.put("late", "ready")
	w.up(program)
	w.put("late", "broken")
	before := w.names(configMaps)
	golden.Message(t, "timeout-until", w.said(w.fails(w.tryUp(program), "timed out")))
	assert.Equal(t, before, w.names(configMaps))
	assert.Contains(t, w.Resources(), "inside")
}

// Each up here would be killed as hung if a wait went on.
func TestOneFailureEndsTheOtherWaits(t *testing.T) {
	w := parallel(t)
	for want, failure := range map[string]func(*pulumi.Context) error{
		"timed out": func(ctx *pulumi.Context) error {
			_, err := read.Get(ctx, corev1.GetConfigMap, "short", w.id("absent"), read.Wait(time.Second))
			return err
		},
		"not a valid key": func(ctx *pulumi.Context) error {
			_, err := corev1.NewConfigMap(ctx, "bad", &corev1.ConfigMapArgs{Data: pulumi.StringMap{"not a valid key": str("")}})
			return err
		},
		"bad settings": func(*pulumi.Context) error { return errors.New("bad settings") },
	} {
		w.fails(w.tryUp(cli.Inline(read.Program(func(ctx *pulumi.Context) error {
			getConfigMap(ctx, "polling", w.id("never"), read.Wait(time.Hour))
			getConfigMap(ctx, "watching", w.id("never"), read.Wait(time.Hour), kube.Until("create"))
			w.sees(": waiting, ")
			return failure(ctx)
		}))), want)
	}
}

func TestFindReusesAPassword(t *testing.T) {
	w := parallel(t)
	program := func(fresh string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			ctx.Export("password", must(manual.KeepPassword(ctx, w.id("db"), output.To[pulumi.StringOutput](output.Secret(fresh)))))
		})
	}
	w.upByPlan(program(secret))
	w.clean(program("another"))
	assert.Empty(t, w.up(program("another")).Changes())
	assert.Equal(t, secret, w.reveal("password"))
	assert.NotContains(t, w.State(), secret)
	w.destroy()
}

func TestWaitOnAStockConstructor(t *testing.T) {
	w := parallel(t)
	w.fails(w.tryUp(inline(func(ctx *pulumi.Context) { newConfigMap(ctx, "made", str(""), read.Wait(time.Minute)) })),
		"read.Wait was given to a constructor")
	assert.Empty(t, w.names(configMaps))
}
