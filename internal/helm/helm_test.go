package helm

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

func decode(t *testing.T, text string) (fields map[string]any) {
	require.NoError(t, json.Unmarshal([]byte(text), &fields), text)
	return fields
}

var settingsMap = dialect.Object{APIVersion: "v1", Kind: "ConfigMap", Namespace: "ns", Name: "settings"}

func configMap(data string) string {
	return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings", "namespace": "ns"}, "data": ` + data + `}`
}

// upgradeOf returns the upgrade of a chart with one file, which has given one object. The last of the renderings repeats.
func upgradeOf(t *testing.T, template, installed string, renderings ...[]string) (u *Upgrade, count *int) {
	count = new(int)
	revision := &dialect.HelmRevision{
		Objects:   []dialect.HelmObject{{Template: "templates/a.yaml", Fields: decode(t, installed)}},
		Templates: map[string]string{"templates/a.yaml": "kind: X\nmetadata:\n  name: x\ndata:\n" + template},
	}
	return newUpgrade(settings{"namespace": "ns"}, revision, func() (objects []map[string]any, err error) {
		*count++
		for _, text := range renderings[min(*count, len(renderings))-1] {
			objects = append(objects, decode(t, text))
		}
		return objects, nil
	}), count
}

func TestWhatARenderingProves(t *testing.T) {
	const (
		hook   = `{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "j", "annotations": {"helm.sh/hook": "%s"}}}`
		lookup = `{{ (lookup "v1" "Secret" "ns" "a").data }}`
	)
	old := configMap(`{"a": "1", "b": "1"}`)
	for situation, row := range map[string]struct {
		template   string
		renderings [][]string
		live       string

		fate, fateIfSpared rule.Manifest
		changesNothing     bool
		data               string
		count              int
	}{
		"nothing changes":       {"", [][]string{{old}}, old, rule.ObjectStays, rule.ObjectStays, true, "map[a:1 b:1]", 1},
		"a hook of the install": {"", [][]string{{old, fmt.Sprintf(hook, "post-install")}}, old, rule.ObjectStays, rule.ObjectStays, true, "map[a:1 b:1]", 1},
		"a hook of the upgrade": {"", [][]string{{old, fmt.Sprintf(hook, "post-install,pre-upgrade")}}, old, rule.ObjectStays, rule.ObjectStays, false, "map[a:1 b:1]", 1},
		"a new value":           {"", [][]string{{configMap(`{"a": "", "b": "1"}`)}}, old, rule.ObjectChanges, rule.ObjectChanges, false, "map[a: b:1]", 2},
		"a random value": {
			"", [][]string{{configMap(`{"a": "x", "b": "1"}`)}, {configMap(`{"a": "y", "b": "1"}`)}}, old, rule.ObjectChanges, rule.ObjectStays, false, "map[a:{{}} b:1]", 2,
		},
		"a random value beside a new one": {
			"", [][]string{{configMap(`{"a": "x", "b": "2"}`)}, {configMap(`{"a": "y", "b": "2"}`)}}, old, rule.ObjectChanges, rule.ObjectChanges, false, "map[a:{{}} b:2]", 2,
		},
		"a lookup, on which renderings agree": {lookup, [][]string{{old}}, old, rule.ObjectChanges, rule.ObjectStays, false, "{{}}", 1},
		"drift, which Helm undoes":            {"", [][]string{{old}}, configMap(`{"a": "edited", "b": "1", "c": "1"}`), rule.ObjectStays, rule.ObjectStays, true, "map[a:{{}} b:1 c:1]", 1},
	} {
		u, count := upgradeOf(t, row.template, old, row.renderings...)
		require.True(t, u.Has(settingsMap), situation)
		assert.Equal(t, []rule.Manifest{row.fate, row.fateIfSpared}, []rule.Manifest{u.FateOf(settingsMap, false), u.FateOf(settingsMap, true)}, situation)
		assert.Equal(t, row.changesNothing, u.ChangesNothing(), situation)
		live := resource.NewPropertyMapFromMap(decode(t, row.live))
		assert.Equal(t, row.data, fmt.Sprint(value.Reveal(dialect.Edited("", live, u.Edits(settingsMap, live)))["data"]), situation)
		assert.Equal(t, row.count, *count, situation)
	}
}

func TestWhichObjectsAManifestHas(t *testing.T) {
	role := dialect.Object{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Name: "r"}
	list := `{"kind": "List", "items": [{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "r"}}, ` + configMap("{}") + `]}`
	u, _ := upgradeOf(t, "", list, []string{list})
	assert.True(t, u.Has(role))
	assert.True(t, u.Has(settingsMap))
	assert.False(t, u.Has(dialect.Object{APIVersion: "v1", Kind: "ConfigMap", Name: "settings"}), "that is in the namespace default")

	u, _ = upgradeOf(t, "", configMap("{}"), nil)
	assert.Equal(t, rule.ObjectGoes, u.FateOf(settingsMap, true))
	assert.False(t, u.KeepsCandidates(settingsMap, []string{"app=db"}))

	u, _ = upgradeOf(t, "", configMap("{}"), []string{configMap("{}"), configMap(`{"a": "1"}`)})
	assert.Contains(t, u.Unrendered, "two objects")
	u = newUpgrade(nil, &dialect.HelmRevision{}, func() ([]map[string]any, error) { return nil, errors.New("bad password hunter2") })
	assert.Equal(t, "its chart cannot be rendered", u.Unrendered)

	outputs := resource.NewPropertyMapFromMap(decode(t, `{"namespace": "ns", "resourceNames": {"ConfigMap/v1": ["settings"], "Job.batch/batch/v1": ["other/j"]}}`))
	assert.Equal(t, []dialect.Object{settingsMap, {APIVersion: "batch/v1", Kind: "Job", Namespace: "other", Name: "j"}}, Objects(outputs))
}

func TestWhichChangesMayHaveAControllerWrite(t *testing.T) {
	widget := func(label, size string) string {
		return `{"apiVersion": "a.io/v1", "kind": "Widget", "metadata": {"name": "w", "labels": {"v": "` + label + `"}}, "spec": {"size": "` + size + `"}}`
	}
	for rendered, want := range map[string]bool{widget("2", "small"): false, widget("1", "large"): true} {
		u, _ := upgradeOf(t, "", widget("1", "small"), []string{rendered, configMap("{}")})
		assert.Equal(t, want, u.ChangesAProducer(settingsMap), rendered)
		assert.False(t, u.ChangesAProducer(dialect.Object{APIVersion: "a.io/v1", Kind: "Widget", Namespace: "ns", Name: "w"}), "it is the object itself")
	}
}

func TestWhichTemplatesAreImpure(t *testing.T) {
	const helpers = `{{- define "pure" -}}x{{- end }} {{- define "outer" -}}{{ include "inner" . }}{{- end }} {{ define "inner" }}{{ now }}{{ end }}`
	for text, want := range map[string][2]bool{
		"metadata:\n  name: {{ include \"pure\" . }}\n# a lookup now\n{{/* lookup */}}{{ required \"set it now\" .Values.now }}": {false, false},
		"{{ $old := lookup \"v1\" }}\nmetadata:\n  name: a\ndata: {{ $old }}":                                                    {true, false},
		"{{ $old := lookup \"v1\" }}\nmetadata:\n  labels: {{ $old }}\ndata: x":                                                  {true, true},
		"metadata:\n  labels:\n    revision: {{ .Release.Revision }}":                                                            {true, true},
		"metadata:\n  name: a\nspec: {{ include \"outer\" . }}":                                                                  {true, false},
		"metadata:\n  name: a\nspec: {{ include (print $.Template.BasePath \"/other.yaml\") . }}":                                {true, false},
	} {
		files := map[string]string{"templates/_helpers.tpl": helpers, "templates/other.yaml": "{{ .Release.IsUpgrade }}", "templates/a.yaml": text}
		body, metadata := newTemplates(files).doubts("templates/a.yaml")
		assert.Equal(t, want, [2]bool{body, metadata}, text)
	}
	body, _ := newTemplates(nil, map[string]any{"annotations": map[string]any{"at": "{{ now }}"}}).doubts("templates/a.yaml")
	assert.True(t, body, "a chart may run a value through tpl")

	// Neither of these files has given an object.
	for text, want := range map[string]bool{"{{ if .Values.on }}\nkind: A\nip: {{ lookup }}{{ end }}": true, "{{ if .Release.IsUpgrade }}\nkind: A\n{{ end }}": false} {
		assert.Equal(t, want, newTemplates(map[string]string{"templates/a.yaml": text, "templates/NOTES.txt": "{{ now }}"}).arePure(manifest{}), text)
	}
}

func TestARespeltQuantityIsNoDrift(t *testing.T) {
	for _, pair := range [][2]string{{"0.5", "500m"}, {"1024Mi", "1Gi"}, {"1000", "1k"}, {"1e+06", "1M"}} {
		assert.True(t, isSameQuantity(pair[0], pair[1]), pair)
	}
	for _, pair := range [][2]string{{"1G", "1Gi"}, {"1m", "1M"}, {"a", "b"}, {"1.2.3", "1.2.4"}, {"1", "2"}} {
		assert.False(t, isSameQuantity(pair[0], pair[1]), pair)
	}
}

func TestWhereAChartIsLookedFor(t *testing.T) {
	for inputs, want := range map[string][]string{
		`{"chart": "./db"}`:      {"path ./db"},
		`{"chart": "charts/db"}`: {"path charts/db", "fetch charts/db"},
		`{"chart": "db", "repositoryOpts": {"repo": "stable"}}`:                           {"path stable/db", "fetch stable/db"},
		`{"chart": "db", "repositoryOpts": {"repo": "https://example.com"}}`:              {"fetch dbhttps://example.com"},
		`{"chart": "oci://example.com/db", "repositoryOpts": {"repo": "https://unused"}}`: {"fetch oci://example.com/db"},
	} {
		var got []string
		for _, options := range settings(decode(t, inputs)).templateOptions(nil) {
			if o := settings(options); o["path"] != nil {
				got = append(got, "path "+o.text("path"))
			} else {
				got = append(got, "fetch "+o.text("chart")+o.part("fetch_opts").text("repo"))
			}
		}
		assert.Equal(t, want, got, inputs)
	}
	config := engine.Config{Get: func(string) string { return "" }}
	for _, key := range []string{"reuseValues", "forceUpdate", "allowNullValues"} {
		assert.Contains(t, settings{key: true}.obstacle(config), key)
	}
}
