package secrecy

import (
	"encoding/base64"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
)

type object = map[string]any

func fields(o object) resource.PropertyMap { return resource.NewPropertyMapFromMap(o) }
func secret(v any) resource.PropertyValue  { return resource.MakeSecret(resource.NewPropertyValue(v)) }
func encoded(text string) string           { return base64.StdEncoding.EncodeToString([]byte(text)) }

var login = Of(`"login"`, fields(object{
	"kind": "Secret", "metadata": object{"namespace": "production-eu-1"}, "__inputs": secret(object{"name": "only-for-the-provider"}),
	"data": secret(object{
		"username": encoded("postgres"), "password": encoded("s3cr3t&\"more\"\n"), "pin": encoded("hunter2"), "phrase": encoded("correcthorsebattery"),
		"tls": encoded("true"), "api": encoded("v1"), "namespace": encoded("production-eu-1"), "empty": "",
	}),
	"port": secret(5432),
}))

func TestWhatCountsAsHoldingASecret(t *testing.T) {
	for situation, row := range map[string]struct {
		result object
		want   bool
	}{
		"a password inside a text":           {object{"dsn": "user:s3cr3t&\"more\"@db"}, true},
		"the same in a URL":                  {object{"dsn": "db?password=s3cr3t%26%22more%22"}, true},
		"the same in JSON":                   {object{"file": `{"password":"s3cr3t\u0026\"more\""}`}, true},
		"a short one that is no word":        {object{"args": []any{"--pin=hunter2"}}, true},
		"a long word":                        {object{"note": "say correcthorsebattery"}, true},
		"one as a key":                       {object{"byToken": object{"hunter2": "admin"}}, true},
		"a word in a field of the same name": {object{"spec": object{"userName": "postgres"}}, true},
		"a number in one":                    {object{"port": 5432}, true},
		"a word in another field":            {object{"image": "postgres"}, false},
		"a word inside a text":               {object{"username": "ns/db-postgresql"}, false},
		"other common values":                {object{"ready": "true", "apiVersion": "v1", "targetPort": 5432, "name": ""}, false},
		"what the upstream shows itself":     {object{"id": "production-eu-1/db", "host": "db.production-eu-1.svc"}, false},
		"what is for the provider's use":     {object{"name": "only-for-the-provider"}, false},
	} {
		assert.Equal(t, row.want, login.Holds(row.result), situation)
		assert.Equal(t, row.want, login.Mark(fields(row.result)).ContainsSecrets(), situation)
	}
}

func TestAGoValueIsLookedThroughByItsFieldNames(t *testing.T) {
	type account struct {
		Username *string `pulumi:"username"`
		hidden   string
	}
	assert.True(t, login.Holds([]*account{nil, {Username: new("postgres")}}))
	assert.True(t, login.Holds(account{hidden: "hunter2"}))
	assert.False(t, login.Holds("postgres"))
	cycle := object{}
	cycle["self"] = cycle
	assert.False(t, login.Holds(cycle))
}

func TestOnlyThePartThatHoldsItIsMarked(t *testing.T) {
	given := func() resource.PropertyMap {
		return fields(object{"spec": object{"env": []any{"a", "PIN=hunter2"}, "image": "db"}})
	}
	outputs := given()
	assert.Equal(t, fields(object{"spec": object{"env": []any{"a", secret("PIN=hunter2")}, "image": "db"}}), login.Mark(outputs))
	assert.Equal(t, given(), outputs)
	assert.Equal(t, []string{"spec"}, login.Bared(outputs))
	assert.Empty(t, login.Bared(login.Mark(outputs)))
	assert.Empty(t, login.NotIn("ns/hunter2-0").Bared(outputs))
}

func TestAFormerSecretCountsUnlessItIsNowShown(t *testing.T) {
	former := Of("db", fields(object{"password": secret("hunter2")})).AsFormer()
	assert.True(t, former.NotShownIn(fields(object{"password": secret("hunter2"), "user": "app"})).Holds("hunter2"))
	assert.Empty(t, former.NotShownIn(fields(object{"note": "is hunter2"})))
	assert.False(t, former.HasCurrent())
	assert.True(t, append(former, login...).HasCurrent())
}

func TestAPathThatIsSecretInTheManagerIsSecretWhateverItHolds(t *testing.T) {
	manager := fields(object{"token": secret("old"), "unset": secret(""), "spec": object{"env": []any{"a", secret("b")}, "args": []any{secret("c")}}})
	live := fields(object{"token": "rotated", "unset": "", "name": "db", "spec": object{"env": []any{"a", "x"}, "args": []any{"y", "z"}}})
	assert.Equal(t, fields(object{
		"token": secret("rotated"), "unset": "", "name": "db", "spec": object{"env": []any{"a", secret("x")}, "args": secret([]any{"y", "z"})},
	}), Like(live, manager))
}
