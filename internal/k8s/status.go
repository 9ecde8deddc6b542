package k8s

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/wait"
)

// record is a JSON object, whose fields may have any type.
type record map[string]any

func (r record) text(key string) string {
	switch v := r[key].(type) {
	case string, bool:
		return fmt.Sprint(v)
	}
	return ""
}

// number takes one that is written as text, too.
func (r record) number(key string) (int64, bool) {
	if f, ok := r[key].(float64); ok {
		return int64(f), true
	}
	n, err := strconv.ParseInt(fmt.Sprint(r[key]), 10, 64)
	return n, err == nil
}

func (r record) part(key string) record {
	part, _ := r[key].(map[string]any)
	return part
}

func (r record) list(key string) (parts []record) {
	list, _ := r[key].([]any)
	for _, item := range list {
		if part, ok := item.(map[string]any); ok {
			parts = append(parts, part)
		}
	}
	return parts
}

func statusOf(obj *unstructured.Unstructured) record { return record(obj.Object).part("status") }

func conditionsOf(status record) []record {
	return slices.DeleteFunc(status.list("conditions"), func(c record) bool { return c.text("type") == "" || c.text("status") == "" })
}

func describe(condition record) string {
	text := condition.text("type") + "=" + condition.text("status")
	if reason := condition.text("reason"); reason != "" {
		text += " (" + reason + ")"
	}
	if message := condition.text("message"); message != "" {
		text += ": " + message
	}
	return text
}

// lag returns a reason if the condition, or else the status, names an older generation than the object has. Otherwise it returns "".
func lag(obj *unstructured.Unstructured, condition record) string {
	const key = "observedGeneration"
	observed, found := condition.number(key)
	if !found {
		observed, found = statusOf(obj).number(key)
	}
	if !found && condition == nil {
		for _, c := range conditionsOf(statusOf(obj)) {
			if n, ok := c.number(key); ok {
				observed, found = max(observed, n), true
			}
		}
	}
	generation, _ := record(obj.Object).part("metadata").number("generation")
	if !found || observed >= generation {
		return ""
	}
	return fmt.Sprintf("from generation %d, and the object is at %d", observed, generation)
}

// dates are when an object's spec and its status last changed, by its managedFields. They have whole seconds,
// and are zero if they are not known. A write that changes nothing moves neither.
type dates struct{ spec, status time.Time }

func datesOf(obj *unstructured.Unstructured) (d dates) {
	for _, entry := range obj.GetManagedFields() {
		var owned record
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

const olderThanSpec = "older than the last change to the spec"

// isPredated reports whether a status that names no generation last changed before the spec did.
func isPredated(obj *unstructured.Unstructured, condition record) bool {
	named := func(r record) bool { return r["observedGeneration"] != nil }
	status := statusOf(obj)
	if obj.GetGeneration() < 2 || named(status) || named(condition) || condition == nil && slices.ContainsFunc(conditionsOf(status), named) {
		return false
	}
	d := datesOf(obj)
	return !d.status.IsZero() && d.status.Before(d.spec)
}

// staleness returns a reason if the condition, or else the status, was written for an earlier spec. It returns "" if nothing shows that.
//
// With trustDates, a status that was written after the last change to the spec counts although it
// names an old generation. Some controllers never update that number, and a JSONPath is how users cope with them.
func staleness(obj *unstructured.Unstructured, condition record, trustDates bool) string {
	if old := lag(obj, condition); old != "" {
		if d := datesOf(obj); trustDates && !d.spec.IsZero() && d.status.After(d.spec) {
			return ""
		}
		return old
	}
	// A built-in status that names no generation, as an Ingress's, is not about one version of the spec.
	if !isBuiltIn(obj) && isPredated(obj, condition) {
		return olderThanSpec
	}
	return ""
}

// unlessStale returns a NotYet if the status is from before the spec.
func unlessStale(obj *unstructured.Unstructured, condition record, trustDates bool) error {
	switch old := staleness(obj, condition, trustDates); old {
	case "":
		return nil
	case olderThanSpec:
		return wait.NotYetf("its controller has not looked at the current spec: its status is %s, and names no generation "+
			"(if that controller leaves a status alone when nothing in it changes, use kube.When, which takes it as it is)", old)
	default:
		return wait.NotYetf("its controller has not looked at the current spec: its status is %s", old)
	}
}
