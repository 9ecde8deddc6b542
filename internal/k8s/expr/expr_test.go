package expr

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/k8s/health"
	"github.com/readafter/readafter/internal/k8s/k8stest"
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
	obj := k8stest.Decode(t, `{"metadata": {"generation": 2, "labels": {"a.b/c": ""}},
		"data": {"tls.crt": "x", "empty": "", "null": null, "list": [], "map": {}, "zero": 0, "no": false, "a b": "c --d"},
		"status": {"phase": "Running", "replicas": 3, "text": "in healthy state",
			"all": [{"ready": true}, {"ready": true}], "some": [{"ready": true}, {"ready": false}], "gap": [{"ready": true}, {}],
			"conditions": [
				{"type": "Ready", "status": "True", "observedGeneration": 2},
				{"type": "Synced", "status": "False", "reason": "Bad", "message": "no key", "observedGeneration": 2},
				{"type": "Old", "status": "True", "observedGeneration": 1},
				{"type": "Text", "status": "True", "observedGeneration": "1"}]}}`)
	for _, text := range []string{
		"create", "condition=ready", "condition=Synced=false", "jsonpath={.status.phase}=Running", "jsonpath={.status.replicas}=3",
		"jsonpath={.data.zero}", "jsonpath={.data.no}", "jsonpath={.status.text}=in healthy state",
		"jsonpath={.status.all[*].ready}=true", "jsonpath={.status.conditions[*].type}",
		`jsonpath={.data.tls\.crt}`, `jsonpath={.data["tls.crt"]}=x`, `jsonpath=metadata.labels["a.b/c"]`, `jsonpath={.data["a b"]}='c --d'`,
		`jsonpath={.status.conditions[?(@.type=="Ready")].status}=True`,
		// As a shell has them:
		`condition="Ready"`, `condition=Ready="True"`, `condition='Synced=False'`, `jsonpath=".status.phase"=Running`,
		"jsonpath='{.status.phase}'='Running'", "jsonpath='{.status.phase}=Running'",
		`jsonpath="{.status.conditions[?(@.type==\"Ready\")].status}"=True`,
	} {
		assert.Equal(t, "holds", k8stest.Judged(mustParse(t, text).Holds, obj), text)
	}
	for text, reason := range map[string]string{
		"condition=Synced":                      "Synced=False (Bad): no key",
		"condition=Other=False":                 `it has no condition Other; it has "Old", "Ready", "Synced", "Text"`,
		"condition=Old":                         "Old is from generation 1, and the object is at 2",
		"condition=Text":                        "Text is from generation 1, and the object is at 2",
		"jsonpath=status.phase=running":         "{.status.phase} is Running",
		"jsonpath={.data.empty}":                "{.data.empty} is empty",
		"jsonpath={.data.list}":                 "{.data.list} is empty",
		"jsonpath={.data.map}":                  "{.data.map} is empty",
		"jsonpath={.data.null}":                 "{.data.null} is null",
		"jsonpath={.data.list[0].ip}":           "{.data.list[0].ip} is not set",
		"jsonpath={.data.list[*].ready}=true":   "{.data.list[*].ready} is not set",
		"jsonpath={.status.some[*].ready}=true": "{.status.some[*].ready} is false",
		"jsonpath={.status.gap[*].ready}=true":  "{.status.gap[*].ready} is not set in every item",
		"jsonpath={.status.all[1].redy}":        `{.status.all[1].redy} is not set; .status.all[1] has "ready"`,
		"jsonpath={.data.tls.crt}":              `{.data.tls.crt} is not set; a key with dots is written {.data["tls.crt"]}`,
	} {
		assert.Equal(t, reason, k8stest.Judged(mustParse(t, text).Holds, obj), text)
	}
}

func TestAgeOfAStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := mustParse(t, "jsonpath={.status.phase}=Failed")
		leftBehind := func(obj *unstructured.Unstructured) *unstructured.Unstructured {
			health.StatusOf(obj)["observedGeneration"] = int64(1)
			return obj
		}
		builtIn := func(obj *unstructured.Unstructured) *unstructured.Unstructured {
			obj.SetAPIVersion("networking.k8s.io/v1")
			return obj
		}
		for _, c := range []struct {
			obj           *unstructured.Unstructured
			until, failIf string
		}{
			{k8stest.Decode(t, `{"metadata": {"generation": 2}, "status": {"observedGeneration": "2", "phase": "Failed"}}`), "holds", "error"},
			{k8stest.Decode(t, `{"metadata": {"generation": 2}, "status": {"observedGeneration": "1", "phase": "Failed"}}`), "lags", "lags"},
			{k8stest.Decode(t, `{"metadata": {"generation": 2}, "status": {"observedGeneration": "7bcd", "phase": "Failed"}}`), "holds", "error"},
			{k8stest.Dated(t, time.Second, time.Hour), "lags", "lags"},
			{k8stest.Dated(t, time.Hour, 2*time.Hour), "lags", "lags"},
			{leftBehind(k8stest.Dated(t, time.Minute, time.Second)), "holds", "error"},
			{leftBehind(k8stest.Dated(t, time.Minute, time.Minute)), "lags", "lags"},
			{builtIn(k8stest.Dated(t, time.Second, time.Hour)), "holds", "lags"},
			{k8stest.Dated(t, time.Second, time.Second), "holds", "error"},
		} {
			assert.Equal(t, c.until, k8stest.Judged(e.Holds, c.obj), c.obj)
			assert.Contains(t, k8stest.Judged(e.IsNoFailure, c.obj), c.failIf, c.obj)
		}
	})
}

func TestMalformedExpressions(t *testing.T) {
	for _, text := range []string{
		"", "Ready", "condition=", "condition=Ready=", "condition= Ready", "--for=create", "jsonpath=", "jsonpath={}",
		"jsonpath={.a", "jsonpath={.a}{.b}", "jsonpath={.a}=", "jsonpath={.a[}", "jsonpath={.a[x]}",
		"jsonpath='{.a}'==b", "condition=Ready==True", "condition=Ready!=False", "jsonpath=.a!=b", "condition=Ready pod/web",
		"condition=Ready --timeout=2s", "jsonpath={.a}=b --timeout=2s", "jsonpath={.a}='b' -n x", "jsonpath=.a --timeout 2s", `condition="Ready" x`,
	} {
		_, err := parse(text)
		assert.ErrorContains(t, err, "is malformed", text)
	}
	_, err := parse("jsonpath=" + strings.Repeat(".a", maxExpr))
	assert.ErrorContains(t, err, "longer than")
}

func TestExpressionsThatCannotHoldAreErrors(t *testing.T) {
	for text, want := range map[string]string{
		"jsonpath={.status}=x":        "cannot be compared",
		"jsonpath={.status.phase[0]}": "does not fit",
	} {
		e, err := parse(text)
		require.NoError(t, err)
		assert.Regexp(t, "^error: .*"+want, k8stest.Judged(e.Holds, sample(t, "Widget")))
	}
}

// No expression panics, and none makes a message quote a Secret's data.
func FuzzExpr(f *testing.F) {
	for _, seed := range []string{
		"condition=Ready=False", `jsonpath={.data.tls\.crt}=x`, `jsonpath={.data[?(@.a>1)]}`, "jsonpath={..*}", `jsonpath="{.data[\"tls.crt\"].x}"`, "jsonpath={.status.list[-1:0:2]}",
	} {
		f.Add(seed)
	}
	secret := sample(f, "Secret")
	f.Fuzz(func(t *testing.T, text string) {
		e, err := parse(text)
		if err != nil || strings.Contains(text, "aHVz") {
			return
		}
		require.NotContains(t, fmt.Sprint(e.Holds(secret)), "aHVz")
	})
}

func TestAPathMustFindSomethingInEveryItem(t *testing.T) {
	const programmed = `{"conditions": [{"type": "Accepted", "status": "True"}, {"type": "Programmed", "status": "True"}]}`
	judge := mustParse(t, `jsonpath={.status.parents[*].conditions[?(@.type=="Programmed")].status}=True`).Holds
	for second, want := range map[string]string{
		programmed: "holds", `{"conditions": [{"type": "Accepted", "status": "True"}]}`: "not set in every item", `{}`: "not set in every item",
	} {
		assert.Contains(t, k8stest.Judged(judge, k8stest.Decode(t, `{"status": {"parents": [`+programmed+`,`+second+`]}}`)), want, second)
	}
	nested := mustParse(t, "jsonpath={.a[*].b[*].c}=1").Holds
	assert.Contains(t, k8stest.Judged(nested, k8stest.Decode(t, `{"a": [{"b": [{"c": 1}]}, {"b": []}]}`)), "not set in every item")
}

func mustParse(t testing.TB, text string) Expr {
	e, err := parse(text)
	require.NoError(t, err)
	return e
}
