package cluster

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/e2e/aws"
	"github.com/readafter/readafter/internal/e2e/cli"
	"github.com/readafter/readafter/internal/e2e/life"
)

// languageRow is a row of the life table in one of the plugin's languages.
type languageRow struct {
	runtime string
	setup   life.Setup
	recipes []string
	// inCI is true of the row that runs without -languages.all. It then has only the first up and a change of spec.
	inCI bool
}

var (
	pluginRecipes = []string{"readme", "file", "certificate", "argo", "pods", "job", "young"}
	// YAML has no type for a custom resource, and no component to move a recipe into.
	yamlRecipes = []string{"readme", "file", "argo", "job", "young"}

	languageRows = []languageRow{
		{"nodejs", life.Setup{Provider: life.Default}, pluginRecipes, true},
		{"python", life.Setup{Provider: life.Path, Automation: true, Inside: true}, pluginRecipes, false},
		{"yaml", life.Setup{Provider: life.Default}, yamlRecipes, false},
		{"nodejs", life.Setup{Provider: life.Default}, []string{"ssm"}, false},
		{"python", life.Setup{Provider: life.Path}, []string{"ssm"}, false},
	}
)

// TestLanguagesLife takes the plugin's recipes through a stack's life. -life.events and -life.recipes choose others than a row's own.
func TestLanguagesLife(t *testing.T) {
	t.Parallel()
	for _, row := range languageRows {
		onAWS := slices.Contains(row.recipes, "ssm")
		t.Run(fmt.Sprint(row.runtime, map[bool]string{true: "-aws"}[onAWS]), func(t *testing.T) {
			if !row.inCI {
				onlyWithAllLanguages(t)
			}
			t.Parallel()
			events := words(*lifeEvents)
			if events == nil && !*allLanguages {
				events = []string{"spec"}
			}
			var recipes []lifeRecipe
			for _, name := range row.recipes {
				if *lifeOnly == "" || slices.Contains(words(*lifeOnly), name) {
					recipes = append(recipes, pluginRecipe(name))
				}
			}
			w := newLifeWorld(t, row.setup, onAWS)
			w.run(w.languageOf(row.runtime), recipes, events)
		})
	}
}

// pluginRecipe returns the entry of that name. Only its stage is used, since the programs declare the upstreams themselves.
func pluginRecipe(name string) lifeRecipe {
	stage := map[string]func(*lifeStage) life.Subject{
		// A Sealed Secret in a ConfigFile.
		"file": func(s *lifeStage) life.Subject { return lifeRecipes()["sealed"].stage(s) },
		// A cluster that starts to answer once the resource that has its kubeconfig exists.
		"young": func(s *lifeStage) life.Subject {
			young, path := s.newYoungCluster(), filepath.Join(s.Dir, s.use.Name("kubeconfig"))
			writeFile(s.t, path, []byte(young.kubeconfig))
			s.applyIn(s.use.Namespace, configMaps, object{"name": s.use.Name("there")}, object{"data": object{"value": "there"}})
			s.controlNew(configMaps, func(*unstructured.Unstructured) error {
				young.code.Store(0)
				return nil
			})
			return life.Subject{Steady: true, Prepare: func(life.Use) string { return path }, Want: func(life.Use) string { return "there" }}
		},
		// A Get, a Find that misses, and two optional Lookups of which one misses.
		"ssm": func(*lifeStage) life.Subject {
			return life.Subject{Want: func(u life.Use) string { return fmt.Sprintf("%s false %[1]s false", version(u)) }}
		},
	}[name]
	if stage == nil {
		return lifeRecipes()[name]
	}
	return lifeRecipe{name: name, stage: stage}
}

// languageOf sets the world up for the life table's program in a language.
func (w *lifeWorld) languageOf(runtime string) life.Language {
	w.withReadafter(runtime)
	if w.setup.Automation {
		w.asInline()
	}
	settings := map[string]string{"app:chart": must(filepath.Abs(chart)), "app:ingressChart": ingressChart()}
	if w.cloud != nil {
		parameter := must(json.Marshal(object{"local": object{"path": must(exec.LookPath("terraform-provider-aws"))}}))
		settings["app:aws"], settings["app:awsPackage"] = "true", base64.StdEncoding.EncodeToString(parameter)
		settings["app:awsSettings"] = string(must(json.Marshal(aws.Settings())))
		if !w.setup.Automation {
			w.Env = append(w.Env, cli.Requires(kubernetesPackage, &pulumirpc.PackageDependency{
				Kind: "resource", Name: "terraform-provider", Version: "1.0.0",
				Parameterization: &pulumirpc.PackageParameterization{Name: "aws", Version: "0.0.0", Value: parameter},
			}))
		}
	}
	w.addConfig(settings)

	var program cli.Program
	switch runtime {
	case "nodejs":
		program = w.inNode("life")
	case "python":
		program = w.inPython(languageFile("python", "life.py"))
	}
	return func(script life.Script) cli.Program {
		writeFile(w.t, filepath.Join(w.Dir, "script.json"), must(json.Marshal(script)))
		for _, use := range script.Uses {
			if use.Recipe == "file" {
				writeFile(w.t, filepath.Join(w.Dir, use.Upstream()+".yaml"), sealedFile(use))
			}
		}
		if runtime == "yaml" {
			writeFile(w.t, filepath.Join(w.Dir, "Pulumi.yaml"), must(json.Marshal(lifeInYAML(script, settings))))
		}
		return program
	}
}

// addConfig adds settings to the stack's file, which stack init has turned into YAML.
func (w *world) addConfig(settings map[string]string) {
	args := []string{"config", "set-all"}
	for key, text := range settings {
		args = append(args, "--plaintext", key+"="+text)
	}
	w.ok(w.Run(nil, args...))
}

func metadataOf(u life.Use, annotations object) object {
	all := object{"pulumi.com/skipAwait": "true"}
	maps.Copy(all, annotations)
	return object{"namespace": u.Namespace, "labels": object{"team": fmt.Sprint("team", u.Label)}, "annotations": all}
}

// sealedFile has a SealedSecret, and a member that is replaced with each Life.
func sealedFile(u life.Use) []byte {
	metadata := metadataOf(u, object{"sealedsecrets.bitnami.com/namespace-wide": "true"})
	metadata["name"] = u.Upstream()
	return fmt.Appendf(nil, "%s\n---\n%s\n",
		must(json.Marshal(object{"apiVersion": sealedSecrets.apiVersion, "kind": sealedSecrets.name, "metadata": metadata, "spec": object{"encryptedData": object{"key": u.Given}}})),
		must(json.Marshal(object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": u.Name("life"), "namespace": u.Namespace}, "data": object{"life": fmt.Sprint(u.Life)}})))
}

// lifeInYAML returns the project for a script, on the default provider. YAML has no loop, so this writes each recipe out.
func lifeInYAML(script life.Script, settings map[string]string) object {
	resources, outputs := object{}, object{}
	add := func(name, token string, properties, options object) {
		resources[name] = object{"type": token, "properties": properties, "options": object{}}
		maps.Copy(resources[name].(object)["options"].(object), options)
	}
	const configMap = "kubernetes:core/v1:ConfigMap"
	var upstreams []string
	for _, u := range script.Uses {
		up, live, value := u.Upstream(), u.Name("live"), ""
		of := func(name, field string) string { return "${" + name + field + "}" }
		release := func(chart string, more, options object) {
			properties := object{
				"chart": settings[chart], "namespace": u.Namespace, "skipAwait": true, "disableOpenapiValidation": true,
				"timeout": 300 + u.Label, "values": object{"version": version(u), "open": true},
			}
			maps.Copy(properties, more)
			add(up, "kubernetes:helm.sh/v3:Release", properties, options)
		}
		switch u.Recipe {
		case "readme":
			release("app:ingressChart", nil, nil)
			add(live, "readafter:Get", object{"type": "kubernetes:core/v1:Service", "resourceId": of(up, ".namespace") + "/" + of(up, ".name") + "-controller", "ready": true}, nil)
			value = of(live, ".address")
		case "file":
			add(up, "kubernetes:yaml/v2:ConfigFile", object{"file": up + ".yaml"}, nil)
			add(live, "readafter:Get", object{
				"type": "kubernetes:core/v1:Secret", "resourceId": u.Namespace + "/" + up, "fields": object{"key": "secretValues.key"},
				"failIf": []object{{"resource": of(up, ""), "expression": "condition=Synced=False"}},
			}, nil)
			value = of(live, ".values.key")
		case "argo":
			release("app:chart", object{"name": up}, object{"deleteBeforeReplace": true})
			add(live, "readafter:Keep", object{
				"type": "kubernetes:core/v1:Secret", "resourceId": of(up, ".namespace") + "/" + firstPassword, "path": "secretValues.password", "wait": "5m",
			}, nil)
			value = of(live, ".value")
		case "job":
			add(up, "kubernetes:batch/v1:Job", object{"metadata": metadataOf(u, nil), "spec": object{"template": object{
				"metadata": object{"labels": object{"schema": version(u)}},
				"spec":     object{"restartPolicy": "Never", "containers": []object{{"name": "main", "image": "migrate"}}},
			}}}, nil)
			add(live, "readafter:Keep", object{
				"type": "kubernetes:core/v1:Pod", "ownedBy": of(up, ""), "producedBy": of(up, ""),
				"path": "status.containerStatuses[0].state.terminated.message", "until": []string{"jsonpath={.status.phase}=Succeeded"},
			}, nil)
			value = of(live, ".value")
		case "young":
			add(up, configMap, object{"metadata": metadataOf(u, object{"version": version(u)}), "data": object{"kubeconfig": u.Given}}, nil)
			add(u.Name("reachable"), "readafter:Reachable", object{"kubeconfig": of(up, ".data.kubeconfig")}, nil)
			add(u.Name("cluster"), "pulumi:providers:kubernetes", object{"kubeconfig": of(u.Name("reachable"), ".kubeconfig")}, nil)
			add(live, "readafter:Find", object{"type": configMap, "resourceId": u.Namespace + "/" + u.Name("there"), "fields": object{"value": "data.value"}},
				object{"providers": []string{of(u.Name("cluster"), "")}})
			value = of(live, ".values.value")
		}
		outputs[u.Name("value")], upstreams = value, append(upstreams, of(up, ""))
		add(u.Name("user"), configMap, object{"data": object{"value": value}}, nil)
	}
	add("bystander", configMap, object{"data": object{"value": fmt.Sprint(script.Bystander)}}, nil)
	if script.Broken {
		add("broken", configMap, object{"data": object{"not a valid key": ""}}, object{"dependsOn": upstreams})
	}
	return object{"name": "app", "runtime": "yaml", "resources": resources, "outputs": outputs}
}
