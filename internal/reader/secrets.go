package reader

import (
	"slices"

	"github.com/readafter/readafter/internal/redact"
)

// This file keeps the secrets of a request's inputs and upstreams out of its messages, and marks them in its result.

// withSecrets returns an object in which whatever holds a secret of an upstream is secret.
func (r *read) withSecrets(object Object) Object {
	object.Outputs = r.upstreamSecrets.NotIn(r.Label.ID).Mark(object.Outputs)
	object.Secret = object.Secret || r.upstreamSecrets.Holds(object.Value)
	return object
}

// hidden returns the values that no message may show. Those of the upstreams count, since a controller may quote what it was given.
func (r *read) hidden() []any { return slices.Concat(r.Secrets, r.upstreamSecrets.Hidden()) }

// mask keeps secrets out of the text of err.
func (r *read) mask(err error) error { return redact.MaskAll(err, r.hidden()) }

// line makes a reason fit to print.
func (r *read) line(reason string) string {
	if hidden := r.hidden(); len(hidden) > 0 {
		reason = redact.Text(reason, hidden)
	}
	return redact.Line(reason)
}
