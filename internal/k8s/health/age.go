package health

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Lag returns a reason if the condition, or else the status, names an older generation than the object has. Otherwise it returns "".
func Lag(obj *unstructured.Unstructured, condition Fields) string {
	const key = "observedGeneration"
	observed, found := condition.Number(key)
	if !found {
		observed, found = StatusOf(obj).Number(key)
	}
	if !found && condition == nil {
		for _, c := range ConditionsOf(StatusOf(obj)) {
			if n, ok := c.Number(key); ok {
				observed, found = max(observed, n), true
			}
		}
	}
	generation, _ := Fields(obj.Object).Part("metadata").Number("generation")
	if !found || observed >= generation {
		return ""
	}
	return fmt.Sprintf("from generation %d, and the object is at %d", observed, generation)
}

// dates are when an object's spec and its status last changed, by its managedFields. They have whole seconds,
// and are zero if they are not known. A write that changes nothing moves neither.
type dates struct{ spec, status time.Time }

func datesOf(obj *unstructured.Unstructured) dates { return datesIn(obj.GetManagedFields()) }

func datesIn(entries []metav1.ManagedFieldsEntry) (d dates) {
	for _, entry := range entries {
		var owned Fields
		if entry.Time == nil || entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.Raw, &owned) != nil {
			continue
		}
		for key := range owned {
			latest := &d.spec
			if key == "f:status" {
				latest = &d.status
			}
			if key != "f:metadata" && strings.HasPrefix(key, "f:") && entry.Time.After(*latest) {
				*latest = entry.Time.Time
			}
		}
	}
	return d
}

// SpecChanged returns when the spec last changed, or the zero time if that is not known.
func SpecChanged(obj *unstructured.Unstructured) time.Time { return datesOf(obj).spec }

// OlderThanSpec is the reason for a status that only its date shows to be old.
const OlderThanSpec = "older than the last change to the spec"

// IsPredated reports whether a status that names no generation last changed before the spec did.
func IsPredated(obj *unstructured.Unstructured, condition Fields) bool {
	if obj.GetGeneration() < 2 || namesGeneration(obj, condition) {
		return false
	}
	d := datesOf(obj)
	return !d.status.IsZero() && d.status.Before(d.spec)
}

// namesGeneration reports whether the status or the condition has an observedGeneration. If condition is nil, any of them counts.
func namesGeneration(obj *unstructured.Unstructured, condition Fields) bool {
	named := func(r Fields) bool { return r["observedGeneration"] != nil }
	status := StatusOf(obj)
	return named(status) || named(condition) || condition == nil && slices.ContainsFunc(ConditionsOf(status), named)
}

// Staleness returns a reason if the condition, or else the status, was written for an earlier spec. It returns "" if nothing shows that.
//
// With trustDates, a status that was written after the last change to the spec counts although it
// names an old generation. Some controllers never update that number, and a JSONPath is how users cope with them.
func Staleness(obj *unstructured.Unstructured, condition Fields, trustDates bool) string {
	if old := Lag(obj, condition); old != "" {
		if d := datesOf(obj); trustDates && !d.spec.IsZero() && d.status.After(d.spec) {
			return ""
		}
		return old
	}
	// A built-in status that names no generation, as an Ingress's, is not about one version of the spec.
	if !IsBuiltIn(obj) && IsPredated(obj, condition) {
		return OlderThanSpec
	}
	return ""
}

// WhyStale returns the reason to wait for a status that is from before the spec, or "". Its arguments are those of [Staleness].
func WhyStale(obj *unstructured.Unstructured, condition Fields, trustDates bool) string {
	old := Staleness(obj, condition, trustDates)
	switch old {
	case "":
		return ""
	case OlderThanSpec:
		old += ", and names no generation " +
			"(if that controller leaves a status alone when nothing in it changes, use kube.When, which takes it as it is)"
	}
	return "its controller has not looked at the current spec: its status is " + old
}
