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

	languageRows = []languageRow{
		{"nodejs", life.Setup{Provider: life.Default}, pluginRecipes, true},
		{"python", life.Setup{Provider: life.Path, Automation: true, Inside: true}, pluginRecipes, false},
		{"yaml", life.Setup{Provider: life.Default}, pluginRecipes, false},
		{"nodejs", life.Setup{Provider: life.Default}, []string{"ssm"}, false},
		{"python", life.Setup{Provider: life.Path}, []string{"ssm"}, false},
		{"yaml", life.Setup{Provider: life.Default}, []string{"ssm"}, false},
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
		if runtime == "yaml" {
			w.declareAWSToYAML()
		}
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

// lifeMember is the member of a group that is replaced with each Life.
func lifeMember(u life.Use) object {
	return object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": u.Name("life"), "namespace": u.Namespace}, "data": object{"life": fmt.Sprint(u.Life)}}
}

// sealedFile has a SealedSecret, and a lifeMember.
func sealedFile(u life.Use) []byte {
	metadata := metadataOf(u, object{"sealedsecrets.bitnami.com/namespace-wide": "true"})
	metadata["name"] = u.Upstream()
	return fmt.Appendf(nil, "%s\n---\n%s\n",
		must(json.Marshal(object{"apiVersion": sealedSecrets.apiVersion, "kind": sealedSecrets.name, "metadata": metadata, "spec": object{"encryptedData": object{"key": u.Given}}})),
		must(json.Marshal(lifeMember(u))))
}
