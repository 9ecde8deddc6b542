package cluster

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/bench"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/kubernetes"
	"github.com/readafter/readafter/internal/golden"
)

// theManualsProgram has that of docs/languages.md, by runtime.
var theManualsProgram = map[string]func(*world) cli.Program{
	"nodejs": func(w *world) cli.Program { return w.inNode("index") },
	"python": func(w *world) cli.Program { return w.inPython(inRepository("examples", "python", "__main__.py")) },
	"yaml":   (*world).inTheManualsYAML,
}

// writeYAML makes a YAML project the one that the world's commands run when they are given no program.
func (w *world) writeYAML(project string) {
	need(w.t, "pulumi-language-yaml")
	writeFile(w.t, filepath.Join(w.Dir, "Pulumi.yaml"), []byte(project))
}

// writeYAMLResources is writeYAML, given what follows the key "resources".
func (w *world) writeYAMLResources(rest string) {
	w.writeYAML("name: app\nruntime: yaml\nresources:" + rest)
}

func (w *world) inTheManualsYAML() cli.Program {
	w.writeYAML(string(must(os.ReadFile(inRepository("examples", "yaml", "Pulumi.yaml")))))
	return nil
}

// hasDeployedTheManualsProgram checks the state and the address that a command has given.
func (w *world) hasDeployedTheManualsProgram(address any) {
	w.t.Helper()
	assert.Equal(w.t, w.list(services)[0].Object["spec"].(object)["clusterIP"], address)
	assert.Equal(w.t, []string{"api"}, w.Edges("live"))
	assert.Equal(w.t, w.Resources()["api"].Provider, w.Resources()["live"].Provider)
	assert.Len(w.t, regexp.MustCompile(`"type": ?"pulumi:providers:kubernetes"`).FindAllString(w.State(), -1), 1)
}

func TestTheManualsProgramInEachLanguage(t *testing.T) {
	t.Parallel()
	for language, programIn := range theManualsProgram {
		t.Run(language, func(t *testing.T) {
			w := parallel(t).withReadafter(language)
			program := programIn(w)
			preview := w.preview(program)
			assert.Contains(t, preview.Text, `is deferred: it follows "api"`)
			assert.Equal(t, cli.Unknown, preview.Outputs()["address"])
			w.hasDeployedTheManualsProgram(w.up(program).Outputs()["address"])
			w.clean(program)
		})
	}
}

func TestInlineProgramsOfTheAutomationAPI(t *testing.T) {
	onlyWithAllLanguages(t)
	t.Parallel()
	for language, line := range map[string]func(*testing.T) []string{
		"nodejs": func(t *testing.T) []string { return []string{"node", filepath.Join(nodeDir(t), "app", "inline.js")} },
		"python": func(*testing.T) []string {
			return []string{"readafter-python", languageFile("python", "inline.py"), inRepository("examples", "python", "__main__.py")}
		},
	} {
		t.Run(language, func(t *testing.T) {
			w := parallel(t).withReadafter(language)
			words := line(t)
			printed := strings.Fields(command(t, w.Dir, append(w.Env, "PYTHONPATH="+pythonDir(t)), words[0], words[1:]...))
			w.hasDeployedTheManualsProgram(printed[len(printed)-1])
		})
	}
}

// putMaps makes the ConfigMaps that the cases "stock", "get" and "wait" read.
func (w *world) putMaps(count int) *world {
	for i := range count {
		w.put(fmt.Sprint("map", i), fmt.Sprint("value", i))
	}
	w.Env = append(w.Env, fmt.Sprint("COUNT=", count))
	return w
}

func TestMovingFromNodesStockGetterChangesNothing(t *testing.T) {
	t.Parallel()
	for _, isInline := range []bool{false, true} {
		t.Run(fmt.Sprint("inline=", isInline), func(t *testing.T) {
			if isInline {
				onlyWithAllLanguages(t)
			}
			w := parallel(t).withReadafter("nodejs").putMaps(2)
			if isInline {
				w.asInline()
			}
			w.up(w.nodeCase("stock"))
			before := w.Resources()["map1"]
			assert.Equal(t, "value1", w.clean(w.nodeCase("get")).Outputs()["map1"])
			w.up(w.nodeCase("get"))
			assert.Equal(t, before.URN, w.Resources()["map1"].URN)
			assert.Equal(t, before.Provider, w.Resources()["map1"].Provider)
		})
	}
}

// The default provider has a kubeconfig that leads nowhere, so any request that goes to it fails the run.
func TestNodeReadsThroughTheProviderOfACustomParent(t *testing.T) {
	w := parallel(t, ambient).withReadafter("nodejs")
	w.apply(configMaps, object{"name": "there", "labels": object{"app": "there"}}, object{"data": object{"value": "v"}})
	assert.Equal(t, object{"get": "v", "find": "v", "list": "v", "gone": true}, w.up(w.nodeCase("parent")).Outputs())
}

// Assumption: the transformations of an SDK do not run on what a remote component declares.
func TestNodesTransformationLeavesNoReadOnTheDefaultCluster(t *testing.T) {
	w := parallel(t, ambient).withReadafter("nodejs")
	w.fails(w.tryPreview(w.nodeCase("transformed")), `it follows "made", which uses the provider "cluster"`, "give the read a `provider`")
}

// Assumption: Node's SDK gives a string for a group's member of a custom kind.
func TestNodeCannotPassACustomMemberOfAGroup(t *testing.T) {
	onlyWithAllLanguages(t)
	w := parallel(t).withReadafter("nodejs")
	w.serve(widgets)
	w.Env = append(w.Env, "MEMBER={apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}")
	w.fails(w.tryUp(w.nodeCase("customMember")), "`producedBy[0]` is a string", "name it in `dependsOn`")
}

func TestNodeWithNoDefaultProviders(t *testing.T) {
	onlyWithAllLanguages(t)
	w := parallel(t, ambient).withReadafter("nodejs")
	w.put("there", "v")
	command(t, w.Dir, w.Env, "pulumi", "config", "set", "--path", "pulumi:disable-default-providers[0]", "*")
	assert.Equal(t, "v", w.up(w.nodeCase("explicit")).Outputs()["value"])
}

func TestNodeFailsWithTheMessageOfAControllerInAConfigFile(t *testing.T) {
	need(t, "sealed-secrets", "kubectl", "unshare")
	w := parallel(t).withReadafter("nodejs")
	controller := must(server.StartSealedSecrets(w.Dir, w.ns))
	t.Cleanup(func() { controller.Stop(os.Kill) })
	writeFile(t, filepath.Join(w.Dir, "sealed.yaml"), []byte(`{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret,
  metadata: {name: login, annotations: {pulumi.com/skipAwait: "true"}}, spec: {encryptedData: {key: AAFhYmM=}}}`))
	r := w.fails(w.tryUp(w.nodeCase("unsealable")), `SealedSecret "`+w.ns+`/login" has failed`, "no key could decrypt secret")
	assert.NotContains(t, r.Text, "'bystander' has a problem")
	assert.NotRegexp(t, `\b(read|kube)\.[A-Z]`, r.Text)
}

func TestNodeShowsNoSecret(t *testing.T) {
	w := parallel(t).withReadafter("nodejs")
	w.Env = append(w.Env, "SECRET="+secret)
	applied := `{"stringData": {"password": "` + secret + `"}}`
	w.apply(secrets, object{"name": "login", "annotations": object{"kubectl.kubernetes.io/last-applied-configuration": applied}},
		object{"stringData": object{"password": secret}, "data": object{"binary": "/w=="}})
	program := w.nodeCase("secret")
	up := w.up(program, "--diff")
	shown := up.Text + w.preview(program, "--diff").Text + w.State()
	assert.NotContains(t, shown, secret)
	assert.NotContains(t, shown, base64.StdEncoding.EncodeToString([]byte(secret)))
	assert.Equal(t, "login", up.Outputs()["name"].(string))
	assert.JSONEq(t, `{"password": "`+secret+`"}`, w.reveal("decoded"))
	assert.JSONEq(t, `{"value": "`+secret+`"}`, w.reveal("back"))
}

func TestYAMLGetsAMapThatHasASecretInIt(t *testing.T) {
	w := parallel(t).withReadafter("yaml")
	w.writeYAMLResources(`
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      data: {log: info, dsn: {fn::secret: ` + secret + `}}
  live:
    type: readafter:Get
    properties: {type: "kubernetes:core/v1:ConfigMap", resourceId: "${settings.id}"}
outputs:
  data: ${live.data}
`)
	w.up(nil)
	assert.JSONEq(t, `{"log": "info", "dsn": "`+secret+`"}`, w.reveal("data"))
	assert.NotContains(t, w.State(), secret)
}

// groupInYAML declares the resource "group", whose one member is a ConfigMap.
func groupInYAML(member, value string) string {
	return `
  group:
    type: kubernetes:yaml/v2:ConfigGroup
    properties:
      yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + member + `}, data: {value: ` + value + `}}"`
}

// YAML registers a component as a custom resource, which the engine never calls complete.
func TestYAMLReadsBehindAComponent(t *testing.T) {
	w := parallel(t).withReadafter("yaml")
	declare := func(value string) {
		w.writeYAMLResources(groupInYAML("settings", value) + `
  live:
    type: readafter:Get
    properties: {type: "kubernetes:core/v1:ConfigMap", resourceId: ` + w.ns + `/settings}
    options: {dependsOn: ["${group}"]}
outputs:
  data: ${live.data}
`)
	}
	for _, value := range []string{"first", "second"} {
		declare(value)
		assert.Equal(t, cli.Unknown, w.preview(nil).Outputs()["data"])
		assert.Equal(t, object{"value": value}, w.up(nil).Outputs()["data"])
		assert.Equal(t, object{"value": value}, w.clean(nil).Outputs()["data"])
	}
	assert.Equal(t, []string{"group"}, w.Edges("live"))
}

func TestYAMLDefersBehindAGroupWhoseMemberIsRenamed(t *testing.T) {
	w := parallel(t).withReadafter("yaml")
	w.put("first", "v")
	declare := func(member string) {
		w.writeYAMLResources(groupInYAML(member, member) + `
  kept:
    type: readafter:Keep
    properties: {type: "kubernetes:core/v1:ConfigMap", resourceId: ` + w.ns + `/first, path: data.value}
    options: {dependsOn: ["${group}"]}
  live:
    type: readafter:Get
    properties: {type: "kubernetes:core/v1:ConfigMap", resourceId: ` + w.ns + `/` + member + `, fields: {value: data.value}}
    options: {dependsOn: ["${group}"]}
outputs:
  kept: ${kept.value}
  live: ${live.values.value}
`)
	}
	for _, member := range []string{"one", "two"} {
		declare(member)
		assert.Equal(t, object{"kept": cli.Unknown, "live": cli.Unknown}, w.preview(nil).Outputs())
		assert.Equal(t, object{"kept": "v", "live": member}, w.up(nil).Outputs())
		w.clean(nil)
	}
}

// Assumption: YAML gives an empty map for each of the resources of a group.
func TestYAMLListsANewMemberOfAGroup(t *testing.T) {
	onlyWithAllLanguages(t)
	w := parallel(t).withReadafter("yaml")
	declare := func(input string, members ...string) {
		var objects []string
		for _, name := range members {
			objects = append(objects, "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+", labels: {app: db}}}")
		}
		w.writeYAMLResources(`
  group:
    type: kubernetes:yaml/v2:ConfigGroup
    properties: {objs: [` + strings.Join(objects, ", ") + `]}
  list:
    type: readafter:List
    properties: {apiVersion: v1, kind: ConfigMap, matching: {namespace: ` + w.ns + `, labels: {app: db}}, ` + input + `}
    options: {dependsOn: ["${group}"]}
outputs:
  first: ${list.items[0].metadata.name}
`)
	}
	for _, members := range [][]string{{"b"}, {"a", "b"}} {
		declare(fmt.Sprint("atLeast: ", len(members)), members...)
		assert.Equal(t, cli.Unknown, w.preview(nil).Outputs()["first"])
		assert.Equal(t, members[0], w.up(nil).Outputs()["first"])
		w.clean(nil)
	}
	declare(`producedBy: "${group.resources}"`, "a", "b")
	w.fails(w.tryPreview(nil), "`producedBy` holds no resource", "in YAML, give a group itself")
}

// Assumption: YAML's request for a component has none of the providers of its parent, and ours has them.
func TestYAMLReadsThroughTheProviderOfAComponent(t *testing.T) {
	w := parallel(t).withReadafter("yaml")
	other, kubeconfig := w.elsewhere()
	w.put("who", "the default cluster")
	other.put("who", "the other cluster")
	who := `{type: "kubernetes:core/v1:ConfigMap", resourceId: ` + w.ns + `/who}`
	w.writeYAMLResources(`
  other: {type: "pulumi:providers:kubernetes", properties: {kubeconfig: ` + kubeconfig + `}}
  group: {type: "kubernetes:yaml/v2:ConfigGroup", options: {provider: "${other}"}}
  find: {type: "readafter:Find", properties: ` + who + `, options: {provider: "${other}"}}
  between: {type: "readafter:Find", properties: ` + who + `, options: {parent: "${group}"}}
  plain: {type: "readafter:Find", properties: ` + who + `}
  underFind: {type: "readafter:Get", properties: ` + who + `, options: {parent: "${find}"}}
  underBoth: {type: "readafter:Get", properties: ` + who + `, options: {parent: "${between}"}}
  underPlain: {type: "readafter:Get", properties: ` + who + `, options: {parent: "${plain}"}}
outputs:
  who: ["${between.data.value}", "${underFind.data.value}", "${underBoth.data.value}", "${underPlain.data.value}"]
`)
	want := []any{"the other cluster", "the other cluster", "the other cluster", "the default cluster"}
	assert.Equal(t, want, w.up(nil).Outputs()["who"])
	assert.Equal(t, want, w.clean(nil).Outputs()["who"])
	assert.NotContains(t, w.State(), "InheritedProviders")
	assert.Len(t, regexp.MustCompile(`"type": ?"pulumi:providers:readafter"`).FindAllString(w.State(), -1), 1)
}

// withComponentInYAML gives the project the package "site", whose component Site has the given resources and the output "value".
func (w *world) withComponentInYAML(resources, value string) {
	need(w.t, "pulumi-language-yaml")
	dir := filepath.Join(w.Dir, "site")
	require.NoError(w.t, os.MkdirAll(dir, 0o700))
	writeFile(w.t, filepath.Join(dir, "PulumiPlugin.yaml"),
		[]byte("name: site\nruntime: yaml\ncomponents:\n  Site: {resources: {"+resources+"}, outputs: {value: '"+value+"'}}\n"))
	writeFile(w.t, filepath.Join(w.Dir, "Pulumi.yaml"), []byte("name: app\nruntime: nodejs\nplugins: {providers: [{name: site, path: "+dir+"}]}\n"))
}

type site struct {
	pulumi.ResourceState
	Value pulumi.StringOutput `pulumi:"value"`
}

func TestAComponentInYAMLReadsThroughTheProviderThatAnotherLanguageGivesIt(t *testing.T) {
	w := parallel(t).withReadafter("nodejs")
	other, kubeconfig := w.elsewhere()
	w.put("who", "the default cluster")
	other.put("who", "the other cluster")
	w.withComponentInYAML(`live: {type: "readafter:Get", properties: {type: "kubernetes:core/v1:ConfigMap", resourceId: `+w.ns+`/who}}`, "${live.data.value}")
	program := inline(func(ctx *pulumi.Context) {
		provider := must(k8s.NewProvider(ctx, "other", &k8s.ProviderArgs{Kubeconfig: pulumi.String(kubeconfig)}))
		var s site
		ctx.Export("who", must(&s, ctx.RegisterRemoteComponentResource("site:index:Site", "site", nil, &s, pulumi.Providers(provider))).Value)
	})
	assert.Equal(t, "the other cluster", w.up(program).Outputs()["who"])
}

// Assumption: the engine calls no component complete that YAML has declared.
func TestAComponentInYAMLWaitsForAGroupThatItCannotFollow(t *testing.T) {
	onlyWithAllLanguages(t)
	for _, follows := range []bool{true, false} {
		t.Run(fmt.Sprint("follows=", follows), func(t *testing.T) {
			w := parallel(t).withReadafter("nodejs")
			rest := `wait: 1m}`
			if follows {
				rest = `}, options: {dependsOn: ["${group}"]}`
			}
			w.withComponentInYAML(`group: {type: "kubernetes:yaml/v2:ConfigGroup",
    properties: {yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {value: v}}"}},
    live: {type: "readafter:Get", properties: {type: "kubernetes:core/v1:ConfigMap", resourceId: `+w.ns+`/settings, `+rest+`}`, "${live.data.value}")
			program := inline(func(ctx *pulumi.Context) {
				var s site
				ctx.Export("value", must(&s, ctx.RegisterRemoteComponentResource("site:index:Site", "site", nil, &s)).Value)
			})
			assert.Equal(t, cli.Unknown, w.preview(program).Outputs()["value"])
			if follows {
				w.fails(w.tryUp(program), "a component that YAML declares is never complete", "drop that upstream and add `wait`")
				return
			}
			assert.Equal(t, "v", w.up(program).Outputs()["value"])
			assert.Equal(t, "v", w.clean(program).Outputs()["value"])
		})
	}
}

func TestNodeWithAKindThatDoesNotExist(t *testing.T) {
	onlyWithAllLanguages(t)
	w := parallel(t).withReadafter("nodejs")
	w.fails(w.tryPreview(w.nodeCase("wrongKind")), "it does not exist", "check the type and what names the object")
}

// isRunning reports whether the process whose ID is in a file of the stack's folder is.
func (w *world) isRunning(file string) bool {
	pid := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(w.Dir, file)))))))
	// A process that has ended keeps its ID until someone reaps it, but has no command line.
	line, err := os.ReadFile(fmt.Sprint("/proc/", pid, "/cmdline"))
	return must(os.FindProcess(pid)).Signal(syscall.Signal(0)) == nil && (err != nil || len(line) > 0)
}

func TestNodesWaitsEndWithTheCLI(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		t.Run(signal.String(), func(t *testing.T) {
			if signal == os.Kill {
				onlyWithAllLanguages(t)
			}
			w := parallel(t).withReadafter("nodejs")
			w.Env = append(w.Env, "COUNT=20")
			var watches atomic.Int32
			proxy := w.proxy(w.as(kubernetes.Admin), func(_ http.ResponseWriter, r *http.Request) bool {
				if kubernetes.IsOurs(r) && kubernetes.IsWatch(r) {
					watches.Add(1)
				}
				return false
			})
			up := w.waiting(w.nodeCase("wait"))
			for i := range 20 {
				w.sees(fmt.Sprintf(`map%d"): waiting`, i))
			}
			w.eventually("the waits shared one watch", func() bool { return watches.Load() > 0 && proxy.Watches.Load() == 1 })
			require.True(t, w.isRunning("plugin.pid"))

			require.NoError(t, up.Process.Signal(signal))
			w.fails(up.Wait())
			w.eventually("the plugin had ended", func() bool { return !w.isRunning("plugin.pid") })
			// A CLI that is killed leaves the Kubernetes provider too, if it has started that.
			if pid, err := os.ReadFile(filepath.Join(w.Dir, "provider.pid")); err == nil && signal == os.Kill && w.isRunning("provider.pid") {
				writeFile(t, filepath.Join(w.Dir, cli.Leftovers), pid)
			}
		})
	}
}

func TestInstallingThePlugin(t *testing.T) {
	t.Parallel()
	for way, install := range map[string]func(*testing.T, *world){
		"from an archive": func(t *testing.T, w *world) {
			// With the tests' own setting for cgo, nothing is compiled anew.
			dist, platform := t.TempDir(), runtime.GOOS+"/"+runtime.GOARCH
			command(t, golden.Root(), []string{"CGO_ENABLED=" + goEnv(t, "CGO_ENABLED")}, "cmd/"+pluginName+"/dist.sh", dist, "v"+pluginVersion, platform)
			archive := filepath.Join(dist, fmt.Sprintf("%s-v%s-%s-%s.tar.gz", pluginName, pluginVersion, runtime.GOOS, runtime.GOARCH))
			command(t, w.Dir, w.Env, "pulumi", "plugin", "install", "resource", "readafter", pluginVersion, "--file", archive)
			w.inTheManualsYAML()
			command(t, w.Dir, w.Env, "pulumi", "package", "add", "readafter@"+pluginVersion)
			assert.FileExists(t, filepath.Join(w.Dir, "sdks", "readafter", "readafter-"+pluginVersion+".yaml"))
		},
		"with go install": func(t *testing.T, w *world) {
			onlyWithAllLanguages(t)
			repo, version := release(t)
			gobin := t.TempDir()
			command(t, gobin, append(fromZip(t, repo, version), "GOBIN="+gobin), "go", "install", "-ldflags=-s -w", library+"/cmd/"+pluginName+"@"+version)
			assert.Equal(t, version, "v"+strings.TrimSpace(command(t, gobin, nil, filepath.Join(gobin, pluginName), "--version")))
			w.Env = append(w.Env, "PATH="+gobin+string(os.PathListSeparator)+os.Getenv("PATH"))
			w.inTheManualsYAML()
			command(t, w.Dir, w.Env, "pulumi", "package", "add", filepath.Join(gobin, pluginName))
		},
	} {
		t.Run(way, func(t *testing.T) {
			w := parallel(t)
			w.Env = append(w.Env, "PULUMI_DISABLE_REGISTRY_RESOLVE=true")
			install(t, w)
			w.hasDeployedTheManualsProgram(w.up(nil).Outputs()["address"])
		})
	}
}

func TestTheSDKForCSharpGenerates(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	generate(t, inRepository("internal", "e2e", "tools", "bridge"), "./csharp", dir)
	assert.Contains(t, string(must(os.ReadFile(filepath.Join(dir, "Get.cs")))), "public Input<string>? ResourceId")
	for _, name := range []string{"Find", "Keep", "Gone", "List", "Lookup", "Reachable"} {
		assert.FileExists(t, filepath.Join(dir, name+".cs"))
	}
}

func TestTheManualsProgramInPythonPassesItsTypeCheck(t *testing.T) {
	t.Parallel()
	command(t, t.TempDir(), []string{"PYTHONPATH=" + pythonDir(t)}, "readafter-python", "-m", "mypy", "--strict", inRepository("examples", "python", "__main__.py"))
}

// BenchmarkNode previews 100 reads of ConfigMaps from TypeScript, through the plugin and with the stock getter.
func BenchmarkNode(b *testing.B) {
	const count = 100
	side := func(b *testing.B, name string, isInline bool) bench.Side {
		w := newWorld(b).withReadafter("nodejs").putMaps(count)
		if isInline {
			w.asInline()
		}
		program := w.nodeCase(name)
		w.up(program)
		return bench.Side{Name: name, Go: func() bench.Cost {
			took, outputs := w.timePreviewInNode(program, isInline)
			require.Len(b, outputs, count)
			require.Equal(b, "value0", outputs["map0"])
			return bench.Cost{Time: took}
		}}
	}
	b.Run("inline", func(b *testing.B) { bench.Compare(b, side(b, "get", true), side(b, "stock", true)) })
	b.Run("inlineWaits", func(b *testing.B) { bench.Compare(b, side(b, "wait", true), side(b, "stock", true)) })
	b.Run("cli", func(b *testing.B) { bench.Compare(b, side(b, "get", false), side(b, "stock", false)) })
}

// timePreviewInNode times the CLI's command, or else the preview method of Node's Automation API.
func (w *world) timePreviewInNode(program cli.Program, isInline bool) (time.Duration, object) {
	if !isInline {
		start := time.Now()
		preview := w.preview(program)
		return time.Since(start), preview.Outputs()
	}
	var printed struct {
		Milliseconds int
		Exports      object
	}
	text := command(w.t, w.Dir, w.Env, "node", filepath.Join(nodeDir(w.t), "app", "preview.js"))
	require.NoError(w.t, json.Unmarshal([]byte(text), &printed), text)
	return time.Duration(printed.Milliseconds) * time.Millisecond, printed.Exports
}
