package expr

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/k8s/k8stest"
)

func TestAnyItemIsAFailure(t *testing.T) {
	obj := k8stest.Decode(t, `{"metadata": {"generation": 2}, "status": {
		"parts": [{"phase": "Ready"}, {}, {"phase": "Failed", "error": "no disk"}, {"phase": "Ready", "error": ""}],
		"conditions": [
			{"type": "Ready", "status": "True", "observedGeneration": 2},
			{"type": "Backup", "status": "False", "reason": "Old", "observedGeneration": 1},
			{"type": "Synced", "status": "False", "message": "no key", "observedGeneration": 2}]}}`)
	for text, want := range map[string]string{
		"jsonpath={.status.parts[*].phase}=Failed":                       "error: {.status.parts[*].phase} is Failed",
		"jsonpath={.status.parts[*].error}":                              "error: {.status.parts[*].error} is no disk",
		"jsonpath={..error}":                                             "error: {..error} is no disk",
		"jsonpath={.status.parts[*].phase}=Lost":                         "holds",
		"jsonpath={.status.conditions[*].status}=False":                  "error: {.status.conditions[*].status} is False: no key",
		"jsonpath={.status.conditions[*].status}=Unknown":                "holds",
		"jsonpath={.status.conditions[*].reason}=Old":                    "lags",
		`jsonpath={.status.conditions[?(@.status=="False")].reason}=Old`: "lags",
	} {
		assert.Equal(t, want, k8stest.Judged(mustParse(t, text).IsNoFailure, obj), text)
	}
}
