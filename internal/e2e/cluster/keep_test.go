package cluster

import (
	"encoding/base64"
	"testing"

	batchv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/batch/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func TestKeepArgoCDsFirstPassword(t *testing.T) {
	const name = "argocd-initial-admin-secret"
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
