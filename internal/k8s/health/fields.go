package health

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Fields is a JSON object, whose values may have any type. Its methods give the zero value for one that is absent or has another type.
type Fields map[string]any

// Text returns a string or a boolean as text.
func (r Fields) Text(key string) string {
	switch v := r[key].(type) {
	case string, bool:
		return fmt.Sprint(v)
	}
	return ""
}

// Number returns an integer, which may be written as text, and reports whether there is one.
func (r Fields) Number(key string) (int64, bool) {
	if f, ok := r[key].(float64); ok {
		return int64(f), true
	}
	n, err := strconv.ParseInt(fmt.Sprint(r[key]), 10, 64)
	return n, err == nil
}

// Part returns a nested object.
func (r Fields) Part(key string) Fields {
	part, _ := r[key].(map[string]any)
	return part
}

// List returns the objects in a list.
func (r Fields) List(key string) (parts []Fields) {
	list, _ := r[key].([]any)
	for _, item := range list {
		if part, ok := item.(map[string]any); ok {
			parts = append(parts, part)
		}
	}
	return parts
}

// StatusOf returns the status of an object, or nil.
func StatusOf(obj *unstructured.Unstructured) Fields { return Fields(obj.Object).Part("status") }

// ConditionsOf returns those conditions of a status that have both a type and a status.
func ConditionsOf(status Fields) []Fields {
	return slices.DeleteFunc(status.List("conditions"), func(c Fields) bool { return c.Text("type") == "" || c.Text("status") == "" })
}

// Describe writes a condition as "Ready=False (Reason): message".
func Describe(condition Fields) string {
	text := condition.Text("type") + "=" + condition.Text("status")
	if reason := condition.Text("reason"); reason != "" {
		text += " (" + reason + ")"
	}
	if message := condition.Text("message"); message != "" {
		text += ": " + message
	}
	return text
}

// Condition returns the condition of a type, in upper or lower case, or nil if the status has none.
func Condition(obj *unstructured.Unstructured, kind string) Fields {
	for _, c := range ConditionsOf(StatusOf(obj)) {
		if strings.EqualFold(c.Text("type"), kind) {
			return c
		}
	}
	return nil
}

// IsTrue reports whether the status has the condition, and that is true.
func IsTrue(obj *unstructured.Unstructured, kind string) bool {
	return strings.EqualFold(Condition(obj, kind).Text("status"), "True")
}
