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
	// PackageRef stands for a parameterized package, or is "".
	PackageRef string
	// URN is set for a resource that may be known to the program by no more than that,
	// as the child of a remote component is. It comes without its provider.
	URN resource.URN
}

// Provider is the provider of a [Use].
type Provider struct {
	// Key is equal for two uses of one provider, however each came by it.
	Key ProviderKey
	// Reference is how a request names the provider. It is "" for a default one, unless [Engine.NoteDefault] has named that.
	Reference string
	// Resource is nil for a default provider, and for one that is known by URN alone.
	Resource pulumi.ProviderResource
	Config   Config
	// PackageRef stands for a parameterized package, such as a bridged Terraform provider.
	PackageRef string
	// Version and DownloadURL choose among default providers.
	Version, DownloadURL string
}

// IsDefault reports whether p is its package's default provider.
func (p Provider) IsDefault() bool { return p.Key.URN == "" }

func isDefault(provider resource.URN) bool {
	name := provider.Name()
	return name == "default" || strings.HasPrefix(name, "default_")
}

// Serves reports whether p is the provider of a record.
func (p Provider) Serves(r Record) bool {
	return r.Provider != "" && (r.Provider == p.Key.URN || p.IsDefault() && isDefault(r.Provider))
}

// ProviderKey identifies a provider within a run.
type ProviderKey struct {
	// URN is "" for a default provider.
	URN     resource.URN
	Package string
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
	p = Provider{Resource: u.Explicit(), PackageRef: u.PackageRef, Version: u.Plugin.Version, DownloadURL: u.Plugin.DownloadURL}
	p.Key.Package = u.pkg()
	var outputs resource.PropertyMap
	switch {
	case p.Resource != nil:
		p.Key.URN, outputs, err = e.awaitProvider(p.Resource)
	case u.URN != "":
		p.Key.URN, err = e.explicitProviderOf(u.URN)
	}
	if err != nil {
		return p, err
	}
	if reference, ok := e.defaults.Load(p.Key.URN); ok {
		p.Key.URN, p.Reference = "", reference.(string)
	} else if reference, ok := e.defaults.Load(p.Key.Package); ok && p.IsDefault() {
		p.Reference = reference.(string)
	}
	if p.IsDefault() {
		p.Config, err = e.configs.Get(p.Key, func() (Config, error) { return e.defaultConfig(p.Key.Package), e.run.Err })
		return p, err
	}

	// Only the engine has the outputs of a provider that is known by URN alone.
	id := sdk.IDOf(outputs)
	if outputs == nil {
		record, err := e.Describe(p.Key.URN)
		if err != nil {
			return p, err
		}
		id, outputs = record.ID, record.Outputs
	}
	p.Key.Package = string(p.Key.URN.Type().Name())
	p.Reference = string(p.Key.URN) + "::" + cmp.Or(id, UnknownID)
	p.Config, err = e.configs.Get(p.Key, func() (Config, error) { return newConfig(sdk.Own(outputs)), nil })
	return p, err
}

// NoteDefault says that a provider is a default one, although uses will name it. That is how
// a caller which has no SDK of the package, and so no version, reaches the one that the program uses.
func (e *Engine) NoteDefault(provider resource.URN, reference string) {
	e.defaults.Store(provider, reference)
	e.defaults.LoadOrStore(string(provider.Type().Name()), reference)
}

// awaitProvider returns the URN of a provider and its raw outputs, which are nil if it is known by URN alone.
func (e *Engine) awaitProvider(provider pulumi.ProviderResource) (resource.URN, resource.PropertyMap, error) {
	urn, err := sdk.URN(e.ctx, provider)
	if err != nil {
		return "", nil, err
	}
	outputs, err := sdk.RawOutputs(e.ctx, provider)
	return urn, outputs, err
}

// explicitProviderOf returns the provider of a resource, or "" if that is a default one.
func (e *Engine) explicitProviderOf(urn resource.URN) (resource.URN, error) {
	record, err := e.Describe(urn)
	if err != nil || record.Provider == "" || isDefault(record.Provider) {
		return "", err
	}
	return record.Provider, nil
}

// defaultConfig returns the stack's settings for a package.
func (e *Engine) defaultConfig(pkg string) Config {
	settings := resource.PropertyMap{}
	for key, text := range e.run.Config() {
		if name, ok := strings.CutPrefix(key, pkg+":"); ok {
			settings[resource.PropertyKey(name)] = resource.NewProperty(text)
		}
	}
	return newConfig(settings)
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
