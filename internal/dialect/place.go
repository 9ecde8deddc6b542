package dialect

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

// harmless matches the names of settings that cannot lead a provider to another place. Any other may.
var harmless = regexp.MustCompile(`(?i)^(version|pluginDownloadURL|__.*|(default|ignore)(Tags|Labels)|skip.*|.*retr(y|ies).*|.*timeout.*|` +
	`.*userAgent.*|max.*|.*log(ging|Level).*|debug.*|s3UsePathStyle|features|batching)$`)

// byEnvironment has the variables from which the large clouds' providers take a setting that they are not given.
var byEnvironment = map[string]map[string][]string{
	"aws":          {"region": {"AWS_REGION", "AWS_DEFAULT_REGION"}, "profile": {"AWS_PROFILE"}},
	"gcp":          {"project": {"GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT"}, "region": {"GOOGLE_REGION"}},
	"azure":        {"subscriptionId": {"ARM_SUBSCRIPTION_ID"}},
	"azure-native": {"subscriptionId": {"ARM_SUBSCRIPTION_ID"}},
}

// Place goes by the provider's settings alone.
func (Plain) Place(_ context.Context, _ *Session, at Address) (rule.Place, error) {
	p := at.Provider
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
	return rule.Place{Settings: settings}, nil
}

// Place asks the cluster who it is, if the run has a connection that is known to reach it.
func (kubernetes) Place(ctx context.Context, x *Session, at Address) (rule.Place, error) {
	place := rule.Place{Settings: map[string]string{}}
	for _, key := range []string{"kubeconfig", "context", "cluster"} {
		if text := at.Provider.Config.Get(key); text != "" {
			place.Settings[key] = text
		}
	}
	c, ok := x.ownConnection(at.Provider)
	if !ok {
		return place, nil
	}
	var err error
	place.Identity, err = c.Identify(ctx, at.Namespace)
	return place, err
}

// lifeKeys are the outputs in which providers commonly give what is new in each life of an object.
var lifeKeys = []resource.PropertyKey{"uid", "uniqueId", "createDate", "createdDate", "createTime", "createdAt", "creationDate", "creationTimestamp"}

// LifeOf goes by the first of lifeKeys that is set.
func (Plain) LifeOf(_ context.Context, _ *Session, _ resource.URN, outputs resource.PropertyMap) (string, error) {
	for _, key := range lifeKeys {
		if v := outputs[key]; v.IsString() && v.StringValue() != "" {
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
