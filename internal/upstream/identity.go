package upstream

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/value"
)

// Identity returns what tells this life of an upstream from another. A component has only its name.
func (l *Ledger) Identity(u Upstream) (id, uid string) {
	urn := resource.URN(u.URN)
	if u.Component {
		return urn.Name(), ""
	}
	var outputs map[string]any
	if raw, ok := l.replies.Load(urn); ok {
		outputs = value.Reveal(raw.(resource.PropertyMap))
		id, _ = outputs["id"].(string)
	} else if record, err := l.engine.Describe(urn); err == nil {
		id, outputs = record.ID, record.State
	}
	return id, dialect.Of(string(urn.Type())).UID(outputs)
}
