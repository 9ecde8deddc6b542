package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/deps"
	"github.com/readafter/readafter/internal/bench"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/read"
	"github.com/readafter/readafter/read/kube"
)

// copyChart copies a chart to the folder "chart" of the world, where a test can give it another version.
func (w *world) copyChart(from string) string {
	dir := filepath.Join(w.Dir, "chart")
	require.NoError(w.t, os.CopyFS(dir, os.DirFS(from)))
	return dir
}

var versionLine = regexp.MustCompile(`(?m)^version: .*$`)

func (w *world) setChartVersion(version string) {
	path := filepath.Join(w.Dir, "chart", "Chart.yaml")
	require.NoError(w.t, os.WriteFile(path, versionLine.ReplaceAll(must(os.ReadFile(path)), []byte("version: "+version)), 0o600))
}

func (w *world) newRelease(ctx *pulumi.Context, args helmv3.ReleaseArgs) *helmv3.Release {
	args.Name, args.Namespace, args.SkipAwait = str("db"), str(w.ns), pulumi.Bool(true)
	return must(helmv3.NewRelease(ctx, "db", &args))
}

// upgrades requires that a preview of body shows these changes, and that an up which is held to its plan makes them. It returns the preview.
func (w *world) upgrades(body func(*pulumi.Context), changes ...string) *cli.Result {
	w.t.Helper()
	w.Env = append(w.Env, "PULUMI_EXPERIMENTAL=true")
	plan := filepath.Join(w.Dir, "plan.json")
	preview := w.preview(inline(body), "--save-plan", plan, "--diff")
	require.ElementsMatch(w.t, changes, preview.Changes(), preview.Text)
	require.NotContains(w.t, preview.Text, secret)
	up := w.up(inline(body), "--plan", plan)
	require.ElementsMatch(w.t, changes, up.Changes(), up.Text)
	return preview
}

func keyUser(ctx *pulumi.Context, name string, id pulumi.Input, opts ...pulumi.ResourceOption) {
	newConfigMap(ctx, "of-"+name, kube.SecretValue(must(read.Get(ctx, corev1.GetSecret, name, id, opts...)).Data, "password"))
}

// Assumption: the provider's template function renders a release's planned inputs as its upgrade does, and Helm's Secret has the manifest.
func TestAReleaseStandsForItsObjects(t *testing.T) {
	w := parallel(t).withHelm()
	args := helmv3.ReleaseArgs{Chart: str(w.copyChart("testdata/database"))}
	values := pulumi.Map{"level": str("info"), "flags": pulumi.Array{}}
	var watched []string
	hasOutsider := true
	program := func(ctx *pulumi.Context) {
		args.Values = values
		db := w.newRelease(ctx, args)
		var opts []pulumi.ResourceOption
		if watched != nil {
			opts = append(opts, read.ChangesWith(db, watched...))
		}
		keyUser(ctx, "auth", kube.Sibling(db, "%s-auth"), opts...)
		service := must(read.Get(ctx, corev1.GetService, "service", kube.Sibling(db, "%s"), kube.ProducedBy(db)))
		newConfigMap(ctx, "of-address", kube.Address(service), pulumi.Protect(true))
		ctx.Export("version", service.Metadata.Labels().MapIndex(str("version")))
		selected := must(read.Get(ctx, corev1.GetService, "selected", kube.Matching(str(w.ns), str("app=db")), deps.On(db)))
		newConfigMap(ctx, "of-name", selected.Metadata.Name().Elem())
		newConfigMap(ctx, "of-cache", valueOf(getConfigMap(ctx, "cache", kube.Sibling(db, "%s-cache"))))
		if hasOutsider {
			ctx.Export("outside", valueOf(getConfigMap(ctx, "outside", kube.Matching(str(w.ns), str("!app,name=outside")), deps.On(db))))
		}
	}
	w.putWith("outside", object{"labels": object{"name": "outside"}})
	w.up(inline(program))

	args.Timeout = pulumi.Int(200)
	assert.Equal(t, "outside", w.upgrades(program, "update db").Outputs()["outside"], "the whole manifest stays")

	values["level"] = str("debug")
	r := w.upgrades(program, "update db")
	assert.Equal(t, cli.Unknown, r.Outputs()["outside"], "a controller may make that from anything in the manifest")
	assert.Contains(t, r.Text, "which is being updated in values.level\n")

	hasOutsider = false
	w.setChartVersion("1.1.0")
	values["cache"] = pulumi.Map{"size": str("large")}
	assert.Equal(t, "1.1.0", w.upgrades(program, "update db", "replace of-cache").Outputs()["version"])
	assert.Equal(t, "large", w.data("of-cache", "value"))

	watched, values["password"] = []string{"values.password"}, str("")
	w.upgrades(program, "update db", "replace of-auth")

	delete(values, "password")
	watched, args.ValueYamlFiles = []string{"valueYamlFiles"}, pulumi.AssetOrArchiveArray{pulumi.NewStringAsset("password: from-a-file")}
	assert.NotContains(t, w.upgrades(program, "update db", "replace of-auth").Text, "read.ChangesWith")

	watched = []string{"values.pasword"}
	w.setChartVersion("2.0.0")
	assert.Contains(t, w.upgrades(program, "update db", "replace of-auth").Text, `read.ChangesWith: "db" has no values.pasword`)

	// The ConfigMap of the subchart is no Secret, so only the library can know that its new value is one.
	values["cache"] = pulumi.Map{"size": pulumi.ToSecret(str(secret))}
	w.upgrades(program, "update db", "replace of-cache")
	assert.NotContains(t, w.State(), secret)
}

func TestWhatARenderingCannotProve(t *testing.T) {
	w := parallel(t).withHelm()
	dir := w.copyChart("testdata/database")
	require.NoError(t, os.CopyFS(filepath.Join(dir, "templates"), os.DirFS("testdata/impure")))
	args := helmv3.ReleaseArgs{Chart: str(dir), Values: pulumi.Map{"level": str("info")}}
	program := func(isWatched bool) func(*pulumi.Context) {
		return func(ctx *pulumi.Context) {
			db := w.newRelease(ctx, args)
			var opts []pulumi.ResourceOption
			if isWatched {
				opts = append(opts, read.ChangesWith(db, "values.password"))
			}
			keyUser(ctx, "auth", kube.Sibling(db, "%s-auth"))
			keyUser(ctx, "random", kube.Sibling(db, "%s-random"))
			keyUser(ctx, "looked-up", kube.Sibling(db, "%s-looked-up"), opts...)
			newConfigMap(ctx, "of-name", must(read.Get(ctx, corev1.GetSecret, "named", kube.Sibling(db, "%s-looked-up"))).Metadata.Name().Elem())
			newConfigMap(ctx, "of-revision", valueOf(getConfigMap(ctx, "revision", kube.Sibling(db, "%s-revision"))))
			newConfigMap(ctx, "of-edited", valueOf(getConfigMap(ctx, "edited", kube.Sibling(db, "%s-cache"))))
			ctx.Export("hooked", valueOf(getConfigMap(ctx, "hooked", kube.Sibling(db, "%s-hooked"))))
		}
	}
	w.up(inline(program(false)))
	w.apply(configMaps, object{"name": "db-cache"}, object{"data": object{"value": "edited"}})
	w.up(inline(program(false)))

	args.Timeout = pulumi.Int(200)
	r := w.preview(inline(program(false)))
	assert.Contains(t, r.Changes(), "replace of-looked-up")
	assert.Contains(t, r.Text, `read "looked-up": data is not known until "db" is updated; if that leaves it alone`)
	r = w.upgrades(program(true), "update db", "replace of-random", "replace of-revision", "replace of-edited")
	assert.Equal(t, cli.Unknown, r.Outputs()["hooked"])

	args.Postrender = str("cat")
	r = w.preview(inline(program(true)))
	assert.Contains(t, r.Changes(), "replace of-auth")
	assert.Contains(t, r.Text, "(it has a post-renderer)")
}

func TestAChartFromAnArchiveOrARepositoryIsRenderedOnce(t *testing.T) {
	for _, place := range []string{"archive", "repository"} {
		t.Run(place, func(t *testing.T) {
			w := parallel(t).withHelm()
			w.copyChart("testdata/database")
			index := "apiVersion: v1\nentries:\n  database:\n"
			for _, version := range []string{"1.0.0", "1.1.0"} {
				w.setChartVersion(version)
				command(t, w.Dir, nil, "tar", "czf", "database-"+version+".tgz", "chart")
				index += fmt.Sprintf("  - {apiVersion: v2, name: database, version: %s, urls: [database-%[1]s.tgz]}\n", version)
			}
			require.NoError(t, os.WriteFile(filepath.Join(w.Dir, "index.yaml"), []byte(index), 0o600))
			var downloads atomic.Int32
			repository := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
				if user, password, _ := in.BasicAuth(); user != "reader" || password != secret {
					out.WriteHeader(http.StatusUnauthorized)
					return
				}
				if strings.HasSuffix(in.URL.Path, ".tgz") {
					downloads.Add(1)
				}
				http.ServeFile(out, in, filepath.Join(w.Dir, filepath.Base(in.URL.Path)))
			}))
			t.Cleanup(repository.Close)
			program := func(version, level string) func(*pulumi.Context) {
				return func(ctx *pulumi.Context) {
					args := helmv3.ReleaseArgs{Chart: str("database-" + version + ".tgz"), Values: pulumi.Map{"level": str(level)}}
					if place == "repository" {
						args.Chart, args.Version = str("database"), str(version)
						args.RepositoryOpts = helmv3.RepositoryOptsArgs{Repo: str(repository.URL), Username: str("reader"), Password: pulumi.ToSecret(str(secret)).(pulumi.StringOutput)}
					}
					db := w.newRelease(ctx, args)
					for i := range 3 {
						keyUser(ctx, fmt.Sprint("auth", i), kube.Sibling(db, "%s-auth"))
					}
				}
			}
			w.up(inline(program("1.0.0", "info")))
			w.upgrades(program("1.1.0", "info"), "update db")
			if place == "archive" {
				return
			}
			// The provider itself downloads the chart once to check it, and once more to install it.
			count := func(run func(cli.Program, ...string) *cli.Result, level string) int32 {
				downloads.Store(0)
				run(inline(program("1.1.0", level)))
				return downloads.Load()
			}
			assert.Equal(t, []int32{1, 2, 2}, []int32{count(w.preview, "info"), count(w.preview, "debug"), count(w.up, "debug")})
		})
	}
}

// withSealedSecretsChart copies the real chart, without the CRD that other tests install.
func (w *world) withSealedSecretsChart() (release func(ctx *pulumi.Context, level string) *helmv3.Release) {
	var module struct{ Dir string }
	controllers := filepath.Join(golden.Root(), "internal", "e2e", "tools", "controllers")
	require.NoError(w.t, json.Unmarshal([]byte(command(w.t, controllers, nil, "go", "mod", "download", "-json", "github.com/bitnami/sealed-secrets")), &module))
	dir := w.copyChart(filepath.Join(module.Dir, "helm", "sealed-secrets"))
	require.NoError(w.t, os.RemoveAll(filepath.Join(dir, "crds")))
	return func(ctx *pulumi.Context, level string) *helmv3.Release {
		return w.newRelease(ctx, helmv3.ReleaseArgs{Chart: str(dir), Values: pulumi.Map{
			"logLevel": str(level), "fullnameOverride": str(w.ns), "rbac": pulumi.Map{"clusterRoleName": str(w.ns)},
			"service": pulumi.Map{"type": str("LoadBalancer")},
		}})
	}
}

func TestAnAddressBehindTheSealedSecretsChart(t *testing.T) {
	w := parallel(t).withHelm()
	release := w.withSealedSecretsChart()
	program := func(level string) func(*pulumi.Context) {
		return func(ctx *pulumi.Context) {
			live := must(read.Get(ctx, corev1.GetService, "live", w.id(w.ns), kube.Ready(), deps.On(release(ctx, level))))
			newConfigMap(ctx, "of-address", kube.Address(live), pulumi.Protect(true))
		}
	}
	up := w.waiting(inline(program("INFO")))
	w.setStatus(services, w.ns, object{"loadBalancer": object{"ingress": []any{object{"ip": "192.0.2.7"}}}})
	w.ok(up.Wait())
	w.upgrades(program("ERROR"), "update db")
	w.setChartVersion("99.0.0")
	assert.NotContains(t, w.foreseen(program("ERROR"), "update db").Text, "deferred")
}

func TestAReleaseOrAGroupAsAProducer(t *testing.T) {
	w := parallel(t).withHelm()
	// A Monitor has no status. An Application declares one, although it has no subresource for it.
	monitors, applications := kind{"statusless.example.com/v1", "Monitor", false}, kind{"statusless.example.com/v1", "Application", false}
	for k, properties := range map[kind]object{monitors: {}, applications: {"status": object{"type": "object", "x-kubernetes-preserve-unknown-fields": true}}} {
		w.apply(crds, object{"name": k.resource().GroupResource().String()}, object{"spec": object{
			"group": k.resource().Group, "scope": "Namespaced", "names": object{"kind": k.name, "plural": k.resource().Resource},
			"versions": []any{object{"name": "v1", "served": true, "storage": true, "schema": object{"openAPIV3Schema": object{"type": "object", "properties": properties}}}},
		}})
	}
	objects := func(name string) string {
		return strings.ReplaceAll(`{apiVersion: statusless.example.com/v1, kind: Monitor, metadata: {name: NAME}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: NAME, annotations: {pulumi.com/skipAwait: "true"}}
spec: {ttlSecondsAfterFinished: 0, template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
`, "NAME", name)
	}
	dir := w.copyChart("testdata/database")
	application := "---\n{apiVersion: statusless.example.com/v1, kind: Application, metadata: {name: app}}\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "templates", "more.yaml"), []byte(objects("in-release")+application), 0o600))
	w.put("made", "v")
	program := inline(func(ctx *pulumi.Context) {
		db, limit := w.newRelease(ctx, helmv3.ReleaseArgs{Chart: str(dir)}), read.Wait(time.Minute)
		ctx.Export("release", valueOf(getConfigMap(ctx, "by-release", w.id("made"), limit, kube.ProducedBy(db), kube.FailIf(db, "condition=Broken"))))
		ctx.Export("group", valueOf(getConfigMap(ctx, "by-group", w.id("made"), limit, kube.ProducedBy(newConfigGroup(ctx, objects("in-group"))))))
	})
	setCondition := func(name string) {
		w.apply(applications, object{"name": "app"}, object{"status": object{"conditions": []any{object{"type": name, "status": "True", "message": "says the controller"}}}})
	}
	up := w.waiting(program)
	w.sees(`Application "` + w.ns + `/app"`)
	w.eventually("both Jobs are there", func() bool { return len(w.names(jobs)) == 2 })
	setCondition("Ready")
	w.sees(`Job "` + w.ns + `/in-release"`)
	for _, name := range w.names(jobs) {
		require.NoError(t, w.remove(jobs, name))
	}
	assert.Equal(t, object{"release": "v", "group": "v"}, w.ok(up.Wait()).Outputs())
	w.clean(program)
	setCondition("Broken")
	w.fails(w.tryUp(program), `Application "`+w.ns+`/app" has failed`, "says the controller")
}

func BenchmarkPreviewOfAnUpgrade(b *testing.B) {
	w := newWorld(b).withHelm()
	release := w.withSealedSecretsChart()
	program := func(level string) cli.Program {
		return inline(func(ctx *pulumi.Context) {
			on := deps.On(release(ctx, level))
			for i := range 20 {
				name := fmt.Sprint("live", i)
				ctx.Export(name, must(read.Get(ctx, corev1.GetService, name, w.id(w.ns+[]string{"", "-metrics"}[i%2]), on)).Spec.ClusterIP())
			}
		})
	}
	want := w.up(program("INFO")).Outputs()
	previewOf := func(level string) func() {
		return func() { require.Equal(b, want, w.preview(program(level)).Outputs()) }
	}
	bench.Compare(b, bench.Of("updated", previewOf("ERROR")), bench.Of("unchanged", previewOf("INFO")))
}
