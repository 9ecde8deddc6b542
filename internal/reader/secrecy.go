package reader

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/upstream"
	"github.com/readafter/readafter/internal/value"
)

// This file keeps the secrets of a request's upstreams out of its messages, its result and the state.

// shortestSecret is the least that is looked for inside a text. To mask "1" everywhere would give it away.
const shortestSecret = 4

// secretsOf returns the values that the request's messages must not show. Those of its upstreams
// count if it has a check that quotes the object: a controller's message may quote what it was given.
func (r request) secretsOf(s situation) ([]any, error) {
	secrets := slices.Clip(s.secrets)
	if r.token != "" && r.settings.Ready == nil && r.settings.Producers == nil {
		return secrets, nil
	}
	ofUpstreams, err := r.upstreamSecrets(s.facts.Upstreams)
	for _, secret := range ofUpstreams {
		if len(secret) >= shortestSecret {
			secrets = append(secrets, secret)
		}
	}
	return secrets, err
}

// upstreamSecrets returns the texts that are secret in upstreams, in their known children, and behind any of our reads among them.
func (r request) upstreamSecrets(upstreams []rule.Upstream) (secrets []string, err error) {
	behind, err := r.world.ThroughReads(upstreams)
	if err != nil {
		return nil, err
	}
	for _, u := range upstream.Merge(upstreams, behind) {
		for _, holder := range append(r.world.KnownChildren(u), u) {
			more, err := r.world.Secrets(holder)
			if err != nil {
				return nil, err
			}
			secrets = append(secrets, more...)
		}
	}
	return secrets, nil
}

// holdsAny reports whether a part of v is one of the secrets, or has one in it.
func holdsAny(v any, secrets []string) bool {
	if len(secrets) == 0 {
		return false
	}
	words, whole := redact.Words(v)
	isWord, joined := map[string]bool{}, strings.Join(words, "\x00")
	for _, word := range words {
		isWord[word] = true
	}
	return !whole || slices.ContainsFunc(secrets, func(secret string) bool {
		return isWord[secret] || len(secret) >= shortestSecret && strings.Contains(joined, secret)
	})
}

// outputsToEncrypt returns those that the read needs as secret outputs, or nil if it has them all already.
func (o object) outputsToEncrypt(p plan) []string {
	if p.sending != rule.SendID {
		return nil
	}
	names := o.dialect().OutputsToEncrypt(p.at)
	if !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(p.askedSecret, name) }) {
		return nil
	}
	return names
}

// withSecrecy returns the outputs with the flags that the program is to see.
func (o object) withSecrecy(p plan, raw resource.PropertyMap) resource.PropertyMap {
	shown := raw.Copy()
	// These are secret for the sake of the state alone.
	for _, name := range o.dialect().ForcedSecretOutputs(o.objectType) {
		key := resource.PropertyKey(name)
		if shown[key].IsSecret() && !slices.Contains(p.askedSecret, name) && !resource.IsInternalPropertyKey(key) {
			shown[key] = shown[key].SecretValue().Element
		}
	}
	// This is a net under a provider that ignores what it is told of secrets.
	for key, v := range p.at.ManagerOutputs {
		if v.ContainsSecrets() && !raw[key].ContainsSecrets() && !value.IsZero(raw[key]) && !resource.IsInternalPropertyKey(key) {
			shown[key] = resource.MakeSecret(raw[key])
		}
	}
	return shown
}

// scrubbed returns the outputs without the texts that repeat the object's secrets, and the function that does the same to their Go values.
func (o object) scrubbed(outputs resource.PropertyMap) (resource.PropertyMap, func(name string, v any) any) {
	replacements := o.dialect().Scrub(o.objectType, outputs)
	for _, r := range replacements {
		outputs = value.WithText(outputs, r.Path, r.Text)
	}
	return outputs, func(name string, v any) any {
		for _, r := range replacements {
			if r.Path[0] == name {
				v = value.WithEntryAt(v, r.Path[1:], r.Text)
			}
		}
		return v
	}
}
