package engine

import (
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readafter/readafter/internal/sdk"
)

// Config is a provider's configuration. Its values may be secret.
type Config struct {
	Known bool
	// Get returns a setting as text, or "".
	Get func(key string) string
}

// ProviderConfig returns the configuration of provider. If that is nil, it is the
// default provider of pkg, which the stack's configuration sets up.
func (e *Engine) ProviderConfig(provider pulumi.ProviderResource, pkg string) (Config, error) {
	if provider == nil {
		return Config{Known: true, Get: func(key string) string {
			v, _ := e.ctx.GetConfig(pkg + ":" + key)
			return v
		}}, nil
	}
	return e.configs.Get(provider, func() (Config, error) {
		raw, err := sdk.RawOutputs(e.ctx.Context(), provider)
		if err != nil {
			return Config{}, err
		}
		if raw == nil {
			urn, err := sdk.URN(e.ctx.Context(), provider)
			if err != nil {
				return Config{}, err
			}
			return e.ConfigOf(urn)
		}
		settings := raw.Copy()
		delete(settings, "id")
		return config(settings.MapRepl(nil, reveal), !settings.ContainsUnknowns()), nil
	})
}

// ConfigOf is ProviderConfig for a provider that is known by URN alone.
func (e *Engine) ConfigOf(provider resource.URN) (Config, error) {
	return e.configsByURN.Get(provider, func() (Config, error) {
		settings, known, err := e.state(provider)
		return config(settings, known), err
	})
}

func reveal(v resource.PropertyValue) (any, bool) {
	if v.IsSecret() {
		return v.SecretValue().Element.MapRepl(nil, reveal), true
	}
	return nil, false
}

func config(settings map[string]any, known bool) Config {
	return Config{Known: known, Get: func(key string) string {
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
