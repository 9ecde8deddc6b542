package expr

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/wait"
)

// IsNoFailure passes unless e holds on obj, which may be nil. A failure of an older spec is only "not yet".
func (e Expr) IsNoFailure(obj *unstructured.Unstructured) error {
	f, err := e.find(obj)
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
