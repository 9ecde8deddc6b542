package health

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readafter/readafter/internal/redact"
)

// Request is an annotation that may ask an object's controller to act, as force-sync asks for a new password.
// An annotation leaves the generation as it is, so only a date can show that the status is from before it.
type Request struct {
	Key string
	// At is when its writer last changed anything in the object. No annotation has a date of its own.
	At time.Time
	// IsCertain is true if its name says that it is a request.
	IsCertain bool
}

// String is the reason to wait for the answer.
func (r Request) String() string {
	return fmt.Sprintf("its controller has not looked at the annotation %s: its status is older than that "+
		"(if that controller leaves a status alone when nothing in it changes, use kube.When, which takes it as it is)", redact.Quote(r.Key))
}

var (
	// asksToAct matches the name of an annotation that is a request. A name such as refresh-interval is that of a setting.
	asksToAct = regexp.MustCompile(`(?i)(^|[/._-])(force[._-]?(sync|reconcile|refresh|rotate|rotation|renew|update|at)|` +
		`(requested|restarted|reconcile|reset|rotated?)[._-]?at|resync|rotate|refresh|trigger)$`)
	// isForTools matches the annotations that Kubernetes and the tools that deploy to it write for themselves.
	isForTools = regexp.MustCompile(`^([^/]+\.)?(pulumi\.com|helm\.sh|kubernetes\.io|k8s\.io|argocd\.argoproj\.io)/`)
)

// UnansweredRequest returns a request that was written after the status of a custom resource last changed, and whose value that
// status does not repeat. It prefers one that is certain.
//
// No list has every name. So where a status names no generation, any annotation that Pulumi has written may be a request.
func UnansweredRequest(obj *unstructured.Unstructured) (request Request, found bool) {
	answered := datesOf(obj).status
	if answered.IsZero() || IsBuiltIn(obj) {
		return Request{}, false
	}
	values := obj.GetAnnotations()
	for _, entry := range obj.GetManagedFields() {
		var owned Fields
		if entry.Time == nil || !entry.Time.After(answered) || entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.Raw, &owned) != nil {
			continue
		}
		for _, field := range slices.Sorted(maps.Keys(owned.Part("f:metadata").Part("f:annotations"))) {
			key, isAnnotation := strings.CutPrefix(field, "f:")
			switch {
			case !isAnnotation || echoes(obj, values[key]):
			case asksToAct.MatchString(key):
				return Request{Key: key, At: entry.Time.Time, IsCertain: true}, true
			case isPulumis(entry) && !isForTools.MatchString(key) && !namesGeneration(obj, nil):
				request, found = Request{Key: key, At: entry.Time.Time}, true
			}
		}
	}
	return request, found
}

func isPulumis(entry metav1.ManagedFieldsEntry) bool {
	return strings.HasPrefix(entry.Manager, "pulumi")
}

// WrittenByController returns when anything but Pulumi last changed more of an object than its metadata, or the zero time.
func WrittenByController(obj *unstructured.Unstructured) time.Time {
	d := datesIn(slices.DeleteFunc(obj.GetManagedFields(), isPulumis))
	return slices.MaxFunc([]time.Time{d.spec, d.status}, time.Time.Compare)
}

// echoes reports whether a field of the status has the text, as Flux's lastHandledReconcileAt has that of requestedAt.
func echoes(obj *unstructured.Unstructured, text string) bool {
	return text != "" && slices.Contains(slices.Collect(maps.Values(StatusOf(obj))), any(text))
}
