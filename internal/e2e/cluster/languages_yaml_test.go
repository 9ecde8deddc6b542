package cluster

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/readafter/readafter/internal/e2e/life"
)

// This file is the life table's program in YAML, on default providers. YAML has no loop, so it writes each recipe out.

const yamlConfigMap = "kubernetes:core/v1:ConfigMap"

// yamlSite is where one use of a recipe is declared.
type yamlSite struct {
	life.Use
	resources object
	settings  map[string]string
	isMoved   bool
}

// of returns the text that refers to a resource, or to a field of it.
func of(name, field string) string { return "${" + name + field + "}" }

// add declares a resource. A YAML program has no local component, so a move gives it the custom parent "home".
func (s yamlSite) add(name, token string, properties, options object) {
	all := object{}
	maps.Copy(all, options)
	// The engine does not move the members of a remote component that gets a new parent.
	if s.isMoved && !strings.HasPrefix(token, "kubernetes:yaml/") {
		all["parent"], all["aliases"] = of("home", ""), []string{"urn:pulumi:${pulumi.stack}::app::" + token + "::" + name}
	}
	s.resources[name] = object{"type": token, "properties": properties, "options": all}
}

func (s yamlSite) release(chart string, more, options object) {
	properties := object{
		"chart": s.settings[chart], "namespace": s.Namespace, "skipAwait": true, "disableOpenapiValidation": true,
		"timeout": 300 + s.Label, "values": object{"version": version(s.Use), "open": true},
	}
	maps.Copy(properties, more)
	s.add(s.Upstream(), "kubernetes:helm.sh/v3:Release", properties, options)
}

// yamlRecipes declare an upstream and its reads, and return the recipe's value.
var yamlRecipes = map[string]func(s yamlSite, up, live string) any{
	"readme": func(s yamlSite, up, live string) any {
		s.release("app:ingressChart", nil, nil)
		s.add(live, "readafter:index:Get", object{
			"type": "kubernetes:core/v1:Service", "resourceId": of(up, ".namespace") + "/" + of(up, ".name") + "-controller", "ready": true,
		}, nil)
		return of(live, ".address")
	},
	"file": func(s yamlSite, up, live string) any {
		s.add(up, "kubernetes:yaml/v2:ConfigFile", object{"file": up + ".yaml"}, nil)
		s.add(live, "readafter:index:Get", object{
			"type": "kubernetes:core/v1:Secret", "resourceId": s.Namespace + "/" + up, "fields": object{"key": "secretValues.key"},
			"failIf": []object{{"resource": of(up, ""), "expression": "condition=Synced=False"}},
		}, nil)
		return of(live, ".values.key")
	},
	// YAML has no type for a custom resource, so the Certificate is in a group.
	"certificate": func(s yamlSite, up, live string) any {
		metadata := metadataOf(s.Use, nil)
		metadata["name"] = up
		s.add(up, "kubernetes:yaml/v2:ConfigGroup", object{"objs": []object{lifeMember(s.Use), {
			"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": metadata, "spec": object{
				"secretName": up + "-tls", "dnsNames": []string{hostOf(s.Use)}, "privateKey": object{"algorithm": "ECDSA"}, "issuerRef": object{"name": "self"},
			},
		}}}, nil)
		s.add(live, "readafter:index:Get", object{
			"type": "kubernetes:core/v1:Secret", "resourceId": s.Namespace + "/" + up + "-tls", "producedBy": of(up, ""),
			"fields": object{"crt": `secretValues["tls.crt"]`},
		}, nil)
		return of(live, ".values.crt")
	},
	"argo": func(s yamlSite, up, live string) any {
		s.release("app:chart", object{"name": up}, object{"deleteBeforeReplace": true})
		s.add(live, "readafter:index:Keep", object{
			"type": "kubernetes:core/v1:Secret", "resourceId": of(up, ".namespace") + "/" + firstPassword, "path": "secretValues.password", "wait": "5m",
		}, nil)
		return of(live, ".value")
	},
	"pods": func(s yamlSite, up, live string) any {
		labels, metadata := object{"app": "web"}, metadataOf(s.Use, nil)
		metadata["name"], metadata["annotations"] = up, object{"pulumi.com/waitFor": "jsonpath={.metadata.uid}"}
		s.add(up, "kubernetes:apps/v1:Deployment", object{"metadata": metadata, "spec": object{
			"replicas": 3, "revisionHistoryLimit": 10 + s.Spec, "selector": object{"matchLabels": labels},
			"template": object{"metadata": object{"labels": labels}, "spec": object{"containers": []object{{"name": "web", "image": "web"}}}},
		}}, object{"deleteBeforeReplace": true})
		s.add(live, "readafter:index:List", object{
			"apiVersion": "v1", "kind": "Pod", "matching": object{"namespace": of(up, ".metadata.namespace"), "labels": labels}, "ready": true, "atLeast": 3,
		}, nil)
		names := ""
		for i := range 3 {
			names += of(live, fmt.Sprintf(".items[%d].metadata.name", i)) + " "
		}
		return names
	},
	"job": func(s yamlSite, up, live string) any {
		s.add(up, "kubernetes:batch/v1:Job", object{"metadata": metadataOf(s.Use, nil), "spec": object{"template": object{
			"metadata": object{"labels": object{"schema": version(s.Use)}},
			"spec":     object{"restartPolicy": "Never", "containers": []object{{"name": "main", "image": "migrate"}}},
		}}}, nil)
		s.add(live, "readafter:index:Keep", object{
			"type": "kubernetes:core/v1:Pod", "ownedBy": of(up, ""), "producedBy": of(up, ""),
			"path": "status.containerStatuses[0].state.terminated.message", "until": []string{"jsonpath={.status.phase}=Succeeded"},
		}, nil)
		return of(live, ".value")
	},
	"young": func(s yamlSite, up, live string) any {
		s.add(up, yamlConfigMap, object{"metadata": metadataOf(s.Use, object{"version": version(s.Use)}), "data": object{"kubeconfig": s.Given}}, nil)
		s.add(s.Name("reachable"), "readafter:index:Reachable", object{"kubeconfig": of(up, ".data.kubeconfig")}, nil)
		s.add(s.Name("cluster"), "pulumi:providers:kubernetes", object{"kubeconfig": of(s.Name("reachable"), ".kubeconfig")}, nil)
		s.add(live, "readafter:index:Find", object{"type": yamlConfigMap, "resourceId": s.Namespace + "/" + s.Name("there"), "fields": object{"value": "data.value"}},
			object{"providers": []string{of(s.Name("cluster"), "")}})
		return of(live, ".values.value")
	},
	"ssm": func(s yamlSite, up, live string) any {
		const parameter = "aws:index/ssmParameter:SsmParameter"
		s.add(up, parameter, object{
			"name": s.Namespace + "-" + up, "type": "String", "value": version(s.Use), "tags": object{"team": fmt.Sprint("team", s.Label)},
		}, object{"deleteBeforeReplace": true})
		// A miss behind any update defers, so this name does not derive from the parameter.
		never, fields := s.Namespace+"-never", object{"value": "value"}
		s.add(live, "readafter:index:Get", object{"type": parameter, "resourceId": of(up, ".name"), "fields": fields}, nil)
		s.add(s.Name("find"), "readafter:index:Find", object{"type": parameter, "resourceId": never, "secretOutputs": []string{"value"}}, nil)
		for lookup, name := range map[string]string{"there": of(up, ".name"), "missing": never} {
			s.add(s.Name(lookup), "readafter:index:Lookup", object{
				"function": "aws:index/getSsmParameter:getSsmParameter", "arguments": object{"name": name}, "fields": fields, "optional": true,
			}, nil)
		}
		// In a preview, one text would depend on nothing after its first unknown part, and a saved plan would not hold.
		return object{"fn::join": []any{"", []string{
			of(live, ".values.value"), " " + of(s.Name("find"), ".found") + " ", of(s.Name("there"), ".values.value"), " " + of(s.Name("missing"), ".found"),
		}}}
	},
}

// lifeInYAML returns the project for a script.
func lifeInYAML(script life.Script, settings map[string]string) object {
	resources, outputs := object{}, object{}
	var upstreams []string
	for _, u := range script.Uses {
		s := yamlSite{Use: u, resources: resources, settings: settings, isMoved: script.Moved}
		value := yamlRecipes[u.Recipe](s, u.Upstream(), u.Name("live"))
		outputs[u.Name("value")] = value
		upstreams = append(upstreams, of(u.Upstream(), ""))
		s.add(u.Name("user"), yamlConfigMap, object{"data": object{"value": value}}, nil)
	}
	top := yamlSite{resources: resources}
	top.add("bystander", yamlConfigMap, object{"data": object{"value": fmt.Sprint(script.Bystander)}}, nil)
	if script.Moved {
		top.add("home", yamlConfigMap, object{}, nil)
	}
	if script.Broken {
		top.add("broken", yamlConfigMap, object{"data": object{"not a valid key": ""}}, object{"dependsOn": upstreams})
	}
	return object{"name": "app", "runtime": "yaml", "resources": resources, "outputs": outputs}
}

// declareAWSToYAML writes the file that "pulumi package add terraform-provider" would. YAML loads a package's
// whole schema in every command, so the package has only the type that the recipe uses.
func (w *lifeWorld) declareAWSToYAML() {
	parameter := must(json.Marshal(object{"local": object{"path": must(exec.LookPath("terraform-provider-aws"))}, "includes": []string{"aws_ssm_parameter"}}))
	writeFile(w.t, filepath.Join(w.Dir, "aws-0.0.0.yaml"), must(json.Marshal(object{
		"packageDeclarationVersion": 1, "name": "terraform-provider", "version": "1.0.0",
		"parameterization": object{"name": "aws", "version": "0.0.0", "value": base64.StdEncoding.EncodeToString(parameter)},
	})))
}
