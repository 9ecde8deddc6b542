package cluster

import (
	"fmt"
	"strings"
	"testing"
	"time"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	batchv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/batch/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	coreapi "k8s.io/api/core/v1"

	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/internal/e2e/manual"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func (w *world) putPod(name string, status object) {
	w.eventually("the namespace had its account", func() bool { return w.get(accounts, "default") != nil })
	w.apply(pods, object{"name": name, "labels": object{"app": "web"}}, object{"spec": object{"containers": []any{object{"name": "web", "image": "web"}}}})
	w.setStatus(pods, name, status)
}

func exportNames(ctx *pulumi.Context, name string, list output.Output[[]coreapi.Pod]) {
	ctx.Export(name, output.Apply(list, func(all []coreapi.Pod) (names string, err error) {
		for _, pod := range all {
			names += pod.Name
		}
		return names, nil
	}))
}

func TestAllPodsOfALabelReady(t *testing.T) {
	w := parallel(t)
	proxy := w.proxy(w.as(kubernetes.Admin), nil)
	web := kube.Matching(str(w.ns), str("app=web"))
	assert.Equal(t, object{"now": ""}, w.up(inline(func(ctx *pulumi.Context) {
		exportNames(ctx, "now", kube.List[coreapi.Pod](ctx, "v1", "Pod", "now", web))
	})).Outputs())

	program := inline(func(ctx *pulumi.Context) { exportNames(ctx, "pods", manual.ReadyPods(ctx, str(w.ns))) })
	assert.Equal(t, cli.Unknown, w.preview(program).Outputs()["pods"])
	up := w.waiting(program)
	w.eventually("a watch opened", func() bool { return proxy.Watches.Load() == 1 })
	w.putPod("c", runningPod())
	w.putPod("a", runningPod())
	w.sees("there are 2 of 3")
	w.putPod("b", object{"phase": "Pending"})
	w.sees(`2 of 3 are ready; Pod "b"`)
	w.setStatus(pods, "b", runningPod())
	assert.Equal(t, "abc", w.ok(up.Wait()).Outputs()["pods"])
	assert.NotContains(t, w.Resources(), "pods")
	w.clean(program)

	w.putPod("evicted", object{"phase": "Failed", "reason": "Evicted"})
	w.putPod("stopped", object{"phase": "Succeeded"})
	assert.Equal(t, "abc", w.up(program).Outputs()["pods"])

	// Nothing takes the place of a Pod that was to run once.
	w.apply(pods, object{"name": "once", "labels": object{"app": "web"}},
		object{"spec": object{"restartPolicy": "Never", "containers": []any{object{"name": "web", "image": "web"}}}})
	w.setStatus(pods, "once", object{"phase": "Failed", "message": "no database"})
	w.fails(w.tryUp(program), `Pod "once": it has failed`, "no database")
}

func TestAListFollowsTheRulesOfARead(t *testing.T) {
	w := parallel(t)
	w.apply(secrets, object{"name": "login", "labels": object{"app": "db"}}, object{"stringData": object{"key": secret}})
	program := func(team string) func(*pulumi.Context) {
		return func(ctx *pulumi.Context) {
			on := pulumi.Composite(pulumi.Parent(newGroup(ctx, "group")), newProvider(ctx, "cluster", k8s.ProviderArgs{Kubeconfig: str(w.kubeconfig)}))
			metadata := metav1.ObjectMetaArgs{Name: str("member"), Labels: pulumi.StringMap{"app": str("db"), "team": str(team)}}
			member := must(corev1.NewConfigMap(ctx, "member", &corev1.ConfigMapArgs{Metadata: metadata}, on))
			db := kube.Matching(kube.Namespace(member), str("app=db"))
			teams := output.Apply(kube.List[coreapi.ConfigMap](ctx, "v1", "ConfigMap", "maps", db, on), func(all []coreapi.ConfigMap) (string, error) {
				return all[0].Labels["team"], nil
			})
			newConfigMap(ctx, "user", output.To[pulumi.StringOutput](teams))
			ctx.Export("key", output.Apply(kube.List[coreapi.Secret](ctx, "v1", "Secret", "secrets", db, on), func(all []coreapi.Secret) (string, error) {
				return string(all[0].Data["key"]), nil
			}))
		}
	}
	w.upByPlan(inline(program("red")))
	assert.Equal(t, []string{"member"}, w.Edges("user"))
	assert.Equal(t, secret, w.reveal("key"))
	assert.NotContains(t, w.State(), secret)
	w.foreseen(program("blue"), "update member", "replace user")
	assert.Equal(t, "blue", w.data("user", "value"))
}

func TestListsThatCannotWork(t *testing.T) {
	w := parallel(t)
	w.apply(secrets, object{"name": "login", "labels": object{"app": "db"}}, object{"stringData": object{"key": secret}})
	db := kube.Matching(str(w.ns), str("app=db"))
	for text, body := range map[string]func(*pulumi.Context){
		"needs a selector":                func(ctx *pulumi.Context) { kube.List[object](ctx, "v1", "Secret", "list", w.id("login")) },
		"not an apiVersion and a kind":    func(ctx *pulumi.Context) { kube.List[object](ctx, "v1", "secrets", "list", db) },
		"does not serve v1 Sekret":        func(ctx *pulumi.Context) { kube.List[object](ctx, "v1", "Sekret", "list", db) },
		"change the type argument":        func(ctx *pulumi.Context) { kube.List[struct{ Data int }](ctx, "v1", "Secret", "list", db) },
		"it is for kube.List":             func(ctx *pulumi.Context) { getConfigMap(ctx, "one", db, kube.AtLeast(2)) },
		"so it takes no condition on one": func(ctx *pulumi.Context) { read.Gone(ctx, corev1.GetSecret, "gone", db, kube.Ready()) },
	} {
		w.fails(w.tryPreview(inline(body)), text)
	}
}

func TestAJobWhoseFirstPodFails(t *testing.T) {
	w := parallel(t)
	program := inline(func(ctx *pulumi.Context) {
		job := must(batchv1.NewJob(ctx, "migrate", &batchv1.JobArgs{
			Metadata: metav1.ObjectMetaArgs{Annotations: pulumi.StringMap{"pulumi.com/skipAwait": str("true")}},
			Spec: batchv1.JobSpecArgs{Template: corev1.PodTemplateSpecArgs{Spec: corev1.PodSpecArgs{
				RestartPolicy: str("Never"), Containers: corev1.ContainerArray{corev1.ContainerArgs{Name: str("main"), Image: str("migrate")}},
			}}},
		}))
		ctx.Export("result", manual.JobResult(ctx, job))
	})
	ended := func(phase, message string, code int64) object {
		return object{"phase": phase, "containerStatuses": []any{object{
			"name": "main", "state": object{"terminated": object{"exitCode": code, "message": message, "finishedAt": "2020-01-01T00:00:00Z"}},
		}}}
	}
	up := w.waiting(program)
	w.playKubelet(ended("Failed", "no database", 1))
	w.playKubelet(ended("Succeeded", "schema 42", 0))
	assert.Equal(t, "schema 42", w.ok(up.Wait()).Outputs()["result"])
	assert.Len(t, w.list(pods), 2)
	w.clean(program)
}

func TestASelectorWaitsOutARollingUpdate(t *testing.T) {
	w := parallel(t)
	program := func(image string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			web := newDeployment(ctx, "default", image, 600)
			w.eventually("a Pod had the image", func() bool { return strings.Contains(fmt.Sprint(w.list(pods)), "image:"+image) })
			ctx.Export("pod", kube.Name(must(read.Get(ctx, corev1.GetPod, "pod", kube.Matching(kube.Namespace(web), str("app=web")), kube.Ready()))))
		})
	}
	up := w.startUp(program("one"))
	old := w.playKubelet(runningPod())
	assert.Equal(t, old, w.ok(up.Wait()).Outputs()["pod"])
	up = w.waiting(program("two"))
	w.sees("more than one object")
	fresh := w.playKubelet(runningPod())
	assert.Equal(t, fresh, w.ok(up.Wait()).Outputs()["pod"])
}

func TestFindWithTheGetterOfAPatch(t *testing.T) {
	w := parallel(t)
	w.put("there", "v")
	assert.Equal(t, object{"there": true, "never": false, "value": "v"}, w.up(inline(func(ctx *pulumi.Context) {
		for _, name := range []string{"there", "never"} {
			exportFound(ctx, name, read.Find(ctx, corev1.GetConfigMapPatch, name, w.id(name)))
		}
		ctx.Export("value", must(read.Get(ctx, corev1.GetConfigMapPatch, "ready", w.id("there"), kube.Ready())).Data.MapIndex(str("value")))
	})).Outputs())
}

func TestATimeoutSaysWhyAPodCannotPull(t *testing.T) {
	w := parallel(t)
	w.putPod("web", object{"phase": "Pending", "containerStatuses": []any{object{
		"name": "web", "state": object{"waiting": object{"reason": "ImagePullBackOff", "message": "no such tag"}},
	}}})
	for _, body := range []func(*pulumi.Context){
		func(ctx *pulumi.Context) {
			must(read.Get(ctx, corev1.GetPod, "pod", w.id("web"), kube.Ready(), read.Wait(time.Second)))
		},
		func(ctx *pulumi.Context) {
			kube.List[object](ctx, "v1", "Pod", "pods", kube.Matching(str(w.ns), str("app")), kube.Ready(), read.Wait(time.Second))
		},
	} {
		w.fails(w.tryUp(inline(body)), "ImagePullBackOff: no such tag")
	}
}

func TestAWholeChartReady(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	program := inline(func(ctx *pulumi.Context) {
		group := newConfigGroup(ctx, "apiVersion: v1\nkind: Service\nmetadata: {name: api}\nspec: {type: ExternalName, externalName: example.com}\n---\n"+
			"apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: db}\n")
		ctx.Export("address", kube.Address(must(manual.ReadyChart(ctx, group, w.id("api")))))
	})
	up := w.waiting(program)
	w.setStatus(widgets, "db", object{"phase": "Ready"})
	assert.Equal(t, "example.com", w.ok(up.Wait()).Outputs()["address"])
}
