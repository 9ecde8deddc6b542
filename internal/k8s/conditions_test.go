package k8s

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/k8s/expr"
	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/k8s/k8stest"
)

func parse(t testing.TB, texts ...string) []expr.Expr {
	exprs, err := expr.ParseUntil(texts)
	require.NoError(t, err)
	return exprs
}

func TestEveryConditionIsAskedOfEachState(t *testing.T) {
	fails := func(*unstructured.Unstructured) error { return errors.New("bad") }
	assert.Equal(t, "error: bad", k8stest.Judged(allOf(allHold(parse(t, "condition=Ready")), fails), k8stest.Decode(t, `{}`)))
}

func TestAFailureOfAnOlderSpecDoesNotEndTheWait(t *testing.T) {
	old, fresh := k8stest.Dated(t, time.Hour, 2*time.Hour), k8stest.Dated(t, time.Hour, time.Minute)
	old.SetAPIVersion("example.com/v1")
	fresh.SetAPIVersion("example.com/v1")
	assert.Equal(t, "its phase is Failed; that is "+health.OlderThanSpec, k8stest.Judged(newHealthJudge(), old))
	assert.Contains(t, k8stest.Judged(newHealthJudge(), fresh), "error: it has failed")
}

func TestOneExpressionOfSeveralIsEnough(t *testing.T) {
	obj := k8stest.Decode(t, `{"data": {"map": {}}, "status": {"conditions": [
		{"type": "Ready", "status": "True"}, {"type": "Synced", "status": "False", "reason": "Bad", "message": "no key"}]}}`)
	assert.Equal(t, "holds", k8stest.Judged(anyHolds(parse(t, "condition=Synced", "jsonpath={.status}=x", "condition=Ready")), obj))
	assert.Equal(t, "Synced=False (Bad): no key, and {.data.map} is empty", k8stest.Judged(anyHolds(parse(t, "condition=Synced", "jsonpath={.data.map}")), obj))
}
