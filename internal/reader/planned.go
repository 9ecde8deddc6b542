package reader

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/readafter/readafter/internal/dialect"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

// asPlanned returns an object as it will be after the updates behind the read. A preview reads the
// object as it is now, so without this it would show values that the up will not give. doubt is as in [Result].
func (r *read) asPlanned(object Object) (_ Object, doubt string, err error) {
	if object.Outputs != nil {
		object.Outputs, doubt, err = r.withEdits(object.Outputs)
		return object, doubt, err
	}
	for _, update := range rule.UpdatesBehind(r.Facts) {
		if object.Value == nil || !update.OnlyLabels || r.Facts.LooksAtAnything {
			continue
		}
		planned, err := r.Stack.Outputs(rule.Upstream{URN: update.URN})
		if err != nil {
			return object, "", err
		}
		var known bool
		object.Value, known = dialect.WithNewLabels(object.Value, update, planned)
		object.Unknown = object.Unknown || !known
	}
	return object, "", nil
}

// withEdits returns the outputs of an object with what each update of it will change.
func (r *read) withEdits(live resource.PropertyMap) (_ resource.PropertyMap, doubt string, err error) {
	var all []value.Edit
	seen := map[string]bool{}
	for _, update := range rule.UpdatesBehind(r.Facts) {
		if rule.EffectOf(r.Facts, update) != rule.ShowsPlan || seen[update.URN] {
			continue
		}
		seen[update.URN] = true
		edits, err := r.Stack.Edits(update, r.Label.ID, live)
		if err != nil {
			return nil, "", err
		}
		if update.Bearing.Watch.Spares() {
			edits = slices.DeleteFunc(edits, isDoubt)
		}
		// The diff of a resource shows what its own plan does not know. That of a release does not.
		if i := slices.IndexFunc(edits, isUnknown); i >= 0 && !update.Bearing.IsObject {
			doubt = r.line(doubtOf(update, edits[i], live))
		}
		all = append(all, clashesAsUnknown(all, edits)...)
	}
	return dialect.Edited(r.Label.Type, live, all), doubt, nil
}

func isDoubt(e value.Edit) bool   { return e.IsDoubt }
func isUnknown(e value.Edit) bool { return e.To.ContainsUnknowns() }

// doubtOf names a field that an update leaves unknown.
func doubtOf(update rule.Update, edit value.Edit, live resource.PropertyMap) string {
	field := redact.Line(resource.PropertyPath(value.PublicPart(live, edit.Path)).String())
	text := fmt.Sprintf("%s is not known until %s is updated", field, redact.Quote(resource.URN(update.URN).Name()))
	if edit.IsDoubt {
		text += "; if that leaves it alone, name the paths that can change it in read.ChangesWith"
	}
	return text
}

// clashesAsUnknown returns the edits of one update, of which each is unknown that disagrees with an edit of another. Neither plan knows of the other.
func clashesAsUnknown(others, edits []value.Edit) []value.Edit {
	edits = slices.Clone(edits)
	for i, edit := range edits {
		for _, other := range others {
			if !edit.Path.Overlaps(other.Path) {
				continue
			}
			if len(edit.Path) != len(other.Path) || !value.SameData(edit.To, other.To) {
				edits[i] = value.Edit{Path: edit.Path[:min(len(edits[i].Path), len(other.Path))], To: value.Unknown()}
			}
		}
	}
	return edits
}
