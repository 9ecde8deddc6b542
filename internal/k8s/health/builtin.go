package health

import (
	"cmp"
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/readafter/readafter/internal/redact"
)

// IsBuiltIn reports whether the kind of an object is one of Kubernetes' own, and not a custom resource.
func IsBuiltIn(obj *unstructured.Unstructured) bool {
	group := obj.GroupVersionKind().Group
	return group == "apiextensions.k8s.io" || scheme.Scheme.IsGroupRegistered(group)
}

// builtIn judges a built-in kind by kstatus. It corrects kstatus where that calls an object ready too early, or calls it
// failed while Kubernetes goes on trying.
func builtIn(obj *unstructured.Unstructured) (State, string) {
	// kstatus panics on the numbers of an object that did not come from JSON.
	exact, err := Normalize(obj.Object)
	var result *kstatus.Result
	if err == nil {
		err = redact.Call(true, func() (err error) {
			result, err = kstatus.Compute(exact)
			return err
		})
	}
	if err != nil {
		return Progressing, "it does not have the form of its kind"
	}
	status, kind := StatusOf(obj), obj.GetKind()
	holds := func(condition string) bool { return IsTrue(obj, condition) }
	switch {
	case kind == "Pod" && status.Text("phase") == "Failed":
		return Failed, strings.TrimSuffix("its phase is Failed: "+status.Text("message"), ": ")
	case IsRemnant(obj):
		return Failed, "it has been stopped, and will not start again"
	case kind == "Job" && holds("Failed"):
		return Failed, Describe(Condition(obj, "Failed"))
	case kind == "CertificateSigningRequest" && holds("Failed"):
		return Failed, Describe(Condition(obj, "Failed"))
	case kind == "CertificateSigningRequest" && holds("Denied"):
		return Failed, Describe(Condition(obj, "Denied"))
	// A Pod that crashes is started again, and one that fits no node may be given a new one.
	case result.Status == kstatus.FailedStatus && kind != "Pod":
		return Failed, result.Message
	case result.Status != kstatus.CurrentStatus:
		return Progressing, result.Message
	case kind == "Job" && !holds("Complete"):
		return Progressing, "it is not complete"
	case (kind == "Ingress" || isLoadBalancer(obj.Object)) && BalancerAddress(status) == "":
		return Progressing, "it has no address yet"
	case kind == "CertificateSigningRequest" && status.Text("certificate") == "":
		return Progressing, "it has no certificate yet"
	case kind == "PodDisruptionBudget" && !isWithinBudget(status):
		return Progressing, "too few of its pods are known to be healthy"
	case kind == "StatefulSet" && shortfall(obj, "readyReplicas") != "":
		return Progressing, shortfall(obj, "readyReplicas")
	}
	return Healthy, result.Message
}

// IsRemnant reports whether obj is a Pod that was to run for ever and has ended, as after an eviction or the shutdown
// of its node. Its phase is Succeeded if its containers went quietly. Kubernetes keeps it beside the Pod that replaces it.
func IsRemnant(obj *unstructured.Unstructured) bool {
	phase := StatusOf(obj).Text("phase")
	runsForEver := Fields(obj.Object).Part("spec").Text("restartPolicy") == "Always"
	return obj.GetKind() == "Pod" && IsBuiltIn(obj) && runsForEver && (phase == "Failed" || phase == "Succeeded")
}

func isWithinBudget(status Fields) bool {
	healthy, _ := status.Number("currentHealthy")
	wanted, _ := status.Number("desiredHealthy")
	return status["observedGeneration"] != nil && healthy >= wanted
}

// Normalize returns an object as client-go would have decoded it.
func Normalize(obj map[string]any) (*unstructured.Unstructured, error) {
	text, err := json.Marshal(obj)
	exact := &unstructured.Unstructured{}
	if err == nil {
		err = utiljson.Unmarshal(text, &exact.Object)
	}
	return exact, err
}

func isLoadBalancer(obj Fields) bool {
	return obj.Text("kind") == "Service" && obj.Part("spec").Text("type") == "LoadBalancer"
}

// BalancerAddress returns the first address in the status of a Service or an Ingress, or "".
func BalancerAddress(status Fields) string {
	for _, point := range status.Part("loadBalancer").List("ingress") {
		if address := cmp.Or(point.Text("ip"), point.Text("hostname")); address != "" {
			return address
		}
	}
	return ""
}
