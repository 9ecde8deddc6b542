package helm

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/value"
)

// Objects returns those that the outputs of a release list. One whose manifest gives no namespace has the release's, even if its kind has none.
func Objects(outputs resource.PropertyMap) (all []dialect.Object) {
	release := settings(value.Reveal(outputs))
	names := release.part("resourceNames")
	// A key is written like "Deployment.apps/apps/v1", or "Service/v1".
	for _, key := range slices.Sorted(maps.Keys(names)) {
		groupKind, version, _ := strings.Cut(key, "/")
		kind, _, _ := strings.Cut(groupKind, ".")
		ids, _ := names[key].([]any)
		for _, id := range ids {
			o := dialect.Object{APIVersion: version, Kind: kind, Namespace: release.text("namespace"), Name: fmt.Sprint(id)}
			if namespace, name, found := strings.Cut(o.Name, "/"); found {
				o.Namespace, o.Name = namespace, name
			}
			if o.Name != "" { // A List has none.
				all = append(all, o)
			}
		}
	}
	return all
}

// Lists reports whether o is one of the [Objects] of a release.
func Lists(outputs resource.PropertyMap, o dialect.Object) bool {
	o.Namespace = cmp.Or(o.Namespace, "default")
	return slices.Contains(Objects(outputs), o)
}

// entry is one object of a manifest.
type entry struct {
	// fields are as the API server would store them, and have no namespace.
	fields resource.PropertyMap
	// template is "" in a rendering, which does not say where an object comes from.
	template string
	// isBare is true if it was given no namespace. In a rendering, that is so only if its kind has none.
	isBare bool
}

// manifest has the objects of a release. One that was given no namespace stands under the release's.
type manifest struct {
	entries map[dialect.Object]entry
	// hasUpgradeHook is true if a hook runs before or after an upgrade. No hook is among the entries.
	hasUpgradeHook bool
	// hasTwins is true if two objects have one name. Only Helm knows which of them wins.
	hasTwins bool
}

func newManifest(namespace string, objects []dialect.HelmObject) manifest {
	m := manifest{entries: map[dialect.Object]entry{}}
	for _, o := range objects {
		m.add(namespace, o.Template, o.Fields)
	}
	return m
}

func (m *manifest) add(namespace, template string, object settings) {
	if items, ok := object["items"].([]any); ok && strings.HasSuffix(object.text("kind"), "List") {
		for _, item := range items {
			fields, _ := item.(map[string]any)
			m.add(namespace, template, fields)
		}
		return
	}
	metadata := object.part("metadata")
	if events := metadata.part("annotations").text("helm.sh/hook"); events != "" {
		m.hasUpgradeHook = m.hasUpgradeHook || isOfUpgrade(events)
		return
	}
	key := dialect.Object{
		APIVersion: object.text("apiVersion"), Kind: object.text("kind"), Namespace: cmp.Or(metadata.text("namespace"), namespace), Name: metadata.text("name"),
	}
	fields := value.With(resource.NewPropertyMapFromMap(object), value.Path{"metadata", "namespace"}, resource.PropertyValue{})
	if key.APIVersion == "v1" && key.Kind == "Secret" {
		for name, text := range object.part("stringData") {
			given, _ := text.(string)
			fields = value.With(fields, value.Path{"data", name}, resource.NewProperty(base64.StdEncoding.EncodeToString([]byte(given))))
		}
		delete(fields, "stringData")
	}
	_, isTwin := m.entries[key]
	m.hasTwins = m.hasTwins || isTwin
	m.entries[key] = entry{fields: fields, template: template, isBare: metadata.text("namespace") == ""}
}

func isOfUpgrade(events string) bool { return strings.Contains(strings.ToLower(events), "upgrade") }
