package plugin

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	wire "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/golden"
	"github.com/readafter/readafter/internal/sdk"
)

type given = map[string]any

const password = "hunter2-s3cr3t"

var (
	aSecret   = resource.MakeSecret(resource.NewProperty(password))
	aResource = resource.MakeCustomResourceReference("urn:pulumi:dev::app::kubernetes:batch/v1:Job::job", "job", "")
)

func callOf(t *testing.T, name string, inputs given) (*call, error) {
	encoded, err := wire.MarshalProperties(resource.NewPropertyMapFromMapRepl(inputs, nil, func(v any) (resource.PropertyValue, bool) {
		ready, ok := v.(resource.PropertyValue)
		return ready, ok
	}), keepFlags)
	require.NoError(t, err)
	return newCall(&pulumirpc.ConstructRequest{Type: "readafter:index:" + name, Name: "live", Inputs: encoded, DryRun: true})
}

// service returns the inputs of a Get that is right, with some changed.
func service(changes given) given {
	inputs := given{"type": "kubernetes:core/v1:Service", "resourceId": "shop/api"}
	maps.Copy(inputs, changes)
	return inputs
}

func TestEachWrongInputIsNamedWithARemedy(t *testing.T) {
	var deep any = "end"
	for range 300 {
		deep = []any{deep}
	}
	var all strings.Builder
	for _, c := range []struct {
		component string
		inputs    given
	}{
		{"Fetch", service(nil)},
		{"Get", service(given{"timeout": "5m"})},
		{"Gone", service(given{"ready": true})},
		{"Get", service(given{"type": nil})},
		{"Get", service(given{"type": "Service"})},
		{"Get", service(given{"type": "kubernetes:core/v1:Service "})},
		{"Get", service(given{"type": "kubernetes:v1:Service"})},
		{"Get", service(given{"type": "kubernetes:core/v1:service"})},
		{"Get", service(given{"type": "kubernetes:helm.sh/v4:Chart"})},
		{"Get", service(given{"type": "pulumi:providers:kubernetes"})},
		{"Get", service(given{"type": unknown()})},
		{"Get", service(given{"type": aSecret})},
		{"Get", service(given{"resourceId": nil})},
		{"Get", service(given{"resourceId": 7})},
		{"Get", service(given{"resourceId": aResource})},
		{"Get", service(given{"matching": given{"labels": "app"}})},
		{"Get", service(given{"resourceId": nil, "matching": "app=db"})},
		{"Get", service(given{"resourceId": nil, "matching": given{"namespace": "shop"}})},
		{"Get", service(given{"resourceId": nil, "matching": given{"labels": "app", "name": "x"}})},
		{"Get", service(given{"resourceId": nil, "matching": given{"labels": given{"app": "db,tier=" + password}}})},
		{"Get", service(given{"resourceId": nil, "ownedBy": "job"})},
		{"Get", service(given{"resourceId": nil, "ownedBy": []any{aResource}})},
		{"Get", service(given{"wait": "5"})},
		{"Get", service(given{"wait": "-1m"})},
		{"Get", service(given{"wait": 300})},
		{"Get", service(given{"ready": "yes"})},
		{"Get", service(given{"until": "condition=Ready"})},
		{"Get", service(given{"until": []any{aSecret}})},
		{"Get", service(given{"until": []any{nil}})},
		{"Get", service(given{"fields": given{"port": "spec.ports[0"}})},
		{"Get", service(given{"fields": given{"port": ""}})},
		{"Get", service(given{"producedBy": "cert"})},
		{"Get", service(given{"producedBy": given{"name": aSecret}})},
		{"Get", service(given{"failIf": []any{given{"resource": aResource}}})},
		{"Get", service(given{"changesWith": []any{aResource}})},
		{"Get", service(given{"state": given{"deep": deep}})},
		{"Get", service(given{"secretOutputs": []any{"data.token"}})},
		{"Get", service(given{"secretOutputs": []any{"data", "values"}})},
		{"Get", service(given{"resourceId": nil, "matching": given{"labels": given{"app": true}}})},
		{"Keep", service(nil)},
		{"Keep", service(given{"path": "data[password]"})},
		{"List", given{"apiVersion": "v1", "kind": "Pod"}},
		{"List", given{"apiVersion": "v1", "kind": "Pod", "ownedBy": aResource, "atLeast": 1.5}},
		{"Lookup", given{"function": "aws.ssm.getParameter"}},
		{"Lookup", given{"function": "aws:ssm/getParameter:getParameter", "arguments": given{"name": aResource}}},
		{"Reachable", nil},
	} {
		_, err := callOf(t, c.component, c.inputs)
		require.Error(t, err, "%s %v", c.component, c.inputs)
		fmt.Fprintf(&all, "%s: %v\n", c.component, err)
	}
	assert.NotContains(t, all.String(), password)
	golden.Message(t, "plugin-inputs", all.String())
}

func TestWhatMayComeLateMayBeUnknownOrSecret(t *testing.T) {
	for _, late := range []resource.PropertyValue{unknown(), aSecret, resource.MakeSecret(unknown())} {
		for _, changes := range []given{
			{"resourceId": late},
			{"state": given{"name": late}},
			{"resourceId": nil, "matching": given{"namespace": late, "labels": given{"app": late}}},
		} {
			_, err := callOf(t, "Get", service(changes))
			assert.NoError(t, err, changes)
		}
	}
	_, err := callOf(t, "Get", service(given{"producedBy": unknown(), "failIf": []any{given{"resource": []any{unknown()}, "expression": "delete"}}}))
	assert.NoError(t, err)
}

func TestASecretOutputMayBeSpeltAsAnySDKSpellsIt(t *testing.T) {
	c, err := callOf(t, "Get", service(given{"secretOutputs": []any{"binary_data", "Spec", "status"}}))
	require.NoError(t, err)
	assert.Equal(t, []string{"binary_data", "binaryData", "Spec", "spec", "status"}, c.secretOutputs())
}

func TestAMapOfLabelsIsASelectorWithTheFlagsOfItsValues(t *testing.T) {
	of := func(labels given) sdk.Value {
		c, err := callOf(t, "Get", service(given{"resourceId": nil, "matching": given{"labels": labels}}))
		require.NoError(t, err)
		return selector(c.inputs.get("matching").get("labels"))
	}
	assert.Equal(t, sdk.Known("a.io/app=db,tier="), of(given{"tier": "", "a.io/app": "db"}))
	assert.False(t, of(given{"app": unknown(), "tier": "a"}).Known)
	assert.True(t, of(given{"app": aSecret, "tier": "a"}).Secret)
}

func TestTheSchemaDescribesEverythingAndHasAnExampleOfEachInput(t *testing.T) {
	type described map[string]struct{ Description string }
	var schema struct {
		Resources map[string]struct {
			Description                 string
			InputProperties, Properties described
		}
		Types map[string]struct{ Properties described }
	}
	text, err := Schema("1.2.3")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &schema))
	require.Len(t, schema.Resources, 7)

	var inputs []described
	for token, r := range schema.Resources {
		assert.Regexp(t, "(?s)^[A-Z].+```typescript.+```python.+```yaml", r.Description, token)
		for name, output := range r.Properties {
			assert.NotEmpty(t, output.Description, "%s.%s", token, name)
		}
		inputs = append(inputs, r.InputProperties)
	}
	for _, record := range schema.Types {
		inputs = append(inputs, record.Properties)
	}
	for _, all := range inputs {
		for _, in := range all {
			assert.Regexp(t, "^[A-Z].+\n\nExample: `[^<]+`$", in.Description)
		}
	}
}
