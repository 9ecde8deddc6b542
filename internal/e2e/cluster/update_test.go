package cluster

import (
	"path/filepath"
	"testing"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv4 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v4"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	yamlv2 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/yaml/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/e2e/aws"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/output"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

func tracked(body func(*pulumi.Context)) cli.Program {
	return cli.Inline(read.Tracked(func(ctx *pulumi.Context) error {
		body(ctx)
		return nil
	}))
}

// foreseen requires that a preview of body shows these changes, with and without Tracked,
// and that an up which is held to the plan makes them. It returns the untracked preview.
func (w *world) foreseen(body func(*pulumi.Context), changes ...string) *cli.Result {
	w.t.Helper()
	w.Env = append(w.Env, "PULUMI_EXPERIMENTAL=true")
	plan := filepath.Join(w.Dir, "plan.json")
	untracked := w.preview(inline(body), "--save-plan", plan)
	for _, r := range []*cli.Result{untracked, w.preview(tracked(body)), w.up(inline(body), "--plan", plan)} {
		require.ElementsMatch(w.t, changes, r.Changes(), r.Text)
	}
	return untracked
}

func withTeam(name, team string) metav1.ObjectMetaArgs {
	return metav1.ObjectMetaArgs{Name: str(name), Labels: pulumi.StringMap{"team": str(team)}}
}

func newLabelled(ctx *pulumi.Context, k kind, name, team string, spec object) *apiextensions.CustomResource {
	return must(apiextensions.NewCustomResource(ctx, name, &apiextensions.CustomResourceArgs{
		ApiVersion: str(k.apiVersion), Kind: str(k.name), Metadata: withTeam(name, team), OtherFields: k8s.UntypedArgs{"spec": spec},
	}))
}

func TestALabelOnASealedSecretThatFeedsAChart(t *testing.T) {
	w := parallel(t).withHelm().withSealedSecrets()
	sealed := w.seal("first")
	program := func(team string) func(*pulumi.Context) {
		return func(ctx *pulumi.Context) {
			producer := newLabelled(ctx, sealedSecrets, "dev-tls", team, object{"encryptedData": object{"key": sealed}})
			key := kube.SecretValue(must(read.Get(ctx, corev1.GetSecret, "tls", kube.ID(producer), kube.ProducedBy(producer))).Data, "key")
			must(helmv4.NewChart(ctx, "app", &helmv4.ChartArgs{Chart: str(chart), Namespace: str(w.ns), Values: pulumi.Map{"password": key}}))
			must(yamlv2.NewConfigGroup(ctx, "group", &yamlv2.ConfigGroupArgs{Yaml: pulumi.Sprintf(configMapText("member", "%s"), key)}))
		}
	}
	w.up(inline(program("red")))
	w.foreseen(program("blue"), "update dev-tls")
}

func TestALabelOnWhatAFindFollows(t *testing.T) {
	w := parallel(t)
	w.putWith("optional", object{"labels": object{"app": "db"}})
	program := func(team string) func(*pulumi.Context) {
		return func(ctx *pulumi.Context) {
			followed := must(corev1.NewConfigMap(ctx, "followed", &corev1.ConfigMapArgs{Metadata: withTeam("followed", team), Data: pulumi.StringMap{"value": str("v")}}))
			for name, id := range map[string]pulumi.Input{
				"other": w.id("optional"), "itself": kube.ID(followed), "selected": kube.Matching(str(w.ns), str("app=db")),
			} {
				output.Apply(read.Find(ctx, corev1.GetConfigMap, name, id, deps.On(followed)), func(m *corev1.ConfigMap) (bool, error) {
					newConfigMap(ctx, "of-"+name, valueOf(m))
					return true, nil
				})
			}
			ctx.Export("mentioned", kube.Name(getConfigMap(ctx, "mentioned", kube.Matching(str(w.ns), str("team")), deps.On(followed))))
		}
	}
	w.up(inline(program("red")))
	w.up(inline(program("red"))) // From now on the users of each Find depend on it.
	assert.Equal(t, cli.Unknown, w.foreseen(program("blue"), "update followed").Outputs()["mentioned"])
}

func passwordUser(ctx *pulumi.Context, id pulumi.Input, opts ...pulumi.ResourceOption) {
	auth := must(read.Get(ctx, corev1.GetSecret, "auth", id, opts...))
	newConfigMap(ctx, "user", kube.SecretValue(auth.Data, "password"))
}

func TestAValueOfAChart(t *testing.T) {
	w := parallel(t).withHelm()
	program := func(team, password string) func(*pulumi.Context) {
		return func(ctx *pulumi.Context) {
			values := pulumi.Map{"team": str(team), "password": str(password)}
			app := must(helmv4.NewChart(ctx, "app", &helmv4.ChartArgs{Chart: str(chart), Namespace: str(w.ns), Values: values}))
			passwordUser(ctx, w.id("app-auth"), deps.On(app))
			bare := getConfigMap(ctx, "bare", w.id("app-bare"), deps.On(app))
			ctx.Export("team", output.Field[string](bare, "metadata.annotations.team"))
			ctx.Export("value", valueOf(bare))
		}
	}
	w.up(inline(program("red", "first")))
	r := w.foreseen(program("blue", "first"), "update app:"+w.ns+"/app-bare")
	assert.Equal(t, object{"team": "blue", "value": "bare"}, r.Outputs())
	assert.Contains(t, w.preview(inline(program("blue", "second"))).Changes(), "replace user")
}

// The chart makes "app-bare" anew, and a controller has made "made" from it.
func TestChangesWithOfAChartWhoseMemberIsReplaced(t *testing.T) {
	w := parallel(t).withHelm()
	w.put("made", "v")
	program := func(bare string) func(*pulumi.Context) {
		return func(ctx *pulumi.Context) {
			app := must(helmv4.NewChart(ctx, "app", &helmv4.ChartArgs{Chart: str(chart), Namespace: str(w.ns), Values: pulumi.Map{"bare": str(bare)}}))
			newConfigMap(ctx, "watcher", valueOf(getConfigMap(ctx, "watched", w.id("made"), read.ChangesWith(app))))
			newConfigMap(ctx, "consumer", valueOf(getConfigMap(ctx, "produced", w.id("made"), read.ChangesWith(app), kube.ProducedBy(app))))
			passwordUser(ctx, w.id("app-auth"), kube.ProducedBy(app))
		}
	}
	w.up(inline(program("one")))
	w.foreseen(program("two"), "replace app:"+w.ns+"/app-bare")
}

func TestAnUpdateOfAServiceThatIsRead(t *testing.T) {
	w := parallel(t)
	program := func(team string, isTeamKnown bool, numbers ...int) func(*pulumi.Context) {
		return func(ctx *pulumi.Context) {
			var ports corev1.ServicePortArray
			for _, port := range numbers {
				ports = append(ports, corev1.ServicePortArgs{Name: pulumi.Sprintf("p%d", port), Port: pulumi.Int(port)})
			}
			metadata := withTeam("api", team)
			if !isTeamKnown {
				metadata.Annotations = pulumi.StringMap{"from": newConfigMap(ctx, "new", str("v")).ID().ToStringOutput()}
			}
			api := must(corev1.NewService(ctx, "api", &corev1.ServiceArgs{Metadata: metadata, Spec: corev1.ServiceSpecArgs{Ports: ports}}))
			live := must(read.Get(ctx, corev1.GetService, "live", w.id("api"), deps.On(api)))
			newConfigMap(ctx, "of-address", live.Spec.ClusterIP().Elem())
			ctx.Export("ports", live.Spec.Ports().ApplyT(func(ports []corev1.ServicePort) int { return len(ports) }))
			if isTeamKnown {
				newConfigMap(ctx, "of-name", live.Metadata.Name().Elem())
				ctx.Export("team", live.Metadata.Labels().MapIndex(str("team")))
			} else {
				read.Find(ctx, corev1.GetConfigMap, "other", w.id("other"), deps.On(api))
			}
		}
	}
	w.up(inline(program("red", true, 80)))
	assert.Equal(t, object{"team": "blue", "ports": 1.0}, w.foreseen(program("blue", true, 80), "update api").Outputs())
	assert.Equal(t, object{"team": "blue", "ports": 2.0}, w.foreseen(program("blue", true, 80, 81), "update api").Outputs())

	// Assumption: with an unknown input there is no dry run, and the plan is the inputs.
	r := w.preview(inline(program("blue", false, 80, 81)))
	assert.ElementsMatch(t, []string{"create new", "update api", "delete of-name"}, r.Changes(), r.Text)
	assert.Contains(t, r.Text, "which is being updated in metadata.annotations.from\n")
}

// Assumption: drift leaves the Kubernetes provider's record of the inputs alone.
func TestDriftIsNoUpdate(t *testing.T) {
	w := parallel(t)
	w.serve(widgets)
	w.put("made", "v")
	body := func(ctx *pulumi.Context) {
		newConfigMap(ctx, "user", valueOf(getConfigMap(ctx, "made", w.id("made"), deps.On(newCustom(ctx, widgets, "db", object{"size": "small"})))))
	}
	w.up(inline(body))
	w.setStatus(widgets, "db", object{"phase": "Running"})
	for _, program := range []cli.Program{inline(body), tracked(body)} {
		r := w.preview(program, "--refresh")
		assert.Empty(t, r.Changes())
		assert.NotContains(t, r.Text, "deferred")
	}
}

func TestHintsSurviveARefresh(t *testing.T) {
	w := parallel(t)
	w.put("late", "v")
	w.apply(secrets, object{"name": "login"}, object{"stringData": object{"key": "v"}})
	program := inline(func(ctx *pulumi.Context) {
		getConfigMap(ctx, "map", w.id("late"))
		must(read.Get(ctx, corev1.GetSecret, "login", w.id("login")))
	})
	w.up(program)
	w.ok(w.refresh())
	text := w.preview(program, "--diff").Text
	assert.NotRegexp(t, `(?m)^\s*[-+~] `, text)
}

// Assumption: the dynamic bridge has its raw state in what it has read or written, and not in what it has only planned.
func TestATagOnAWS(t *testing.T) {
	w := onAWS(t, nil)
	const vpc, role = aws.Type("Vpc"), aws.Type("IamRole")
	program := func(team string) func(*pulumi.Context) {
		return func(ctx *pulumi.Context) {
			tags := pulumi.StringMap{"team": str(team)}
			network := must(vpc.New(ctx, "vpc", pulumi.Map{"cidrBlock": str("10.1.0.0/16"), "tags": tags}))
			looked := read.Lookup(ctx, vpc.Lookup, "looked", pulumi.Map{"id": network.ID()})
			must(aws.Type("Subnet").New(ctx, "subnet", pulumi.Map{"vpcId": looked.MapIndex(str("id")), "cidrBlock": str("10.1.1.0/24")}, pulumi.Protect(true)))
			ctx.Export("tags", looked.MapIndex(str("tags")))

			made := must(role.New(ctx, "role", pulumi.Map{"name": str(w.name("role")), "assumeRolePolicy": str(trustPolicy), "tags": tags}))
			got := must(read.Get(ctx, role.Get, "got", made.Name))
			must(parameter.New(ctx, "named", pulumi.Map{"name": got.Name, "type": str("String"), "value": got.Arn}))
			ctx.Export("got", got.Tags)

			source := must(parameter.New(ctx, "source", pulumi.Map{"name": str(w.name("source")), "type": str("String"), "value": str("v")}))
			ctx.Export("behind", must(read.Get(ctx, role.Get, "behind", str(w.name("role")), deps.On(source, made))).Arn)
		}
	}
	w.up(inline(program("red")))
	r := w.foreseen(program("blue"), "update vpc", "update role")
	assert.Equal(t, object{"team": "blue"}, r.Outputs()["tags"])
	assert.Equal(t, object{"team": "blue"}, r.Outputs()["got"])

	w.ssm("LabelParameterVersion", object{"Name": w.name("source"), "Labels": []string{"drift"}})
	w.putParameter("source", "v")
	assert.NotContains(t, w.preview(inline(program("blue")), "--refresh").Text, "deferred")
}

const trustPolicy = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`
