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

// lag says how a condition, or else the status, describes an older generation. It is "" if that is not known to be so.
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

// predated returns when the spec last changed, if that was after the last change to a status that
// names no generation. A write that changes nothing has no date, so the controller may have looked since.
func predated(obj *unstructured.Unstructured, condition record) (specChanged time.Time, ok bool) {
	named := func(r record) bool { return r["observedGeneration"] != nil }
	if status := statusOf(obj); obj.GetGeneration() < 2 || named(status) || named(condition) ||
		condition == nil && slices.ContainsFunc(conditionsOf(status), named) {
		return specChanged, false
	}
	var statusChanged time.Time
	for _, entry := range obj.GetManagedFields() {
		var owned record
		if entry.Time == nil || entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.Raw, &owned) != nil {
			continue
		}
		for key := range owned {
			switch last := &specChanged; {
			case key == "f:metadata" || !strings.HasPrefix(key, "f:"):
			case key == "f:status":
				last = &statusChanged
				fallthrough
			default:
				if entry.Time.After(*last) {
					*last = entry.Time.Time
				}
			}
		}
	}
	return specChanged, !statusChanged.IsZero() && statusChanged.Before(specChanged)
}

const olderThanSpec = "older than the last change to the spec"

// mayLag is lag, and also doubts a status that has no generation while the change to the spec is recent.
func mayLag(obj *unstructured.Unstructured, condition record) string {
	if changed, old := predated(obj, condition); old && time.Since(changed) < 2*wait.Grace {
		return olderThanSpec
	}
	return lag(obj, condition)
}
