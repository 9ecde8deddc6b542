package reader

import (
	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

// asPlanned returns an object as it will be after the updates behind the read. A preview
// reads the object as it is now, so without this it would show values that the up will not give.
func (r *read) asPlanned(object Object) (Object, error) {
	for _, update := range rule.UpdatesBehind(r.Facts) {
		switch {
		case object.Outputs != nil && rule.EffectOf(r.Facts, update) == rule.HidesFields:
			for _, path := range dialect.ChangedFields(r.Label.Type, update) {
				object.Outputs = value.WithUnknown(object.Outputs, path)
			}
		case object.Value != nil && update.OnlyLabels && !r.Facts.LooksAtAnything:
			planned, err := r.Stack.Outputs(rule.Upstream{URN: update.URN})
			if err != nil {
				return object, err
			}
			var known bool
			object.Value, known = dialect.WithNewLabels(object.Value, update, planned)
			object.Unknown = object.Unknown || !known
		}
	}
	return object, nil
}
