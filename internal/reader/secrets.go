package reader

import (
	"slices"

	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/secrecy"
)

// This file keeps the secrets of a request's inputs and upstreams out of its messages, and marks them in its result.

// withSecrets returns an object whose value is secret if it holds a secret of an upstream.
func (r *read) withSecrets(object Object) Object {
	object.Secret = object.Secret || secrecy.Holds(object.Value, r.upstreamSecrets)
	return object
}

// hidden returns the values that no message may show. Those of the upstreams count, since a controller may quote what it was given.
func (r *read) hidden() []any {
	hidden := slices.Clip(r.Secrets)
	for _, secret := range r.upstreamSecrets {
		if len(secret) >= secrecy.Shortest {
			hidden = append(hidden, secret)
		}
	}
	return hidden
}

// mask keeps secrets out of the text of err.
func (r *read) mask(err error) error { return redact.MaskAll(err, r.hidden()) }

// line makes a reason fit to print.
func (r *read) line(reason string) string {
	if hidden := r.hidden(); len(hidden) > 0 {
		reason = redact.Text(reason, hidden)
	}
	return redact.Line(reason)
}
