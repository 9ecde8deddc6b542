package cluster

import (
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	batchv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/batch/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/aws"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func TestKeepArgoCDsFirstPassword(t *testing.T) {
	const name = firstPassword
	w := parallel(t)
	// A change to a ConfigMap's data replaces it, under the same ID.
	program := func(install string, fails bool) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			manual.AdminPassword(ctx, must(corev1.NewConfigMap(ctx, "argo", &corev1.ConfigMapArgs{
				Metadata: metav1.ObjectMetaArgs{Name: str("argo")}, Data: pulumi.StringMap{"install": str(install)},
			})))
			if fails {
				must(corev1.NewConfigMap(ctx, "bad", &corev1.ConfigMapArgs{Data: pulumi.StringMap{"not a valid key": str("")}}))
			}
		})
	}
	gives := func(r *cli.Result, password string) {
		t.Helper()
		assert.Equal(t, password, w.reveal("password"))
		for _, form := range []string{password, base64.StdEncoding.EncodeToString([]byte(password))} {
			assert.NotContains(t, r.Text+w.State(), form)
		}
	}
	for _, install := range []string{"1", "2"} {
		password, installed := secret+install, program(install, false)
		assert.Contains(t, w.preview(installed).Text, `is deferred: it follows "argo"`)
		up := w.waiting(installed)
		w.apply(secrets, object{"name": name}, object{"stringData": object{"password": password}})
		gives(w.ok(up.Wait()), password)

		require.NoError(t, w.remove(secrets, name))
		assert.Empty(t, w.preview(installed, "--expect-no-changes").Changes())
		w.fails(w.tryUp(program(install, true)), "not a valid key")
		w.ok(w.refresh())
		gives(w.up(installed), password)
		w.clean(installed)
	}
	w.destroy()
}

func TestKeepAJobThatItsTimeToLiveRemoves(t *testing.T) {
	w := parallel(t)
	program := inline(func(ctx *pulumi.Context) {
		job := must(batchv1.NewJob(ctx, "migrate", &batchv1.JobArgs{
			Metadata: metav1.ObjectMetaArgs{Name: str("migrate"), Annotations: pulumi.StringMap{"pulumi.com/skipAwait": str("true")}},
			Spec: batchv1.JobSpecArgs{Template: corev1.PodTemplateSpecArgs{Spec: corev1.PodSpecArgs{
				RestartPolicy: str("Never"), Containers: corev1.ContainerArray{corev1.ContainerArgs{Name: str("job"), Image: str("job")}},
			}}},
		}))
		status := read.Keep(ctx, batchv1.GetJob, "done", kube.ID(job), func(j *batchv1.Job) batchv1.JobStatusPtrOutput { return j.Status }, kube.Ready())
		ctx.Export("finished", status.CompletionTime())
	})
	// A refresh finds the Job gone, so the next up runs it again, and must not give the old result.
	var results []any
	for range 2 {
		up := w.waiting(program)
		w.sees("it is not complete")
		w.playKubelet(object{"phase": "Succeeded"})
		finished := w.ok(up.Wait()).Outputs()["finished"]
		assert.Equal(t, w.list(jobs)[0].Object["status"].(object)["completionTime"], finished)
		assert.NotContains(t, results, finished)
		results = append(results, finished)

		w.apply(jobs, object{"name": "migrate"}, object{"spec": object{"ttlSecondsAfterFinished": int64(0)}})
		w.eventually("the Job was removed", func() bool { return len(w.names(jobs)) == 0 })
		assert.Equal(t, finished, w.up(program).Outputs()["finished"])
		w.clean(program)
		w.ok(w.refresh())
	}
	w.destroy()
}

const firstPassword = "argocd-initial-admin-secret"

// loseFirstPassword deploys a program while the Secret is there, and then deletes that.
func (w *world) loseFirstPassword(program cli.Program) {
	w.t.Helper()
	w.apply(secrets, object{"name": firstPassword}, object{"stringData": object{"password": secret}})
	w.up(program)
	require.NoError(w.t, w.remove(secrets, firstPassword))
}

func (w *world) keepPassword(ctx *pulumi.Context, opts ...pulumi.ResourceOption) pulumi.StringOutput {
	return read.Keep(ctx, corev1.GetSecret, "admin", w.id(firstPassword), func(s *corev1.Secret) pulumi.StringOutput {
		return kube.SecretValue(s.Data, "password")
	}, opts...)
}

func (w *world) exportPassword(ctx *pulumi.Context, opts ...pulumi.ResourceOption) {
	ctx.Export("password", w.keepPassword(ctx, opts...))
}

func (w *world) stillHasPassword(program cli.Program) {
	w.t.Helper()
	w.up(program)
	assert.Equal(w.t, secret, w.reveal("password"))
}

// Assumption: Helm keeps the time of a release's first installation with each revision.
func TestKeepBehindAHelmRelease(t *testing.T) {
	const cause = `"argo" (kubernetes:helm.sh/v3:Release) has been replaced, or made again`
	uninstall := func(w *world) {
		for _, k := range []kind{secrets, configMaps} {
			for _, name := range w.names(k) {
				require.NoError(w.t, w.remove(k, name))
			}
		}
	}
	for name, reinstall := range map[string]func(*world) (flags []string){
		"--replace": func(*world) []string { return []string{"--replace", "**::argo"} },
		"up --refresh": func(w *world) []string {
			uninstall(w)
			return []string{"--refresh"}
		},
		"refresh": func(w *world) []string {
			uninstall(w)
			w.ok(w.refresh())
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t).withHelm()
			program := func(team string) cli.Program {
				return inline(func(ctx *pulumi.Context) {
					assert.NoError(t, ctx.RegisterResourceTransform(func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
						return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
					}))
					argo := must(helmv3.NewRelease(ctx, "argo", &helmv3.ReleaseArgs{
						Name: str("argo"), Chart: str(chart), Namespace: str(w.ns), Values: pulumi.Map{"team": str(team)},
					}, pulumi.DeleteBeforeReplace(true)))
					ctx.Export("password", read.After(ctx, argo.Name, func(ctx *pulumi.Context, _ *string) (pulumi.StringOutput, error) {
						return w.keepPassword(ctx), nil
					}))
				})
			}
			w.loseFirstPassword(program("a"))
			w.stillHasPassword(program("b"))
			w.fails(w.tryUp(program("b"), reinstall(w)...), cause)
			w.fails(w.tryUp(program("b")), cause)
		})
	}
}

func TestKeepGoesByTheClusterAndNotByItsProvider(t *testing.T) {
	w := parallel(t)
	program := func(kubeconfig string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			w.exportPassword(ctx, newProvider(ctx, "explicit", k8s.ProviderArgs{Kubeconfig: str(kubeconfig)}))
		})
	}
	byDefault := inline(func(ctx *pulumi.Context) { w.exportPassword(ctx) })
	w.loseFirstPassword(byDefault)
	w.stillHasPassword(program(string(must(os.ReadFile(w.kubeconfig)))))

	_, elsewhere := w.elsewhere()
	w.ok(w.Run(nil, "config", "set", "kubernetes:kubeconfig", elsewhere))
	w.fails(w.tryUp(byDefault), "does not count, because the provider now leads to another")
	w.stillHasPassword(program(w.kubeconfig))
}

func TestKeepWithSkipUpdateUnreachable(t *testing.T) {
	w := parallel(t, map[string]string{"kubernetes:skipUpdateUnreachable": "true"})
	program := inline(func(ctx *pulumi.Context) { w.exportPassword(ctx) })
	w.loseFirstPassword(program)
	w.stillHasPassword(program)

	w.proxy(w.as(kubernetes.Admin), func(rw http.ResponseWriter, _ *http.Request) bool {
		rw.WriteHeader(http.StatusBadGateway)
		return true
	})
	w.fails(w.tryUp(program))
	w.use(w.as(kubernetes.Admin))
	w.stillHasPassword(program)
}

func TestKeepUnderTheCLIsOwnCommands(t *testing.T) {
	w := parallel(t).withHelm()
	program := func(name string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			argo := must(helmv3.NewRelease(ctx, name, &helmv3.ReleaseArgs{Name: str("argo"), Chart: str(chart), Namespace: str(w.ns)}, pulumi.DeleteBeforeReplace(true)))
			password := w.keepPassword(ctx, deps.On(argo))
			ctx.Export("password", password)
			must(corev1.NewSecret(ctx, "consumer", &corev1.SecretArgs{
				Metadata: metav1.ObjectMetaArgs{Name: str("consumer")}, StringData: pulumi.StringMap{"password": password},
			}))
		})
	}
	w.apply(secrets, object{"name": firstPassword}, object{"stringData": object{"password": "first"}})
	w.up(program("argo"))
	w.apply(secrets, object{"name": firstPassword}, object{"stringData": object{"password": secret}})
	// Neither the up that stores a new value nor the next preview shows anything of the Keep's own.
	assert.NotContains(t, w.up(program("argo"), "--target", "**::consumer").Text, "-kept-")
	assert.NotContains(t, w.preview(program("argo"), "--diff").Text, "-kept-")
	require.NoError(t, w.remove(secrets, firstPassword))
	w.up(program("argo"), "--target", "**::argo")
	w.stillHasPassword(program("argo"))

	w.ok(w.Run(nil, "state", "rename", string(w.Resources()["argo"].URN), "renamed", "--yes"))
	w.ok(w.Run(nil, "stack", "rename", "other"))
	w.stillHasPassword(program("renamed"))
	w.clean(program("renamed"))
	w.ok(w.Run(nil, "stack", "rename", "dev"))
	w.fails(w.tryUp(program("renamed"), "--replace", "**::renamed"), "has been replaced, or made again")
}

func TestKeepBySelectorGoesByItsOwnNamespace(t *testing.T) {
	w := parallel(t)
	ns := w.ns + "-other"
	program := inline(func(ctx *pulumi.Context) {
		ctx.Export("value", read.Keep(ctx, corev1.GetConfigMap, "first", kube.Matching(str(ns), str("app=db")), valueOf))
	})
	w.apply(namespaces, object{"name": ns}, nil)
	w.applyIn(ns, configMaps, object{"name": "first", "labels": object{"app": "db"}}, object{"data": object{"value": "kept"}})
	w.up(program)

	require.NoError(t, w.remove(namespaces, ns))
	w.eventually("the namespace has gone", func() bool { return !slices.Contains(w.names(namespaces), ns) })
	w.apply(namespaces, object{"name": ns}, nil)
	w.fails(w.tryUp(program), "the provider now leads to another namespace of that name")
}

func TestKeepBehindAReleaseInAPreview(t *testing.T) {
	w := parallel(t).withHelm()
	program := func(team string, opts ...pulumi.ResourceOption) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			argo := must(helmv3.NewRelease(ctx, "argo", &helmv3.ReleaseArgs{
				Name: str("argo"), Chart: str(chart), Namespace: str(w.ns), Values: pulumi.Map{"team": str(team)},
			}))
			must(corev1.NewSecret(ctx, "consumer", &corev1.SecretArgs{
				StringData: pulumi.StringMap{"password": w.keepPassword(ctx, append(opts, read.ChangesWith(argo, "values.password"))...)},
			}, pulumi.Protect(true)))
		})
	}
	w.loseFirstPassword(program("a"))
	assert.Equal(t, []string{"update argo"}, w.preview(program("b")).Changes())

	// Only the library lists a release's revisions in a preview that changes nothing.
	w.proxy(w.as(kubernetes.Admin), func(rw http.ResponseWriter, r *http.Request) bool {
		isFault := r.UserAgent() == "readafter" && r.URL.Query().Has("labelSelector")
		if isFault {
			rw.WriteHeader(http.StatusBadGateway)
		}
		return isFault
	})
	r := w.tryPreview(program("a", read.RetryIf(func(error) bool { return true })))
	assert.NotContains(t, r.Text, "panic")
	assert.Contains(t, r.Text, "the cluster is unreachable")
}

// Assumption: the AWS provider says which account and region it leads to.
func TestKeepOnAWSGoesByAccountAndRegion(t *testing.T) {
	w := onAWS(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.Header.Get("Authorization"), "Credential=stranger/") {
			r.Header.Set("X-Moto-Account-Id", "210987654321")
		}
		return false
	})
	w.putParameter("brief", "kept")
	program := func(key string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			settings := aws.Settings()
			maps.Copy(settings, map[string]string{"accessKey": key, "secretKey": key, "token": key})
			explicit := pulumi.Provider(must(aws.NewProvider(ctx, "explicit", settings)))
			ctx.Export("explicit", read.Keep(ctx, parameter.Get, "explicit", str(w.name("brief")), plainValue, explicit))
			ctx.Export("default", read.Keep(ctx, parameter.Get, "default", str(w.name("brief")), plainValue))
		})
	}
	w.up(program("first"))
	w.removeParameter("brief")
	assert.Equal(t, object{"explicit": "kept", "default": "kept"}, w.up(program("second")).Outputs())

	w.fails(w.tryUp(program("stranger")), `read "explicit"`, "the provider now leads to another account")
	w.ok(w.Run(nil, "config", "set", "aws:region", "eu-west-1"))
	w.fails(w.tryUp(program("second")), `read "default"`, "the provider now leads to another region")
}
