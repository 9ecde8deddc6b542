package dialect

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

const secretType = "kubernetes:core/v1:Secret" //nolint:gosec // It is a type's name.

// kubernetes is the dialect of Kubernetes API objects.
type kubernetes struct{}

// HintKeys are those of [Object.Hints].
func (kubernetes) HintKeys() []string { return []string{"apiVersion", "kind", "metadata"} }

// ForcedSecretOutputs covers the annotation in which kubectl apply repeats an object.
func (kubernetes) ForcedSecretOutputs(token string, asked []string) []string {
	if token != secretType && len(asked) == 0 {
		return nil
	}
	return []string{"metadata", "__inputs"}
}

// hiddenFromCopies names the fields that a copy of the object in an annotation must not show.
func hiddenFromCopies(token string, asked []string) []string {
	if slices.Contains(asked, "metadata") {
		asked = nil // The copy is secret too.
	}
	if token == secretType {
		return slices.Concat(asked, []string{"data", "stringData"})
	}
	return asked
}

// Scrub takes the secret fields out of each annotation that is a copy of the object, as that of kubectl apply is.
func (kubernetes) Scrub(token string, asked []string, outputs resource.PropertyMap) (all []Replacement) {
	hidden := hiddenFromCopies(token, asked)
	if len(hidden) == 0 {
		return nil
	}
	for key, annotation := range value.Fields(value.Fields(outputs["metadata"])["annotations"]) {
		text, _ := value.Bare(annotation).V.(string)
		var copied map[string]json.RawMessage
		isCopied := func(name string) bool { return copied[name] != nil }
		if json.Unmarshal([]byte(text), &copied) != nil || !slices.ContainsFunc(hidden, isCopied) {
			continue
		}
		for _, name := range hidden {
			delete(copied, name)
		}
		rest, _ := json.Marshal(copied) // It has just been decoded.
		all = append(all, Replacement{[]string{"metadata", "annotations", string(key)}, string(rest)})
	}
	return all
}

// OpenOutputs has the fields of most custom resources too, which their Go types do not declare. A Secret has none: the provider
// encrypts its data, and ForcedSecretOutputs the rest.
func (kubernetes) OpenOutputs(token string, seen []string) []string {
	if token == secretType {
		return nil
	}
	all := slices.Concat(seen, []string{"metadata", "spec", "status", "data", "__inputs"})
	return slices.DeleteFunc(all, func(name string) bool { return name == "apiVersion" || name == "kind" })
}

// MarksSecrets is false.
func (kubernetes) MarksSecrets() bool { return false }

// IsMetered is false: an API server takes far more requests than a crowd of waits makes.
func (kubernetes) IsMetered() bool { return false }

func (kubernetes) Address(s Subject) (Address, error) {
	o, err := locate(s)
	if err != nil {
		return Address{Subject: s, Shown: s.ID}, MalformedID{err}
	}
	at := Address{Subject: s, Shown: o.ID(), Namespace: o.Namespace}
	// A provider that may answer with what it was sent gets no hints, which its own checks would take for an object.
	if s.State == nil && echoes(s.Provider.Config) {
		return at, nil
	}
	at.Hints = o.hints()
	return at, nil
}

// locate is ParseObject, with the namespace in the getter's state where the ID has none.
func locate(s Subject) (Object, error) {
	o, err := ParseObject(s.Type, s.ID)
	if err != nil {
		return o, err
	}
	metadata := s.State["metadata"]
	if namespace := value.Fields(metadata)["namespace"]; o.Namespace == "" && !namespace.IsNull() {
		if metadata.IsSecret() || namespace.IsSecret() {
			return o, errors.New("the namespace in the state is secret, and Pulumi stores it in plain text: use pulumi.Unsecret")
		}
		o.Namespace, _ = namespace.V.(string)
	}
	return o, o.check()
}

// Classify goes by the UID, which only a cluster gives.
func (kubernetes) Classify(at Address, outputs resource.PropertyMap) rule.Reply {
	switch {
	case uidOf(outputs) != "":
		return rule.Object
	case echoes(at.Provider.Config):
		return rule.Echo
	}
	return rule.ZeroOutputs
}

// Manages is also true of the type's patch.
func (kubernetes) Manages(manager, token string) bool {
	return strings.TrimSuffix(manager, "Patch") == strings.TrimSuffix(token, "Patch")
}

// IsSameID lets a read leave out the namespace "default".
func (kubernetes) IsSameID(managed, read string) bool {
	return managed == read || managed == "default/"+read
}

// Stage does what an API server would: it fills in the kind and the name, and moves a Secret's stringData to its data.
func (kubernetes) Stage(token, id string, fields map[string]any) map[string]any {
	o, _ := ParseObject(token, id)
	all := withDefault(withDefault(fields, "apiVersion", o.APIVersion), "kind", o.Kind)
	if metadata, ok := all["metadata"].(map[string]any); ok || all["metadata"] == nil {
		if metadata = withDefault(metadata, "name", o.Name); o.Namespace != "" {
			metadata = withDefault(metadata, "namespace", o.Namespace)
		}
		all["metadata"] = metadata
	}
	if texts, ok := all["stringData"].(map[string]any); ok && token == secretType {
		data := map[string]any{}
		given, _ := all["data"].(map[string]any)
		maps.Copy(data, given)
		for key, v := range texts {
			if text, ok := v.(string); ok {
				data[key] = base64.StdEncoding.EncodeToString([]byte(text))
			}
		}
		all["data"] = data
	}
	return all
}

func (kubernetes) MayGuessIDs() bool { return false }

// Renders reports whether a provider writes files, and has no cluster.
func Renders(config engine.Config) bool { return config.Get("renderYamlToDirectory") != "" }

func echoes(config engine.Config) bool {
	return Renders(config) || enabled(config, "skipUpdateUnreachable", "SKIP_UPDATE_UNREACHABLE")
}

func enabled(config engine.Config, key, env string) bool {
	return config.Get(key) == "true" || config.Get(key) == "" && os.Getenv("PULUMI_K8S_"+env) == "true"
}
