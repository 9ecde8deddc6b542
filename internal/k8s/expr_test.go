package k8s

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func sample(t testing.TB, kind string) *unstructured.Unstructured {
	var obj unstructured.Unstructured
	require.NoError(t, json.Unmarshal([]byte(`{"apiVersion": "v1", "kind": "`+kind+`", "metadata": {"generation": 2},
		"data": {"tls.crt": "aHVzaA==", "empty": ""},
		"status": {"observedGeneration": 1, "phase": "Running", "replicas": 3, "list": [], "conditions": [
			{"type": "Ready", "status": "True", "observedGeneration": 2},
			{"type": "Synced", "status": "False", "reason": "Bad", "message": "no key", "observedGeneration": 2},
			{"type": "Old", "status": "True", "observedGeneration": 1},
			{"type": "Plain", "status": "True"}]}}`), &obj))
	return &obj
}

func TestExpressions(t *testing.T) {
	for _, c := range []struct {
		text string
		met  bool
		saw  string
	}{
		{"create", true, "it exists"},
		{"delete", false, "it exists"},
		{"condition=ready", true, "Ready=True"},
		{"condition=Synced", false, "Synced=False (Bad): no key"},
		{"condition=Synced=false", true, "Synced=False (Bad): no key"},
		{"condition=Other=False", false, "it has no condition Other"},
		{"condition=Old", false, "Old is from generation 1, and the object is at 2"},
		{"condition=Plain", false, "Plain is from generation 1, and the object is at 2"},
		{"jsonpath={.status.phase}=Running", true, "{.status.phase} is Running"},
		{"jsonpath='{.status.phase}'='Running'", true, "{.status.phase} is Running"},
		{"jsonpath=status.phase=running", false, "{.status.phase} is Running"},
		{"jsonpath={.status.replicas}=3", true, "{.status.replicas} is 3"},
		{`jsonpath={.data.tls\.crt}`, true, `{.data.tls\.crt} is aHVzaA==`},
		{"jsonpath={.data.empty}", true, "{.data.empty} is empty"},
		{"jsonpath={.data.token}", false, "{.data.token} is not set"},
		{"jsonpath={.status.list[0].ip}", false, "{.status.list[0].ip} is not set"},
		{`jsonpath={.status.conditions[?(@.type=="Ready")].status}=True`, true, `{.status.conditions[?(@.type=="Ready")].status} is True`},
	} {
		e, err := parseExpr(c.text)
		require.NoError(t, err, c.text)
		met, saw, err := e.holds(sample(t, "Widget"))
		require.NoError(t, err, c.text)
		assert.Equal(t, []any{c.met, c.saw}, []any{met, saw}, c.text)
	}
}

func TestMalformedExpressions(t *testing.T) {
	for _, text := range []string{
		"", "Ready", "condition=", "condition=Ready=", "condition= Ready", "--for=create", "jsonpath=", "jsonpath={}",
		"jsonpath={.a", "jsonpath={.a}{.b}", "jsonpath={.a}=", "jsonpath={.a[}", "jsonpath={.a[x]}",
	} {
		_, err := parseExpr(text)
		assert.ErrorContains(t, err, "is malformed", text)
	}
	_, err := parseExpr("jsonpath=" + strings.Repeat(".a", maxExpr))
	assert.ErrorContains(t, err, "longer than")
}

func TestExpressionsThatCannotHoldAreErrors(t *testing.T) {
	for text, want := range map[string]string{
		"jsonpath={.status.conditions[*].type}": "several values",
		"jsonpath={.status}=x":                  "cannot be compared",
		"jsonpath={.status.phase[0]}":           "does not fit",
	} {
		e, err := parseExpr(text)
		require.NoError(t, err)
		_, _, err = e.holds(sample(t, "Widget"))
		assert.ErrorContains(t, err, want)
	}
}

// No expression panics, and none makes a message quote a Secret's data.
func FuzzExpr(f *testing.F) {
	for _, seed := range []string{
		"condition=Ready=False", `jsonpath={.data.tls\.crt}=x`, `jsonpath={.data[?(@.a>1)]}`, "jsonpath={..*}", "jsonpath={.status.list[-1:0:2]}",
	} {
		f.Add(seed)
	}
	secret := sample(f, "Secret")
	f.Fuzz(func(t *testing.T, text string) {
		e, err := parseExpr(text)
		if err != nil || strings.Contains(text, "aHVz") {
			return
		}
		_, saw, err := e.holds(secret)
		if err != nil {
			saw = err.Error()
		}
		require.NotContains(t, saw, "aHVz")
	})
}
