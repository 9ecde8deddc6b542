package health

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/readafter/readafter/internal/k8s/k8stest"
)

func TestHealthOfBuiltInKinds(t *testing.T) {
	const (
		job      = `"apiVersion": "batch/v1", "kind": "Job", `
		balancer = `"apiVersion": "v1", "kind": "Service", "spec": {"type": "LoadBalancer", "clusterIP": "10.0.0.1"}`
		ingress  = `"apiVersion": "networking.k8s.io/v1", "kind": "Ingress"`
		address  = `, "status": {"loadBalancer": {"ingress": [{"hostname": "lb.example.com"}]}}`
		request  = `"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", `
		pod      = `"apiVersion": "v1", "kind": "Pod", `
		workload = `"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"generation": 1}, "spec": {"replicas": 1}, "status": {"observedGeneration": 1, `
	)
	for fields, want := range map[string]State{
		`"apiVersion": "v1", "kind": "ConfigMap"`:                                                            Healthy,
		`"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}`: Progressing,

		job + `"status": {"startTime": "2030-01-01T00:00:00Z", "active": 1}`:       Progressing,
		job + `"status": {"conditions": [{"type": "Complete", "status": "True"}]}`: Healthy,
		job + `"status": {"conditions": [{"type": "Failed", "status": "True"}]}`:   Failed,

		request + `"status": {"conditions": [{"type": "Denied", "status": "True"}]}`: Failed,
		request + `"status": {"conditions": [{"type": "Failed", "status": "True"}]}`: Failed,

		balancer: Progressing, balancer + address: Healthy, ingress: Progressing, ingress + address: Healthy,

		pod + `"status": {"phase": "Failed"}`:                                                                                              Failed,
		pod + `"spec": {"restartPolicy": "Never"}, "status": {"phase": "Succeeded"}`:                                                       Healthy,
		pod + `"spec": {"restartPolicy": "Always"}, "status": {"phase": "Succeeded"}`:                                                      Failed,
		pod + `"status": {"phase": "Running", "containerStatuses": [{"name": "a", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]}`: Progressing,
		pod + `"status": {"phase": "Running", "containerStatuses": [7]}`:                                                                   Progressing,

		workload + `"replicas": 1}`: Progressing,
		workload + `"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1, "conditions": [{"type": "Available", "status": "True"}]}`: Healthy,
		workload + `"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]}`:                                         Failed,
	} {
		got, reason := Of(k8stest.Decode(t, "{"+fields+"}"))
		assert.Equal(t, want, got, "%s: %s", fields, reason)
	}
}

func TestHealthOfCustomResources(t *testing.T) {
	conditions := func(texts ...string) string {
		for i, text := range texts {
			parts := append(strings.Split(text, "="), "")
			texts[i] = fmt.Sprintf(`{"type": %q, "status": %q, "reason": %q}`, parts[0], parts[1], parts[2])
		}
		return `"conditions": [` + strings.Join(texts, ",") + "]"
	}
	for want, statuses := range map[State][]string{
		Healthy: {
			conditions("Ready=True"), conditions("Available=True", "Degraded=False", "Progressing=False"),
			conditions("Available=True", "Progressing=True=NewReplicaSetAvailable"), conditions("Configured=True", "Deployed=True"),
			conditions("Ready=True", "Issuing=False=Failed"), conditions("Ready=True", "NoErrors=True"), `"phase": "Cluster in healthy state"`, `"state": "RUNNING"`, `"ready": true`,
			`"health": {"status": "Healthy"}`, `"parents": [{` + conditions("Accepted=True", "ResolvedRefs=True") + `}]`,
			`"phase": "Bound", "history": [{"phase": "Failed"}]`, `"readyReplicas": 2`,
			`"health": {"status": "Healthy"}, "sync": {"status": "Synced"}, "operationState": {"syncResult": {"resources": [{"syncPhase": "Sync"}]}}`,
			`"desiredNumberScheduled": 2, "numberReady": 2, "updatedNumberScheduled": 2`, `"phase": "Running", "backupStatus": "Done"`,
			`"readyToUse": true`, `"isReady": true`, `"ready": true, "readyToDelete": false`,
			conditions("Ready=True", "Warning=True=KafkaStorage"), conditions("Available=True", "HasWarnings=True"),
			conditions("Ready=True", "NoWarnings=True"), conditions("Ready=True", "NoWarnings=False"), conditions("Ready=True", "NoConflicts=True"),
			`"phase": "Running", ` + conditions("NoWarnings=True"),
		},
		Progressing: {
			``, `"observedGeneration": 2`, `"observedGeneration": "1", "phase": "Ready"`, `"conditions": 7, "phase": []`,
			conditions("Ready=False=ReconcileError"), conditions("Ready=True", "Synced=False"), conditions("Ready=True", "Issuing=True"),
			conditions("Launched=True"), conditions("Running=True"), conditions("Succeeded=Unknown"), conditions("Ready=True", "Stalled=True"),
			conditions("Accepted=True", "Programmed=Unknown"), `"phase": "NotReady"`, `"phase": "Error"`, `"phase": "Running", "active": 1`,
			`"phase": "Ready", "readyReplicas": 1`, `"desiredState": "Ready"`, `"state": "another one already exists here"`,
			`"parents": [{` + conditions("Accepted=True", "ResolvedRefs=False") + `}]`, `"parts": [{"phase": "Failed"}]`,
			`"health": {"status": "Healthy"}, "sync": {"status": "OutOfSync"}`, conditions("Ready=True") + `, "regions": [{"phase": "pending"}]`,
			`"desiredNumberScheduled": 2, "numberReady": 2, "updatedNumberScheduled": 1`, `"phase": "Running", "backupStatus": "Failed"`,
			`"readyToUse": false, "phase": "Bound"`, `"readyToDelete": true`, `"phase": "Warning"`,
			conditions("Warning=True"), conditions("NoWarnings=True"), conditions("Accepted=True", "Warning=True"),
			conditions("NotReady=True", "Warning=True"), conditions("Ready=True", "NoCapacity=True"),
		},
		Failed: {
			conditions("Ready=False=DoesNotExist", "Issuing=False=Failed"), conditions("Ready=False=Denied"), conditions("Ready=False", "InvalidRequest=True"),
			conditions("Ready=False", "Stalled=True"), conditions("Succeeded=False"), `"phase": "Failed"`,
			`"state": "CreateFailed"`, `"phase": "Rejected"`, `"runStatus": "FAILED"`, `"ready": false, "failureMessage": "no such image"`,
		},
	} {
		for _, status := range statuses {
			got, reason := Of(k8stest.Decode(t, `{"apiVersion": "example.com/v1", "kind": "Job", "metadata": {"generation": 2},
				"spec": {"replicas": 2}, "status": {`+status+`}}`))
			assert.Equal(t, want, got, "%s: %s", status, reason)
			assert.NotEmpty(t, reason)
		}
	}
}

func TestARouteIsReadyOnceEachParentHasReported(t *testing.T) {
	report := func(name string) string {
		return `{"parentRef": {"name": "` + name + `", "namespace": "shop"}, "conditions": [{"type": "Accepted", "status": "True"}]}`
	}
	for reports, want := range map[string]State{report("a"): Progressing, report("a") + "," + report("a"): Progressing, report("a") + "," + report("b"): Healthy} {
		got, reason := Of(k8stest.Decode(t, `{"apiVersion": "example.com/v1", "kind": "Route", "metadata": {"namespace": "shop"},
			"spec": {"parentRefs": [{"name": "a"}, {"name": "b"}]}, "status": {"parents": [`+reports+`]}}`))
		assert.Equal(t, want, got, reason)
	}
}
