package k8s

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/readafter/readafter/internal/k8s/expr"
	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// judged is what a judgement says of an object, in words.
func judged(judge judgement, obj *unstructured.Unstructured) string {
	seen, err := wait.Observe(judge(obj))
	if err != nil {
		return "error: " + err.Error()
	}
	switch {
	case seen.Sighting == rule.Ready:
		return "holds"
	case seen.Sighting == rule.GivenUp:
		return "error: " + seen.Reason
	case strings.HasPrefix(seen.Reason, "its controller has not looked"):
		return "lags"
	}
	return seen.Reason
}

func decode(t testing.TB, text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	require.NoError(t, utiljson.Unmarshal([]byte(text), &obj.Object), text)
	return obj
}

// dated is an object whose status names no generation, and whose spec and status were written so long ago.
func dated(t *testing.T, spec, status time.Duration) *unstructured.Unstructured {
	ago := func(d time.Duration) string { return time.Now().Add(-d).Format(time.RFC3339) }
	return decode(t, fmt.Sprintf(`{"apiVersion": "example.com/v1", "metadata": {"generation": 2, "managedFields": [
		{"time": %q, "fieldsV1": {"f:spec": {}}}, {"time": %q, "fieldsV1": {"f:status": {}}}, {"time": %q, "fieldsV1": {"f:metadata": {}}}]},
		"status": {"phase": "Failed"}}`, ago(spec), ago(status), ago(0)))
}

func parse(t testing.TB, texts ...string) []expr.Expr {
	exprs, err := expr.ParseUntil(texts)
	require.NoError(t, err)
	return exprs
}

func TestEveryConditionIsAskedOfEachState(t *testing.T) {
	fails := func(*unstructured.Unstructured) error { return errors.New("bad") }
	assert.Equal(t, "error: bad", judged(allOf(allHold(parse(t, "condition=Ready")), fails), decode(t, `{}`)))
}

func TestAFailureOfAnOlderSpecDoesNotEndTheWait(t *testing.T) {
	old, fresh := dated(t, time.Hour, 2*time.Hour), dated(t, time.Hour, time.Minute)
	old.SetAPIVersion("example.com/v1")
	fresh.SetAPIVersion("example.com/v1")
	assert.Equal(t, "its phase is Failed; that is "+health.OlderThanSpec, judged(newHealthJudge(), old))
	assert.Contains(t, judged(newHealthJudge(), fresh), "error: it has failed")
}

func TestOneExpressionOfSeveralIsEnough(t *testing.T) {
	obj := decode(t, `{"data": {"map": {}}, "status": {"conditions": [
		{"type": "Ready", "status": "True"}, {"type": "Synced", "status": "False", "reason": "Bad", "message": "no key"}]}}`)
	assert.Equal(t, "holds", judged(anyHolds(parse(t, "condition=Synced", "jsonpath={.status}=x", "condition=Ready")), obj))
	assert.Equal(t, "Synced=False (Bad): no key, and {.data.map} is empty", judged(anyHolds(parse(t, "condition=Synced", "jsonpath={.data.map}")), obj))
}
