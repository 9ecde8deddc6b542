package health

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/k8s/k8stest"
)

func TestUnansweredRequest(t *testing.T) {
	const (
		before, after      = "2030-01-01T00:00:00Z", "2030-01-01T00:00:02Z"
		silent, generation = `"phase": "Ready"`, `"observedGeneration": 1`
	)
	for _, c := range []struct{ key, manager, written, status, want string }{
		{"force-sync", "pulumi-kubernetes-1", after, silent, "certain"},
		{"external-secrets.io/force-sync", "kubectl-annotate", after, generation, "certain"},
		{"reconcile.fluxcd.io/requestedAt", "flux", after, generation + `, "lastHandledReconcileAt": "old"`, "certain"},
		{"reconcile.fluxcd.io/requestedAt", "flux", after, generation + `, "lastHandledReconcileAt": "new"`, "none"},
		{"force-sync", "pulumi-kubernetes-1", before, silent, "none"},
		{"example.com/poke", "pulumi-kubernetes-1", after, silent, "possible"},
		{"example.com/poke", "pulumi-kubernetes-1", after, generation, "none"},
		{"example.com/refresh-interval", "pulumi-kubernetes-1", after, generation, "none"},
		{"example.com/last-handled", "operator", after, silent, "none"},
		{"pulumi.com/autonamed", "pulumi-kubernetes-1", after, silent, "none"},
		{"meta.helm.sh/release-name", "pulumi-resource-kubernetes", after, silent, "none"},
	} {
		request, found := UnansweredRequest(k8stest.Decode(t, fmt.Sprintf(`{"apiVersion": "example.com/v1", "status": {%s},
			"metadata": {"generation": 1, "annotations": {%q: "new"}, "managedFields": [
				{"time": "2030-01-01T00:00:01Z", "fieldsV1": {"f:status": {}}},
				{"time": %q, "manager": %q, "fieldsV1": {"f:metadata": {"f:annotations": {".": {}, "f:%[2]s": {}}}}}]}}`,
			c.status, c.key, c.written, c.manager)))
		got := "none"
		if found {
			got = map[bool]string{true: "certain", false: "possible"}[request.IsCertain]
			assert.Equal(t, c.key, request.Key)
		}
		assert.Equal(t, c.want, got, c)
	}
}
