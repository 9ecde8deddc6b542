package dialect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
	"github.com/readafter/readafter/internal/wait"
)

// harmless matches the names of settings that cannot lead a provider to another place. Any other may.
var harmless = regexp.MustCompile(`(?i)^(version|pluginDownloadURL|__.*|(default|ignore)(Tags|Labels)|skip.*|.*retr(y|ies).*|.*timeout.*|` +
	`.*userAgent.*|max.*|.*log(ging|Level).*|debug.*|s3UsePathStyle|features|batching)$`)

// harmlessVariable matches the variables that other programs set, under a provider's prefix and anew in every run.
var harmlessVariable = regexp.MustCompile(`^(` +
	`GITHUB_(ACTION.*|ACTOR.*|(API|GRAPHQL|SERVER)_URL|(BASE_|HEAD_)?REF.*|ENV|EVENT_.*|JOB|OUTPUT|PATH|REPOSITORY.*|RETENTION_DAYS|RUN_.*|SHA|STATE|` +
	`STEP_SUMMARY|TRIGGERING_ACTOR|WORKFLOW.*|WORKSPACE)|GITLAB_(CI|FEATURES|USER_.*)|` +
	// Kubernetes gives a Pod these for each Service in its namespace.
	`.*_SERVICE_(HOST|PORT.*)|.*_PORT_\d+_(TCP|UDP).*|` +
	`.*_(LOG|PAGER|EXPIRATION|CLI_.*))$`)

// prefixes has those of the providers whose variables do not all start with the package's name.
var prefixes = map[string][]string{
	"aws-native": {"AWS_"}, "azure": {"ARM_"}, "azure-native": {"ARM_"}, "azuread": {"ARM_"}, "azurerm": {"ARM_"},
	"gcp": googlePrefixes, "google": googlePrefixes, "google-native": googlePrefixes,
	"datadog": {"DD_"}, "openstack": {"OS_"}, "oci": {"TF_VAR_"}, "postgresql": {"PG"}, "scaleway": {"SCW_"}, "mongodbatlas": {"MONGODB_ATLAS_"},
}

var googlePrefixes = []string{"GOOGLE_", "GCLOUD_", "CLOUDSDK_"}

// byEnvironment has the variables from which the large clouds' providers take a setting that they are not given.
// A record of format 2 has these among its settings, so the table must stay as it is.
var byEnvironment = map[string]map[string][]string{
	"aws":          {"region": {"AWS_REGION", "AWS_DEFAULT_REGION"}, "profile": {"AWS_PROFILE"}},
	"gcp":          {"project": {"GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT"}, "region": {"GOOGLE_REGION"}},
	"azure":        {"subscriptionId": {"ARM_SUBSCRIPTION_ID"}},
	"azure-native": {"subscriptionId": {"ARM_SUBSCRIPTION_ID"}},
}

// Place goes by who the provider of a large cloud says that it is. Of any other it goes by the settings and the environment.
func (Plain) Place(ctx context.Context, x *Session, at Address) (rule.Place, error) {
	p := at.Provider
	place := rule.Place{Settings: settingsOf(p), Variables: variablesOf(p.Key.Package)}
	var err error
	place.Identity, err = x.accountOf(ctx, p)
	switch {
	case err == nil, wait.Saw(err) == rule.Unsure, ctx.Err() != nil:
		return place, err
	// A service that only speaks a cloud's protocol, as many do that of S3, has no answer.
	case place.ShowsAccount():
		return place, nil
	}
	return place, fmt.Errorf("read.Keep must know which account the provider leads to, and that does not say: %w\n"+
		"  check its credentials, or name the account, project or subscription in its settings", err)
}

func settingsOf(p engine.Provider) map[string]string {
	settings := map[string]string{}
	for _, key := range p.Config.Keys {
		if text := p.Config.Get(key); text != "" && text != "false" && !harmless.MatchString(key) {
			settings[key] = text
		}
	}
	variables := maps.Clone(byEnvironment[p.Key.Package])
	// A key that comes with a session token is new in every session, and says nothing of the account.
	if p.Key.Package == "aws" && os.Getenv("AWS_SESSION_TOKEN") == "" {
		variables["accessKey"] = []string{"AWS_ACCESS_KEY_ID"}
	}
	for key, names := range variables {
		for _, name := range names {
			if settings[key] == "" && os.Getenv(name) != "" {
				settings[key] = os.Getenv(name)
			}
		}
	}
	return settings
}

// variablesOf returns those of the environment that a package's provider may read, less the harmless.
func variablesOf(pkg string) map[string]string {
	variables := map[string]string{}
	own := strings.ToUpper(strings.ReplaceAll(pkg, "-", "_")) + "_"
	for _, entry := range os.Environ() {
		name, text, _ := strings.Cut(entry, "=")
		for _, prefix := range append([]string{own}, prefixes[pkg]...) {
			setting, has := strings.CutPrefix(name, prefix)
			if has && text != "" && !harmless.MatchString(strings.ReplaceAll(setting, "_", "")) && !harmlessVariable.MatchString(name) {
				variables[name] = text
			}
		}
	}
	return variables
}

// errNoClient refuses a Keep that has only the provider to ask. That reports a miss for a proxy's 404, and never says which cluster it reaches.
var errNoClient = errors.New("read.Keep must ask the cluster who it is, and whether the object is gone\n" +
	`  add import _ "github.com/readafter/readafter/read/kube" to the program`)

// Place asks the cluster who it is.
func (kubernetes) Place(ctx context.Context, x *Session, at Address) (rule.Place, error) {
	place := rule.Place{Settings: map[string]string{}}
	for _, key := range []string{"kubeconfig", "context", "cluster"} {
		if text := at.Provider.Config.Get(key); text != "" {
			place.Settings[key] = text
		}
	}
	if Connect == nil {
		return place, errNoClient
	}
	c, err := x.Connection(at.Provider)
	if err != nil {
		return place, fmt.Errorf("read.Keep must ask the cluster who it is: %w", err)
	}
	place.Identity, err = c.Identify(ctx, at.Namespace)
	return place, err
}

// lifeKeys are the outputs in which providers commonly give what is new in each life of an
// object. A record has the first that was set, so a new one must go at the end of nestedLifeKeys.
var lifeKeys = []resource.PropertyKey{
	"uid", "uniqueId", "createDate", "createdDate", "createTime", "createdAt", "creationDate", "creationTimestamp",
	"creationTime", "createdTime", "createdOn", "timeCreated", "resourceGuid",
}

var nestedLifeKeys = []resource.PropertyPath{{"metadata", "uid"}, {"metadata", "creationTimestamp"}, {"systemData", "createdAt"}}

// LifeOf goes by the first of those that is set. A secret one does not serve, since a record has it in plain text.
func (Plain) LifeOf(_ context.Context, _ *Session, _ resource.URN, outputs resource.PropertyMap) (string, error) {
	var candidates []resource.PropertyValue
	for _, key := range lifeKeys {
		candidates = append(candidates, outputs[key])
	}
	for _, path := range nestedLifeKeys {
		v, _ := path.Get(resource.NewProperty(outputs))
		candidates = append(candidates, v)
	}
	for _, v := range candidates {
		if v.IsString() && v.StringValue() != "" {
			return v.StringValue(), nil
		}
	}
	return "", nil
}

// LifeOf is the UID.
func (kubernetes) LifeOf(_ context.Context, _ *Session, _ resource.URN, outputs resource.PropertyMap) (string, error) {
	return uidOf(outputs), nil
}

func uidOf(outputs resource.PropertyMap) string {
	return textOf(value.Fields(outputs["metadata"])["uid"])
}

// textOf returns a string, which may be secret, or "" for anything else.
func textOf(v resource.PropertyValue) string {
	text, _ := value.Bare(v).V.(string)
	return text
}

// helmRelease is the dialect of a Helm release, which is no API object.
type helmRelease struct{ Plain }

// Place is as for the objects of the same provider.
func (helmRelease) Place(ctx context.Context, x *Session, at Address) (rule.Place, error) {
	return kubernetes{}.Place(ctx, x, at)
}

// LifeOf asks the cluster when the release was installed. Its outputs are the same in every life.
func (helmRelease) LifeOf(ctx context.Context, x *Session, urn resource.URN, outputs resource.PropertyMap) (string, error) {
	p, err := x.engine.ProviderOf(engine.Use{Token: HelmRelease, URN: urn})
	if err != nil {
		return "", err
	}
	c, ok := x.ownConnection(p)
	status, _ := value.Reveal(outputs)["status"].(map[string]any)
	if !ok || status == nil {
		return "", nil
	}
	return c.HelmInstallation(ctx, fmt.Sprint(status["namespace"]), fmt.Sprint(status["name"]))
}

// IsMetered is false, as for the provider's other types.
func (helmRelease) IsMetered() bool { return false }

// MayGuessIDs is false, as for the provider's other types.
func (helmRelease) MayGuessIDs() bool { return false }
