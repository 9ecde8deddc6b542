package k8s

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/readafter/readafter/internal/memo"
	"github.com/readafter/readafter/internal/redact"
	"github.com/readafter/readafter/internal/wait"
)

// State is kube.State.
type State int

// The states.
const (
	Progressing State = iota
	Healthy
	Failed
)

// HealthOf is kube.HealthOf.
func HealthOf(obj *unstructured.Unstructured) (State, string) {
	if obj == nil {
		return Progressing, "not found"
	}
	if record(obj.Object).part("metadata")["deletionTimestamp"] != nil {
		return Progressing, "it is being deleted"
	}
	if old := lag(obj, nil); old != "" {
		return Progressing, "its status is " + old
	}
	if isBuiltIn(obj) {
		return builtIn(obj)
	}
	return byConvention(obj)
}

func isBuiltIn(obj *unstructured.Unstructured) bool {
	group := obj.GroupVersionKind().Group
	return group == "apiextensions.k8s.io" || scheme.Scheme.IsGroupRegistered(group)
}

// builtIn judges a built-in kind by kstatus. It corrects kstatus where that calls an object ready too early, or calls it
// failed while Kubernetes goes on trying.
func builtIn(obj *unstructured.Unstructured) (State, string) {
	// kstatus panics on the numbers of an object that did not come from JSON.
	exact, err := normal(obj.Object)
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
	status, kind := statusOf(obj), obj.GetKind()
	holds := func(condition string) bool {
		return expr{subject: condition, want: "True"}.condition(obj).matches
	}
	switch {
	case kind == "Pod" && status.text("phase") == "Failed":
		return Failed, strings.TrimSuffix("its phase is Failed: "+status.text("message"), ": ")
	case kind == "Job" && holds("Failed"):
		return Failed, expr{subject: "Failed"}.condition(obj).saw
	case kind == "CertificateSigningRequest" && holds("Failed"):
		return Failed, expr{subject: "Failed"}.condition(obj).saw
	case kind == "CertificateSigningRequest" && holds("Denied"):
		return Failed, expr{subject: "Denied"}.condition(obj).saw
	// A Pod that crashes is started again, and one that fits no node may be given a new one.
	case result.Status == kstatus.FailedStatus && kind != "Pod":
		return Failed, result.Message
	case result.Status != kstatus.CurrentStatus:
		return Progressing, result.Message
	case kind == "Job" && !holds("Complete"):
		return Progressing, "it is not complete"
	case (kind == "Ingress" || isLoadBalancer(obj.Object)) && balancerAddress(status) == "":
		return Progressing, "it has no address yet"
	case kind == "CertificateSigningRequest" && status.text("certificate") == "":
		return Progressing, "it has no certificate yet"
	case kind == "PodDisruptionBudget" && !isWithinBudget(status):
		return Progressing, "too few of its pods are known to be healthy"
	case kind == "StatefulSet" && shortfall(obj, "readyReplicas") != "":
		return Progressing, shortfall(obj, "readyReplicas")
	}
	return Healthy, result.Message
}

func isWithinBudget(status record) bool {
	healthy, _ := status.number("currentHealthy")
	wanted, _ := status.number("desiredHealthy")
	return status["observedGeneration"] != nil && healthy >= wanted
}

// normal returns an object as client-go would have decoded it.
func normal(obj map[string]any) (*unstructured.Unstructured, error) {
	text, err := json.Marshal(obj)
	exact := &unstructured.Unstructured{}
	if err == nil {
		err = utiljson.Unmarshal(text, &exact.Object)
	}
	return exact, err
}

// newHealthJudge returns HealthOf as the judgement of one wait.
//
// A Deployment that cannot make Pods, as for lack of a ServiceAccount, passes its deadline, and Kubernetes still goes on
// trying. If it has failed so before the wait begins, this may be the up that mends it, and the wait goes on.
func newHealthJudge() judgement {
	var recoverable memo.Map[types.UID, bool]
	return func(obj *unstructured.Unstructured) error {
		state, reason := HealthOf(obj)
		if obj == nil {
			return &wait.NotYet{Reason: reason}
		}
		mayRecover, _ := recoverable.Get(obj.GetUID(), func() (bool, error) {
			return state == Failed && isBuiltIn(obj) && expr{subject: "ReplicaFailure", want: "True"}.condition(obj).matches, nil
		})
		switch {
		case state == Healthy:
			return unlessStale(obj, nil, false)
		case state == Failed && isPredated(obj, nil):
			return wait.NotYetf("%s; that is %s", reason, olderThanSpec)
		case state == Failed && !mayRecover:
			return wait.GivenUpf("it has failed: %s", reason)
		case lag(obj, nil) != "":
			return unlessStale(obj, nil, false)
		}
		return &wait.NotYet{Reason: reason}
	}
}
