package kept

import (
	"context"

	"github.com/readafter/readafter/internal/reader"
	"github.com/readafter/readafter/internal/rule"
)

// Mocked stands in for a [Keep] in a unit test. It has a value that counts, and stores none.
type Mocked struct{ Value Value }

// Open has nothing to load.
func (Mocked) Open(rule.Facts) error { return nil }

// Locate knows of no place.
func (Mocked) Locate(context.Context, rule.Facts) (rule.Provenance, error) {
	return rule.Provenance{}, nil
}

// Recall says that the value counts.
func (Mocked) Recall(rule.Provenance) (reader.Recollection, error) {
	return reader.Recollection{Counts: true}, nil
}

// Settle returns the value if the object is missing, and else what was picked from that.
func (m Mocked) Settle(result reader.Result, picked Value) (Value, error) {
	if result.Verdict.Action == rule.UseFallback {
		return m.Value, nil
	}
	return picked, nil
}

// Explain adds nothing.
func (Mocked) Explain(err error) error { return err }
