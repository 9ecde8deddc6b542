// Package helm says what the upgrade of a Helm release will do to its objects, before the upgrade is made.
//
// It holds the manifest that Helm has installed against the chart as the provider renders it with the planned
// inputs. That rendering is of an install, and sees no cluster. So it proves nothing of a field that comes out
// differently each time, or of a template that asks for the cluster, the revision or the time.
//
// Manifests and values hold secrets, and an error of a template may quote them. No text of theirs leaves this package in a message.
package helm

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/value"
)

// recordTime is how long the cluster has to give Helm's record of a release.
const recordTime = 30 * time.Second

// Foresee returns the upgrade of a release that a preview updates. Whatever keeps it from rendering the
// chart is no error: the result then says why, and the reads behind the release are deferred.
func Foresee(x *dialect.Session, urn resource.URN, plan dialect.Plan) (*Upgrade, error) {
	e := x.Engine()
	record, err := e.Describe(urn)
	if err != nil {
		return nil, err
	}
	provider, err := e.ProviderOf(engine.Use{Token: dialect.HelmRelease, URN: urn})
	if err != nil {
		return nil, err
	}
	planned, stored := inputsOf(plan.Planned), settings(value.Reveal(plan.Stored))
	if why := planned.obstacle(provider.Config); why != "" {
		return &Upgrade{Unrendered: why}, nil
	}

	ctx, cancel := context.WithTimeout(e.Context(), recordTime)
	defer cancel()
	namespace, name, number := RevisionOf(plan.Stored)
	installed, err := x.HelmRevision(ctx, provider, namespace, name, number)
	switch {
	case errors.Is(err, dialect.ErrNoConnection):
		return &Upgrade{Unrendered: "import read/kube to see into it"}, nil
	case err != nil:
		return &Upgrade{Unrendered: "Helm's Secret for it cannot be read"}, nil
	// This also shows that our connection has reached the provider's cluster, or one in which the release is the same.
	case installed == nil || !installed.IsDeployed || !isSameValues(installed.Values, stored.part("values")):
		return &Upgrade{Unrendered: "the stack does not have its deployed revision"}, nil
	}

	values, ok := planned.valuesAfter(stored, installed)
	if !ok {
		return &Upgrade{Unrendered: "a value is newly an empty list"}, nil
	}
	return newUpgrade(planned, installed, func() ([]map[string]any, error) {
		var failures []error
		for _, options := range planned.templateOptions(values) {
			objects, err := render(e, record, options)
			if err == nil {
				return objects, nil
			}
			failures = append(failures, err)
		}
		return nil, errors.Join(failures...)
	}), nil
}

// RevisionOf returns the revision that the outputs of a release are of.
func RevisionOf(outputs resource.PropertyMap) (namespace, name string, number int) {
	status := settings(value.Reveal(outputs)).part("status")
	revision, _ := status["revision"].(float64)
	return status.text("namespace"), status.text("name"), int(revision)
}

func isSameValues(a, b map[string]any) bool {
	return len(value.Changes(resource.NewPropertyMapFromMap(a), resource.NewPropertyMapFromMap(b))) == 0
}

// render has the provider of a release run `helm template`. The result has the hooks too.
func render(e *engine.Engine, release engine.Record, options map[string]any) (objects []map[string]any, err error) {
	text, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	reply, err := e.Invoke(release, "kubernetes:helm:template", resource.PropertyMap{"jsonOpts": resource.MakeSecret(resource.NewProperty(string(text)))})
	if err != nil {
		return nil, err
	}
	if !reply.HasValue("result") {
		return nil, errors.New("the provider gave no result")
	}
	err = value.ThroughJSON(value.Reveal(reply)["result"], &objects)
	return objects, err
}

// settings are the inputs or the outputs of a release, as plain data.
type settings map[string]any

// inputsOf returns the planned inputs of a release, or nil if any is unknown. They have the value files merged in, and the chart's own version.
func inputsOf(planned resource.PropertyMap) settings {
	inputs := value.Fields(planned["__inputs"])
	if inputs == nil || inputs.ContainsUnknowns() {
		return nil
	}
	return value.Reveal(inputs)
}

func (s settings) text(key string) string {
	text, _ := s[key].(string)
	return text
}

func (s settings) is(key string) bool { return s[key] == true }

func (s settings) part(key string) settings {
	part, _ := s[key].(map[string]any)
	return part
}

// obstacle says why a rendering would not be what the upgrade applies, or is "".
func (s settings) obstacle(provider engine.Config) string {
	if s == nil {
		return "an input is unknown"
	}
	if s.text("postrender") != "" {
		return "it has a post-renderer"
	}
	// The first merges in values that we do not see, the second drops what the manifest lacks, and a plan loses the nulls of the third.
	for _, key := range []string{"reuseValues", "forceUpdate", "allowNullValues"} {
		if s.is(key) {
			return "it has " + key
		}
	}
	// The template function ignores the provider's list of repositories, and might take another chart of the same name.
	if strings.Contains(provider.Get("helmReleaseSettings"), "repositoryConfigPath") && !isURL(s.part("repositoryOpts").text("repo")) && !isURL(s.text("chart")) && !s.isPath() {
		return "its provider has a repositoryConfigPath"
	}
	return ""
}

func isURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != ""
}

// isPath reports whether the chart can only be a folder or an archive.
func (s settings) isPath() bool {
	return filepath.IsAbs(s.text("chart")) || strings.HasPrefix(s.text("chart"), ".")
}

// valuesAfter returns the values that Helm will upgrade with.
//
// Some versions of the provider drop an empty list on its way to Helm, which then takes the chart's default.
// The record shows what became of one that was there at the last up. For any other, ok is false.
func (s settings) valuesAfter(stored settings, installed *dialect.HelmRevision) (_ map[string]any, ok bool) {
	values := resource.NewPropertyMapFromMap(s.part("values"))
	given, kept := resource.NewPropertyMapFromMap(stored.part("__inputs").part("values")), resource.NewPropertyMapFromMap(installed.Values)
	for _, path := range emptyLists(nil, resource.NewProperty(values)) {
		if !value.Part(given, path).DeepEquals(value.Part(values, path)) {
			return nil, false
		}
		values = value.With(values, path, value.Part(kept, path))
	}
	// An upgrade that is given no values at all keeps the old ones.
	if len(values) == 0 && !s.is("resetValues") {
		return installed.Values, true
	}
	return values.Mappable(), true
}

func emptyLists(at value.Path, v resource.PropertyValue) (paths []value.Path) {
	at = slices.Clip(at)
	for key, field := range value.Fields(v) {
		paths = append(paths, emptyLists(append(at, string(key)), field)...)
	}
	if !v.IsArray() {
		return paths
	}
	if len(v.ArrayValue()) == 0 {
		return []value.Path{at}
	}
	for i, item := range v.ArrayValue() {
		paths = append(paths, emptyLists(append(at, i), item)...)
	}
	return paths
}

// templateOptions returns the arguments of the template function for each place where the provider looks for the chart, in its order.
// "charts/db" may be a folder or a chart in a repository, and the provider's working folder need not be ours.
func (s settings) templateOptions(values map[string]any) (all []map[string]any) {
	with := func(place map[string]any) map[string]any {
		place["namespace"], place["release_name"], place["values"], place["skip_crd_rendering"] = s["namespace"], s["name"], values, true
		return place
	}
	chart, repository := strings.TrimSpace(s.text("chart")), s.part("repositoryOpts")
	fetch := map[string]any{
		"username": repository["username"], "password": repository["password"], "verify": s["verify"], "keyring": s["keyring"],
		"ca_file": repository["caFile"], "cert_file": repository["certFile"], "key_file": repository["keyFile"],
	}
	switch repo := repository.text("repo"); {
	case strings.HasPrefix(chart, "oci://"):
	case isURL(repo):
		fetch["repo"] = repo
	case repo != "" && !strings.Contains(chart, "/"):
		chart = repo + "/" + chart
	}
	if fetch["repo"] == nil && !isURL(chart) {
		all = append(all, with(map[string]any{"path": chart}))
	}
	if fetch["repo"] != nil || !s.isPath() {
		all = append(all, with(map[string]any{"chart": chart, "version": s["version"], "fetch_opts": fetch}))
	}
	return all
}

// PlannedAs returns the path under which the plan of a release shows a change to one of its inputs. The provider merges the value files into the values.
func PlannedAs(path value.Path) value.Path {
	if path[0] == "valueYamlFiles" {
		return value.Path{"values"}
	}
	return path
}
