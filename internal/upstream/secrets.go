package upstream

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
)

// Secrets returns the texts that are secret in upstreams, in their known children, and behind any of our reads among them.
func (l *Ledger) Secrets(upstreams []Upstream) (secrets []string, err error) {
	behind, err := l.ThroughReads(upstreams)
	if err != nil {
		return nil, err
	}
	for _, u := range Merge(upstreams, behind) {
		for _, holder := range append(l.KnownChildren(u), u) {
			more, err := l.secretsOf(holder)
			if err != nil {
				return nil, err
			}
			secrets = append(secrets, more...)
		}
	}
	return secrets, nil
}

// secretsOf returns the texts that are secret in a custom upstream. Behind an update, a
// preview may still read the old object, so those that the last up stored count too.
func (l *Ledger) secretsOf(u Upstream) ([]string, error) {
	if u.URN == "" || u.Component {
		return nil, nil
	}
	return l.secrets.Get(u.URN, func() ([]string, error) {
		outputs, err := l.Outputs(u)
		if err != nil || !l.engine.IsPreview() || !outputs.ContainsSecrets() {
			return dialect.SecretTexts(outputs), err
		}
		stored, err := l.storedOutputs(resource.URN(u.URN))
		return append(dialect.SecretTexts(outputs), dialect.SecretTexts(stored)...), err
	})
}
