package engine

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
	"github.com/readafter/readafter/internal/value"
)

// Use is something that goes to a provider: a read, a lookup, or a resource.
type Use struct {
	// Token is its type or its function, or "" if it has none.
	Token string
	// Plugin has a package if the provider's is not the one in Token, as for a type of an extension package.
	Plugin sdk.Plugin
	// Holder has the providers that it was given, after any transformation. It may be nil.
	Holder pulumi.Resource
	// Given are providers that come before the holder's.
	Given []pulumi.ProviderResource
	// Versions are those that its SDK may have registered its package with.
	Versions []string
	// URN is set for a resource that may be known to the program by no more than that,
	// as the child of a remote component is. It comes without its provider.
	URN resource.URN
}

// Provider is the provider of a [Use].
type Provider struct {
	// Resource is nil for a default provider, and for one that is known by URN alone.
	Resource pulumi.ProviderResource
	Package  string
	// PackageRef stands for a parameterized package, such as a bridged Terraform provider.
	PackageRef string
	// Version and DownloadURL choose among default providers.
	Version, DownloadURL string
	Config               Config
	// Key is equal for two uses of one provider.
	Key ProviderKey
}

// IsDefault reports whether p is known to be its package's default provider.
func (p Provider) IsDefault() bool {
	return p.Resource == nil && (p.Key.urn == "" || isDefault(p.Key.urn))
}

func isDefault(provider resource.URN) bool {
	return provider.Name() == "default" || strings.HasPrefix(provider.Name(), "default_")
}

// Reference returns the URN of a provider that is not the default one, and how a request refers to it. Both are "" for the default one.
func (e *Engine) Reference(p Provider) (urn resource.URN, reference string, err error) {
	if p.IsDefault() {
		return "", "", nil
	}
	if urn = p.Key.urn; urn == "" {
		if urn, err = sdk.URN(e.ctx.Context(), p.Resource); err != nil {
			return "", "", err
		}
	}
	record, err := e.Describe(urn)
	return urn, string(urn) + "::" + cmp.Or(record.ID, UnknownID), err
}

// Serves reports whether p is the provider of a record.
func (e *Engine) Serves(p Provider, r Record) (bool, error) {
	urn, _, err := e.Reference(p)
	return r.Provider != "" && (r.Provider == urn || urn == "" && isDefault(r.Provider)), err
}

// ProviderKey identifies a provider within a run.
type ProviderKey struct {
	resource pulumi.ProviderResource
	urn      resource.URN
	pkg      string
}

// Config is a provider's configuration. Its values may be secret.
type Config struct {
	Known bool
	// Keys are the names of its settings.
	Keys []string
	// Get returns a setting as text, or "".
	Get func(key string) string
}

func (u Use) pkg() string { return cmp.Or(u.Plugin.Package, sdk.Package(u.Token)) }

// Explicit returns the provider resource that the SDK sends u to, or nil for the default one.
func (u Use) Explicit() pulumi.ProviderResource {
	pkg := u.pkg()
	for _, provider := range u.Given {
		if pkg == "" || sdk.TypeOf(provider) == "pulumi:providers:"+pkg {
			return provider
		}
	}
	return sdk.ProviderOf(u.Holder, pkg)
}

// ProviderOf says which provider u goes to, and waits for its configuration.
func (e *Engine) ProviderOf(u Use) (p Provider, err error) {
	p = Provider{Package: u.pkg(), Resource: u.Explicit(), Version: u.Plugin.Version, DownloadURL: u.Plugin.DownloadURL}
	p.Key = ProviderKey{resource: p.Resource, pkg: p.Package}
	if len(u.Versions) > 0 {
		p.PackageRef = sdk.PackageRef(e.ctx, sdk.Package(u.Token), u.Versions)
	}
	switch {
	case p.Resource != nil:
		p.Config, err = e.configs.Get(p.Resource, func() (Config, error) { return e.configOfResource(p.Resource) })
	case u.URN != "":
		record, err := e.Describe(u.URN)
		if err != nil || record.Provider == "" {
			p.Config = newConfig(nil)
			return p, err
		}
		p.Key.urn = record.Provider
		p.Config, err = e.configOf(record.Provider)
		return p, err
	default:
		p.Config = Config{Known: true, Get: func(key string) string {
			v, _ := e.ctx.GetConfig(p.Package + ":" + key)
			return v
		}}
		p.Config.Keys, err = sdk.ConfigKeys(e.ctx, p.Package)
	}
	return p, err
}

func (e *Engine) configOfResource(provider pulumi.ProviderResource) (Config, error) {
	raw, err := sdk.RawOutputs(e.ctx.Context(), provider)
	if err != nil {
		return Config{}, err
	}
	if raw == nil {
		urn, err := sdk.URN(e.ctx.Context(), provider)
		if err != nil {
			return Config{}, err
		}
		return e.configOf(urn)
	}
	return newConfig(sdk.Own(raw)), nil
}

// configOf is for a provider that is known by URN alone.
func (e *Engine) configOf(provider resource.URN) (Config, error) {
	record, err := e.Describe(provider)
	return newConfig(record.Outputs), err
}

// newConfig takes a provider's outputs, which are its settings.
func newConfig(outputs resource.PropertyMap) Config {
	settings := value.Reveal(outputs)
	return Config{Known: !outputs.ContainsUnknowns(), Keys: slices.Sorted(maps.Keys(settings)), Get: func(key string) string {
		switch v := settings[key].(type) {
		case nil:
			return ""
		case string:
			return v
		default:
			text, _ := json.Marshal(v)
			return string(text)
		}
	}}
}
