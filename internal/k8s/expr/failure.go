package expr

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/wait"
)

// IsNoFailure passes unless e holds on obj, which may be nil. Of the values that a path finds, any one is enough.
// A failure of an older spec is only "not yet".
func (e Expr) IsNoFailure(obj *unstructured.Unstructured) error {
	f, err := e.find(obj, anyItem)
	if err != nil {
		return fmt.Errorf("kube.FailIf: %w", err)
	}
	if !f.matches {
		return nil
	}
	var old string
	if f.ofStatus {
		old = health.Staleness(obj, f.condition, e.form == formJSONPath)
		if old == "" && (health.IsPredated(obj, f.condition) || e.findsOnlyOldTimes(obj)) {
			old = health.OlderThanSpec
		}
	}
	if old != "" {
		return wait.NotYetf("its controller has not looked at the current spec: it reports a failure that is %s: %s", old, f.saw)
	}
	return wait.GivenUpf("%s", f.saw)
}

// overConditions matches a path that visits any number of the status's conditions.
var overConditions = regexp.MustCompile(`^\{\.status\.conditions\[[*?]`)

// matchingCondition returns the condition on which such a path matches, or nil. Each has an age of its own, so a current one comes first.
func (e Expr) matchingCondition(obj *unstructured.Unstructured) (found health.Fields) {
	if !overConditions.MatchString(e.path) {
		return nil
	}
	for _, c := range health.ConditionsOf(health.StatusOf(obj)) {
		alone := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": []any{map[string]any(c)}}}}
		// The caller has evaluated the path already, and found no error.
		if matches, _, _ := e.jsonPath(alone, anyItem); !matches {
			continue
		}
		if health.Lag(obj, c) == "" {
			return c
		}
		found = c
	}
	return found
}

// findsOnlyOldTimes reports whether a path such as .status.lastFailureTime finds a time that is not after the last
// change to the spec. Such a field outlives the rest of the status, which may already be about the new spec.
func (e Expr) findsOnlyOldTimes(obj *unstructured.Unstructured) bool {
	template, err := e.template()
	if e.form != formJSONPath || err != nil || obj.GetGeneration() < 2 {
		return false
	}
	results, _ := template.FindResults(obj.Object) // The caller has evaluated it already.
	for _, v := range slices.Concat(results...) {
		if at, err := time.Parse(time.RFC3339, fmt.Sprint(v.Interface())); err != nil || at.After(health.SpecChanged(obj)) {
			return false
		}
	}
	return true
}
