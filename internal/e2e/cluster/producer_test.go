package cluster

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	yamlv2 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/yaml/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
	"github.com/readafter/readafter/read/readtest"
)

func newSealedSecret(ctx *pulumi.Context, sealed string) pulumi.Resource {
	return newCustom(ctx, sealedSecrets, "dev-tls", object{"encryptedData": object{"key": sealed}})
}

// unsealing is the recipe for Sealed Secrets, with no wrapper.
func unsealing(sealed string, timeout time.Duration) cli.Program {
	return inline(func(ctx *pulumi.Context) {
		producer := newSealedSecret(ctx, sealed)
		tls := must(read.Get(ctx, corev1.GetSecret, "tls", kube.ID(producer), read.Wait(timeout), kube.FailIf(producer, "condition=Synced=False")))
		ctx.Export("key", kube.SecretValue(tls.Data, "key"))
	})
}

func TestASealedSecretRotatedWithTheWrongKey(t *testing.T) {
	w := parallel(t).withSealedSecrets()
	w.up(unsealing(w.seal("first"), time.Minute))
	wrong := unsealing(w.sealWrongly("second"), time.Minute)
	for range 2 {
		w.fails(w.tryUp(wrong), "no key could decrypt secret")
	}
	assert.Contains(t, w.preview(wrong).Text, "is deferred")
	w.up(unsealing(w.seal("second"), time.Minute))
	assert.Equal(t, "second", w.reveal("key"))
}

func TestASecretThatBelongsToSomeoneElse(t *testing.T) {
	w := parallel(t).withSealedSecrets()
	w.apply(secrets, object{"name": "dev-tls"}, object{"stringData": object{"key": "theirs"}})
	time.Sleep(time.Second) // Dates have whole seconds.
	w.stop()
	up := w.waiting(unsealing(w.seal("ours"), time.Minute))
	w.sees("it has no status yet")
	w.start()
	w.fails(up.Wait(), "already exists and is not managed by SealedSecret")
}

func TestASealedSecretRotatedWhileItsControllerIsDown(t *testing.T) {
	w := parallel(t).withSealedSecrets()
	w.up(unsealing(w.seal("first"), time.Minute))
	w.stop()
	second := w.seal("second")
	w.fails(w.tryUp(unsealing(second, 3*time.Second)), "timed out", "its controller has not looked")
	up := w.waiting(unsealing(second, 2*time.Minute))
	time.Sleep(35 * time.Second) // No period of grace may let the read go ahead.
	w.start()
	w.ok(up.Wait())
	assert.Equal(t, "second", w.reveal("key"))
}

func TestAConfigFileIsAProducer(t *testing.T) {
	w := parallel(t).withSealedSecrets()
	program := func(sealed string) cli.Program {
		path := filepath.Join(w.Dir, "sealed.yaml")
		writeFile(t, path, fmt.Appendf(nil, "%sapiVersion: bitnami.com/v1alpha1\nkind: SealedSecret\nmetadata: {name: dev-tls}\nspec: {encryptedData: {key: %s}}\n",
			configMapText("beside", "v"), sealed))
		return inline(func(ctx *pulumi.Context) {
			file := must(yamlv2.NewConfigFile(ctx, "file", &yamlv2.ConfigFileArgs{File: str(path)}))
			tls := must(read.Get(ctx, corev1.GetSecret, "tls", w.id("dev-tls"), kube.ProducedBy(file), kube.FailIf(file, "condition=Synced=False")))
			ctx.Export("key", kube.SecretValue(tls.Data, "key"))
		})
	}
	for _, key := range []string{"first", "second"} {
		good := program(w.seal(key))
		w.preview(good)
		w.up(good)
		assert.Equal(t, key, w.reveal("key"))
		w.clean(good)
	}
	w.fails(w.tryUp(program(w.sealWrongly("third"))), `SealedSecret "`+w.ns+`/dev-tls" has failed`, "no key could decrypt secret")
}

// withIssuers makes the Issuers "self", which works, and "broken", whose CA has the key of another certificate.
func (w *world) withIssuers() *world {
	w.withCertManager().apply(issuers, object{"name": "self"}, object{"spec": object{"selfSigned": object{}}})
	w.apply(certificates, object{"name": "ca"}, object{"spec": object{"isCA": true, "commonName": "ca", "secretName": "ca", "issuerRef": object{"name": "self"}}})
	w.eventually("the CA was issued", func() bool { return w.get(secrets, "ca") != nil })
	_, otherKey, err := cert.GenerateSelfSignedCertKey("other", nil, nil)
	require.NoError(w.t, err)
	w.apply(secrets, object{"name": "broken"}, object{"stringData": object{"tls.crt": secretValue(*w.get(secrets, "ca"), "tls.crt"), "tls.key": string(otherKey)}})
	w.apply(issuers, object{"name": "broken"}, object{"spec": object{"ca": object{"secretName": "broken"}}})
	return w
}

func TestACertificateThatCannotBeSigned(t *testing.T) {
	failIf := func(path string) func(*pulumi.Context, pulumi.Resource) {
		return func(ctx *pulumi.Context, c pulumi.Resource) {
			must(read.Get(ctx, corev1.GetSecret, "tls", kube.Sibling(c, "%s-tls"), kube.FailIf(c, "jsonpath="+path)))
		}
	}
	for name, use := range map[string]func(*pulumi.Context, pulumi.Resource){
		"ProducedBy":      func(ctx *pulumi.Context, c pulumi.Resource) { assert.NoError(t, manual.Certificate(ctx, c)) },
		"Ready":           func(ctx *pulumi.Context, c pulumi.Resource) { must(manual.ReadyCertificate(ctx, c)) },
		"reason":          failIf(`{.status.conditions[?(@.type=="Issuing")].reason}=Failed`),
		"lastFailureTime": failIf("{.status.lastFailureTime}"),
	} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t).withIssuers()
			program := func(issuer string) cli.Program {
				return inline(func(ctx *pulumi.Context) { use(ctx, newCertificate(ctx, issuer, "example.com")) })
			}
			assert.NotContains(t, w.fails(w.tryUp(program("broken")), "has failed", "Error signing certificate").Text, "timed out")
			w.preview(program("self"))
			w.up(program("self"))
			w.clean(program("self"))
		})
	}
}

func TestATimeoutNamesTheIssuerThatDoesNotExist(t *testing.T) {
	w := parallel(t).withCertManager()
	w.fails(w.tryUp(inline(func(ctx *pulumi.Context) {
		c := newCertificate(ctx, "ghost", "example.com")
		must(read.Get(ctx, corev1.GetSecret, "tls", kube.Sibling(c, "%s-tls"), kube.ProducedBy(c), read.Wait(10*time.Second)))
	})), "timed out", `CertificateRequest "web-1"`, `"ghost" not found`)
}

// newDeployment declares one that Pulumi does not wait for.
func newDeployment(ctx *pulumi.Context, account, image string, deadline int) *appsv1.Deployment {
	labels := pulumi.StringMap{"app": str("web")}
	return must(appsv1.NewDeployment(ctx, "web", &appsv1.DeploymentArgs{
		Metadata: metav1.ObjectMetaArgs{Name: str("web"), Annotations: pulumi.StringMap{"pulumi.com/skipAwait": str("true")}},
		Spec: appsv1.DeploymentSpecArgs{
			ProgressDeadlineSeconds: pulumi.Int(deadline), Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
			Template: corev1.PodTemplateSpecArgs{Metadata: metav1.ObjectMetaArgs{Labels: labels}, Spec: corev1.PodSpecArgs{
				ServiceAccountName: str(account), Containers: corev1.ContainerArray{corev1.ContainerArgs{Name: str("web"), Image: str(image)}},
			}},
		},
	}))
}

func TestTheUpThatMendsADeploymentPasses(t *testing.T) {
	w := parallel(t)
	program := func(mended bool) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			if mended {
				must(corev1.NewServiceAccount(ctx, "ghost", &corev1.ServiceAccountArgs{Metadata: metav1.ObjectMetaArgs{Name: str("ghost")}}))
			}
			must(read.Get(ctx, appsv1.GetDeployment, "live", kube.ID(newDeployment(ctx, "ghost", "web", 4)), kube.Ready()))
		})
	}
	w.fails(w.tryUp(program(false)), "it has failed", `serviceaccount "ghost" not found`)
	assert.Contains(t, w.preview(program(true)).Text, "is deferred")
	up := w.startUp(program(true))
	w.playKubelet(runningPod())
	w.ok(up.Wait())
	w.clean(program(true))
}

func TestATimeoutShowsWhatIsWrongWithAPod(t *testing.T) {
	w := parallel(t)
	up := w.waiting(inline(func(ctx *pulumi.Context) {
		must(read.Get(ctx, appsv1.GetDeployment, "live", kube.ID(newDeployment(ctx, "default", "web", 600)), kube.Ready(), read.Wait(10*time.Second)))
	}))
	pod := w.playKubelet(object{"phase": "Running", "containerStatuses": []any{object{
		"name": "web", "state": object{"waiting": object{"reason": "CrashLoopBackOff"}},
		"lastState": object{"terminated": object{"exitCode": int64(3), "message": "no database"}},
	}}})
	w.apply(kind{"v1", "Event", false}, object{"name": "event"}, object{
		"type": "Warning", "reason": "BackOff", "message": "restarting it",
		"involvedObject": object{"namespace": w.ns, "uid": string(w.get(pods, pod).GetUID())},
	})
	w.fails(up.Wait(), "CrashLoopBackOff", "code 3: no database", "had the Event BackOff: restarting it")
}

func TestReadtestOnTheRecipes(t *testing.T) {
	recipe := func(ctx *pulumi.Context) error {
		sealed := newSealedSecret(ctx, "AgBy3i4O")
		tls := must(read.Get(ctx, corev1.GetSecret, "tls", kube.ID(sealed), kube.FailIf(sealed, "condition=Synced=False")))
		newConfigMap(ctx, "plain", kube.SecretValue(tls.Data, "key"))
		_, err := corev1.NewSecret(ctx, "app", &corev1.SecretArgs{StringData: pulumi.StringMap{"tls.key": kube.SecretValue(tls.Data, "key")}})
		return err
	}
	world := readtest.New(nil).Script("tls", readtest.Never())
	require.NoError(t, world.Preview(recipe))
	assert.True(t, world.Deferred("tls"))

	world.Script("dev-tls", readtest.Objects(object{}, object{}, object{"status": condition("Synced", "False", "no key", 0)}))
	require.ErrorContains(t, world.Up(recipe), `"dev-tls" has failed: Synced=False: no key`)

	world = readtest.New(nil)
	require.NoError(t, world.Up(func(ctx *pulumi.Context) error {
		child := must(kube.Child[*corev1.Service](newConfigGroup(ctx, ""), "ingress", "controller").Await(ctx.Context())).Value
		assert.Equal(t, "ingress/controller", must(output.From[string](kube.ID(child)).Await(ctx.Context())).Value)
		_, err := read.Get(ctx, corev1.GetService, "live", kube.ID(child))
		return err
	}))
	assert.Equal(t, []string{"ingress/controller"}, world.Edges("live"))
}
