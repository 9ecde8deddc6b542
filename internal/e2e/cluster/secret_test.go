package cluster

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	batchv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/batch/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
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

func TestAnOutputThatIsToBeSecretIsNotRepeatedInAnAnnotation(t *testing.T) {
	w := parallel(t)
	w.apply(configMaps, object{"name": "key", "annotations": object{
		"kubectl.kubernetes.io/last-applied-configuration": `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"key"},"data":{"value":"` + secret + `"}}`,
	}}, object{"data": object{"value": secret}})
	program := inline(func(ctx *pulumi.Context) {
		live := getConfigMap(ctx, "live", w.id("key"), pulumi.AdditionalSecretOutputs([]string{"data"}))
		ctx.Export("name", live.Metadata.Name())
		ctx.Export("metadata", live.Metadata)
		ctx.Export("value", valueOf(live))
	})
	r := w.up(program)
	assert.Equal(t, "key", r.Outputs()["name"])
	assert.Contains(t, w.reveal("value"), secret)
	assert.NotContains(t, r.Text+w.clean(program).Text+w.State(), secret)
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

func TestUnderTrackedAnUpHidesTheSecretOfAPredecessor(t *testing.T) {
	w := parallel(t)
	w.put("lagging", "login:"+secret)
	program := func(value pulumi.StringInput) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			assert.NoError(t, read.Tracked(func(ctx *pulumi.Context) error {
				settings := deps.On(must(corev1.NewConfigMap(ctx, "settings", &corev1.ConfigMapArgs{
					Metadata: metav1.ObjectMetaArgs{Labels: pulumi.StringMap{"app": str("db")}}, Data: pulumi.StringMap{"value": value},
				})))
				ctx.Export("list", kube.List[object](ctx, "v1", "ConfigMap", "list", kube.Matching(str(w.ns), str("app=db")), settings))
				ctx.Export("read", valueOf(getConfigMap(ctx, "lagging", w.id("lagging"), settings)))
				return nil
			})(ctx))
		})
	}
	w.up(program(pulumi.ToSecret(str(secret)).(pulumi.StringOutput)))
	up := w.up(program(str("moved-elsewhere")))
	assert.NotContains(t, up.Text+w.State(), secret)
	assert.Contains(t, w.reveal("list"), secret)
}

func TestAnUpstreamsSecretIsNeitherStoredNorPrinted(t *testing.T) {
	w := parallel(t)
	w.withHelm()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"Chart.yaml":            {Data: []byte("apiVersion: v2\nname: app\nversion: 1.0.0\n")},
		"templates/config.yaml": {Data: []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: config}\ndata: {value: 'dsn={{ .Values.password }}'}\n")},
	}))
	password := pulumi.ToSecret(str(secret)).(pulumi.StringOutput)
	template := func(env map[string]pulumi.StringInput, restart string) corev1.PodTemplateSpecArgs {
		var variables corev1.EnvVarArray
		for _, name := range slices.Sorted(maps.Keys(env)) {
			variables = append(variables, corev1.EnvVarArgs{Name: str(name), Value: env[name]})
		}
		return corev1.PodTemplateSpecArgs{
			Metadata: metav1.ObjectMetaArgs{Labels: pulumi.StringMap{"restart": str(restart)}},
			Spec: corev1.PodSpecArgs{
				RestartPolicy: str(restart), Containers: corev1.ContainerArray{corev1.ContainerArgs{Name: str("main"), Image: str("app"), Env: variables}},
			},
		}
	}
	program := func(env func(*pulumi.Context) map[string]pulumi.StringInput) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			unawaited := metav1.ObjectMetaArgs{Annotations: pulumi.StringMap{"pulumi.com/skipAwait": str("true")}}
			api := must(appsv1.NewDeployment(ctx, "api", &appsv1.DeploymentArgs{Metadata: unawaited, Spec: appsv1.DeploymentSpecArgs{
				Replicas: pulumi.Int(0), Selector: metav1.LabelSelectorArgs{MatchLabels: pulumi.StringMap{"restart": str("Always")}}, Template: template(env(ctx), "Always"),
			}}))
			ctx.Export("kind", must(read.Get(ctx, appsv1.GetDeployment, "live", kube.ID(api))).Kind)

			job := must(batchv1.NewJob(ctx, "job", &batchv1.JobArgs{Metadata: unawaited, Spec: batchv1.JobSpecArgs{
				Template: template(map[string]pulumi.StringInput{"PASSWORD": password}, "Never"),
			}}))
			pod := must(read.Get(ctx, corev1.GetPod, "pod", kube.OwnedBy(job), read.Wait(time.Minute)))
			ctx.Export("phase", pod.Status.Phase())
			ctx.Export("spec", pod.Spec)

			release := must(helmv3.NewRelease(ctx, "app", &helmv3.ReleaseArgs{Chart: str(dir), Namespace: str(w.ns), Values: pulumi.Map{"password": password}}))
			config := getConfigMap(ctx, "config", w.id("config"), deps.On(release))
			ctx.Export("dsn", valueOf(config))
			ctx.Export("name", config.Metadata.Name())
		})
	}
	deployed := program(func(*pulumi.Context) map[string]pulumi.StringInput {
		return map[string]pulumi.StringInput{"PASSWORD": password}
	})
	staysHidden := func(r *cli.Result) {
		t.Helper()
		assert.NotContains(t, r.Text+w.State()+string(must(os.ReadFile(filepath.Join(w.Dir, "events.json")))), secret)
	}
	r := w.up(deployed, "--diff")
	staysHidden(r)
	assert.Subset(t, r.Outputs(), object{"kind": "Deployment", "phase": "Pending", "name": "config"})
	assert.Equal(t, "dsn="+secret, w.reveal("dsn"))
	staysHidden(w.preview(program(func(*pulumi.Context) map[string]pulumi.StringInput { return nil }), "--diff"))
	staysHidden(w.preview(program(func(ctx *pulumi.Context) map[string]pulumi.StringInput {
		return map[string]pulumi.StringInput{"A": newConfigMap(ctx, "new", str("")).Metadata.Uid().Elem(), "PASSWORD": password}
	}), "--diff"))
	staysHidden(w.ok(w.refresh()))
	w.clean(deployed)
}

func TestAnUpstreamsSecretInAnotherObjectOnAWS(t *testing.T) {
	w := onAWS(t, nil)
	w.ssm("PutParameter", object{"Name": w.name("copy"), "Type": "String", "Value": "sensitive-by-the-schema", "Description": "login:" + secret})
	program := inline(func(ctx *pulumi.Context) {
		made := must(parameter.New(ctx, "made", pulumi.Map{"name": str(w.name("made")), "type": str("String"), "value": str(secret)}))
		live := must(read.Get(ctx, parameter.Get, "live", str(w.name("copy")), deps.On(made)))
		for name, part := range map[string]pulumi.StringOutput{"arn": live.Arn, "value": live.Value, "description": live.Description} {
			ctx.Export(name, pulumi.Bool(must(output.From[string](part).Await(ctx.Context())).Secret))
		}
	})
	r := w.up(program, "--diff")
	assert.Equal(t, object{"arn": false, "value": true, "description": true}, r.Outputs())
	assert.NotContains(t, r.Text+w.State(), secret)
	w.ok(w.refresh())
	assert.NotContains(t, w.State(), secret)
}
