package dialect

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/rule"
	"github.com/readafter/readafter/internal/value"
)

// outputs decodes JSON in which "?" is an unknown value.
func outputs(t *testing.T, text string) resource.PropertyMap {
	var fields map[string]any
	require.NoError(t, json.Unmarshal([]byte(text), &fields), text)
	return resource.NewPropertyMapFromMapRepl(fields, nil, func(v any) (resource.PropertyValue, bool) { return value.Unknown(), v == "?" })
}

const (
	serviceType = "kubernetes:core/v1:Service"
	thingType   = "cloud:index:Thing"
)

func TestWhatAPlanShows(t *testing.T) {
	for situation, row := range map[string]struct {
		token, stored, planned string
		state                  rule.State
		fields                 []string
	}{
		"a value of a release that is newly empty": {
			HelmRelease, `{"__inputs": {"values": {"n": 1}}}`, `{"__inputs": {"values": {"n": 1, "password": ""}}}`, rule.Updated, []string{"values.password"},
		},
		"an empty map in a custom resource": {
			"kubernetes:a.io/v1:Issuer", `{"__inputs": {"spec": {}}}`, `{"__inputs": {"spec": {"selfSigned": {}}}}`, rule.Updated, []string{"spec.selfSigned"},
		},
		"a release whose inputs stay, and whose status is unknown": {HelmRelease, `{"__inputs": {}, "status": {}}`, `{"__inputs": {}, "status": "?"}`, rule.Updated, nil},
		"an object with an unknown input, whose plan is just its inputs": {
			serviceType, `{"metadata": {"name": "a", "creationTimestamp": "x"}, "spec": {"type": "A"}, "__inputs": {"metadata": {"name": "a"}, "spec": {"type": "A"}}}`,
			`{"metadata": {"name": "a"}, "spec": {"type": "?"}}`, rule.Updated, []string{"spec.type"},
		},
		"a tag on a native provider that records its inputs": {
			thingType, `{"tags": {"a": "1"}, "location": "westus", "ip": "x", "quota": 5, "createdAt": "x", "__inputs": {"tags": {"a": "1"}, "location": "West US"}}`,
			`{"tags": {"a": "2"}, "location": "West US", "ip": "?", "createdAt": "?"}`, rule.Updated, []string{"tags.a"},
		},
		"an input that is dropped there": {
			thingType, `{"sku": "big", "ip": "x", "__inputs": {"sku": "big"}}`, `{"sku": "?", "ip": "?"}`, rule.Updated, []string{"sku"},
		},
		"a native provider that does not, where only well-known names are not inputs": {
			"azure-native:a:B", `{"tags": {"a": "1"}, "ip": "x", "createdAt": "x", "provisioningState": "x"}`,
			`{"tags": {"a": "2"}, "ip": "?", "createdAt": "?", "provisioningState": "?"}`, rule.Updated, []string{"ip", "tags.a"},
		},
		"an unknown time of creation, where an ID may be a guess": {
			thingType, `{"size": 1, "createdAt": "x"}`, `{"size": 2, "createdAt": "?"}`, rule.Changed, []string{"size"},
		},
		"an etag alone": {thingType, `{"etag": "1"}`, `{"etag": "2"}`, rule.Settled, nil},
	} {
		evidence, update := Plan{Token: row.token, InStack: true, Stored: outputs(t, row.stored), Planned: outputs(t, row.planned)}.Compare(nil)
		assert.Equal(t, row.state, rule.StateOfExisting(evidence), situation)
		assert.Equal(t, row.fields, update.Fields, situation)
	}
}

func TestWhatIsAppliedToAnObjectGivesOnlyValuesThatTheServerKeeps(t *testing.T) {
	for situation, row := range map[string]struct{ before, after, live, want string }{
		"a label, which leaves the status alone": {
			`{"metadata": {"labels": {"v": "1"}}}`, `{"metadata": {"labels": {"v": "2"}}}`,
			`{"metadata": {"labels": {"v": "1", "own": "x"}, "resourceVersion": "7", "generation": 1}, "status": {"ip": "x"}}`,
			`{"metadata": {"labels": {"v": "2", "own": "x"}, "resourceVersion": "8", "generation": 1}, "status": {"ip": "x"}}`,
		},
		"the last label goes": {`{"metadata": {"labels": {"v": "1"}}}`, `{"metadata": {}}`, `{"metadata": {"labels": {"v": "1"}}}`, `{"metadata": {}}`},
		"a number": {
			`{"spec": {"replicas": 1}}`, `{"spec": {"replicas": 2}}`, `{"metadata": {"generation": 1}, "spec": {"replicas": 1, "paused": false}}`,
			`{"metadata": {"generation": 2}, "spec": {"replicas": 2, "paused": false}, "status": "?"}`,
		},
		"a field that falls back to its default, a quantity, and a new part": {
			`{"spec": {"replicas": 3, "resources": {"cpu": "1"}}}`, `{"spec": {"resources": {"cpu": "0.5"}, "probe": {"path": "/"}}}`,
			`{"spec": {"replicas": 3, "resources": {"cpu": "1"}}}`, `{"spec": {"replicas": "?", "resources": {"cpu": "?"}, "probe": "?"}, "status": "?"}`,
		},
		"an item with another name": {
			`{"items": [{"name": "a"}]}`, `{"items": [{"name": "b"}]}`, `{"items": [{"name": "a", "mode": 1}]}`, `{"items": ["?"], "status": "?"}`,
		},
		"a second port": {
			`{"kind": "Service", "spec": {"ports": [{"port": 80}]}}`, `{"kind": "Service", "spec": {"ports": [{"port": 80}, {"port": 81}]}}`,
			`{"spec": {"type": "NodePort", "ports": [{"port": 80, "targetPort": 80, "protocol": "TCP", "nodePort": 30080}]}}`,
			`{"spec": {"type": "NodePort", "ports": [{"port": 80, "targetPort": 80, "protocol": "TCP", "nodePort": 30080},
				{"port": 81, "targetPort": 81, "protocol": "TCP", "nodePort": "?"}]}, "status": "?"}`,
		},
		"another type of Service": {
			`{"kind": "Service", "spec": {}}`, `{"kind": "Service", "spec": {"type": "NodePort"}}`, `{"spec": {"type": "ClusterIP"}}`, `{"spec": "?", "status": "?"}`,
		},
	} {
		live := outputs(t, row.live)
		assert.Equal(t, outputs(t, row.want), Edited(serviceType, live, SpecEdits(outputs(t, row.before), outputs(t, row.after), live)), situation)
		assert.Equal(t, outputs(t, row.live), live, situation)
	}
}

func TestAPlannedValueKeepsEverySecretFlag(t *testing.T) {
	secret := func(v any) resource.PropertyValue { return resource.MakeSecret(resource.NewPropertyValue(v)) }
	plan := Plan{
		Token: thingType, InStack: true, Stored: outputs(t, `{"a": "1", "b": {"c": "1"}, "d": "1"}`),
		Planned: resource.PropertyMap{"a": secret("2"), "b": secret(map[string]any{"c": "2"}), "d": resource.NewProperty("2")},
	}
	live := plan.Stored.Copy()
	live["d"] = secret("1")
	_, update := plan.Compare(nil)
	assert.Equal(t, resource.PropertyMap{"a": secret("2"), "b": resource.NewProperty(resource.PropertyMap{"c": secret("2")}), "d": secret("2")},
		Edited(thingType, live, plan.Edits(update, live)))

	empty := outputs(t, `{"kind": "Secret"}`)
	filled := Edited(secretType, empty, SpecEdits(empty, outputs(t, `{"kind": "Secret", "data": {"key": "eA=="}}`), empty))
	assert.Equal(t, secret(map[string]any{"key": "eA=="}), filled["data"])
}
