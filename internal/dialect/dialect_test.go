package dialect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/readafter/readafter/internal/engine"
)

func TestIDsThatAKindCanHave(t *testing.T) {
	const configMap, role = "kubernetes:core/v1:ConfigMap", "kubernetes:rbac.authorization.k8s.io/v1:Role"
	address := func(token, id string) error {
		_, err := Of(token).Address(Subject{Type: token, ID: id, Provider: engine.Provider{Config: engine.Config{Get: func(string) string { return "" }}}})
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
