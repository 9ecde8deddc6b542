package dialect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/engine"
	"github.com/readafter/readafter/internal/rule"
)

func TestLookupErrorsAreSorted(t *testing.T) {
	for want, messages := range map[rule.Sighting][]string{
		rule.Unready: {
			"Search returned 0 results, please revise so only one is returned",
			`no secret found at "kv/app"`,
			`No certificate for domain "example.com" found in this Region`,
			"no matching EC2 VPC found",
			`pq: database "app" does not exist`,
			"googleapi: Error 404: The resource was not found, notFound",
			"NoSuchBucket: it is not there",
			`secret "my default credentials" not found`,
		},
		rule.Unsure: {"operation error: https response error StatusCode: 503", "429 Too Many Requests"},
		rule.Unseen: {
			"google: could not find default credentials",
			"failed to refresh cached credentials, no EC2 IMDS role found, http response error StatusCode: 404",
			"No valid credential sources found",
			"oauth2: cannot fetch token: 404 Not Found",
			"dial tcp: lookup api.example.com: no such host",
			`multiple things are called "error-404"`,
			"invocation of app:index:getNotFoundPage returned an error: bad argument",
		},
	} {
		for _, message := range messages {
			assert.Equal(t, want, SortLookupError(message, []string{"error-404", "app", "my default credentials"}), message)
		}
	}
}

func TestIDsThatAKindCanHave(t *testing.T) {
	const configMap, role = "kubernetes:core/v1:ConfigMap", "kubernetes:rbac.authorization.k8s.io/v1:Role"
	address := func(token, id string) error {
		_, err := Of(token).Address(t.Context(), Subject{Type: token, ID: id, Provider: engine.Provider{Config: engine.Config{Get: func(string) string { return "" }}}})
		return err
	}
	for _, id := range []string{"ns/there\n", "ns/there ", " ns/there", "ns/There", "NS/there", "ns/a%b", "ns/" + strings.Repeat("a", 254)} {
		require.Error(t, address(configMap, id), id)
	}
	require.NoError(t, address(configMap, "ns/kube-root-ca.crt"))
	require.NoError(t, address(role, "ns/system:Odd name"))
	require.Error(t, address(role, "ns/.."))
	require.NoError(t, Object{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role", Name: "system:Odd"}.CheckMiss())
	require.Error(t, Object{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role", Name: "admin\n"}.CheckMiss())
}
