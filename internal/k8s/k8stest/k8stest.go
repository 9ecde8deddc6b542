// Package k8stest has what the tests of package k8s and of its parts share.
package k8stest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/wait"
)

// Judged is what a judgement says of an object, in words.
func Judged(judge func(*unstructured.Unstructured) error, obj *unstructured.Unstructured) string {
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

// Decode returns the object that a JSON text describes.
func Decode(t testing.TB, text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	require.NoError(t, utiljson.Unmarshal([]byte(text), &obj.Object), text)
	return obj
}

// Dated is an object whose status names no generation, and whose spec and status were written so long ago.
func Dated(t *testing.T, spec, status time.Duration) *unstructured.Unstructured {
	ago := func(d time.Duration) string { return time.Now().Add(-d).Format(time.RFC3339) }
	return Decode(t, fmt.Sprintf(`{"apiVersion": "example.com/v1", "metadata": {"generation": 2, "managedFields": [
		{"time": %q, "fieldsV1": {"f:spec": {}}}, {"time": %q, "fieldsV1": {"f:status": {}}}, {"time": %q, "fieldsV1": {"f:metadata": {}}}]},
		"status": {"phase": "Failed"}}`, ago(spec), ago(status), ago(0)))
}
